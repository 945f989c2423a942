"""Small PDFs, drawn exactly as a test describes them."""

import csv
import io
from itertools import accumulate, pairwise

import pypdfium2 as pdfium
from reportlab.lib import colors
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

GRID = [("GRID", (0, 0), (-1, -1), 0.5, colors.black)]
HEADER = ["Name", "Rank", "Badge", "Salary"]
NAMES = ["Ana Ruiz", "Ben Cole", "Cy Young", "Di Moss", "Ed Park", "Flo Hart", "Gus Lund"]


def roster(count):
    return [
        [NAMES[n % 7], ["Officer", "Sergeant", "Captain"][n % 3], f"{n:04}", f"{41000 + 137 * n:,}"]
        for n in range(count)
    ]


def typeset(path, *flowables, **options):
    SimpleDocTemplate(str(path), invariant=True, **options).build(list(flowables))
    return path


def listing(path, rows, style=GRID, repeat=True):
    return typeset(
        path, Table([HEADER, *rows], [120, 90, 60, 70], style=style, repeatRows=int(repeat))
    )


def drawn(path, *pages, **options):
    """Each page is a function that draws on a canvas."""
    canvas = Canvas(str(path), invariant=True, **options)
    for page in pages:
        canvas.setFont("Helvetica", 10)
        page(canvas)
        canvas.showPage()
    canvas.save()
    return path


def put(canvas, rows, xs=(72, 200, 300, 380), top=700, step=16):
    for number, row in enumerate(rows):
        for x, text in zip(xs, row, strict=False):
            canvas.drawString(x, top - step * number, text)


def sheet_page(rows, widths, ruled=False, typed=False, title="", font="Helvetica"):
    """A page of a spreadsheet. What follows a tab in a cell is set right, after spaces if `typed`."""
    xs = list(accumulate(widths, initial=50))

    def draw(canvas):
        canvas.setFont(font, 10)
        canvas.drawString(52, 795, title)
        for number, row in enumerate(rows):
            y = 770 - 15 * number
            for (left, right), text in zip(pairwise(xs), row, strict=True):
                start, tab, end = text.partition("\t")
                if typed and tab:
                    room = right - left - 4 - canvas.stringWidth(start + end)
                    fill = " " * int(room / canvas.stringWidth(" "))
                    start, end = "", start + fill + end
                canvas.drawString(left + 2, y, start)
                canvas.drawRightString(right - 2, y, end)
        if ruled:
            canvas.grid(xs, [781 - 15 * number for number in range(len(rows) + 1)])

    return draw


def scanned(path, source, angle=0):
    """The first page of a PDF as a crooked picture."""
    picture = pdfium.PdfDocument(source)[0].render(scale=200 / 72, grayscale=True).to_pil()
    picture.rotate(angle, expand=True, fillcolor=255, resample=2).save(
        path, resolution=200, quality=85
    )
    return path


def rows_in(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8"))))
