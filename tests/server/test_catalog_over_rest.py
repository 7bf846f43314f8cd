"""Each analysis's example gives the same tables over REST as in Python."""

import pandas as pd
import pytest

from strandline import catalog
from strandline.client import Client
from strandline.running.run import run
from tests.examples import untimed
from tests.server.harness import Site, ok

pytestmark = pytest.mark.xdist_group("catalog-over-rest")


@pytest.fixture(scope="module")
def real_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("catalog"), toys=False) as site:
        yield site.start()


@pytest.mark.parametrize("name", catalog.NAMES)
def test_the_example_gives_the_same_result_as_in_python(real_site, name, tmp_path):
    analysis, caller = catalog.find(name), real_site.admin
    example = analysis.write_example(tmp_path)
    local = run(analysis, example.inputs, example.parameters, threads=1)

    stored = ok(caller.post(f"/analyses/{name}/example"))
    run_id = caller.when(caller.start(name, stored["inputs"], **stored["parameters"]))["id"]
    with Client(real_site.url, caller.token) as client:
        remote = client.result(run_id)
    assert list(remote.tables) == list(local.tables)
    for table, entry in local.tables.items():
        pd.testing.assert_frame_equal(untimed(remote.table(table)), untimed(local.table(table)), check_exact=True)
        assert ok(caller.get(f"/runs/{run_id}/tables/{table}", params={"limit": 2}))["total"] == entry.rows

    figures = [figure["name"] for figure in ok(caller.get(f"/runs/{run_id}/result"))["figures"]]
    assert figures == list(local.figures)
    for figure in figures:
        assert ok(caller.get(f"/runs/{run_id}/figures/{figure}"))["data"]
