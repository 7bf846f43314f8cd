import csv
import hashlib
import io
import json
import zipfile
from urllib.parse import unquote

import pytest

import strandline
from tests.server.conftest import HOSTILE
from tests.server.harness import ok, refused
from tests.server.services import until


@pytest.fixture
def fetch(tallied):
    owner, _, _, run = tallied
    return lambda path, headers=None, /, **query: owner.get(f"/runs/{run['id']}/{path}", params=query, headers=headers)


def test_the_description_has_all_that_a_page_needs(fetch, tallied):
    result = ok(fetch("result"))
    assert result["manifest"]["parameters"] == {"min_count": 1, "skip": ["x", "y"]}
    assert result["manifest"]["summary"] == tallied[3]["summary"] == {"words": 7}
    assert result["manifest"]["notices"] == tallied[3]["notices"]
    views = [*result["figures"], *result["exports"]]
    assert [(view["name"], view["controls"][0]["name"]) for view in views] == [("bars", "top"), ("words.txt", "upper")]


def test_tables_page_sort_search_and_filter(fetch):
    page = ok(fetch("tables/counts", sort="count", descending=True, offset=1, limit=1))
    assert page == {"total": 7, "columns": ["word", "count"], "rows": [["b", 2]], "row_numbers": [1]}
    assert ok(fetch("tables/counts", search="'; drop"))["rows"] == [[HOSTILE[3], 1]]
    assert ok(fetch("tables/counts", filter=["word:two:parts", "count:<2"]))["rows"] == [["two:parts", 1]]
    assert ok(fetch("tables/counts/values", column="count")) == ["3", "2", "1"]
    assert ok(fetch("tables/counts/labels", column="count", about="word", search="TWO:")) == [["1", "two:parts"]]
    assert ok(fetch("tables/counts/labels", column="word", about=["count", "word"], search="2")) == [["b", "2 · b"]]
    refused(fetch("tables/counts", filter="nothing"), 422, "bad-filter")
    refused(fetch("tables/counts", sort='word"; --'), 422, "unknown-column")


@pytest.mark.parametrize(
    ("path", "kind"),
    [("tables/x", "table"), ("tables/x.tsv", "table"), ("figures/x", "figure"), ("exports/x", "export")],
)
def test_unknown_parts_list_the_known(fetch, path, kind):
    assert refused(fetch(path), 404, f"unknown-{kind}")["hint"].startswith("It has")


def test_a_detail_table_of_bytes_pages_but_has_no_tsv(fetch):
    assert ok(fetch("tables/packed"))["rows"] == [["_w=="]]
    assert "words.txt" in refused(fetch("tables/packed.tsv"), 404, "detail-table")["hint"]


def test_controls_come_from_the_query(site, fetch):
    assert ok(fetch("figures/bars", top=2))["data"][0]["y"] == [3, 2]
    assert fetch("figures/bars.tsv", top=1).text == "Word\tCount\na\t3\n"
    assert fetch("exports/words.txt", upper=True).text.startswith("A\nB\n")
    until(lambda: not list(site.lab.folder.scratch.glob("*/made")), "the export to be cleared away")
    refused(fetch("figures/bars", top=0), 422, "bad-parameter")
    refused(fetch("figures/bars", name="x"), 422, "unknown-parameter")
    refused(fetch("exports/words.txt", path="elsewhere"), 422, "unknown-parameter")


def test_tracks_are_served_in_ranges_and_nothing_beside_them(fetch):
    assert ok(fetch("files/tracks/digits.txt", {"Range": "bytes=2-4"}), 206).text == "234"
    refused(fetch("files/..%2Fmanifest.json"), 404, "unknown-file")


def test_hostile_text_stays_text_in_spreadsheets_plots_and_the_report(fetch):
    for path, column in (("tables/counts.tsv", "word"), ("figures/bars.tsv", "Word")):
        words = {row[column] for row in csv.DictReader(io.StringIO(fetch(path).text), delimiter="\t")}
        assert words == {"a", "b", f"'{HOSTILE[0]}", *HOSTILE[1:]}
    assert "&lt;img src=x onerror=alert(1)&gt;" in ok(fetch("figures/bars"))["layout"]["xaxis"]["ticktext"]
    report = fetch("exports/report.html")
    assert report.headers["Content-Disposition"].startswith("attachment")
    body = report.text.rpartition("<body>")[2]
    assert "&lt;img src=x" in body
    assert "<img" not in body
    assert "<b>" not in body


def test_the_archive_is_a_result_folder_and_a_run_crate(fetch, tallied, tmp_path):
    file = tallied[2]
    with zipfile.ZipFile(io.BytesIO(fetch("archive.zip", inputs=True).content)) as archive:
        archive.extractall(tmp_path)
        members = set(archive.namelist())
    assert len(strandline.open_result(tmp_path).counts) == 7
    assert {"counts.tsv", "words.txt", "report.html", "log.txt", f"inputs/words/{file['name']}"} < members

    graph = json.loads((tmp_path / "ro-crate-metadata.json").read_text())["@graph"]
    entities = {entity["@id"]: entity for entity in graph}
    assert len(entities) == len(graph)
    parts = [entities[link["@id"]] for link in entities["./"]["hasPart"]]
    assert {unquote(part["@id"]) for part in parts} == members - {"ro-crate-metadata.json"}
    for part in parts:
        assert hashlib.sha256((tmp_path / unquote(part["@id"])).read_bytes()).hexdigest() == part["sha256"]
    (action,) = (entity for entity in graph if entity["@type"] == "CreateAction")
    used = {
        (entity := entities[link["@id"]])["name"]: entity.get("sha256", entity.get("value"))
        for link in action["object"]
    }
    assert used == {file["name"]: file["sha256"], "min_count": 1, "skip": ["x", "y"]}
    assert entities[action["instrument"]["@id"]]["softwareVersion"] == strandline.__version__
