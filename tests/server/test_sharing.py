"""What colleagues can do to each other's things, and what happens when one of them leaves."""

import io
import json
import time
import zipfile

import pytest

from tests.server.harness import ok, refused
from tests.server.services import until
from tests.server.test_files import append, begin, place_of
from tests.server.test_projects import new_project


@pytest.fixture
def project(ada, ben):
    """Ada owns it, and Ben edits it."""
    project = new_project(ada)
    ok(ada.put(f"/projects/{project}/members/{ben.me['id']}", json={"role": "editor"}))
    return project


def test_an_editor_erases_only_what_was_shown_and_is_theirs(site, ada, ben, project):
    hers, shown, later = (person.upload("a.txt", project=project)["id"] for person in (ada, ben, ben))
    ok(ada.delete(f"/files/{hers}"))
    ok(ada.delete(f"/files/{shown}"))
    assert not ok(ben.get("/trash", params={"project": ben.me["project"]}))["total"]
    (listed,) = ok(ben.get("/trash", params={"project": project, "erasable": True}))["items"]
    assert (listed["id"], listed["deleted_by"]["id"], listed["made_by"]["id"]) == (shown, ada.me["id"], ben.me["id"])
    ok(ada.delete(f"/files/{later}"))

    ok(ben.delete("/trash"))
    refused(ben.delete(f"/trash/{hers}"), 403, "not-yours")
    refused(ben.post("/trash/erase", json={"ids": [shown, hers]}), 403, "not-yours")
    assert ok(ben.post("/trash/erase", json={"ids": [shown]})) == {"count": 1}
    until(lambda: not site.lab.folder.file(shown).exists())
    assert ok(ada.post("/trash/restore", json={"ids": [hers, shown, later]})) == {"count": 2}
    assert [ada.get(f"/files/{kept}/content").text for kept in (hers, later)] == ["a\nb\na\n"] * 2


def test_others_copy_and_the_copy_still_says_who_ran_it(tallied, ben):
    owner, project, file, run = tallied
    ok(owner.put(f"/projects/{project}/members/{ben.me['id']}", json={"role": "editor"}))
    for path in (f"/files/{file['id']}", f"/runs/{run['id']}"):
        refused(ben.patch(path, json={"project": ben.me["project"]}), 403, "not-yours")
    copied_file, copied_run = ok(ben.post(f"/files/{file['id']}/copy")), ok(ben.post(f"/runs/{run['id']}/copy"))
    ok(owner.put(f"/projects/{project}/members/{ben.me['id']}", json={"role": "viewer"}))
    assert "project=" not in ok(ben.get(f"/runs/{run['id']}/commands"))["curl"]
    assert f"project={project}" in ok(owner.get(f"/runs/{run['id']}/commands"))["curl"]
    ok(owner.delete(f"/projects/{project}/members/{ben.me['id']}"))

    assert ben.me["used_bytes"] == file["size"] + run["size"]
    assert ben.get(f"/files/{copied_file['id']}/content").content == owner.get(f"/files/{file['id']}/content").content
    archive = zipfile.ZipFile(io.BytesIO(ben.get(f"/runs/{copied_run['id']}/archive.zip?readable=false").content))
    graph = json.loads(archive.read("ro-crate-metadata.json"))["@graph"]
    assert [entity["name"] for entity in graph if entity["@type"] == "Person"] == [owner.me["name"]]
    assert [one["available"] for one in ben.run(copied_run["id"])["inputs"]["words"]] == [False]


def test_a_removed_member_loses_the_charge_and_the_unfinished_run(site, ada, ben, project):
    ok(site.admin.patch(f"/accounts/{ben.me['id']}", json={"quota_gb": 100e-9}))
    ben.upload("most.bin", bytes(90), project=project)
    run = site.hold(ben, 7301, project=project)
    site.started(7301)
    (his,) = [one for one in ok(ada.get(f"/projects/{project}/members")) if one["role"] == "editor"]
    assert (his["size"], his["unfinished_runs"]) == (90, 1)
    ok(ada.delete(f"/projects/{project}/members/{ben.me['id']}"))
    assert (ada.me["used_bytes"], ben.me["used_bytes"]) == (90, 0)
    ben.upload("more.bin", bytes(90))
    ada.when(run, "cancelled")
    assert ada.get(f"/runs/{run}/log").text.endswith("stopped: it was cancelled\n")
    ok(ada.delete(f"/projects/{project}"))
    assert [item["size"] for item in ok(ada.get("/trash"))["items"]] == [90]


def test_a_move_cannot_fill_a_quota_past_its_end(site, ada, ben, project):
    ok(site.admin.patch(f"/accounts/{ada.me['id']}", json={"quota_gb": 10e-9}))
    his = ben.upload("large.bin", bytes(11), project=project)["id"]
    refused(ada.patch(f"/files/{his}", json={"project": ada.me["project"]}), 413, "over-quota")
    refused(ada.post(f"/files/{his}/copy"), 413, "over-quota")


def test_the_administrator_names_a_new_owner_for_the_projects_of_someone_who_left(site, ada, ben, project):
    account, personal = f"/accounts/{ada.me['id']}", ada.me["project"]
    refused(site.admin.patch(account, json={"new_owner": ben.me["id"]}), 409, "last-owner")
    assert ok(site.admin.patch(account, json={"active": False}))["only_owner_of"] == ["Cohort"]
    assert ok(site.admin.patch(account, json={"new_owner": ben.me["id"]}))["only_owner_of"] == []
    inherited = ok(ben.get(f"/projects/{project}"))
    assert (inherited["role"], inherited["payer_id"]) == ("owner", ben.me["id"])
    refused(ben.get(f"/projects/{personal}"), 404, "not-found")


def test_what_is_erased_during_a_backup_or_a_long_erasure_goes_when_that_ends(site, ada):
    file = ada.upload("late.txt")["id"]
    ok(ada.delete(f"/files/{file}"))
    with site.lab.folder.lock("purge"):
        ok(ada.delete("/trash"))
        time.sleep(6)  # Long enough that an erasure which only waits a little has given up.
        assert ada.me["used_bytes"]
    until(lambda: not ada.me["used_bytes"], "the erasure", 30)


def test_unfinished_uploads_are_listed_for_their_owner(ada, ben):
    ada.upload("whole.txt")
    ok(append(ada, place_of(begin(ada, 10)), 0, b"abc"))
    listed = [(one["name"], one["received"], one["size"]) for one in ok(ada.get("/uploads"))["items"]]
    assert (listed, ok(ben.get("/uploads"))["total"]) == ([("folder/é.bin", 3, 10)], 0)
