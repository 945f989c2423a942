from dqmill import data, read, write
from dqmill.clean import convert, parse_money
from dqmill.fuse import stack

from lib.records import as_records, with_name_parts

# The files have no header. These are the fields' positions in the FEC's all-candidates layout.
FIELDS = {0: "published_id", 1: "name", 2: "standing", 4: "party", 5: "receipts"}
FIELDS |= {18: "state", 19: "district"}


def read_cycle(path, year):
    summary = read(path, separator="|", header=False)
    return summary.iloc[:, list(FIELDS)].set_axis(FIELDS.values(), axis="columns").assign(year=year)


if __name__ == "__main__":
    summaries = stack(
        [
            read_cycle(data("raw/fec/weball10.txt"), "2010"),
            read_cycle(data("raw/fec/weball20.txt"), "2020"),
        ]
    )
    # The office is stated nowhere but in the id's first letter. P, for president, is left out.
    summaries["office"] = summaries["published_id"].str[0].map({"H": "House", "S": "Senate"})
    summaries["served"] = (summaries["standing"] == "I").map({True: "yes"})
    summaries = (
        summaries.dropna(subset="office")
        .pipe(convert, parse_money, "receipts")
        .pipe(with_name_parts)
        .pipe(as_records, "fec_summaries", "served", "receipts", "published_id")
    )
    write(summaries, data("clean/records/fec_summaries.csv"))
