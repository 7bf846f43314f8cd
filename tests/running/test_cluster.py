"""One run on a Dask cluster, whose scheduler and workers are separate processes."""

import socket
import subprocess

import dask
import pytest

import strandline
from benchmarks.local_cluster import LocalCluster
from strandline import catalog
from strandline.cli.main import main
from strandline.contract.file_jobs import map_files
from strandline.contract.notices import collect_notices
from strandline.running.cluster import use_cluster
from strandline.running.run import run
from tests.examples import example_of, result_of
from tests.running.jobs import shout
from tests.server.harness import Site
from tests.server.services import until
from tests.support import ROOT, program, written

pytestmark = pytest.mark.xdist_group("cluster")

WORKERS = {"PYTHONPATH": str(ROOT), "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with LocalCluster(tmp_path_factory.mktemp("cluster"), 2, WORKERS) as cluster:
        yield cluster


@pytest.fixture
def cluster(started):
    while sum(worker.poll() is None for worker in started.workers) < 2:
        started.add_worker()
    return started


@pytest.fixture
def client(cluster):
    with cluster.client() as connected:
        yield connected


def files_of(folder, *texts):
    return [written(folder, text, f"{number}.txt") for number, text in enumerate(texts)]


def refusal_of(cluster, files):
    with pytest.raises(strandline.InputError) as refusal, use_cluster(cluster):
        list(map_files(shout, files, "", stage="Shouting"))
    return refusal.value


def stored(result):
    files = [*map(result.table_path, result.tables), *map(result.file, result.manifest.files)]
    return {path.name: path.read_bytes() for path in files}, result.notices


def tasks_done(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


@pytest.mark.parametrize("name", ["age", "haplotype-phase"])
def test_an_example_gives_the_same_bytes_as_here(name, client):
    example, before = example_of(name), tasks_done(client)
    there = getattr(strandline, name.replace("-", "_"))(**example.inputs, **example.parameters, cluster=client)
    assert tasks_done(client) > before
    assert stored(there) == stored(result_of(name))
    assert there.manifest.inputs == result_of(name).manifest.inputs


def test_the_command_takes_an_address_and_the_server_a_setting(cluster, client, tmp_path):
    example, before = example_of("haplotype-phase"), tasks_done(client)
    words = [
        "--genotypes",
        *example.inputs["genotypes"],
        "--cluster",
        client.scheduler.address,
        "--out",
        tmp_path / "out",
    ]
    assert main(["haplotype-phase", "--quiet", *map(str, words)]) == 0
    assert stored(strandline.open_result(tmp_path / "out")) == stored(result_of("haplotype-phase"))
    assert (after := tasks_done(client)) > before
    with Site(tmp_path / "site", toys=False, cluster=str(cluster.file)) as site:
        admin = site.start().admin
        upload = admin.upload("in.vcf", example.inputs["genotypes"][0].read_bytes())
        admin.when(admin.start("haplotype-phase", {"genotypes": [upload["id"]]}))
    assert tasks_done(client) > after


def test_parts_notices_and_errors_come_in_file_order(client, tmp_path):
    files = files_of(tmp_path, "slow", *map(str, range(50)), "bad", *"x" * 200)
    with use_cluster(client), collect_notices() as notices:
        parts = map_files(shout, files, "!", stage="Shouting")
        assert [next(parts) for _ in range(51)] == ["SLOW!", *(f"{number}!" for number in range(50))]
        with pytest.raises(strandline.InputError, match=r"^51.txt, line 3: This is bad. Mend it. \[bad\]$"):
            next(parts)
    assert [notice.message for notice in notices] == [f"Read {file.name}." for file in files[:51]]
    before = tasks_done(client)
    with use_cluster(client):
        assert list(map_files(shout, files[52:], "", stage="Shouting")) == ["X"] * 200
    assert tasks_done(client) - before < 120


def test_a_run_that_stops_cancels_its_tasks(client, tmp_path):
    with use_cluster(client):
        parts = map_files(shout, files_of(tmp_path, *["slow"] * 100), "", stage="Shouting")
        next(parts)
        parts.close()
    until(lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    assert len(list(tmp_path.glob("*.started"))) < 25


def test_a_worker_that_cannot_see_a_file_says_so(client, tmp_path):
    files = files_of(tmp_path, "a", "b")
    files[1].path.unlink()
    refusal = refusal_of(client, files)
    assert (refusal.code, refusal.source) == ("cluster-cannot-see-file", "1.txt")


def test_a_worker_of_another_release_is_named(client, tmp_path):
    worker = next(iter(client.nthreads()))
    client.run(exec, "import strandline; strandline.__version__ = '0.0.1'", workers=[worker])
    refusal = refusal_of(client, files_of(tmp_path, "a"))
    client.run(exec, f"import strandline; strandline.__version__ = {strandline.__version__!r}")
    assert refusal.code == "cluster-other-release"
    assert f"{worker} has Strandline 0.0.1" in refusal.message


def test_a_worker_killed_midway_changes_nothing(cluster, client):
    example, victim = example_of("age"), next(worker for worker in cluster.workers if worker.poll() is None)
    killed_at = []

    def kill(stage, share):
        if stage == "Dating cells" and share and not killed_at:
            victim.kill()
            killed_at.append(share)

    there = run(catalog.find("age"), example.inputs, example.parameters, cluster=client, progress=kill)
    victim.wait()
    assert 0 < killed_at[0] < 0.5
    assert stored(there) == stored(result_of("age"))


def test_a_file_that_kills_every_worker_is_named(cluster, client, tmp_path):
    refusal = refusal_of(client, files_of(tmp_path, "fatal"))
    assert (refusal.code, refusal.source) == ("cluster-worker-died", "0.txt")


def test_over_tls_until_the_scheduler_goes_away(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=cluster",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([program("openssl"), *request], check=True, capture_output=True)
    settings = {"require-encryption": True, "tls.ca-file": certificate}
    for role in ("client", "scheduler", "worker"):
        settings |= {f"tls.{role}.cert": certificate, f"tls.{role}.key": key}
    settings = {f"distributed.comm.{name}": value if value is True else str(value) for name, value in settings.items()}
    variables = {
        "DASK_" + name.upper().replace(".", "__").replace("-", "_"): str(value) for name, value in settings.items()
    }
    files = files_of(tmp_path, *["slow"] * 100)
    with (
        dask.config.set(settings | {"distributed.comm.timeouts.connect": "3s"}),
        LocalCluster(tmp_path, 1, WORKERS | variables, protocol="tls") as cluster,
    ):
        until(cluster.file.exists)
        assert "tls://127.0.0.1" in until(cluster.file.read_text)
        with use_cluster(cluster.file):
            parts = map_files(shout, files, "", stage="Shouting")
            assert next(parts) == "SLOW"
            cluster.scheduler.kill()
            with pytest.raises(strandline.InputError, match="cluster-lost"):
                list(parts)
    assert all(file.path.read_text() == "slow" for file in files)


def test_no_scheduler_is_ever_started_in_place_of_a_missing_one(tmp_path):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        for place in ("", tmp_path / "absent.json", address, written(tmp_path, "{}", "empty.json").path):
            assert refusal_of(place, []).code == "cluster-unreachable"
