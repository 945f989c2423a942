"""Reports with known tables, typeset in many styles from a seed."""

import random
from xml.sax.saxutils import escape

from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib import colors
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import (
    BalancedColumns,
    KeepTogether,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
    Table,
)

WORDS = [
    "agency",
    "budget",
    "public",
    "health",
    "school",
    "district",
    "federal",
    "state",
    "grant",
    "program",
    "service",
    "rural",
    "urban",
    "housing",
    "transport",
    "energy",
    "water",
    "waste",
    "income",
    "family",
    "children",
    "adult",
    "student",
    "teacher",
    "survey",
    "annual",
    "total",
    "average",
    "share",
    "capital",
    "revenue",
    "spending",
    "police",
    "court",
    "prison",
    "labour",
    "market",
    "trade",
    "export",
    "farm",
    "forest",
    "safety",
    "review",
    "audit",
    "claim",
    "permit",
    "licence",
    "research",
    "training",
    "support",
    "local",
    "regional",
    "national",
    "private",
    "other",
]
LINKS = ["of", "and", "for", "in", "the", "with", "to"]
FONTS = [
    ("Helvetica", "Helvetica-Bold"),
    ("Times-Roman", "Times-Bold"),
    ("Courier", "Courier-Bold"),
]
STYLES = {
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, colors.black)],
    "open sides": [("INNERGRID", (0, 0), (-1, -1), 0.5, colors.black)],
    "three rules": [("LINEABOVE", (0, 0), (-1, 0), 1, colors.black), ("LINEBELOW", (0, -1), (-1, -1), 1, colors.black)],
    "row rules": [("LINEBELOW", (0, 0), (-1, -1), 0.3, colors.grey)],
    "column rules": [("BOX", (0, 0), (-1, -1), 0.8, colors.black), ("LINEAFTER", (0, 0), (-1, -1), 0.4, colors.black)],
    "box": [("BOX", (0, 0), (-1, -1), 0.8, colors.black)],
    "stripes": [("ROWBACKGROUNDS", (0, 0), (-1, -1), [colors.lavender, None])],
    "white grid": [("BACKGROUND", (0, 0), (-1, -1), colors.lightblue), ("GRID", (0, 0), (-1, -1), 1, colors.white)],
    "no rules": [],
}  # fmt: skip


def phrase(chance, low, high, titled=False):
    count = chance.randint(low, high)
    words = [
        chance.choice(LINKS if 0 < n < count - 1 and chance.random() < 0.25 else WORDS)
        for n in range(count)
    ]
    return " ".join(words).title() if titled else " ".join(words).capitalize()


def prose(chance, sentences):
    return " ".join(phrase(chance, 8, 22) + "." for _ in range(sentences))


def _column(chance, kind, titled):
    return {
        "count": lambda: f"{chance.randint(0, 10 ** chance.randint(1, 6)):,}",
        "share": lambda: f"{chance.uniform(0, 99):.1f}%",
        "money": lambda: f"${chance.randint(5, 99999):,}",
        "change": lambda: chance.choice([f"{chance.uniform(-9, 9):.2f}"] * 6 + ["n/a", "-", ""]),
        "spaced": lambda: f"{chance.randint(100, 999999):,}".replace(",", " "),
        "interval": lambda: f"{chance.randint(1, 99)} ({chance.uniform(0, 9):.1f})",
        "date": lambda: f"{chance.randint(1, 12):02}/{chance.randint(1, 28):02}/2019",
        "word": lambda: phrase(chance, 1, 2, titled),
        "label": lambda: phrase(chance, 1, 3, titled),
        "long": lambda: phrase(chance, 1, 8, titled),
        "text": lambda: phrase(chance, 3, 22),
    }[kind]


