from dqmill import data, write
from dqmill.clean import convert, parse_dates
from dqmill.fuse import stack

from lib.records import as_records

if __name__ == "__main__":
    members = stack(data("raw/legislators/*.csv")).pipe(convert, parse_dates, "birthday")
    members = members.assign(
        name=members["first_name"] + " " + members["last_name"],
        suffix=members["suffix"].str.rstrip("."),
        # The file gives only the last seat that a member held.
        office=members["type"].map({"rep": "House", "sen": "Senate"}),
        born=members["birthday"].str[:4],
        published_id=members["bioguide_id"],
    )
    details = "born", "birthday", "gender", "published_id", "fec_ids", "icpsr_id"
    write(as_records(members, "legislators", *details), data("clean/legislators.csv"))
