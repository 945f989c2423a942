from dqmill import data, read, write
from dqmill.clean import verify

from lib.columns import arrange_allegation
from lib.officers import NAME_PARTS

if __name__ == "__main__":
    officers = read(data("match/officers.csv"))
    allegation = (
        read(data("match/complaints.csv"))
        .pipe(verify, "agency", data("fetched/state_portal/agencies.csv"))
        .drop(columns=[*NAME_PARTS, "badge"])
    )
    # A complaint that fits no officer, or fits two, stays in the table and names nobody.
    accused = allegation["person_id"]
    allegation["person_id"] = accused.where(accused.isin(officers["person_id"]))
    write(arrange_allegation(allegation), data("fuse/allegation.csv"))
