from dqmill import data, write
from dqmill.fuse import stack
from dqmill.match import resolve

if __name__ == "__main__":
    people = resolve(
        {
            "officers": stack(data("clean/*_roster.csv")),
            "complaints": stack(data("clean/*_complaints.csv")),
        },
        id={"officers": "officer_id", "complaints": "allegation_id"},
        ledger=data("ledger/person.csv"),
        # Someone who moved to another agency has two rows among the officers.
        rosters=[],
    )
    people.save_pairs_to_excel(data("match/people.xlsx"))
    write(people.attach("officers", "person_id"), data("match/officers.csv"))
    write(people.attach("complaints", "person_id"), data("match/complaints.csv"))
