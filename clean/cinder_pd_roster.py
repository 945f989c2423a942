from dqmill import data, read, write
from dqmill.clean import correct, map_columns

from lib.officers import finish_roster, split_name

COLUMNS = {
    "badge": ["shield"],
    "name": ["full_name"],
    "rank": ["rank"],
    "sex": ["sex"],
    "birth_date": ["birth_date"],
    "hire_date": ["appointed"],
    "left_date": ["resigned"],
}

if __name__ == "__main__":
    roster = (
        read(data("raw/cinder_pd/roster.csv"), trace=True)
        .pipe(map_columns, COLUMNS)
        .pipe(split_name)
        .pipe(correct, data("hand/cinder_pd_values.csv"), "rank", "sex")
        .pipe(finish_roster, "cinder_pd")
    )
    write(roster, data("clean/cinder_pd_roster.csv"))
