import base64
import hashlib
import os
import socket

import pytest

from tests.server.harness import ok, refused
from tests.server.services import until

CONTENT = bytes(range(256)) * 40_000


def begin(caller, size, name="folder/é.bin"):
    metadata = f"type,filename {base64.b64encode(name.encode()).decode()}"
    return caller.post("/uploads", headers={"Upload-Length": str(size), "Upload-Metadata": metadata})


def place_of(response):
    return ok(response, 201).headers["Location"].removeprefix("/api/v1")


def append(caller, place, offset, content):
    headers = {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
    return caller.patch(place, headers=headers, content=content)


def half_sent(site, caller, request_line, headers, content):
    """A connection on which a request has stopped before the end of its body."""
    connection = socket.create_connection(("127.0.0.1", site.port))
    lines = [f"{request_line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {caller.token}", *headers]
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + content)
    return connection


def half_patched(site, caller, place, sent):
    headers = ["Upload-Offset: 0", "Content-Type: application/offset+octet-stream", f"Content-Length: {len(CONTENT)}"]
    connection = half_sent(site, caller, f"PATCH /api/v1{place}", headers, CONTENT[:sent])
    until(lambda: offset_of(caller, place))
    return connection


def offset_of(caller, place):
    return int(ok(caller.head(place)).headers["Upload-Offset"])


@pytest.mark.parametrize("body", [lambda: CONTENT, lambda: iter([CONTENT[:5], CONTENT[5:]])], ids=["sized", "chunked"])
def test_a_put_is_stored_whole_and_served_in_ranges(ada, body):
    file = ada.upload("run1/reads.bam", body())
    assert (file["name"], file["size"]) == ("run1/reads.bam", len(CONTENT))
    assert file["sha256"] == hashlib.sha256(CONTENT).hexdigest()
    assert ada.get(f"/files/{file['id']}/content").content == CONTENT
    assert ok(ada.get(f"/files/{file['id']}/content", headers={"Range": "bytes=3-5"}), 206).content == CONTENT[3:6]
    assert ada.me["used_bytes"] == len(CONTENT)


def test_a_put_that_is_cut_short_leaves_nothing(site, ada):
    with half_sent(site, ada, "PUT /api/v1/uploads/cut", ["Content-Length: 100"], b"only this"):
        until(lambda: ada.me["used_bytes"] == 100)
        assert not ok(ada.get("/files", params={"project": ada.me["project"]}))["total"]
    until(lambda: ada.me["used_bytes"] == 0)


def test_tus_resumes_after_a_broken_connection(site, ada):
    place = place_of(begin(ada, len(CONTENT)))
    file_id = place.split("/")[-1]
    with half_patched(site, ada, place, 5_000_000):
        refused(append(ada, place, 0, b"x"), 423, "upload-busy")
        refused(ada.get(f"/files/{file_id}"), 404, "not-found")
        refused(ada.post("/analyses/drill/runs", json={"inputs": {"data": file_id}}), 404, "not-found")
    until(lambda: append(ada, place, 0, b"x").status_code == 409)
    offset = offset_of(ada, place)
    refused(append(ada, place, offset, CONTENT[offset:] + b"x"), 413, "upload-too-long")
    assert ok(append(ada, place, offset, CONTENT[offset:]), 204).headers["Upload-Offset"] == str(len(CONTENT))
    file = ok(ada.get(f"/files/{file_id}"))
    assert (file["name"], file["sha256"]) == ("folder/é.bin", hashlib.sha256(CONTENT).hexdigest())
    refused(append(ada, place, len(CONTENT), iter([b"x"])), 413, "upload-too-long")


def test_tus_completes_a_file_whose_last_byte_arrived_just_before_a_kill(site, ada):
    place = place_of(begin(ada, 3))
    site.lab.folder.file(place.split("/")[-1]).write_bytes(b"abc")
    assert offset_of(ada, place) == 3
    assert ok(ada.get("/files"))["items"][0]["sha256"] == hashlib.sha256(b"abc").hexdigest()


def test_tus_takes_an_empty_file_and_can_be_abandoned(ada):
    place_of(begin(ada, 0))
    place = place_of(begin(ada, 10))
    ok(ada.delete(place), 204)
    assert ada.head(place).status_code == 404
    assert (
        [file["size"] for file in ok(ada.get("/files", params={"search": "é.bin"}))["items"]],
        ada.me["used_bytes"],
    ) == ([0], 0)


