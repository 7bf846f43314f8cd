"""No command works on a data folder with another's database."""

import shutil

import pytest
from sqlalchemy import text

from strandline.cli.main import main
from strandline.contract.errors import InputError
from strandline.server.accounts import people
from strandline.server.database import limit_idle_transactions
from strandline.server.files import storage
from strandline.server.lab import Lab
from strandline.server.settings import Settings
from tests.server.test_settings import no_variables  # noqa: F401


def stocked(folder, database_url=None, *, files=1):
    lab = Lab(Settings(data_dir=folder, database_url=database_url)).prepare()
    with lab.transaction() as db:
        account = people.create_account(db, "ada")
    for _ in range(files):
        storage.finish(lab, storage.begin(lab, account, "library", "a.txt", 0))
    lab.engine.dispose()
    return lab


def unpair(lab):
    """As it was in a release that had no ids."""
    lab.folder.installation.unlink()
    with lab.transaction() as db:
        db.execute(text("DELETE FROM installation"))


@pytest.mark.parametrize(("files", "paired"), [(1, True), (0, True), (1, False)])
def test_a_forgotten_database_url_makes_no_second_database(tmp_path, postgres, capsys, monkeypatch, files, paired):
    monkeypatch.setattr("strandline.server.serve.configure_logs", lambda _: None)
    monkeypatch.setenv("STRANDLINE_BROKER_URL", f"redis+socket://{tmp_path}/redis")
    lab = stocked(tmp_path / "data", url := postgres.new_database(), files=files)
    if not paired:
        unpair(lab)
    backup = ["backup", str(tmp_path / "backup")]
    for words in (["token", "create"], backup, ["worker"], ["worker", "--check"], ["serve", "--port", "0"], ["link"]):
        assert main([*words, "--data-dir", str(lab.folder.root)]) == 2
        assert "wrong-database" in capsys.readouterr().err
    assert not lab.folder.database.exists()

    monkeypatch.setenv("STRANDLINE_DATABASE_URL", url)
    assert main([*backup, "--data-dir", str(lab.folder.root)]) == 0
    assert f": {files} file" in capsys.readouterr().out


@pytest.mark.parametrize("paired", [True, False])
def test_two_installations_cannot_swap_halves(tmp_path, paired):
    ours, theirs = stocked(tmp_path / "ours"), stocked(tmp_path / "theirs")
    for lab in () if paired else (ours, theirs):
        unpair(lab)
    for folder in (ours.folder.root, tmp_path / "mistyped"):
        with pytest.raises(InputError, match="wrong-database"):
            Lab(Settings(data_dir=folder, database_url=f"sqlite:///{theirs.folder.database}")).prepare()
    assert ours.prepare().folder.installation_id() != theirs.prepare().folder.installation_id()


def test_a_folder_may_move_and_takes_another_database_only_when_told_to_start_afresh(tmp_path, postgres):
    shutil.move(stocked(tmp_path / "here").folder.root, tmp_path / "there")
    Lab(Settings(data_dir=tmp_path / "there")).prepare().existing()
    with pytest.raises(InputError, match="wrong-database"):
        Lab(Settings(data_dir=tmp_path / "there", database_url=postgres.new_database())).prepare()
    tried, url = stocked(tmp_path / "tried", files=0), postgres.new_database()
    with pytest.raises(InputError, match=f"to start afresh, delete {tried.folder.installation}"):
        stocked(tmp_path / "tried", url)
    tried.folder.installation.unlink()
    assert stocked(tmp_path / "tried", url).folder.installation_id().startswith("postgresql")


def test_nothing_stays_in_a_session_that_a_pooler_would_lend_to_others(tmp_path, postgres):
    lab = stocked(tmp_path, postgres.new_database())
    limit_idle_transactions(lab.engine, 7)
    for _ in range(10):
        with lab.transaction() as db:
            assert db.scalar(text("SHOW idle_in_transaction_session_timeout")) == "7s"
            assert not db.scalar(text("SELECT count(*) FROM pg_prepared_statements"))
    with lab.engine.connect() as connection:
        assert connection.connection.execute("SHOW idle_in_transaction_session_timeout").fetchone() == ("0",)
