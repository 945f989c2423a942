from dqmill import data, read, write
from dqmill.clean import correct, map_columns

from lib.officers import finish_roster, split_name

COLUMNS = {
    "badge": ["Badge #"],
    "name": ["Name"],
    "rank": ["Rank"],
    "sex": ["Sex"],
    "birth_date": ["DOB"],
    "hire_date": ["Hire Date"],
    "left_date": ["Separated"],
}

if __name__ == "__main__":
    roster = (
        read(data("raw/alder_pd/roster.xlsx"), trace=True)
        .pipe(map_columns, COLUMNS)
        .pipe(split_name)
        .pipe(correct, data("hand/alder_pd_values.csv"), "rank", "sex")
        .pipe(finish_roster, "alder_pd")
    )
    write(roster, data("clean/alder_pd_roster.csv"))
