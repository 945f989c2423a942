from dqmill import data, write
from dqmill.clean import correct, map_columns
from dqmill.pdf import read_pdf

from lib.officers import finish_complaints

COLUMNS = {
    "case_number": ["File"],
    "received_date": ["Opened"],
    "name": ["Member"],
    "allegation": ["Charge"],
    "finding": ["Outcome"],
}

if __name__ == "__main__":
    complaints = (
        read_pdf(data("raw/cinder_pd/complaints.pdf"), trace=True)
        .pipe(map_columns, COLUMNS)
        .pipe(correct, data("hand/cinder_pd_values.csv"), "allegation", "finding")
        .pipe(finish_complaints, "cinder_pd")
    )
    write(complaints, data("clean/cinder_pd_complaints.csv"))
