from dqmill import data, read, write

from lib.records import as_records, with_name_parts

COLUMNS = {
    "bioname": "name",
    "state_abbrev": "state",
    "chamber": "office",
    "district_code": "district",
    "party_code": "party",
    "nominate_dim1": "ideology",
    "bioguide_id": "published_id",
}

if __name__ == "__main__":
    members = read(data("raw/voteview/HS117_members.csv")).rename(columns=COLUMNS)
    members = (
        members[members["office"] != "President"]
        .assign(year="2021", served="yes")
        .pipe(with_name_parts)
        .pipe(as_records, "voteview", "born", "served", "ideology", "published_id")
    )
    write(members, data("clean/records/voteview.csv"))