def table(chance, style, font, bold, size):
    """A flowable, and the rows that it shows."""
    titled, wordy = chance.random() < 0.25, chance.random() < 0.25
    numbers = ["count", "share", "money", "change", "spaced", "interval", "date"]
    kinds = [chance.choice(["label", "long"])]
    if wordy:
        kinds += chance.sample(["word", "word", "text", "count", "date"], chance.randint(1, 3))
    else:
        kinds += chance.choices(
            chance.sample(numbers, 2), k=chance.randint(1, 3 if font == "Courier" else 6)
        )
    width, makers = len(kinds), [_column(chance, kind, titled) for kind in kinds]
    years = not wordy and chance.random() < 0.3
    rows = [
        [
            chance.choice(["", "Category", "Area"]),
            *(str(2000 + n) if years else phrase(chance, 1, 3, titled) for n in range(1, width)),
        ]
    ]
    commands = list(STYLES[style])
    if width in (5, 7) and not wordy:
        half = width // 2
        rows.insert(
            0,
            [
                "",
                phrase(chance, 1, 2),
                *[""] * (half - 1),
                phrase(chance, 1, 2),
                *[""] * (half - 1),
            ],
        )
        commands += [("SPAN", (1, 0), (half, 0)), ("SPAN", (half + 1, 0), (-1, 0))]
    head, sections = len(rows), []
    sectioned = not wordy and chance.random() < 0.25
    for number in range(chance.randint(3, 7 if wordy else 14)):
        if sectioned and number % 4 == 0:
            sections.append(len(rows))
            commands.append(("SPAN", (0, len(rows)), (-1, len(rows))))
            rows.append([phrase(chance, 1, 3), *[""] * (width - 1)])
        rows.append([make() for make in makers])
    if style in ("three rules", "column rules", "box"):
        commands.append(("LINEBELOW", (0, head - 1), (-1, head - 1), 0.5, colors.black))
    pad, side = chance.choice([0, 1, 2, 4]), chance.choice([4, 6, 9])
    commands += [
        ("VALIGN", (0, 0), (-1, head - 1), chance.choice(["BOTTOM", "MIDDLE", "TOP"])),
        (
            "VALIGN",
            (0, head),
            (-1, -1),
            "TOP" if wordy else chance.choice(["TOP", "MIDDLE", "BOTTOM"]),
        ),
        *(
            (f"{edge}PADDING", (0, 0), (-1, -1), pad + (edge == "BOTTOM"))
            for edge in ("TOP", "BOTTOM")
        ),
        *((f"{edge}PADDING", (0, 0), (-1, -1), side) for edge in ("LEFT", "RIGHT")),
    ]
    widths = []
    for column, kind in enumerate(kinds):
        unbroken = [word for row in rows for word in row[column].split()]
        if kind not in ("long", "text"):
            unbroken += [row[column] for row in rows[head:]]
        needed = max(stringWidth(text, bold, size) for text in unbroken) + 2 * side + 1
        widths.append(max(needed, {"long": 120, "text": 170}.get(kind, 0)))
    stretch = max(1, chance.choice([0, 470]) / sum(widths))
    heavy, figures, hanging = (
        chance.random() < 0.7,
        chance.choice([1, 2, 2]),
        chance.choice([0, 0, 6]),
    )

    def cell(row, column, text):
        align = 1 if row < head - 1 else figures if kinds[column] in numbers else 0
        indent = hanging * (kinds[column] == "long" and row >= head)
        face = bold if heavy and (row < head or row in sections) else font
        look = ParagraphStyle(
            "",
            fontName=face,
            fontSize=size,
            leading=1.17 * size,
            alignment=align,
            leftIndent=indent,
            firstLineIndent=-indent,
        )
        return Paragraph(escape(text), look)

    cells = [[cell(r, c, text) for c, text in enumerate(row)] for r, row in enumerate(rows)]
    return Table(cells, [w * stretch for w in widths], style=commands), rows


def chart(chance):
    drawing, bars = Drawing(400, 130), VerticalBarChart()
    bars.x, bars.y, bars.width, bars.height = 40, 20, 340, 100
    bars.data = [[chance.randint(5, 90) for _ in range(6)] for _ in range(2)]
    bars.categoryAxis.categoryNames = [str(2001 + n) for n in range(6)]
    bars.barLabelFormat, bars.barLabels.nudge, bars.valueAxis.visibleGrid = (
        "%d",
        7,
        chance.random() < 0.5,
    )
    drawing.add(bars)
    return drawing


def report(path, seed, style=None, count=2):
    """Writes prose, lists, charts and `count` tables, and returns the tables' rows."""
    chance = random.Random(seed)
    style = style or list(STYLES)[seed % len(STYLES)]
    (font, bold), size = chance.choices(FONTS, [5, 5, 1])[0], chance.choice([7, 8, 9, 10])
    body = ParagraphStyle(
        "", fontName=font, fontSize=10, leading=12, spaceAfter=6, alignment=chance.choice([0, 4])
    )
    caption = ParagraphStyle(
        "", fontName=bold, fontSize=10, leading=12, spaceBefore=8, spaceAfter=5
    )
    small = ParagraphStyle("", fontName=font, fontSize=7, leading=8, spaceBefore=3)
    story, tables = [], []
    for number in range(1, max(count, 1) + 1):
        text = [Paragraph(prose(chance, chance.randint(2, 6)), body) for _ in range(2)]
        story += [BalancedColumns(text, chance.choice([2, 3]))] if chance.random() < 0.4 else text
        if chance.random() < 0.3:
            listed = ParagraphStyle("", body, leftIndent=28, bulletIndent=6, spaceAfter=2)
            story += [
                Paragraph(phrase(chance, 3, 20), listed, bulletText=f"{n}.") for n in range(1, 5)
            ]
        if chance.random() < 0.25:
            story.append(chart(chance))
        if count:
            flowable, rows = table(chance, style, font, bold, size)
            title = chance.choice([f"Table {number}. ", ""]) + phrase(chance, 3, 9)
            note = [
                Paragraph(chance.choice(["Source: ", "* "]) + prose(chance, 1), small)
            ] * chance.randint(0, 1)
            story += [KeepTogether([Paragraph(title, caption), flowable, *note]), Spacer(1, 12)]
            tables.append(rows)

    def margins(canvas, document):
        canvas.setFont(font, 8)
        canvas.drawString(60, 800, "Annual report")
        canvas.drawRightString(535, 800, "Office of Statistics")
        canvas.drawCentredString(297, 35, str(document.page))

    SimpleDocTemplate(str(path), leftMargin=55, rightMargin=55, invariant=True).build(
        story, margins, margins
    )
    return tables
