"""PDF tables beside pdfplumber and Camelot, all with their default settings.

    python benchmarks/bench_pdf.py [speed] [accuracy] [drawn] [scans] [libraries] [--quick]

`speed` is the default. The other cases measure no wall time, and may run on a busy machine.
"""

import argparse
import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pypdfium2 as pdfium
from dqmill.pdf import extract
from harness import DQ, HERE, PUBLIC_DATA, Timing, peer_environment, report, time_command
from rapidfuzz import fuzz, process

sys.path.append(str(HERE.parent / "tests"))
from pdf import drawn
from pdf.scoring import Score, reference_tables

PDFS = PUBLIC_DATA / "pdf"
CAMELOT = (
    "import camelot\ndef tables(path):"
    " return [t.data for t in camelot.read_pdf(path, pages='all'{})]"
)
PEERS = {
    "pdfplumber": "import pdfplumber\ndef tables(path):"
    " return [t for page in pdfplumber.open(path).pages for t in page.extract_tables()]",
    "Camelot": CAMELOT.format(""),
    "Camelot, stream": CAMELOT.format(", flavor='stream'"),
}
SAVE = (
    "\nimport json, sys\njson.dump([tables(path) for path in sys.argv[2:]], open(sys.argv[1], 'w'))"
)
LIBRARIES = {
    "pypdfium2": "import pypdfium2 as p\ndef read(f): [t.get_charbox(i) for g in p.PdfDocument(f)"
    " for t in [g.get_textpage()] for i in range(t.count_chars())]",
    "pdfminer.six": "import pdfplumber as p\ndef read(f): [g.chars for g in p.open(f).pages]",
    "playa-pdf": "import playa as p\ndef read(f):"
    " d = p.open(f); [c.bbox for g in d.pages for c in g.glyphs]",
}
CLOCK = """
import sys, time
start = time.process_time()
for path in sys.argv[1:]: read(path)
print(time.process_time() - start)
"""


def peer_python():
    return peer_environment("pdf", "pdfplumber", "camelot-py") / "python"


def peer_command(peer, output, files):
    return [peer_python(), "-W", "ignore", "-c", PEERS[peer] + SAVE, output, *files]


def our_tables(pdf):
    """With the header's rows as printed, as the references and the peers have them."""
    return [table.header + table.rows for table in extract(pdf).tables]


def compare(title, references, scratch, each_file):
    found = {"dqmill": [our_tables(pdf) for pdf in references]}
    for peer in PEERS:
        subprocess.run(peer_command(peer, scratch / "found.json", references), check=True)
        found[peer] = json.loads((scratch / "found.json").read_text())
    print("| Files | Tool | Cells found | Precision | Pairs kept | Precision |")
    for tool, results in found.items():
        total = Score()
        for (pdf, wanted), tables in zip(references.items(), results, strict=True):
            total.add(tables, wanted)
            if each_file:
                print(f"| {pdf.name} | {tool} | {Score().add(tables, wanted)} |")
        print(f"| {title} | {tool} | {total} |", flush=True)


def text_pdfs():
    return [pdf for pdf in sorted(PDFS.glob("*/*.pdf")) if pdf.parent.name != "scanned"]


def accuracy(scratch, quick):
    files = [pdf for pdf in text_pdfs() if pdf.parent.name != "pdfplumber"][-2 if quick else 0 :]
    compare("All with a reference", {pdf: reference_tables(pdf) for pdf in files}, scratch, True)


def drawn_reports(scratch, quick):
    """Seeds that were not looked at while the method was developed."""
    paths = {scratch / f"{seed}.pdf": seed for seed in range(5000, 5003 if quick else 5045)}
    compare(
        "Drawn reports", {p: drawn.report(p, seed) for p, seed in paths.items()}, scratch, False
    )


