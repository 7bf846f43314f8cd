"""The result folder: saving, opening, paging and TSV."""

import json
import os

import numpy as np
import pandas as pd
import pytest

from strandline.contract.errors import InputError
from strandline.formats.tables.table import read_table
from strandline.results import plotting
from strandline.results.manifest import Headline
from strandline.results.paging import distinct_values, page
from strandline.results.plotted_numbers import plotted_numbers
from strandline.results.result import Result
from strandline.results.tables import Table
from strandline.results.tsv import frame_as_tsv
from tests.support import written

RNG = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {
        "gene": RNG.choice(["Snap25", "snap_%", "it's", "PKM"], 300),
        'the "score"': np.where(RNG.random(300) < 0.1, np.nan, RNG.integers(0, 9, 300)),
    }
)


def result_of(frame, name="genes"):
    blocks = (frame[start : start + 70] for start in range(0, len(frame), 70))
    table = Table(name, "Genes", "Some genes.", blocks, dict.fromkeys(frame, "A column."), group_rows=50)
    return Result.create(summary=[Headline("n", "Rows", np.int64(len(frame)))], tables=[table], methods="Counted.")


@pytest.fixture(scope="module")
def result():
    return result_of(FRAME)


def test_a_saved_result_opens_whole(result, tmp_path):
    opened = Result.open(result.save(tmp_path / "new" / "out"))
    assert opened.manifest == result.manifest
    assert opened.genes.astype({"gene": object}).equals(FRAME.astype({"gene": object}))
    assert len(opened.table("genes", where={"gene": ["PKM"]})) == (FRAME.gene == "PKM").sum()


def test_saving_again_replaces_the_result_and_keeps_the_users_files(result, tmp_path):
    folder = result_of(FRAME, "earlier").save(tmp_path / "out", readable=True)
    (folder / "notes.txt").write_text("mine")
    result.save(folder, readable=True)
    assert (folder / "notes.txt").read_text() == "mine"
    assert [path.name for path in folder.rglob("*") if path.suffix in (".tsv", ".parquet")] == [
        "genes.tsv",
        "genes.parquet",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_saving_never_overwrites_the_users_files(result, tmp_path):
    folder = result.save(tmp_path / "out")
    (folder / "genes.tsv").write_text("mine")
    with pytest.raises(InputError, match="output-exists"):
        result.save(folder, readable=True)
    assert (folder / "genes.tsv").read_text() == "mine"
    assert Result.open(folder).summary == {"n": 300}


def test_a_result_of_a_newer_format_is_refused(result, tmp_path):
    manifest = result.save(tmp_path / "out") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="result-too-new"):
        Result.open(manifest.parent)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(("search", "rule"), [("", ""), ("SNAP", ">=3"), ("_%", "4"), ("'", "<2"), ("absent", "")])
def test_pages_equal_pandas(result, descending, search, rule):
    score = FRAME['the "score"']
    passes = {"": True, ">=3": score >= 3, "4": score == 4, "<2": score < 2}[rule]
    expected = FRAME[FRAME.gene.str.contains(search, case=False, regex=False) & passes]
    expected = expected.sort_values(score.name, ascending=not descending, kind="stable")
    filters = {score.name: rule} if rule else {}
    found = page(
        result, "genes", offset=3, limit=280, sort=score.name, descending=descending, search=search, filters=filters
    )
    assert (found.total, found.row_numbers) == (len(expected), list(expected.index[3:283]))
    assert [row[0] for row in found.rows] == list(expected.gene[3:283])


def test_only_known_columns_reach_a_query(result):
    assert distinct_values(result, "genes", "gene", search="k") == ["PKM"]
    with pytest.raises(InputError, match="unknown-column"):
        page(result, "genes", sort='gene"; SELECT 1; --')


def test_tsv_keeps_text_as_text_and_reads_back(tmp_path):
    names = ["=1+1", "@x", "+TEX", "-2+3", "+", "-", "-12", "-~A", 'a"b', "tab\there", "two\nlines"]
    values = [0.1 + 0.2, 1e-300, np.nan, *range(8)]
    content = b"".join(frame_as_tsv(pd.DataFrame({"name": names, "value": values})))
    assert [line.startswith(b"'") for line in content.splitlines()[1:9]] == [True] * 4 + [False] * 4
    table = read_table(written(tmp_path, content))
    assert list(table.text(0)) == names
    np.testing.assert_array_equal(table.numbers(1), values)


def test_a_figures_numbers_carry_the_names_on_its_axes():
    figure = plotting.canvas(x="Reads", y=plotting.name_axis("Cell", ["01", "1", "<b>"]))
    figure.add_bar(x=[5, 6, 7], y=[0, 1, 2], error_x={"array": [1, 1, 2]})
    numbers = plotted_numbers(figure)
    assert (list(numbers["Cell"]), list(numbers["Reads, upper"])) == (["01", "1", "<b>"], [6, 7, 9])


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        ("mouse{}", "mouse1"),
        ("Brain-FrontalCortex_BA9.Sample{}.chr10", "Brain-Fronta…mple1.chr10"),
        ("Frontal_cortex_cell_{}_R1.adapterTrim.sorted.bam", "Frontal_cortex_cell_1…"),
    ],
)
def test_long_names_on_an_axis_keep_what_tells_them_apart(pattern, first):
    ticks = plotting.name_axis("Sample", [pattern.format(number) for number in range(1, 13)], most=24)["ticktext"]
    assert (ticks[0], len(set(ticks)), max(map(len, ticks)) <= 24) == (first, 12, True)


def test_saving_into_a_folder_writes_nothing_beside_it_and_ignores_a_killed_save(result, tmp_path):
    (tmp_path / "out" / ".strandline-saving-abc").mkdir(parents=True)
    os.utime(tmp_path, ns=(0, 0))
    assert Result.open(result.save(tmp_path / "out")).summary == result.summary
    assert tmp_path.stat().st_mtime_ns == 0
