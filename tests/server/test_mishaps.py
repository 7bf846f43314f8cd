"""Ordinary mistakes, interruptions and races get a clear answer, and lose nothing."""

import os
import time
from datetime import timedelta

import pytest
from sqlalchemy import delete, update

from strandline.server.database import now
from strandline.server.projects.purge import purge
from strandline.server.responses import _explained
from strandline.server.tables import File
from tests.server.harness import Site, is_gone, ok, refused
from tests.server.services import until
from tests.server.test_files import CONTENT, begin, half_patched, place_of


def test_a_file_wrapped_in_a_form_is_not_stored_with_its_wrapping(ada):
    refused(ada.put("/uploads/typings.csv", files={"file": b"a,b\n"}), 415, "wrong-content-type")
    assert ada.me["used_bytes"] == 0


def test_json_sent_as_curl_sends_it_by_default_names_the_missing_header(ada):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    problem = refused(ada.post("/analyses/drill/runs", content=b"{}", headers=headers), 422, "bad-request")
    assert "application/json" in problem["hint"]


def test_stalled_uploads_give_way_when_their_owner_needs_the_quota(site, ada, ben):
    ok(site.admin.patch(f"/accounts/{ada.me['id']}", json={"quota_gb": 100e-9}))
    stalled, slow, other = (place_of(begin(person, 40)) for person in (ada, ada, ben))
    for place in (stalled, slow, other):
        file_id = place.split("/")[-1]
        with site.lab.transaction() as db:
            db.execute(update(File).filter_by(id=file_id).values(created=now() - timedelta(hours=1)))
        if place != slow:
            os.utime(site.lab.folder.file(file_id), (time.time() - 660,) * 2)

    refused(begin(ada, 61), 413, "over-quota")
    ok(begin(ada, 20))
    ok(ada.head(stalled))
    ok(begin(ada, 40))
    assert [answer.status_code for answer in (ada.head(stalled), ada.head(slow), ben.head(other))] == [404, 200, 200]
    assert not site.lab.folder.file(stalled.split("/")[-1]).exists()


def test_changing_what_was_just_removed_is_a_conflict_and_no_fault(site, ada):
    file_id = ada.upload("gone.txt")["id"]
    with site.lab.transaction() as db:
        file = db.get(File, file_id)
        db.execute(delete(File).filter_by(id=file_id), execution_options={"synchronize_session": False})
    with pytest.raises(Exception, match="0 were matched") as caught, site.lab.transaction() as db:  # noqa: PT012
        db.add(file)
        file.name = "renamed.txt"
    assert _explained(caught.value).status == 409


def test_erasing_works_however_long_the_trash_is_kept_and_stopping_twice_is_clean(tmp_path):
    with Site(tmp_path, trash_days=36500) as site:
        admin = site.start().admin
        file_id = admin.upload("secret.txt")["id"]
        ok(admin.delete(f"/files/{file_id}"))
        ok(admin.delete("/trash"))
        purge(site.lab)
        assert not site.lab.folder.file(file_id).exists()

        run = site.hold(admin, 1)
        child = site.started(1)
        with half_patched(site, admin, place_of(begin(admin, len(CONTENT))), 5 << 20) as upload:
            site.server.terminate()
            until(lambda: is_gone(child), "the run to stop")
            site.server.terminate()
            assert upload.recv(100).startswith(b"HTTP/1.1 503")
        assert site.server.wait(60) == 0
        assert "Traceback" not in site.output
        assert "the worker is stopping" in site.lab.folder.log(run).read_text()
