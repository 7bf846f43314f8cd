"""Every route, tried by everyone."""

import base64

import pytest

from strandline.server.app import api
from tests.server.harness import Caller, ok, refused

TUS = {"Upload-Length": "9", "Upload-Metadata": f"filename {base64.b64encode(b'a').decode()}"}
PATCH = {"Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
INTO = {"params": {"project": "{project_id}"}}
INPUT = {"json": {"inputs": {"words": ["{file_id}"]}}}

# The statuses for: nobody signed in, a stranger to the project, its viewer, its editor.
OPEN = (200, 200, 200, 200)
SIGNED_IN = (401, 200, 200, 200)
READS = (401, 404, 200, 200)
EDITS = (401, 404, 403, 200)
OWNS = (401, 404, 403, 403)
ADMINS = (401, 403, 403, 403)
PRIVATE = (401, 404, 404, 404)
BROWSERS = (403, 403, 403, 403)

ROUTES = {
    "GET /health": (OPEN, {}),
    "OPTIONS /uploads": (OPEN, {}),
    "POST /session": (BROWSERS, {"json": {"username": "a", "password": "b"}}),
    "POST /session/link": (BROWSERS, {"json": {"secret": "a"}}),
    "POST /session/invitation": (BROWSERS, {"json": {"secret": "a"}}),
    "POST /session/password": (BROWSERS, {"json": {"secret": "a", "password": "long enough"}}),
    "GET /session/sso": (OPEN, {}),
    "POST /session/sso": (BROWSERS, {"json": {}}),
    "GET /session/sso/callback": ((303,) * 4, {}),
    "DELETE /session": (SIGNED_IN, {}),
    "GET /account": (SIGNED_IN, {}),
    "PATCH /account": (SIGNED_IN, {"json": {"name": "Name"}}),
    "PUT /account/password": (SIGNED_IN, {"json": {"password": "long enough"}}),
    "GET /people": (SIGNED_IN, {}),
    "GET /tokens": (SIGNED_IN, {}),
    "POST /tokens": (SIGNED_IN, {"json": {"name": "Name"}}),
    "DELETE /tokens/{token_id}": (PRIVATE, {}),
    "GET /accounts": (ADMINS, {}),
    "POST /accounts": (ADMINS, {"json": {"username": "new"}}),
    "PATCH /accounts/{account_id}": (ADMINS, {"json": {"admin": True}}),
    "POST /accounts/{account_id}/reset": (ADMINS, {}),
    "GET /metrics": (ADMINS, {}),
    "GET /admin/status": (ADMINS, {}),
    "POST /admin/runs/{run_id}/cancel": (ADMINS, {}),
    "GET /projects": (SIGNED_IN, {}),
    "POST /projects": (SIGNED_IN, {"json": {"name": "Name"}}),
    "GET /projects/{project_id}": (READS, {}),
    "PATCH /projects/{project_id}": (OWNS, {"json": {"name": "Name"}}),
    "DELETE /projects/{project_id}": (OWNS, {}),
    "GET /projects/{project_id}/members": (READS, {}),
    "PUT /projects/{project_id}/members/{account_id}": (OWNS, {"json": {"role": "viewer"}}),
    "DELETE /projects/{project_id}/members/{account_id}": (OWNS, {}),
    "PUT /uploads/{name}": (EDITS, INTO),
    "POST /uploads": (EDITS, INTO | {"headers": TUS}),
    "GET /uploads": (READS, INTO),
    "HEAD /uploads/{file_id}": (PRIVATE, {"ids": {"file_id": "upload"}}),
    "PATCH /uploads/{file_id}": (PRIVATE, {"ids": {"file_id": "upload"}, "headers": PATCH}),
    "DELETE /uploads/{file_id}": (PRIVATE, {"ids": {"file_id": "upload"}}),
    "GET /imports": (SIGNED_IN, {}),
    "POST /imports": (EDITS, INTO | {"json": {"paths": []}}),
    "GET /files": (READS, INTO),
    "GET /files/{file_id}": (READS, {}),
    "GET /files/{file_id}/content": (READS, {}),
    "GET /files/{file_id}/checksums": (READS, {}),
    "POST /files/{file_id}/copy": (READS, {}),
    "PATCH /files/{file_id}": (EDITS, {"json": {"description": "Words."}}),
    "DELETE /files/{file_id}": (EDITS, {"ids": {"file_id": "spare_file"}}),
    "GET /analyses": (SIGNED_IN, {}),
    "GET /analyses/{analysis}": (SIGNED_IN, {}),
    "POST /analyses/{analysis}/example": (EDITS, INTO),
    "POST /analyses/{analysis}/preview": (READS, INPUT),
    "POST /analyses/{analysis}/runs": (EDITS, INTO | {"ids": {"analysis": "cheap"}, "json": {}}),
    "GET /runs": (READS, INTO),
    "GET /runs/{run_id}": (READS, {}),
    "PATCH /runs/{run_id}": (EDITS, {"json": {}}),
    "DELETE /runs/{run_id}": (EDITS, {"ids": {"run_id": "spare_run"}}),
    "POST /runs/{run_id}/copy": (READS, {}),
    "POST /runs/{run_id}/cancel": (EDITS, {}),
    "GET /runs/{run_id}/log": (READS, {}),
    "GET /runs/{run_id}/commands": (READS, {}),
    "GET /runs/{run_id}/result": (READS, {}),
    "POST /runs/{run_id}/selection": (READS, {"json": {}}),
    "GET /runs/{run_id}/tables/{table}": (READS, {}),
    "GET /runs/{run_id}/tables/{table}.tsv": (READS, {}),
    "GET /runs/{run_id}/tables/{table}/values": (READS, {"params": {"column": "word"}}),
    "GET /runs/{run_id}/tables/{table}/labels": (READS, {"params": {"column": "word", "about": "count"}}),
    "GET /runs/{run_id}/figures/{figure}": (READS, {}),
    "GET /runs/{run_id}/figures/{figure}.tsv": (READS, {}),
    "GET /runs/{run_id}/exports/{name}": (READS, {}),
    "GET /runs/{run_id}/files/{name}": (READS, {"ids": {"name": "track"}}),
    "GET /runs/{run_id}/archive.zip": (READS, {"params": {"readable": False}}),
    "GET /trash": (SIGNED_IN, {}),
    "POST /trash/{item_id}/restore": (EDITS, {"ids": {"item_id": "to_restore"}}),
    "POST /trash/restore": (SIGNED_IN, {"json": {"ids": []}}),
    "POST /trash/erase": ((401, 200, 200, 403), {"json": {"ids": ["{to_erase}"]}}),
    "DELETE /trash/{item_id}": (OWNS, {"ids": {"item_id": "to_erase"}}),
    "DELETE /trash": (SIGNED_IN, {}),
}


def test_the_table_has_every_route():
    paths = api(typed_routes=False).openapi()["paths"]
    assert {f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]} == {*ROUTES}


