from dqmill import data, read, write
from dqmill.fuse import arrange, join, merge_clusters, stack, write_package

from lib.records import NAME_PARTS, RACE

TRUST = {"source": ["legislators", "voteview", "fec_results", "medsl", "fec_summaries"]}


def people(records):
    is_member = records["source"] == "legislators"
    records = records.assign(bioguide_id=records["published_id"].where(is_member))
    columns = ["person_id", "source", *NAME_PARTS, "state", "birthday", "gender", "ideology"]
    merged = merge_clusters(
        records[[*columns, "bioguide_id"]], "person_id", prefer=TRUST, together=[NAME_PARTS]
    )
    return merged.records


def candidacies(records):
    """One row for a person's race, whichever publishers list it."""
    records = records[~records["source"].isin(["legislators", "voteview"])]
    key = ["person_id", *RACE, "special"]
    records = records.assign(candidacy_id=records[key].fillna("").agg("-".join, axis="columns"))
    records["candidacy_id"] = records["candidacy_id"].str.rstrip("-")
    columns = ["candidacy_id", *key, "source", "party", "votes", "receipts"]
    return merge_clusters(records[columns], "candidacy_id", prefer=TRUST).records


if __name__ == "__main__":
    records = stack([data("clean/legislators.csv"), data("clean/records/*.csv")])
    records = join(records, read(data("match/person_ids.csv")), "record_id", "one_to_one")
    write(arrange(people(records), "person"), data("fuse/person.csv"))
    write(arrange(candidacies(records), "candidacy"), data("fuse/candidacy.csv"))
    write_package(data("fuse/datapackage.json"), name="congress")
