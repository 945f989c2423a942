"""Every file's payments, under one header."""

from dqmill import data, read, write
from dqmill.clean import convert, correct, map_columns, parse_dates, parse_money, tidy_text
from dqmill.fuse import stack

from lib.sources import is_nil_return, raw_tables


def payments_in(name, path, member, misnamed):
    table = read(path, member=member, trace=True)
    return (
        table[~is_nil_return(table)]
        .rename(columns=misnamed.set_index("header")["means"])
        .pipe(map_columns, data("hand/headers.csv"), required=["date", "supplier", "amount"])
        .assign(source_file=name)
    )


if __name__ == "__main__":
    misnamed = read(data("hand/misnamed.csv"))
    payments = (
        stack(
            payments_in(name, path, member, misnamed[misnamed["file"] == name])
            for name, path, member, left_out in raw_tables()
            if not left_out
        )
        .pipe(tidy_text)
        .pipe(correct, data("hand/dates.csv"), "date", errors="keep")
        # Some files were saved again in the United States, so each shows its own day order.
        .pipe(convert, parse_dates, "date", per="source_file")
        .pipe(convert, parse_money, "amount", decimal=".")
    )
    write(payments, data("clean/payments.csv"))
