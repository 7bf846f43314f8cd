import signal

import pytest
from sqlalchemy import select

from strandline.cli.main import main
from strandline.contract.errors import InputError
from strandline.server.accounts import people
from strandline.server.admin.backup import back_up, restore
from strandline.server.files import storage
from strandline.server.lab import Lab
from strandline.server.settings import Settings
from strandline.server.tables import Account
from tests.server.harness import Caller, Site, ok
from tests.server.test_files import begin, place_of


def everything(caller, run, file):
    """What a person can see, with the bytes of a file and a result."""
    paths = ["/account", "/projects", "/files", "/trash", f"/files/{file}/content"]
    paths += [f"/runs/{run}{part}" for part in ("", "/log", "/result", "/files/square.txt")]
    return {path: ok(caller.get(path)) and caller.get(path).content for path in paths}


def test_a_backup_of_a_running_server_restores_in_the_other_mode(tmp_path, database, postgres):
    with Site(tmp_path / "old", database) as old, Site(tmp_path / "new", None if database else postgres) as new:
        ada = old.start().person()
        ok(ada.post("/tokens", json={"name": "Made by a token"}))
        project = ok(ada.post("/projects", json={"name": "Cohört"}))["id"]
        file = ada.upload("reads.bin", bytes(range(256)) * 1000, project=project)["id"]
        ok(ada.delete(f"/files/{ada.upload('deleted')['id']}"))
        done = ada.when(ada.start("drill", {"data": file}, number=5))["id"]
        running = old.hold(old.admin, 6)
        waiting = old.admin.start("drill", {"data": running})
        place_of(begin(old.admin, 10))
        old.started(6)
        before = everything(ada, done, file)

        backup = old.command("backup", tmp_path / "backup")
        assert (backup.returncode, backup.stderr) == (0, "")
        assert ": 2 files, 3 runs and 3 accounts" in backup.stdout
        assert "already-running" in old.command("restore", tmp_path / "backup").stderr
        restored = new.command("restore", tmp_path / "backup")
        assert restored.returncode == 0, restored.stderr

        new.start()
        assert everything(Caller(new.url, ada.token), done, file) == before
        old.release()
        assert Caller(new.url, old.admin.token).when(waiting)["summary"]["earlier"] == 36


@pytest.fixture
def stocked(tmp_path):
    """An installation with one file, and that file's path within it."""
    lab = Lab(Settings(data_dir=tmp_path / "data")).prepare()
    with lab.transaction() as db:
        account = people.create_account(db, "ada")
    file = storage.begin(lab, account, "library", "a.txt", 3)
    lab.folder.file(file.id).write_text("abc")
    storage.finish(lab, file)
    return lab, lab.folder.file(file.id).relative_to(lab.folder.root)


def test_a_damaged_backup_restores_nothing(stocked, tmp_path):
    lab, path = stocked
    assert back_up(lab, tmp_path / "backup").damaged == []
    (tmp_path / "backup" / path).write_text("abd")
    target = Lab(Settings(data_dir=tmp_path / "new"))
    with pytest.raises(InputError, match="damaged-backup"):
        restore(target, tmp_path / "backup")
    with target.transaction() as db:
        assert not db.scalars(select(Account)).all()


def test_backing_up_reports_a_file_that_rotted(stocked, tmp_path):
    lab, path = stocked
    (lab.folder.root / path).write_text("abd")
    assert back_up(lab, tmp_path / "backup").damaged == [str(path)]


def test_a_backup_that_leaves_most_of_the_folder_out_fails(stocked, tmp_path, capsys):
    lab, path = stocked
    for name in ("file-1", "file-2"):
        (lab.folder.root / path).with_name(name).touch()
    assert main(["backup", str(tmp_path / "backup"), "--data-dir", str(lab.folder.root)]) == 2
    assert "Left out file-1 and file-2" in capsys.readouterr().err


def test_sigterm_leaves_no_partial_backup(stocked, tmp_path, monkeypatch):
    monkeypatch.setattr("strandline.server.admin.backup._copy_file", lambda *_: signal.raise_signal(signal.SIGTERM))
    before = signal.getsignal(signal.SIGTERM)
    status = main(["backup", str(tmp_path / "backups" / "today"), "--data-dir", str(stocked[0].folder.root)])
    signal.signal(signal.SIGTERM, before)
    assert (status, list((tmp_path / "backups").iterdir())) == (143, [])


def test_nothing_is_overwritten(stocked, tmp_path):
    lab, _ = stocked
    back_up(lab, tmp_path / "backup")
    with pytest.raises(InputError, match="output-exists"):
        back_up(lab, tmp_path / "backup")
    with pytest.raises(InputError, match="not-empty"):
        restore(lab, tmp_path / "backup")
    with pytest.raises(InputError, match="no-data"):
        back_up(Lab(Settings(data_dir=tmp_path / "mistyped")), tmp_path / "other")