@pytest.mark.parametrize("name", ["/", "../up", "a\\..\\b", "line\nbreak", "nul\0", "x" * 1001])
def test_unsafe_names_are_refused(ada, name):
    refused(begin(ada, 1, name), 422, "bad-file-name")


def test_a_hostile_name_stays_text_in_headers(tallied):
    owner, _, file, _ = tallied
    headers = owner.get(f"/files/{file['id']}/content").headers
    assert headers["Content-Disposition"] == "attachment; filename*=utf-8''%3Cb%3E%22%C3%A9%22%3B%24%28id%29.txt"
    assert headers["Content-Type"] == "application/octet-stream"


def test_limits_are_refused_before_any_byte(ada):
    refused(begin(ada, 10**9 + 1), 413, "file-too-large")
    refused(ada.post("/projects", json={"name": "x" * (9 << 20)}), 413, "request-too-large")
    nested = {"content": "[" * 100_000, "headers": {"Content-Type": "application/json"}}
    refused(ada.post("/analyses/drill/runs", **nested), 400, "bad-request")


def test_the_quota_counts_uploads_under_way_and_the_trash(site, ada):
    ok(site.admin.patch(f"/accounts/{ada.me['id']}", json={"quota_gb": 100e-9}))
    file = ada.upload("first", b"x" * 60)
    place_of(begin(ada, 30))
    refused(begin(ada, 11), 413, "over-quota")
    refused(ada.put("/uploads/chunked", content=iter([b"x" * 11])), 413, "over-quota")
    ok(ada.delete(f"/files/{file['id']}"))
    refused(begin(ada, 11), 413, "over-quota")
    ok(ada.delete("/trash"))
    until(lambda: ada.me["used_bytes"] == 30)
    ada.when(ada.start())
    refused(ada.post("/analyses/drill/runs", json={}), 413, "over-quota")


def test_search_takes_wildcards_literally_and_pages(ada):
    for name in ("a_1", "AB1", "a_2"):
        ada.upload(name)
    mine = {"project": ada.me["project"]}
    found = ok(ada.get("/files", params=mine | {"search": "A_", "offset": 1}))
    assert (found["total"], [file["name"] for file in found["items"]]) == (2, ["a_1"])


@pytest.fixture
def shelf(site, request):
    folder = site.folder / "shelf" / request.function.__name__
    (folder / "cells").mkdir(parents=True)
    for name in ("cells/one.txt", "cells/two.txt", "cells/.hidden"):
        (folder / name).write_text(name)
    (site.folder / "private.txt").write_text("private")
    return folder


def test_imported_files_are_used_in_place_and_never_removed(site, ada, shelf):
    listed = ok(ada.get("/imports", params={"path": str(shelf / "cells")}))["items"]
    assert [entry["name"] for entry in listed] == ["one.txt", "two.txt"]
    files = ok(ada.post("/imports", json={"paths": [str(shelf / "cells")]}), 201)
    assert ok(ada.post("/imports", json={"paths": [str(shelf / "cells")]})) == files
    assert ada.me["used_bytes"] == 0
    run = ada.when(ada.start("drill", {"data": [file["id"] for file in files]}))
    assert run["summary"]["names"] == "cells/one.txt,cells/two.txt"
    recorded = ok(ada.get(f"/runs/{run['id']}/result"))["manifest"]["inputs"]["data"][0]
    assert recorded["sha256"] == hashlib.sha256(b"cells/one.txt").hexdigest()

    os.utime(shelf / "cells/two.txt", (0, 0))
    assert ada.when(ada.start("drill", {"data": files[1]["id"]}), "failed")["error"]["code"] == "import-changed"
    ok(ada.delete(f"/files/{files[0]['id']}"))
    ok(ada.delete("/trash"))
    assert (shelf / "cells/one.txt").exists()


def test_nothing_outside_the_import_folders_can_be_reached(site, ada, shelf):
    private = site.folder / "private.txt"
    (shelf / "cells/link.txt").symlink_to(private)
    (shelf / "cells/loop").symlink_to(shelf / "cells")
    for path in (private, shelf / "../../private.txt", shelf / "cells/link.txt", "private.txt", shelf / ("x" * 300)):
        refused(ada.post("/imports", json={"paths": [str(path)]}), 404, "not-importable")
    refused(ada.get("/imports", params={"path": str(site.data)}), 404, "not-importable")
    one, _ = ok(ada.post("/imports", json={"paths": [str(shelf)]}))

    (shelf / "cells/one.txt").unlink()
    (shelf / "cells/one.txt").symlink_to(private)
    refused(ada.get(f"/files/{one['id']}/content"), 409, "import-changed")
