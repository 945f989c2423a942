"""Whatever is on a page, the search ends, and its grids are sound."""

import random
from collections import Counter

from dqmill.pdf.layout import find_grids, stray_rows
from dqmill.pdf.layout.rules import merged
from dqmill.pdf.review import draw_review
from dqmill.pdf.shapes import Box, Page, Rule, Sheet, Text
from dqmill.pdf.stitch import stitch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

TEXTS = [
    "12",
    "3.5%",
    "2019",
    "Total",
    "and",
    "long words",
    "-",
    "$",
    "•",
    "(4)",
    "Table 1",
    "Note:",
    "1.",
    "Page 2",
]


def jumble(chance):
    xs, step = (
        sorted(chance.sample(range(20, 560, 15), chance.randint(2, 8))),
        chance.choice([6, 12, 20]),
    )
    full, shake = chance.uniform(0.3, 1), chance.choice([0, 0, 3, 9])
    words = []
    for y in range(40, 40 + step * chance.randint(1, 14), step):
        for x in xs:
            if chance.random() < full:
                text, size = chance.choice(TEXTS), chance.choice([10, 10, 10, 6, 16])
                left, top = x + chance.uniform(0, shake), y + chance.uniform(0, shake)
                words.append(
                    Text(left, top, left + 5 * len(text), top + size, text, chance.random() < 0.2)
                )
    ys = range(39, 52 + 14 * step, step)
    across = [
        Rule(y, *sorted(chance.choice([(10, 600), chance.sample(xs, 2)])))
        for y in chance.sample(ys, chance.randint(0, 14))
    ]
    down = [
        Rule(x - 2, *sorted(chance.choice([(39, ys[-1]), chance.sample(ys, 2)])))
        for x in chance.sample(xs, chance.randint(0, len(xs)))
    ]
    return Sheet(words, merged(across), merged(down))


def letters(texts):
    return Counter("".join(texts).replace(" ", ""))


@settings(max_examples=300)
@given(st.integers(0, 10**9))
def test_cells_never_collide_and_no_text_is_invented_or_lost(tmp_path, seed):
    chance = random.Random(seed)
    sheet = jumble(chance)
    area, columns = chance.choice(
        [(None, ()), (None, ()), (Box(0, 0, 700, 700), ()), (Box(0, 0, 700, 700), (100, 300))]
    )
    grids = find_grids(sheet, area, columns)
    for grid in grids:
        assert len({(cell.row, cell.column) for cell in grid.cells}) == len(grid.cells)
    found, printed = (
        letters(cell.text for grid in grids for cell in grid.cells),
        letters(word.text for word in sheet.words),
    )
    assert found == printed if area else not found - printed
    page = Page(grids, strays=stray_rows(sheet, grids))
    stitch("a.pdf", {1: page, 2: page})
    draw_review(Image.new("L", (60, 60)), 0.1, grids, tmp_path / "a.png")
