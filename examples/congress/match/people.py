"""Which records are one politician's. Nothing here sees a published id."""

from dqmill import data, read, write
from dqmill.fuse import stack
from dqmill.match import AtMostOne, resolve

from lib.records import NAME_PARTS, RACE

COMPARED = ["record_id", *NAME_PARTS, *RACE, "party", "born"]
FAMILY = ["state", "last_name", "suffix"]

if __name__ == "__main__":
    members = read(data("clean/legislators.csv"))
    records = stack(data("clean/records/*.csv"))
    # A Jr that no member has marks a son, unless he has served: then the members' list left it out.
    served = records.groupby(FAMILY)["served"].transform("count") > 0
    is_listed = records.set_index(FAMILY).index.isin(members.set_index(FAMILY).index)
    records["suffix"] = records["suffix"].mask(served & ~is_listed)
    people = resolve(
        {"members": members[COMPARED], "records": records[COMPARED]},
        id="record_id",
        ledger=data("ledger/person.csv"),
        constraints=[AtMostOne("state")],
    )
    people.save_pairs_to_excel(data("match/people.xlsx"))
    ids = people.ids.rename(columns={"id": "record_id", "entity_id": "person_id"})
    write(ids[["record_id", "person_id"]], data("match/person_ids.csv"))
