from dqmill import data, read, write
from dqmill.fuse import merge_clusters

from lib.columns import arrange_person

FACTS = ["first_name", "middle_name", "last_name", "birth_date", "sex"]

if __name__ == "__main__":
    officers = read(data("match/officers.csv"))
    officers = officers[["person_id", *FACTS, "hire_date", "source_file", "source_line"]]
    # Where agencies spell a name differently, the first employer's spelling stands.
    merged = merge_clusters(officers, "person_id", prefer={"hire_date": "lowest"})
    write(arrange_person(merged.records.drop(columns="hire_date")), data("fuse/person.csv"))
    write(merged.conflicts, data("match/person_conflicts.csv"))