def filled(value, ids):
    if isinstance(value, dict):
        return {key: filled(item, ids) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, ids) for item in value]
    return value.format(**ids) if isinstance(value, str) else value


def test_each_route_admits_only_whom_it_should(site, tallied):
    owner, project, file, run = tallied
    callers = [Caller(site.url), site.person(), site.person(), site.person()]
    for caller, role in zip(callers[2:], ("viewer", "editor"), strict=True):
        ok(owner.put(f"/projects/{project}/members/{caller.me['id']}", json={"role": role}))
    ids = {name: owner.upload(name, project=project)["id"] for name in ("spare_file", "to_restore", "to_erase")}
    ok(owner.delete(f"/files/{ids['to_restore']}"))
    ok(owner.delete(f"/files/{ids['to_erase']}"))
    ids |= {
        "project_id": project,
        "file_id": file["id"],
        "run_id": run["id"],
        "spare_run": owner.start(project=project),
        "upload": owner.post("/uploads", params={"project": project}, headers=TUS).headers["Location"].split("/")[-1],
        "account_id": owner.me["id"],
        "token_id": ok(owner.get("/tokens"))[0]["id"],
    }
    ids |= {"analysis": "tally", "cheap": "drill", "table": "counts", "figure": "bars", "name": "words.txt"}
    ids["track"] = "tracks/digits.txt"

    found = {}
    for route, (_, options) in ROUTES.items():
        method, path = route.split()
        path = path.format(**ids | {key: ids[other] for key, other in options.get("ids", {}).items()})
        request = filled({key: value for key, value in options.items() if key != "ids"}, ids)
        responses = [caller.request(method, path, **request) for caller in callers]
        found[route] = tuple(200 if response.is_success else response.status_code for response in responses)
    assert found == {route: expected for route, (expected, _) in ROUTES.items()}


def test_lists_and_inputs_leak_nothing_to_strangers_or_admins(site, tallied, ada):
    _, project, file, run = tallied
    for caller in (ada, site.admin):
        assert not ok(caller.get("/files", params={"sha256": file["sha256"]}))["total"]
        assert not ok(caller.get("/runs", params={"uses": file["id"]}))["total"]
        assert project not in {one["id"] for one in ok(caller.get("/projects"))}
        for theirs in (file["id"], run["id"]):
            refused(caller.post("/analyses/drill/runs", json={"inputs": {"data": theirs}}), 404, "not-found")
        mine = caller.upload("mine")["id"]
        refused(caller.patch(f"/files/{mine}", json={"project": project}), 404, "not-found")


@pytest.mark.parametrize(("host", "status"), [("localhost:1", 200), ("[::1]:1", 200), ("rebound.invalid", 400)])
def test_only_its_own_host_names_are_answered(site, host, status):
    assert Caller(site.url).get("/health", headers={"Host": host}).status_code == status


def test_every_response_has_the_content_policy(site, ada):
    for response in (ada.get("/account"), ada.get("/nothing"), ada.get(f"{site.url}/"), ada.get(f"{site.url}/docs")):
        policy = dict(rule.strip().split(" ", 1) for rule in response.headers["Content-Security-Policy"].split(";"))
        assert (policy["default-src"], policy["frame-ancestors"]) == ("'self'", "'none'")
        assert "unsafe" not in policy["script-src"]
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "access-control-allow-origin" not in response.headers
