from dqmill import data, read, write
from dqmill.clean import correct, map_columns

from lib.officers import finish_complaints

COLUMNS = {
    "case_number": ["CASE"],
    "received_date": ["DATE"],
    "name": ["DEPUTY"],
    "allegation": ["NATURE OF COMPLAINT"],
    "finding": ["DISPOSITION"],
}

if __name__ == "__main__":
    complaints = (
        read(data("raw/brackwater_so/complaints.csv"), encoding="cp1252", trace=True)
        .pipe(map_columns, COLUMNS)
        .pipe(correct, data("hand/brackwater_so_values.csv"), "allegation", "finding")
        .pipe(finish_complaints, "brackwater_so")
    )
    write(complaints, data("clean/brackwater_so_complaints.csv"))
