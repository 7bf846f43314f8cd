"""Sharing, the library and the trash."""

import os
from datetime import timedelta

from sqlalchemy import update

from strandline.server.database import now
from strandline.server.projects.purge import purge
from strandline.server.tables import File, Project, Run
from tests.server.harness import ok, refused
from tests.server.services import until
from tests.server.test_files import begin, place_of


def new_project(caller):
    return ok(caller.post("/projects", json={"name": "Cohort"}), 201)["id"]


def age(site, table, row_id, **days):
    with site.lab.transaction() as db:
        moments = {column: now() - timedelta(days=count) for column, count in days.items()}
        db.execute(update(table).filter_by(id=row_id).values(moments))
    purge(site.lab)


def test_a_project_always_keeps_an_owner(ada, ben):
    project = new_project(ada)
    hers, his = (f"/projects/{project}/members/{person.me['id']}" for person in (ada, ben))
    refused(ada.delete(hers), 409, "last-owner")
    refused(ada.put(hers, json={"role": "editor"}), 409, "last-owner")
    ok(ada.put(his, json={"role": "owner"}))
    ok(ben.put(hers, json={"role": "viewer"}))
    ok(ada.delete(hers))
    refused(ada.get(f"/projects/{project}"), 404, "not-found")

    personal = f"/projects/{ada.me['project']}"
    ok(ada.put(f"{personal}/members/{ben.me['id']}", json={"role": "owner"}))
    refused(ben.delete(f"{personal}/members/{ada.me['id']}"), 409, "last-owner")
    refused(ben.delete(personal), 409, "permanent-project")


def test_a_deactivated_owner_cannot_be_left_in_charge(site, ada, ben):
    members, gone = f"/projects/{new_project(ada)}/members", ben.me["id"]
    ok(ada.put(f"{members}/{gone}", json={"role": "owner"}))
    ok(site.admin.patch(f"/accounts/{gone}", json={"active": False}))
    refused(ada.delete(f"{members}/{ada.me['id']}"), 409, "last-owner")
    ok(ada.delete(f"{members}/{gone}"))


def test_everyone_uses_the_library_and_only_its_editors_fill_it(site, ada, ben):
    genome = site.admin.upload("genome.fa", project="library")
    refused(ada.put("/uploads/mine", params={"project": "library"}), 403, "not-allowed")
    refused(ada.delete(f"/files/{genome['id']}"), 403, "not-allowed")
    reference = ada.when(ada.start("drill", {"data": genome["id"]}, number=3))
    refused(ada.patch(f"/runs/{reference['id']}", json={"project": "library"}), 403, "not-allowed")

    ok(site.admin.put(f"/projects/library/members/{ada.me['id']}", json={"role": "editor"}))
    ok(ada.patch(f"/runs/{reference['id']}", json={"project": "library"}))
    assert ada.me["used_bytes"] == 0
    assert ben.when(ben.start("drill", {"data": reference["id"]}))["summary"]["earlier"] == 9


def test_deleted_things_come_back_for_thirty_days_and_then_go(site, ada):
    file = ada.upload("notes.txt")["id"]
    run = ada.when(ada.start("drill", {"data": file}))["id"]
    for table, path, row_id in ((File, f"/files/{file}", file), (Run, f"/runs/{run}", run)):
        stored = site.lab.folder.file(file) if table is File else site.lab.folder.run(run)
        before = ok(ada.get(path))
        ok(ada.delete(path), 204)
        refused(ada.get(path), 404, "not-found")
        age(site, table, row_id, deleted=29.9)
        assert [item["id"] for item in ok(ada.get("/trash"))["items"]] == [row_id]
        ok(ada.post(f"/trash/{row_id}/restore"))
        assert (ok(ada.get(path)), stored.exists()) == (before, True)
        if table is Run:
            assert [(one["name"], one["available"]) for one in before["inputs"]["data"]] == [("notes.txt", False)]

        ok(ada.delete(path))
        age(site, table, row_id, deleted=30.1)
        refused(ada.post(f"/trash/{row_id}/restore"), 404, "not-found")
        assert not stored.exists()


def test_a_deleted_project_hides_all_it_holds(site, ada, ben):
    project = new_project(ada)
    ok(ada.put(f"/projects/{project}/members/{ben.me['id']}", json={"role": "editor"}))
    file = ben.upload("shared.txt", project=project)["id"]
    run = site.hold(ben, 7101, project=project)
    ok(ada.delete(f"/projects/{project}"))
    refused(ben.get(f"/files/{file}"), 404, "not-found")
    refused(ben.post(f"/trash/{project}/restore"), 404, "not-found")
    ok(ada.post(f"/trash/{project}/restore"))
    ok(ben.get(f"/files/{file}"))
    ben.when(run, "cancelled")

    ok(ada.delete(f"/projects/{project}"))
    age(site, Project, project, deleted=31)
    assert not site.lab.folder.file(file).exists()
    with site.lab.transaction() as db:
        assert db.get(Project, project) is None


def test_an_erased_input_stays_until_its_run_is_done(site, ada):
    file = ada.upload("needed.txt")["id"]
    run = site.hold(ada, 7102, {"data": file})
    ok(ada.delete(f"/files/{file}"))
    ok(ada.delete(f"/trash/{file}"))
    purge(site.lab)
    site.release(7102)
    assert ada.when(run)["summary"]["names"] == "needed.txt"
    purge(site.lab)
    until(lambda: not site.lab.folder.file(file).exists())


def test_only_uploads_that_nobody_continues_expire(site, ada):
    slow, abandoned = (place_of(begin(ada, 5)) for _ in range(2))
    os.utime(site.lab.folder.file(abandoned.split("/")[-1]), (0, 0))
    for place in (slow, abandoned):
        age(site, File, place.split("/")[-1], created=3)
    assert (ada.head(slow).status_code, ada.head(abandoned).status_code) == (200, 404)
