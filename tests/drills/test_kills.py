"""Processes die, freeze and restart, and no run or upload is lost."""

import hashlib
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from strandline.server.worker.broker import Broker
from tests.server.fixtures import database_for, modes
from tests.server.harness import Site, is_gone, ok, refused
from tests.server.services import until
from tests.server.test_files import CONTENT, append, begin, half_patched, offset_of, place_of

LEASE = 4
lab_only = pytest.mark.parametrize("site", modes("kills")[1:], indirect=True)


@pytest.fixture(scope="module", params=modes("kills"))
def site(request, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("kills"), database_for(request), lease_seconds=LEASE) as site:
        yield site.start()


def finish(site, runs):
    """Release the drills, given by number, and check their results."""
    for number in runs:
        site.release(number)
    done = [site.admin.when(run) for run in runs.values()]
    assert [run["summary"]["square"] for run in done] == [number**2 for number in runs]
    return [run["attempt"] for run in done]


def test_runs_finish_after_a_kill_and_leave_no_orphan(site):
    earlier = site.admin.when(site.admin.start(number=9))
    runs = {number: site.hold(site.admin, number) for number in range(10, 16)}
    children = [site.started(10), site.started(11)]
    site.runner.kill()
    until(lambda: all(map(is_gone, children)), "the orphans to die")
    site.restart_runner()
    assert finish(site, runs) == [2, 2, 1, 1, 1, 1]
    assert site.admin.run(earlier["id"]) == earlier
    assert site.admin.get(f"/runs/{earlier['id']}/files/square.txt").text == "81"
    assert {path.name for path in site.lab.folder.run(runs[10]).iterdir()} == {"attempt-2", "log.txt"}


def test_only_lost_workers_count_and_the_third_fails_the_run(site):
    run = site.admin.start(number=20, desk=str(site.desk), fault="hold-gil")
    child = site.started(20)
    site.runner.terminate()
    assert site.runner.wait(60) == 0
    assert is_gone(child)
    site.restart_runner()
    for start in (2, 3, 4):
        child = site.started(20, start)
        site.runner.kill()
        until(lambda: is_gone(child), "the orphan that holds the GIL to die")  # noqa: B023
        site.restart_runner()
    failed = site.admin.when(run, "failed")
    assert (failed["error"]["code"], failed["attempt"], len(site.starts(20))) == ("worker-lost", 4, 4)


def test_an_upload_resumes_after_the_server_is_killed(site):
    place = place_of(begin(site.admin, len(CONTENT)))
    with half_patched(site, site.admin, place, 6_000_000):
        site.server.kill()
        site.server.wait()
    site.start_server()
    offset = offset_of(site.admin, place)
    assert 0 < offset < len(CONTENT)
    ok(append(site.admin, place, offset, CONTENT[offset:]))
    path = place.replace("uploads", "files")
    assert ok(site.admin.get(path))["sha256"] == hashlib.sha256(CONTENT).hexdigest()
    assert site.admin.get(f"{path}/content").content == CONTENT


def test_runs_outlast_a_database_outage_longer_than_their_lease(site, request):
    runs = {number: site.hold(site.admin, number) for number in (30, 31, 32)}
    site.started(30), site.started(31)

    def outage():
        site.release(30)
        time.sleep(LEASE + 1)

    if site.redis:
        postgres = request.getfixturevalue("postgres")
        postgres.crash()
        try:
            refused(site.admin.get("/health"), 503, "database-unavailable")
            outage()
        finally:
            postgres.start()
    else:
        # SQLite cannot restart apart from the server; a writer that hangs is its outage.
        with closing(sqlite3.connect(site.lab.folder.database, timeout=60)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            outage()
    assert finish(site, runs) == [1, 1, 1]


@lab_only
def test_runs_outlast_a_flushed_and_an_absent_broker(site):
    runs = {number: site.hold(site.admin, number) for number in range(40, 46)}
    site.started(40), site.started(41)
    site.redis.client.flushall()
    assert finish(site, runs) == [1] * 6

    site.redis.close()
    run = site.hold(site.admin, 46)
    until(lambda: "broker is unreachable" in site.output)
    assert finish(site, {46: run}) == [1]
    site.redis.start()


@lab_only
def test_a_worker_listens_again_after_redis_has_refused_it(site):
    def refusals():
        return sum(count["count"] for count in site.redis.client.info("errorstats").values())

    def listens():
        site.redis.client.config_resetstat()
        return until(lambda: "cmdstat_brpop" in site.redis.client.info("commandstats"), "listening", 60)

    listens()
    # Like a snapshot that fails on a full disk, this makes Redis answer each write with an error.
    site.redis.client.config_set("min-replicas-to-write", 1)
    until(lambda: refusals() > 1, "refusals")
    site.redis.client.config_set("min-replicas-to-write", 0)
    listens()
    assert "Unrecoverable" not in site.output


@lab_only
def test_a_worker_without_its_data_folder_says_so_and_fails_no_run(site):
    away = site.lab.folder.installation.rename(site.folder / "away.txt")
    try:
        until(lambda: any(worker["obstacle"] for worker in ok(site.admin.get("/admin/status"))["workers"]))
        run = site.hold(site.admin, 47)
        until(lambda: "The worker takes no runs. The data folder is no longer there." in site.output)
        assert site.admin.run(run)["state"] == "queued"
    finally:
        away.rename(site.lab.folder.installation)
    assert finish(site, {47: run}) == [1]


@lab_only
def test_a_dead_workers_files_go_although_its_run_was_cancelled(site):
    run = site.hold(site.admin, 48)
    site.started(48)
    site.runner.kill()
    site.runner.wait()
    ok(site.admin.post(f"/runs/{run}/cancel"))
    site.restart_runner()
    site.admin.when(run, "cancelled")
    until(lambda: not site.lab.folder.attempt(run, 1).exists(), "clearing", 30)


@lab_only
def test_a_frozen_worker_publishes_nothing_when_it_wakes(site):
    frozen = site.runner
    run = site.hold(site.admin, 50)
    first = site.started(50)
    frozen.send_signal(signal.SIGSTOP)
    try:
        site.release(50)
        until(lambda: is_gone(first), "the first attempt to have a result")
        site.start_worker()
        assert finish(site, {50: run}) == [2]
    finally:
        frozen.send_signal(signal.SIGCONT)
    until(lambda: "Attempt 1 stopped" in site.admin.get(f"/runs/{run}/log").text)
    assert site.admin.run(run)["attempt"] == 2
    assert [path.name for path in site.lab.folder.run(run).glob("attempt-*")] == ["attempt-2"]
    frozen.terminate()
    frozen.wait()


@lab_only
def test_repeated_messages_start_nothing_twice(site):
    other, broker = site.start_worker(), Broker(site.lab.settings)
    until(lambda: other.pid in [worker["pid"] for worker in ok(site.admin.get("/admin/status"))["workers"]])
    runs = {}
    for number in range(60, 66):
        runs[number] = site.hold(site.admin, number)
        broker.wake(), broker.wake()
    parents = {psutil.Process(site.started(number)).ppid() for number in range(60, 64)}
    assert len(parents) == 2
    assert finish(site, runs) == [1] * 6
    assert [len(site.starts(number)) for number in runs] == [1] * 6
    site.workers.remove(other)
    other.terminate()
    other.wait()
