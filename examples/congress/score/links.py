"""Measures the links to members against the published ids, which no match script looks at."""

import pandas as pd
from dqmill import data, read, write
from dqmill.fuse import stack

from lib.records import NAME_PARTS, RACE

# MEDSL publishes no ids. A 2016 row has the id of the FEC's row with the same race and votes.
SAME_RESULT = [*RACE, "votes"]


def with_published_ids(records):
    results = records[records["source"] == "fec_results"].dropna(subset="votes")
    results = results.drop_duplicates(SAME_RESULT, keep=False)[[*SAME_RESULT, "published_id"]]
    medsl = records[records["source"] == "medsl"].drop(columns="published_id").merge(results)
    return pd.concat([records, medsl]).dropna(subset="published_id")


def owners(members):
    """The member whom each published id belongs to."""
    fec = members.assign(published_id=members["fec_ids"].str.split(",")).explode("published_id")
    both = pd.concat([members, fec]).dropna(subset="published_id")
    return both.set_index("published_id")["record_id"]


def accuracy(records):
    right = (records["linked"] == records["true"]).sum()
    links, true = records["linked"].count(), records["true"].count()
    shares = {"precision": right / links, "recall": right / true, "f1": 2 * right / (links + true)}
    return {"links": links, "true_links": true, **{k: f"{v:.3f}" for k, v in shares.items()}}


if __name__ == "__main__":
    members = read(data("clean/legislators.csv"))
    people = read(data("match/person_ids.csv")).set_index("record_id")["person_id"]
    member_of = members["record_id"].set_axis(members["record_id"].map(people))
    links = people.map(member_of[~member_of.index.duplicated()])
    records = with_published_ids(stack(data("clean/records/*.csv")))
    records["linked"] = records["record_id"].map(links)
    records["true"] = records["published_id"].map(owners(members))
    groups = [*records.groupby("source"), ("all", records)]
    table = pd.DataFrame([{"source": source, **accuracy(rows)} for source, rows in groups])
    print(table.to_string(index=False))
    write(table, data("score/link_accuracy.csv"))

    shown = ["record_id", *NAME_PARTS, "born", "office", "district", "party", "fec_ids"]
    apparent = records[records["linked"].notna() & (records["linked"] != records["true"])]
    apparent = apparent[["source", "name", *RACE, "party", "published_id", "linked"]].merge(
        members[shown].add_prefix("member_"), left_on="linked", right_on="member_record_id"
    )
    write(apparent.drop(columns="linked"), data("score/apparent_false_links.csv"))
