import json
import os
import signal
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from strandline.server.tables import Run
from tests.server.fixtures import METRICS_TOKEN
from tests.server.harness import Caller, is_gone, ok, refused
from tests.server.services import until
from tests.support import program


@pytest.mark.parametrize(
    ("inputs", "parameters", "code", "field"),
    [
        ({}, {}, "missing-input", "words"),
        ({"words": []}, {}, "missing-input", "words"),
        ({"words": "file", "wrods": "file"}, {}, "unknown-input", None),
        ({"words": ["file", "other"]}, {}, "wrong-file-count", "words"),
        ({"words": "run"}, {}, "wrong-result", "words"),
        ({"words": "file"}, {"min-count": 0}, "bad-parameter", "min_count"),
        ({"words": "file"}, {"skip": ["\ud800"]}, "bad-request", "parameters"),
        ({"words": "file"}, {"min_cuont": 1}, "unknown-parameter", None),
    ],
)
def test_a_bad_request_starts_nothing(tallied, inputs, parameters, code, field):
    owner, _, file, run = tallied
    body = json.dumps({"inputs": inputs, "parameters": parameters})
    for word, row in (("file", file), ("run", run), ("other", owner.upload("other"))):
        body = body.replace(f'"{word}"', f'"{row["id"]}"')
    before = ok(owner.get("/runs"))["total"]
    response = owner.post("/analyses/tally/runs", content=body, headers={"Content-Type": "application/json"})
    assert refused(response, 422, code)["field"] == field
    assert ok(owner.get("/runs"))["total"] == before


