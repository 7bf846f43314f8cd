import re
import socket
import stat
import tomllib

import pytest

from strandline.cli.main import main
from strandline.contract.errors import InputError
from strandline.server.settings import Settings, load_settings, settings_template
from tests.server.harness import Caller, Site
from tests.support import ROOT


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in (*Settings.model_fields, "config"):
        monkeypatch.delenv(f"STRANDLINE_{name.upper()}", raising=False)


def test_flags_beat_variables_and_variables_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text('port = 1\nslots = 1\nthreads = 1\nimport_folders = ["/a"]')
    monkeypatch.setenv("STRANDLINE_PORT", "2")
    monkeypatch.setenv("STRANDLINE_SLOTS", "2")
    settings = load_settings(data_dir=tmp_path, port=3, host=None)
    assert (settings.port, settings.slots, settings.threads, settings.host) == (3, 2, 1, "127.0.0.1")
    assert list(map(str, settings.import_folders)) == ["/a"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("quota_bg = 1", "Did you mean quota_gb"),
        ("slots = 0", "slots is wrong"),
        ("import_folders = 3", "import_folders is wrong"),
        ("port = ", "line 1"),
        ('public_url = "https://lab.example/strandline"', "no path"),
        ('database_url = "mysql://ada:hunter2@host/lab"', "database_url is wrong"),
        ('database_url = "postgresql://ada:hunter2/lab"', "database_url is wrong: its host or port"),
        ('broker_url = "redis://:hunter2#@host:6379/0"', "broker_url is wrong: its host or port"),
        ('oidc_issuer = "https://login.example.org"', "needs oidc_client_id"),
        ('oidc_issuer = "http://login.example.org"', "must start with https"),
        ('import_folders = ["~no-such-person/reads"]', "names no home folder"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, said):
    (tmp_path / "lab.toml").write_text(text + "\n")
    with pytest.raises(InputError, match=said) as caught:
        load_settings(tmp_path / "lab.toml")
    assert "hunter2" not in str(caught.value)


def test_the_commented_file_and_the_manual_have_every_setting():
    defaults = tomllib.loads("\n".join(re.findall(r"^# (\w+ = .+)$", settings_template(), re.MULTILINE)))
    assert Settings(**defaults) == Settings()
    assert set(re.findall(r"^# (\w+) =", settings_template(), re.MULTILINE)) == Settings.model_fields.keys() - {
        "data_dir"
    }
    page = (ROOT / "docs" / "settings.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == set(Settings.model_fields)


def test_a_token_made_before_the_first_start_works_and_the_data_is_private(tmp_path):
    with Site(tmp_path) as site:
        (token,) = site.command("token", "create").stdout.splitlines()
        site.start_server()
        assert Caller(site.url, token).me["admin"]
        assert "already-running" in site.command("serve", "--port", 0).stderr
        for path in (site.data, site.lab.folder.database, site.data / "settings.toml"):
            assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_commands_that_cannot_start_say_why(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("strandline.server.serve.configure_logs", lambda _: None)
    monkeypatch.setenv("MAKELEVEL", "1")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for words, said in (
            (["serve", "--host", "0.0.0.0"], "needs its public address"),
            (["serve", "--port", str(taken.getsockname()[1])], 'make run ARGS="--port 8001" [cannot-listen]'),
            (["worker"], "needs a broker"),
            (["link", "--user", "nobody"], "unknown-account"),
            (["restore", str(tmp_path)], "not-a-backup"),
        ):
            assert main([*words, "--data-dir", str(tmp_path)]) == 2
            assert said in capsys.readouterr().err