def scans(scratch, quick):
    """The reference adds up the parts of a split precinct, which the pages print separately."""
    print("| Scan | Reference counts | Candidate not in the scan | Right row and column |")
    for pdf in sorted(PDFS.glob("scanned/*.pdf"))[-1 if quick else 0 :]:
        with open(pdf.with_suffix(".csv"), encoding="utf-8", newline="") as file:
            reference = list(csv.DictReader(file))
        read = _votes(our_tables(pdf), {row["precinct"] for row in reference})
        absent, right = Counter(), 0
        for row in reference:
            surname = f" {row['candidate'].split()[-1]} ("
            columns = [
                c for heading, c in read.items() if fuzz.partial_ratio(surname, heading) > 85
            ]
            counts = [column.get(row["precinct"]) for column in columns]
            if not columns:
                absent[row["candidate"]] += 1
            elif int(row["votes"]) in counts:
                right += 1
            else:
                print("Differs:", *row.values(), "read as", counts, file=sys.stderr)
        print("Not in the scan:", dict(absent), file=sys.stderr)
        print(f"| {pdf.name} | {len(reference)} | {absent.total()} | {right} |", flush=True)


def _votes(tables, precincts):
    """For each column, under its heading and table number, the votes by precinct."""
    votes = defaultdict(Counter)
    for number, rows in enumerate(tables):
        headings = [" ".join(column) for column in zip(*rows[:2], strict=True)]
        for label, *counts in rows:
            name = re.sub(r"\s*-\s*\d+$", "", label)
            if match := process.extractOne(name, precincts, scorer=fuzz.ratio, score_cutoff=80):
                for heading, count in zip(headings[1:], counts, strict=True):
                    if count.isdecimal():
                        votes[f"{heading} {number}"][match[0]] += int(count)
    return votes


def libraries(scratch, quick):
    """CPU time to get each character and its box, which is where most of a page's time goes."""
    files = text_pdfs()[-1 if quick else 0 :]
    pages = sum(len(pdfium.PdfDocument(pdf)) for pdf in files)
    for name, code in LIBRARIES.items():
        seconds = float(subprocess.check_output([peer_python(), "-c", code + CLOCK, *files]))
        print(f"| {name} | {1000 * seconds / pages:.0f} ms of CPU a page |", flush=True)


def speed(scratch, quick):
    """Whole processes and no cache. dqmill also draws its review images, which the peers do not."""
    files = text_pdfs()[-1 if quick else 0 :]
    joined = pdfium.PdfDocument.new()
    for pdf in files * 2:
        joined.import_pages(pdfium.PdfDocument(pdf))
    joined.save(scratch / "joined.pdf")
    cases = {
        f"{len(files)} text PDFs, {len(joined) // 2} pages, a process each": files,
        f"One text PDF of {len(joined)} pages": [scratch / "joined.pdf"],
    }

    def clear():
        shutil.rmtree(scratch / "out", ignore_errors=True)

    def total(commands, **options):
        timings = [time_command(command, cwd=scratch, **options) for command in commands]
        return Timing(sum(t.seconds for t in timings), max(t.peak_mb for t in timings))

    for case, pdfs in cases.items():
        ours = total([[DQ, "extract", pdf, "-o", "out"] for pdf in pdfs], runs=3, before=clear)
        for peer in PEERS:
            theirs = total([peer_command(peer, "found.json", [pdf]) for pdf in pdfs])
            report(case, ours, peer, theirs, "2x")


CASES = {
    "speed": speed,
    "accuracy": accuracy,
    "drawn": drawn_reports,
    "scans": scans,
    "libraries": libraries,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default="speed", choices=CASES)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    for name in [arguments.cases] if isinstance(arguments.cases, str) else arguments.cases:
        if name != "drawn" and not PDFS.exists():
            sys.exit(f"{PDFS} is absent. Set DQ_PUBLIC_DATA to the folder that holds pdf/.")
        with tempfile.TemporaryDirectory() as scratch:
            CASES[name](Path(scratch), arguments.quick)
