import pandas as pd
from dqmill import data, read, write
from dqmill.clean import mark_missing
from dqmill.fuse import stack

from lib.records import as_records, one_row_per_candidate, only_people, with_name_parts

COLUMNS = {
    "STATE ABBREVIATION": "state",
    "D": "district",
    "FEC ID#": "published_id",
    "CANDIDATE NAME": "name",
    "PARTY": "party",
    "GENERAL VOTES": "votes",
}


def read_office(path, office):
    sheet = read(path, sheet=f"2016 US {office} Results by State", header=1)
    sitting_or_elected = sheet["(I)"].notna() | sheet["GE WINNER INDICATOR"].notna()
    results = sheet[list(COLUMNS)].rename(columns=COLUMNS)
    return results.assign(year="2016", office=office, served=sitting_or_elected.map({True: "yes"}))


if __name__ == "__main__":
    workbook = data("raw/fec-results/federalelections2016.xlsx")
    results = (
        stack([read_office(workbook, "House"), read_office(workbook, "Senate")])
        .pipe(only_people, read(data("hand/not_people.csv")))
        .pipe(mark_missing, ["n/a", "Unopposed"], "published_id", "votes")
    )
    results = (
        results.assign(
            name=results["name"].str.rstrip("#* "),
            votes=pd.to_numeric(results["votes"]),
            special=results["district"].str.contains("UNEXPIRED").map({True: "yes"}),
        )
        .pipe(one_row_per_candidate)
        .pipe(with_name_parts)
        .pipe(as_records, "fec_results", "special", "served", "votes", "published_id")
    )
    write(results, data("clean/records/fec_results.csv"))
