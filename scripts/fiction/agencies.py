"""Each agency's files, with that agency's habits."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from dqmill.tables.workbook import open_workbook

from fiction.pdf import table_as_pdf
from fiction.world import Complaint, Job, World

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
SHORT_RANKS = {"officer": "OFC", "detective": "DET.", "sergeant": "SGT", "lieutenant": "LT"}
SHORT_FINDINGS = {
    "sustained": "SUS",
    "not sustained": "N/S",
    "exonerated": "EXO",
    "unfounded": "UNF",
}


def write_files(world: World, folder: Path) -> None:
    writers = {"alder_pd": _alder, "brackwater_so": _brackwater, "cinder_pd": _cinder}
    for agency, write in writers.items():
        (folder / agency).mkdir(parents=True)
        jobs = [job for job in world.jobs if job.agency == agency]
        complaints = [one for one in world.complaints if one.job.agency == agency]
        write(folder / agency, jobs, sorted(complaints, key=lambda one: one.case))


def _alder(folder: Path, jobs: list[Job], complaints: list[Complaint]) -> None:
    """A workbook with a title above the header, and names as LAST, FIRST."""
    with open_workbook(folder / "roster.xlsx") as book:
        sheet = book.add_worksheet("Roster")
        as_date = book.add_format({"num_format": "m/d/yyyy"})
        sheet.set_column(0, 6, 22)
        sheet.write(0, 0, "Port Alder Police Department: sworn personnel")
        sheet.write(1, 0, "Prepared for a public records request")
        sheet.write_row(3, 0, ["Badge #", "Name", "Rank", "Sex", "DOB", "Hire Date", "Separated"])
        for row, job in enumerate(jobs, 4):
            person = job.person
            name = f"{job.last}, {person.first} {person.middle}.".upper()
            sheet.write_row(row, 0, [job.badge, name, SHORT_RANKS[job.rank], person.sex])
            sheet.write_datetime(row, 4, person.born, as_date)
            sheet.write_row(row, 5, [_mixed(job.hired), _mixed(job.left)])
    rows = [
        [
            one.case,
            _mixed(one.received),
            f"{one.last}, {one.job.person.first}".upper(),
            one.job.badge if one.gives_badge else "",
            one.allegation.title(),
            SHORT_FINDINGS[one.finding],
        ]
        for one in complaints
    ]
    header = ["IA No.", "Received", "Officer", "Badge", "Allegation", "Finding"]
    (folder / "complaints.csv").write_bytes(_text([header, *rows]).encode("utf-8-sig"))


def _brackwater(folder: Path, jobs: list[Job], complaints: list[Complaint]) -> None:
    """Exports from an old Windows program: cp1252, semicolons, and a gap between pages."""
    roster = [["EMP NO", "FIRST", "MI", "LAST", "TITLE", "GENDER", "BIRTH", "START", "END"]]
    for job in jobs:
        person = job.person
        title = "Deputy" if job.rank == "officer" else job.rank.title()
        gender = {"F": "Female", "M": "Male"}[person.sex]
        dates = [_mixed(person.born), _mixed(job.hired), _mixed(job.left) or "N/A"]
        roster.append([job.badge, person.first, person.middle, job.last, title, gender, *dates])
    roster.insert(31, [])
    log = [["CASE", "DATE", "DEPUTY", "NATURE OF COMPLAINT", "DISPOSITION"]]
    for one in complaints:
        name = f"{one.job.person.first} {one.last}"
        nature = one.allegation.replace("discourtesy", "rudeness")
        log.append([one.case, _mixed(one.received), name, nature, one.finding.upper()])
    for file, rows in (("roster.csv", roster), ("complaints.csv", log)):
        (folder / file).write_bytes(_text(rows, ";").encode("cp1252"))


def _cinder(folder: Path, jobs: list[Job], complaints: list[Complaint]) -> None:
    """A tidy roster, and a complaint log that only exists as a printout."""
    roster = [["shield", "full_name", "rank", "sex", "birth_date", "appointed", "resigned"]]
    for job in jobs:
        person = job.person
        dates = [str(day or "") for day in (person.born, job.hired, job.left)]
        name = f"{person.first} {person.middle} {job.last}"
        roster.append([job.badge, name, job.rank, person.sex.lower(), *dates])
    (folder / "roster.csv").write_bytes(_text(roster).encode())
    rows = [
        [
            one.case,
            _mixed(one.received),
            f"{one.last}, {one.job.person.first}",
            one.allegation.capitalize(),
            one.finding.capitalize(),
        ]
        for one in complaints
    ]
    header = ["File", "Opened", "Member", "Charge", "Outcome"]
    printout = table_as_pdf("Cinder Lake Police: complaint log", header, rows)
    (folder / "complaints.pdf").write_bytes(printout)


def _mixed(day: date | None) -> str:
    """Several clerks typed these columns, each in their own way."""
    if day is None:
        return ""
    month = MONTHS[day.month - 1]
    forms = [f"{day.month}/{day.day}/{day.year}", f"{month} {day.day}, {day.year}", str(day)]
    return [*forms, f"{day.month:02}/{day.day:02}/{day.year}"][day.toordinal() % 4]


def _text(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()
