"""Memory, time and disk run out."""

import os
from contextlib import suppress

from tests.server.harness import Site, is_gone, ok, refused
from tests.server.services import until
from tests.server.test_files import append, begin, offset_of, place_of

MB = 10**6


def test_runs_share_a_workers_memory(tmp_path, database):
    with Site(tmp_path, database, memory_gb=0.7, run_memory_gb=0.6) as site:
        ada = site.start().admin

        # With no history each is expected to need 500 MB, so the second waits although a slot is free.
        first, second = site.hold(ada, 1), site.hold(ada, 2)
        site.started(1)
        site.release(1)
        assert ada.when(first)["finished"] <= ada.when(second, "running")["started"]
        site.release(2)
        ada.when(second)

        # Now both are expected to be small. They outgrow the worker, and the later one yields.
        older, newer = site.hold(ada, 3, megabytes=400), site.hold(ada, 4, megabytes=400)
        until(lambda: "more memory" in ada.get(f"/runs/{newer}/log").text, "the later run to yield")
        site.release()
        assert ada.when(older)["attempt"] == 1
        assert ada.when(newer)["attempt"] > 1

        greedy = ada.when(ada.start(megabytes=700, fault="hold-gil"), "failed")
        assert (greedy["error"]["code"], greedy["attempt"]) == ("memory-limit", 1)


def test_a_run_is_stopped_at_the_time_limit(tmp_path, database):
    with Site(tmp_path, database, run_hours=2 / 3600) as site:
        run = site.start().admin.when(site.hold(site.admin, 1), "failed")
        assert run["error"]["code"] == "time-limit"
        assert all(map(is_gone, site.starts(1)))


def fill(disk, leaving):
    """Someone else takes the disk's space."""
    status = os.statvfs(disk)
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(status.f_bavail * status.f_frsize - leaving))
    return disk / "ballast"


def test_the_disk_fills_during_uploads_and_runs(tmp_path, database, small_disk):
    content = os.urandom(30 * MB)
    with Site(tmp_path, database, data=small_disk / "data", reserve_gb=0.01) as site:
        ada = site.start().admin
        earlier = ada.when(ada.start(number=3))["id"]
        refused(begin(ada, 200 * MB), 507, "disk-full")
        refused(ada.put("/uploads/endless", content=(content for _ in range(4))), 507, "disk-full")

        place = place_of(begin(ada, len(content)))
        ballast = fill(small_disk, leaving=20 * MB)
        refused(append(ada, place, 0, content), 507, "disk-full")
        ballast.unlink()
        offset = offset_of(ada, place)
        assert 0 < offset < len(content)
        ok(append(ada, place, offset, content[offset:]))
        assert ada.get(f"{place.replace('uploads', 'files')}/content").content == content

        assert ada.when(ada.start(output_megabytes=200), "failed")["error"]["code"] == "disk-full"

        # Not a byte is left, even for SQLite. Running runs fail; the queued one waits for space.
        running = [site.hold(ada, number) for number in (1, 2)]
        queued = site.hold(ada, 3)
        children = [site.started(1), site.started(2)]
        ballast = fill(small_disk, leaving=0)
        until(lambda: all(map(is_gone, children)))
        assert ada.put("/uploads/small", content=b"x").status_code in (503, 507)
        ballast.unlink()
        site.release()
        assert [ada.when(run, "failed")["error"]["code"] for run in running] == ["disk-full"] * 2
        assert ada.when(queued)["attempt"] == 1
        assert ada.get(f"/runs/{earlier}/files/square.txt").text == "9"
        assert not list(site.data.glob("runs/*/*/scratch"))
