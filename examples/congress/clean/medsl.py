import pandas as pd
from dqmill import data, read, write
from dqmill.clean import mark_missing
from dqmill.fuse import stack

from lib.records import RACE, as_records, one_row_per_candidate, only_people, with_name_parts


def mend(names):
    """The publisher's copy has debris where quotation marks, apostrophes and accents were."""
    debris = r"(?:[^\x20-\x7e]|[_?\\])+"
    return (
        names.str.replace('""', '"')
        .str.replace(r"([a-z]) ([A-Z])([A-Z][a-z]{2})", r"\1 \2 \3", regex=True)
        .str.replace(rf" {debris}([A-Za-z. ]+){debris} ", r' "\1" ', regex=True)
        .str.replace(rf"\b([OD]){debris}([A-Z])", r"\1'\2", regex=True)
        .str.replace(r"([a-z])_+([A-Z])", r"\1 \2", regex=True)
        .str.replace(r"[^\x20-\x7e]*[_?](?:[^\x20-\x7e]|[_?])*", "", regex=True)
    )


if __name__ == "__main__":
    returns = stack(data("raw/medsl/*.csv")).pipe(mark_missing, "NA", "party", "stage", "runoff")
    returns = returns[~returns["stage"].isin(["pri", "pre"]) & (returns["runoff"] != "TRUE")]
    returns = (
        returns.assign(
            name=mend(returns["candidate"]),
            state=returns["state_po"],
            office=returns["office"].str.removeprefix("US "),
            special=returns["special"].map({"TRUE": "yes"}),
            votes=pd.to_numeric(returns["candidatevotes"]),
        )
        .pipe(only_people, read(data("hand/not_people.csv")))
        .pipe(one_row_per_candidate)
    )
    most = returns.groupby([*RACE, "special"], dropna=False)["votes"].transform("max")
    returns["served"] = (returns["votes"] == most).map({True: "yes"})
    records = returns.pipe(with_name_parts).pipe(as_records, "medsl", "special", "served", "votes")
    write(records, data("clean/records/medsl.csv"))
