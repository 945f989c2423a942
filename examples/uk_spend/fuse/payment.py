"""The payments, and for each file the proof that its rows and its money add up."""

from dqmill import DqError, data, read, write
from dqmill.clean import add_id, convert, parse_money, parse_numbers, parse_organisations
from dqmill.fuse import arrange, join, write_package


def reconcile(files, payments):
    amounts = payments.groupby("source_file", as_index=False)["amount"]
    sums = amounts.agg(rows_out="size", total="sum")
    files = join(files, sums, "source_file", "one_to_one", unmatched="keep", unused="raise")
    files = files.fillna({"rows_out": 0})
    rows_differ = files["rows_in"] != files["rows_out"] + files["rows_set_aside"]
    totals_differ = files["stated_total"].notna() & (files["stated_total"] != files["total"])
    if len(wrong := files[rows_differ | totals_differ]):
        raise DqError(f"These files do not add up:\n{wrong.to_string()}")
    return files


if __name__ == "__main__":
    payments = (
        read(data("clean/payments.csv"))
        .pipe(convert, parse_money, "amount", decimal=".")
        .pipe(add_id, "payment_id", ["source_file", "source_line"])
    )
    suppliers = parse_organisations(payments["supplier"], errors="blank")
    payments["supplier_key"] = suppliers["organisation_key"]
    files = (
        read(data("clean/files.csv"))
        .pipe(convert, parse_numbers, "rows_in", "rows_set_aside")
        .pipe(convert, parse_money, "stated_total", decimal=".")
        .pipe(reconcile, payments)
    )
    write(arrange(payments, "payment"), data("fuse/payment.csv"))
    write(arrange(files, "source"), data("fuse/source.csv"))
    write_package(data("fuse/datapackage.json"), "uk-spend")
