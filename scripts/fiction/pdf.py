"""Prints a table as a text PDF. Written out directly, so its bytes are the same everywhere."""

ROWS_PER_PAGE = 24
COLUMN_EDGES = [50, 120, 205, 375, 480, 565]
TOP, ROW_HEIGHT = 710, 22


def table_as_pdf(title: str, header: list[str], rows: list[list[str]]) -> bytes:
    pages = [rows[start : start + ROWS_PER_PAGE] for start in range(0, len(rows), ROWS_PER_PAGE)]
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for number, page in enumerate(pages, 1):
        drawing = _drawing(title, [header, *page], f"Page {number} of {len(pages)}")
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = (
        f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    )
    return (body + index + trailer).encode("ascii")


def _drawing(title: str, rows: list[list[str]], footer: str) -> str:
    left, right, bottom = COLUMN_EDGES[0], COLUMN_EDGES[-1], TOP - ROW_HEIGHT * len(rows)
    parts = [_text(title, left, TOP + 24, 14), _text(footer, left, 40, 8), "0.5 w"]
    parts += [f"{left} {y} m {right} {y} l S" for y in range(bottom, TOP + 1, ROW_HEIGHT)]
    parts += [f"{x} {bottom} m {x} {TOP} l S" for x in COLUMN_EDGES]
    for number, row in enumerate(rows, 1):
        y = TOP - ROW_HEIGHT * number + 7
        parts += [_text(cell, x + 5, y, 10) for x, cell in zip(COLUMN_EDGES, row, strict=False)]
    return "\n".join(parts)


def _text(text: str, x: int, y: int, size: int) -> str:
    return f"BT /F {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET"
