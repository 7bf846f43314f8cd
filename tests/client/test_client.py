import hashlib
import os
import subprocess
import sys
import threading

import pytest

import strandline
from strandline.client import Client, ServerError, uploading
from strandline.contract.errors import InputError
from strandline.contract.progress import listen_to_progress
from tests.server.harness import Site, ok

pytestmark = pytest.mark.xdist_group("client")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("client")) as site:
        yield site.start()


@pytest.fixture
def ada(site):
    return site.person()


def on_server(site, caller, *words):
    return site.command(*words, "--server", site.url, STRANDLINE_TOKEN=caller.token)


def test_a_command_writes_the_same_folder_with_and_without_a_server(site, ada, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\na\nc\n")
    project = ok(ada.post("/projects", json={"name": "My cohort"}))["id"]
    words = ["tally", "--words", tmp_path / "words.txt", "--skip", "c"]
    here = site.command(*words, "--out", tmp_path / "here")
    there = on_server(site, ada, *words, "--out", tmp_path / "there", "--project", "My cohort")
    assert (there.returncode, there.stdout.replace("there", "here"), there.stderr) == (0, here.stdout, here.stderr)
    assert {path.name for path in (tmp_path / "there").iterdir()} == {
        path.name for path in (tmp_path / "here").iterdir()
    }
    assert (tmp_path / "there/counts.tsv").read_text() == "word\tcount\na\t2\nb\t1\n"
    assert [run["project"] for run in ok(ada.get("/runs"))["items"]] == [project]


def test_folders_go_up_once_and_results_stand_for_their_runs(site, ada, tmp_path):
    for name in ("cells/b/x.txt", "cells/a/x.txt"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(name)

    def drill(out, *words):
        finished = on_server(site, ada, "drill", *words, "--out", tmp_path / out)
        assert finished.returncode == 0, finished.stderr
        return strandline.open_result(tmp_path / out).summary

    assert drill("one", "--data", tmp_path / "cells", "--number", 3)["names"] == "cells/a/x.txt,cells/b/x.txt"
    extra = ada.upload("extra.txt")["id"]
    assert drill("two", "--data", tmp_path / "cells", extra)["names"].endswith("x.txt,extra.txt")
    assert ok(ada.get("/files"))["total"] == 3
    assert drill("three", "--data", tmp_path / "one")["earlier"] == 9

    elsewhere = on_server(site, site.person(), "drill", "--data", tmp_path / "one", "--out", tmp_path / "four")
    assert (elsewhere.returncode, "result-not-on-server" in elsewhere.stderr) == (2, True)


def test_bad_input_reads_as_it_does_without_a_server(site, ada, tmp_path):
    (tmp_path / "gap.txt").write_text("a\n\nb\n")
    failed = on_server(site, ada, "tally", "--words", tmp_path / "gap.txt", "--out", tmp_path / "out")
    assert failed.returncode == 2
    assert failed.stderr == "strandline: gap.txt, line 2: A line is empty. Remove it. [empty-line]\n"


def test_an_upload_carries_on_through_a_restart(site, ada, tmp_path, monkeypatch):
    content = os.urandom(3_500_000)
    (tmp_path / "reads.bin").write_bytes(content)
    monkeypatch.setattr(uploading, "CHUNK_BYTES", 10**6)
    restart, shares = threading.Thread(target=site.restart_runner), []

    def kill_once(_, share):
        shares.append(share)
        if len(shares) == 2:
            site.server.kill()
            site.server.wait()
            restart.start()

    with Client(site.url, ada.token) as client, listen_to_progress(kill_once):
        file_id = client.upload(tmp_path / "reads.bin")
    restart.join()
    assert shares == sorted(shares)
    assert [(file["id"], file["sha256"]) for file in ok(ada.get("/files"))["items"]] == [
        (file_id, hashlib.sha256(content).hexdigest())
    ]


@pytest.mark.parametrize("mishap", [KeyboardInterrupt, ServerError])
def test_an_upload_that_is_interrupted_or_emptied_stops_and_frees_its_quota(site, ada, tmp_path, monkeypatch, mishap):
    (tmp_path / "reads.bin").write_bytes(bytes(10**6))
    monkeypatch.setattr(uploading, "CHUNK_BYTES", 10**5)

    def strike(_, share):
        if share and mishap is KeyboardInterrupt:
            raise KeyboardInterrupt
        if share:
            (tmp_path / "reads.bin").write_bytes(b"")

    with Client(site.url, ada.token) as client, listen_to_progress(strike), pytest.raises(mishap):
        client.upload(tmp_path / "reads.bin")
    assert ada.me["used_bytes"] == 0


def test_sigterm_cancels_the_run_on_the_server(site, ada, tmp_path):
    words = ["drill", "--number", "77", "--desk", site.desk, "--wait", "--out", tmp_path / "out", "--server", site.url]
    variables = site.environment | {"STRANDLINE_TOKEN": ada.token}
    with subprocess.Popen([sys.executable, "-m", "strandline", *words], env=variables) as command:
        site.started(77)
        command.terminate()
    assert command.returncode == 143
    ada.when(ok(ada.get("/runs"))["items"][0]["id"], "cancelled")


def test_parameters_may_be_numpys_numbers(site, ada):
    # Only a new process has the toys in its catalog.
    script = f"""
import numpy, strandline.client
print(strandline.client.Client({site.url!r}, {ada.token!r}).submit("drill", None, dict(number=numpy.int64(3))))
"""
    run_id = subprocess.check_output([sys.executable, "-c", script], env=site.environment, text=True)
    assert ada.when(run_id.strip())["summary"]["square"] == 9


def test_waiting_reports_progress_and_cancelling(site, ada):
    run_id = site.hold(ada, 1)
    with Client(site.url, ada.token) as client:

        def cancel_when_waiting(stage, share):
            if (stage, share) == ("Waiting", 0.25):
                client.cancel(run_id)

        with listen_to_progress(cancel_when_waiting), pytest.raises(ServerError, match="cancelled"):
            client.wait(run_id)


def test_a_wrong_address_token_or_project_fails_at_once(site, ada, monkeypatch):
    monkeypatch.delenv("STRANDLINE_TOKEN", raising=False)
    for arguments, project, said in (
        ((site.url,), None, "missing-token"),
        ((site.url, "wrong"), None, "not-signed-in"),
        (("localhost:8000", ada.token), None, "bad-server"),
        ((site.url, ada.token), "Nothing", "Yours are .*Library"),
    ):
        with pytest.raises(InputError, match=said):
            Client(*arguments, project=project).project  # noqa: B018
    site.server.kill()
    site.server.wait()
    with pytest.raises(ServerError, match="Cannot reach"):
        Client(site.url, ada.token).status("run-0")
    site.start_server()
