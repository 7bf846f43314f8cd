"""Downloads and previews that people leave, pause or pile up."""

import io
import os
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import anyio
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from strandline.server.downloads import MOST_DOWNLOADS
from strandline.server.runs.crate import _file
from strandline.server.worker.errands import places_by_task
from tests.server.harness import Site, ok, refused
from tests.server.services import until

pytestmark = pytest.mark.xdist_group("downloads")
ROWS = 500_000


@contextmanager
def paused(site, caller, path, read=100):
    """A download whose client reads a little and then nothing."""
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        client.connect(("127.0.0.1", site.port))
        client.sendall(
            f"GET /api/v1{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {caller.token}\r\n\r\n".encode()
        )
        assert client.recv(read, socket.MSG_WAITALL).startswith(b"HTTP/1.1 200")
        yield


def large_table(site):
    """The path of a run whose table has half a million long rows."""
    admin = site.admin
    run = admin.when(admin.start("tally", {"words": admin.upload("words.txt")["id"]}))["id"]
    words = pa.array(np.frombuffer(os.urandom(10 * ROWS).hex().encode(), "S20")).cast(pa.string())
    table = pa.table({"word": pc.binary_repeat(words, 10), "count": np.arange(ROWS)})
    stored = site.lab.folder.result(run, 1) / "tables" / "counts.parquet"
    pq.write_table(table, stored, row_group_size=100_000, compression="zstd")
    return f"/runs/{run}"


def growth_from_abandoning(site, run, downloads):
    """The bytes by which the server grows, once it has loaded its libraries."""
    server = psutil.Process(site.server.pid)
    ok(site.admin.get(f"{run}/figures/bars.tsv", params={"top": 0}), 422)
    before = server.memory_info().rss
    for _ in range(downloads):
        with paused(site, site.admin, f"{run}/tables/counts.tsv", read=200_000):
            pass
    until(lambda: not any(file.path.endswith(".parquet") for file in server.open_files()), "closing", 20)
    return server.memory_info().rss - before


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("downloads")) as site:
        yield site, large_table(site.start())


def test_abandoned_downloads_of_a_large_table_leave_nothing_behind(large):
    assert growth_from_abandoning(*large, 100) < 200e6


def test_one_person_has_only_so_many_downloads_at_a_time(large):
    site, run = large
    with ExitStack() as downloads:
        for _ in range(MOST_DOWNLOADS):
            downloads.enter_context(paused(site, site.admin, f"{run}/archive.zip?readable=false&inputs=true"))
        refused(site.admin.get(f"{run}/tables/counts.tsv"), 429, "too-many-downloads")
        assert not list(site.lab.folder.scratch.iterdir())
    response = until(lambda: (answer := site.admin.get(f"{run}/archive.zip?readable=false")).is_success and answer)
    assert zipfile.ZipFile(io.BytesIO(response.content)).testzip() is None


def test_an_export_is_cleared_away_when_its_range_is_refused(large):
    site, run = large
    assert site.admin.get(f"{run}/exports/words.txt", headers={"Range": "bytes=999999999-"}).status_code == 416
    until(lambda: not list(site.lab.folder.scratch.iterdir()), "clearing", 20)


def test_one_person_cannot_take_all_the_places_for_previews():
    async def crowd():
        places, inside = places_by_task(), []

        async def hold(task, person):
            async with places[task].take(person):
                inside.append((task, person))
                await anyio.sleep_forever()

        async with anyio.create_task_group() as group:
            for errand in (
                [("preview", "ada")] * 9 + [("example", "ada")] * 9 + [("preview", "ben"), ("example", "ben")]
            ):
                group.start_soon(hold, *errand)
            await anyio.wait_all_tasks_blocked()
            group.cancel_scope.cancel()
        return inside

    # On a thread of its own, since an earlier browser test leaves an event loop running on this one.
    with ThreadPoolExecutor(1) as apart:
        assert {("preview", "ben"), ("example", "ben")} < set(apart.submit(anyio.run, crowd).result())


def test_a_vcf_is_not_described_as_a_visiting_card():
    assert _file("phased.vcf", 0, "")["encodingFormat"] == "text/plain"