def test_each_analysis_has_a_typed_route(site, ada):
    schema = ok(ada.get(f"{site.url}/openapi.json"))
    models = schema["components"]["schemas"]
    body = schema["paths"]["/api/v1/analyses/tally/runs"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["$ref"].endswith("/TallyRequest")
    assert models["TallyRequest"]["properties"]["parameters"]["$ref"].endswith("/TallyParameters")
    assert models["TallyParameters"]["properties"]["min_count"]["minimum"] == 1
    assert models["TallyInputs"]["required"] == ["words"]
    assert "tally" in refused(ada.post("/analyses/taly/runs", json={}), 404, "unknown-analysis")["hint"]


def test_the_example_is_stored_once_and_previews(ada):
    example = ok(ada.post("/analyses/tally/example"), 201)
    assert ok(ada.post("/analyses/tally/example")) == example
    assert [file["name"] for file in example["files"]] == ["texts/words.txt"]
    seen = ok(ada.post("/analyses/tally/preview", json={key: example[key] for key in ("inputs", "parameters")}))
    assert (seen["summary"][0]["value"], seen["choices"]) == (3, {"skip": ["a", "b"]})
    assert ok(ada.post("/analyses/tally/preview", json={}))["summary"] == []


def test_bad_input_is_explained_alike_in_the_preview_and_the_run(site, ada):
    inputs = {"words": ada.upload("gap.txt", b"a\n\nb\n")["id"]}
    problem = refused(ada.post("/analyses/tally/preview", json={"inputs": inputs}), 422, "empty-line")
    assert problem["detail"] == "gap.txt, line 2: A line is empty. Remove it."
    assert [problem[key] for key in ("source", "line", "field", "choices")] == ["gap.txt", 2, "words", ["a", "b"]]
    run = ada.when(ada.start("tally", inputs), "failed")
    assert run["error"] == problem
    assert problem["detail"] in ada.get(f"/runs/{run['id']}/log").text
    refused(ada.get(f"/runs/{run['id']}/result"), 409, "no-result")
    assert [path.name for path in site.lab.folder.run(run["id"]).iterdir()] == ["log.txt"]


@pytest.mark.parametrize(
    ("fault", "code", "reason", "logged"),
    [
        ("raise", "analysis-fault", "ZeroDivisionError: a bug ?", "Traceback"),
        ("segfault", "killed", "SIGSEGV", "in drill"),
        ("exit", "analysis-fault", "status 7", "working on 1"),
    ],
)
def test_a_crash_fails_the_run_at_once_with_its_reason(ada, fault, code, reason, logged):
    run = ada.when(ada.start(fault=fault), "failed")
    assert (run["error"]["code"], run["attempt"]) == (code, 1)
    assert reason in run["error"]["message"]
    assert logged in ada.get(f"/runs/{run['id']}/log").text


def test_a_killed_analysis_names_the_signal(site, ada):
    run = site.hold(ada, 7201)
    os.kill(site.started(7201), signal.SIGKILL)
    assert "SIGKILL" in ada.when(run, "failed")["error"]["message"]
    assert len(site.starts(7201)) == 1


def test_cancel_stops_an_analysis_that_holds_the_gil(site, ada):
    run = ada.start(number=7202, desk=str(site.desk), fault="hold-gil")
    child = site.started(7202)
    assert ok(ada.post(f"/runs/{run}/cancel"))["cancel_requested"]
    ada.when(run, "cancelled")
    assert is_gone(child)


def test_a_run_waits_for_its_input_run(site, ada):
    first = site.hold(ada, 7203)
    second = ada.start("drill", {"data": first})
    until(lambda: (run := ada.run(first))["stage"] == "Waiting" and run["progress"] == 0.25)
    assert ada.run(second)["state"] == "waiting"
    site.release(7203)
    assert ada.when(second)["summary"]["earlier"] == 7203**2
    with site.lab.transaction() as db:
        assert db.get(Run, second).input_size == ada.run(second)["inputs"]["data"][0]["size"] == ada.run(first)["size"]
    assert ok(ada.get(f"/runs/{second}", params={"inputs": False})) == ada.run(second) | {"inputs": {}}
    assert [run["id"] for run in ok(ada.get("/runs", params={"uses": first}))["items"]] == [second]


def test_a_chain_fails_when_its_first_run_does_not_succeed(site, ada):
    first = site.hold(ada, 7204)
    second = ada.start("drill", {"data": first})
    third = ada.start("drill", {"data": [second]})
    ok(site.admin.post(f"/admin/runs/{first}/cancel"))
    assert "was cancelled" in ada.when(second, "failed")["error"]["message"]
    assert ada.when(third, "failed")["error"]["code"] == "input-run-failed"
    assert ada.run(ada.start("drill", {"data": first}))["state"] == "failed"


def test_people_take_turns_and_the_admin_sees_the_queue(site, ada, ben):
    running = [site.hold(ada, number) for number in (7210, 7211)]
    site.started(7210), site.started(7211)
    hers = [site.hold(ada, number) for number in (7212, 7213, 7214)]
    his = [site.hold(ben, number) for number in (7215, 7216)]
    assert [ada.run(run)["queue_position"] for run in hers] == [2, 4, 5]
    assert [run["queue_position"] for run in ok(ben.get("/runs", params={"state": "queued"}))["items"]] == [3, 1]

    status = ok(site.admin.get("/admin/status"))
    assert [run["id"] for run in status["queue"]] == [*running, his[0], hers[0], his[1], *hers[1:]]
    assert [(worker["slots"], worker["running"]) for worker in status["workers"]] == [(2, 2)]
    text = ok(Caller(site.url, METRICS_TOKEN).get("/metrics")).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    counts = {sample.labels["state"]: sample.value for sample in samples if sample.name == "strandline_runs"}
    assert (counts["running"], counts["queued"]) == (2, 5)
    assert any(sample.labels.get("route") == "get_run" for sample in samples)
    refused(Caller(site.url, METRICS_TOKEN).get("/account"), 401, "not-signed-in")

    site.release(7210)
    site.started(7215)
    assert ada.run(hers[0])["queue_position"] == 1
    for caller, runs in ((ada, hers), (ben, his[::-1]), (ada, running[1:])):
        for run in runs:
            ok(caller.post(f"/runs/{run}/cancel"))
            caller.when(run, "cancelled")
    assert not site.starts(7212)


def test_a_run_is_renamed_found_and_repeated_by_its_curl_command(ada, tmp_path):
    program("curl")
    file = ada.upload("it's $(here).txt")["id"]
    first = ada.when(ada.start("drill", {"data": file}, number="4", desk=str(tmp_path)))
    assert (first["name"], first["parameters"]) == ("it's $(here).txt", {"number": 4, "desk": str(tmp_path)})
    ok(ada.patch(f"/runs/{first['id']}", json={"name": " Fourth "}))
    found = ok(ada.get("/runs", params={"search": "fourth", "analysis": "drill", "state": ["failed", "succeeded"]}))
    assert [run["name"] for run in found["items"]] == ["Fourth"]

    commands = ok(ada.get(f"/runs/{first['id']}/commands"))
    assert commands["cli"].startswith("""strandline drill --data 'it'"'"'s $(here).txt' --number 4""")
    variables = {"STRANDLINE_TOKEN": ada.token, "PATH": os.environ["PATH"]}
    answer = subprocess.run(commands["curl"], shell=True, env=variables, capture_output=True, check=True).stdout
    assert ada.when(json.loads(answer)["id"])["summary"] == first["summary"]


def test_logs_are_json_and_name_the_caller(site, ada):
    username = ada.me["username"]
    entries = [json.loads(line) for line in site.output.splitlines() if line.startswith("{")]
    last = next(entry for entry in reversed(entries) if entry.get("account") == username)
    assert (last["method"], last["path"], last["status"], last["level"]) == ("GET", "/api/v1/account", 200, "info")


def test_a_run_of_loose_files_is_named_after_the_first(ada):
    files = [ada.upload(name)["id"] for name in ("liver_2.cov", "liver_1.cov", "liver_3.cov")]
    assert ada.when(ada.start("drill", {"data": files}))["name"] == "liver_1.cov and 2 more"
