import csv
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from dqmill import read

REPOSITORY = Path(__file__).parents[2]
EXAMPLE = REPOSITORY / "examples" / "uk_spend"


@pytest.fixture(scope="module")
def built(public_data, shell, tmp_path_factory):
    source, project = public_data("uk-spend/raw"), tmp_path_factory.mktemp("uk_spend") / "project"
    made = {EXAMPLE: [".dq"], EXAMPLE / "data": ["raw", "clean", "fuse"]}
    shutil.copytree(EXAMPLE, project, ignore=lambda folder, _: made.get(Path(folder), []))
    shell("make", f"TOOLS={REPOSITORY}/", f"SOURCE={source}", cwd=project)
    return project / "data"


@pytest.mark.slow
def test_every_file_is_read_or_refused_for_a_reason(built):
    sources = read(built / "fuse/source.csv")
    assert sources["source_file"].str.replace(r"\.zip/.*", "", regex=True).nunique() == 188
    refused = sources.dropna(subset="remark")
    assert len(refused) == 2 and refused["remark"].str.contains("HTML|not payments").all()


@pytest.mark.slow
def test_each_line_of_a_text_file_is_a_payment_or_is_set_aside(built):
    payments, aside = read(built / "fuse/payment.csv"), read(built / "clean/set_aside.csv")
    paid, set_aside = payments["source_file"].value_counts(), aside["source_file"].value_counts()
    checked = 0
    for path in built.glob("raw/*/*/*.csv"):
        name = path.relative_to(built).as_posix()
        if name in paid and b"\0" not in path.read_bytes():
            with open(path, encoding="latin-1", newline="") as file:
                below_header = len(list(csv.reader(file))) - 1
            assert paid[name] + set_aside.get(name, 0) == below_header, name
            checked += 1
    assert checked > 100


@pytest.mark.slow
def test_totals_agree_with_the_files_own(built):
    payments = read(built / "fuse/payment.csv")
    stated = read(built / "fuse/source.csv").dropna(subset="stated_total")
    assert len(stated) >= 6
    for file, total in zip(stated["source_file"], stated["stated_total"], strict=True):
        amounts = payments.loc[payments["source_file"] == file, "amount"]
        assert sum(map(Decimal, amounts)) == Decimal(total)
