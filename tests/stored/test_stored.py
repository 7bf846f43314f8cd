"""What earlier releases wrote opens whole. If this fails, change the code or add a migration, never the data."""

import json
import shutil
from pathlib import Path

import psycopg
import pyarrow.parquet as pq
import pytest
from alembic.script import ScriptDirectory

import strandline
from strandline import catalog
from strandline.results.manifest import FORMAT_VERSION
from strandline.results.paging import page
from strandline.server import migrations
from tests.server.fixtures import database, postgres  # noqa: F401
from tests.server.harness import Caller, Site, ok
from tests.stored.make import PASSWORD, SETTINGS, answer

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/results"))
INSTALLATIONS = sorted(path.parent for path in Path(__file__).parent.glob("*/lab"))
RESULTS = sorted(path.parent for release in RELEASES for path in release.glob("results/*/manifest.json"))


def read_json(path):
    return json.loads(path.read_bytes())


def kept(now, stored):
    """What `now` has of `stored`'s fields: a later release may add others."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return {key: kept(now[key], value) for key, value in stored.items() if key in now}
    if isinstance(stored, list) and isinstance(now, list) and len(now) == len(stored):
        return list(map(kept, now, stored))
    return now


def test_every_analysis_format_and_migration_has_stored_data():
    assert {folder.name for folder in RESULTS} >= set(catalog.NAMES)
    assert FORMAT_VERSION in {read_json(folder / "manifest.json")["format_version"] for folder in RESULTS}
    head = ScriptDirectory(str(migrations.SCRIPTS)).get_current_head()
    row = f"alembic_version VALUES ('{head}')"
    assert any(row in (release / "lab" / "postgresql.sql").read_text() for release in INSTALLATIONS)


@pytest.mark.parametrize("folder", RESULTS, ids=lambda folder: f"{folder.parents[1].name}-{folder.name}")
def test_a_result_opens_whole(folder, tmp_path):
    result, manifest = strandline.open_result(folder), read_json(folder / "manifest.json")
    assert kept(result.manifest.model_dump(mode="json"), manifest) == manifest
    for path in folder.glob("tables/*.parquet"):
        stored = pq.read_table(path).to_pandas()
        assert result.table(path.stem, list(stored)).equals(stored)
        assert page(result, path.stem, limit=3).total == len(stored)
    for name in manifest["files"]:
        assert result.file(name).read_bytes() == (folder / "files" / name).read_bytes()

    offered = read_json(folder.with_name("offered.json"))[folder.name]
    for name in offered["figures"]:
        assert result.figure(name).data, name
    saved = result.save(tmp_path / "again", readable=True, exports=offered["exports"])
    assert all((saved / name).stat().st_size for name in [*offered["exports"], "report.html"])


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_results_still_feed_later_analyses(release, tmp_path):
    def stored(name):
        return strandline.open_result(release / "results" / name)

    events = set(stored("splicing").table("events").event)
    assert set(strandline.modality(stored("splicing")).table("modalities").event) == events
    assert strandline.strandseq_links(stored("strandseq")).tables["links"].rows
    example = catalog.find("age").write_example(tmp_path)
    # The stored ages are those of this estimator.
    ages = strandline.age(example.inputs["cells"], stored("age-reference"), min_sites=300, estimator="robust").cells.age
    assert ages.corr(stored("age").table("cells").age) > 0.99


@pytest.mark.parametrize("release", INSTALLATIONS, ids=lambda release: release.name)
def test_a_data_folder_opens_whole_and_takes_new_work(release, database, tmp_path):  # noqa: F811
    stored = release / ("lab" if database else "embedded")
    shutil.copytree(stored / "data", tmp_path / "data")
    with Site(tmp_path, database, toys=False, **SETTINGS) as site:
        if database:
            with psycopg.connect(site.settings["database_url"]) as connection:
                connection.execute((stored / "postgresql.sql").read_bytes())
        site.start_server()
        if database:
            site.start_worker()
        people = read_json(stored / "answers.json")
        for person in people.values():
            # This tells which release is running, not what was stored.
            person["answers"]["/account"]["version"] = strandline.__version__
            with Caller(site.url, person["token"]) as caller:
                for path, expected in person["answers"].items():
                    assert kept(answer(caller, path), expected) == expected, path

        with Caller(site.url) as browser:
            sign_in = {"username": "member", "password": PASSWORD}
            assert ok(browser.post("/session", json=sign_in, headers={"Origin": site.url}))["name"] == "Lab member"
        with Caller(site.url, people["member"]["token"]) as member:
            (deleted,) = ok(member.get("/trash"))["items"]
            ok(member.post(f"/trash/{deleted['id']}/restore"))
            assert member.get(f"/files/{deleted['id']}/content").text == "In the trash."
            (earlier,) = [run for run in people["member"]["answers"].values() if "A with B" in str(run) and "id" in run]
            inputs = {"genotypes": [file["id"] for file in earlier["inputs"]["genotypes"]]}
            again = member.when(member.start("haplotypes", inputs, loci=["A", "B"]))
            assert again["summary"]["log_likelihood"] == pytest.approx(earlier["summary"]["log_likelihood"])
