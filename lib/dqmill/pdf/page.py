"""Reading one page: by its text where it has some, and otherwise by OCR."""

from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
from dqmill.notes import counted
from dqmill.pdf.drawing import read_drawing
from dqmill.pdf.extras import NEEDS_OCR
from dqmill.pdf.layout import find_grids, stray_rows
from dqmill.pdf.layout.charts import without_axes
from dqmill.pdf.redaction import without_covered, without_pasted_over, without_redacted
from dqmill.pdf.runs import read_runs
from dqmill.pdf.shapes import Box, Page, Sheet
from dqmill.pdf.words import View, main_turn, place_words

MOST_MARKS = 500_000
_STAMP_WORDS = 60

_PICTURE_WITH_TEXT_SHARE = 0.5
_PICTURE_SHARE = 0.1
_WORDS_PER_GARBLED_WORD = 3
_OUTLINED_TEXT_CURVES = 200


class Options(NamedTuple):
    area: Box | None
    columns: tuple[float, ...]
    ocr: str
    can_ocr: bool


def read_page(page: pdfium.PdfPage, options: Options, review: Path | None) -> Page:
    """The page's grids. Draws them over the page in `review`, if that is given."""
    marks = pdfium.raw.FPDFPage_CountObjects(page)
    if marks > MOST_MARKS or marks + (text_page := page.get_textpage()).count_chars() > MOST_MARKS:
        return Page([], f"over the limit of {MOST_MARKS:,} characters and lines", failed=True)
    runs = read_runs(text_page)
    view = View(page, main_turn(runs, page.get_rotation() // 90))
    drawing = read_drawing(page, view)
    shown = without_covered([run for run in runs if not run.style.clipped], drawing, page, view)
    shown, dark_pictures = without_pasted_over(shown, drawing, view)
    dark = drawing.dark_boxes + dark_pictures
    words, redacted = without_redacted(place_words(shown, view), dark, page, view)
    sheet = Sheet(words, drawing.across, drawing.down, drawing.chart_marks)
    found = _search(sheet, options)._replace(width=view.width)
    grids = found.grids

    pictured = drawing.picture_share > (_PICTURE_WITH_TEXT_SHARE if words else _PICTURE_SHARE)
    earlier_ocr = pictured and sum(run.style.hidden for run in runs) > len(runs) / 2
    garbled = sum("\ufffd" in word.text for word in words) > len(words) / _WORDS_PER_GARBLED_WORD
    outlined = drawing.curves > _OUTLINED_TEXT_CURVES and not words
    needs_ocr = garbled or outlined or (pictured and not grids and len(words) < _STAMP_WORDS)
    wanted = options.ocr == "always" or needs_ocr or (earlier_ocr and options.can_ocr)
    if wanted and options.ocr != "never":
        if not options.can_ocr:
            return Page([], NEEDS_OCR, failed=True)
        return _read_scan(page, options, review)

    if needs_ocr:
        result = Page([], "no text to read, and OCR is off")
    elif grids:
        result = found._replace(remark="the text comes from an earlier OCR" if earlier_ocr else "")
    elif drawing.picture_share > _PICTURE_SHARE:
        result = found._replace(remark=f"{found.remark}; if its picture is a table, force OCR")
    else:
        result = found
    if grids and (unseen := redacted + len(runs) - len(shown)):
        result = result.remarking(
            f"left out {counted(unseen, 'word')} blacked out, covered or cut off"
        )
    if review:
        from dqmill.pdf.review import draw_review, picture_of

        draw_review(*picture_of(view), result.grids, review)
    return result


def _read_scan(page: pdfium.PdfPage, options: Options, review: Path | None) -> Page:
    from dqmill.pdf.review import draw_review
    from dqmill.pdf.scan import scan_page

    sheet, picture, scale = scan_page(page)
    found = _search(sheet, options)._replace(width=picture.width / scale)
    if review:
        draw_review(picture, scale, found.grids, review)
    return found


def _search(sheet: Sheet, options: Options) -> Page:
    sheet = sheet if options.area else without_axes(sheet)
    grids = find_grids(sheet, options.area, options.columns)
    remark = "" if grids else "no columns in the text" if sheet.words else "no text"
    return Page(grids, remark, strays=[] if options.area else stray_rows(sheet, grids))
