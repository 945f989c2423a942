from dqmill import data, read, write
from dqmill.clean import verify
from dqmill.fuse import join, stack

from lib.columns import arrange_allegation
from lib.officers import NAME_PARTS

if __name__ == "__main__":
    links = stack(data("match/*_accused.csv"))
    links = links.rename(columns={"left_id": "allegation_id", "right_id": "officer_id"})
    people = read(data("match/officers.csv")).set_index("officer_id")
    links["person_id"] = links["officer_id"].map(people["person_id"])
    accused = links[["allegation_id", "person_id"]]
    allegation = (
        stack(data("clean/*_complaints.csv"))
        .pipe(verify, "agency", data("fetched/state_portal/agencies.csv"))
        # A complaint that fits no officer, or fits two, stays in the table and names nobody.
        .pipe(join, accused, "allegation_id", "one_to_one", unmatched="keep")
        .drop(columns=[*NAME_PARTS, "badge"])
    )
    write(arrange_allegation(allegation), data("fuse/allegation.csv"))
