from dqmill import data, read, write
from dqmill.clean import correct, map_columns, mark_missing

from lib.officers import finish_roster

COLUMNS = {
    "badge": ["EMP NO"],
    "first_name": ["FIRST"],
    "middle_name": ["MI"],
    "last_name": ["LAST"],
    "rank": ["TITLE"],
    "sex": ["GENDER"],
    "birth_date": ["BIRTH"],
    "hire_date": ["START"],
    "left_date": ["END"],
}

if __name__ == "__main__":
    roster = (
        read(data("raw/brackwater_so/roster.csv"), encoding="cp1252", trace=True)
        .pipe(map_columns, COLUMNS)
        .pipe(mark_missing, ["N/A"], "left_date")
        .pipe(correct, data("hand/brackwater_so_values.csv"), "rank", "sex")
        .pipe(finish_roster, "brackwater_so")
    )
    write(roster, data("clean/brackwater_so_roster.csv"))
