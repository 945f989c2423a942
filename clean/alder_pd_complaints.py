from dqmill import data, read, write
from dqmill.clean import correct, map_columns

from lib.officers import finish_complaints

COLUMNS = {
    "case_number": ["IA No."],
    "received_date": ["Received"],
    "name": ["Officer"],
    "badge": ["Badge"],
    "allegation": ["Allegation"],
    "finding": ["Finding"],
}

if __name__ == "__main__":
    complaints = (
        read(data("raw/alder_pd/complaints.csv"), trace=True)
        .pipe(map_columns, COLUMNS)
        .pipe(correct, data("hand/alder_pd_values.csv"), "allegation", "finding")
        .pipe(finish_complaints, "alder_pd")
    )
    write(complaints, data("clean/alder_pd_complaints.csv"))
