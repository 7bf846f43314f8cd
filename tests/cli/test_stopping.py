"""A scheduler's SIGTERM and a full disk leave nothing behind, and say what happened."""

import os
import subprocess
import sys
import tarfile
import tempfile

import pytest

from strandline.cli.main import main
from strandline.results.manifest import Headline
from strandline.results.result import Result
from tests.server.harness import TOYS
from tests.server.services import until
from tests.support import small_disk, written  # noqa: F401


def test_sigterm_removes_an_unpacked_archive(tmp_path):
    with tarfile.open(tmp_path / "tracks.tgz", "w:gz") as archive:
        archive.add(written(tmp_path, "1\n", "a.wig").path, "a.wig")
    (temporary := tmp_path / "tmp").mkdir()
    words = ["drill", "--data", "tracks.tgz", "--desk", ".", "--wait", "--out", "result"]
    variables = os.environ | {"PYTHONPATH": str(TOYS), "TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-m", "strandline", *words], cwd=tmp_path, env=variables) as command:
        until((tmp_path / "1").exists, "the run")
        assert list(temporary.glob("strandline-inputs-*/*/*"))
        command.terminate()
    assert (command.returncode, list(temporary.iterdir())) == (143, [])


def test_a_full_output_disk_is_named(small_disk):  # noqa: F811
    files = {"large.bin": lambda path: path.touch() or os.truncate(path, 200 << 20)}
    result = Result.create(summary=[Headline("n", "N", 1)], tables=[], methods="", files=files)
    with pytest.raises(OSError, match=rf"no space left in {small_disk}\. .*\[disk-full\]"):
        result.save(small_disk / "result")
    assert not list(small_disk.iterdir())


def test_a_full_temporary_folder_is_named(small_disk, tmp_path, monkeypatch, capsys):  # noqa: F811
    (tmp_path / "zeros.csv").touch()
    os.truncate(tmp_path / "zeros.csv", 110 << 20)
    with tarfile.open(tmp_path / "typings.tgz", "w:gz", compresslevel=1) as archive:
        archive.add(tmp_path / "zeros.csv", "zeros.csv")
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    assert main(["haplotypes", "--genotypes", str(tmp_path / "typings.tgz"), "--out", str(tmp_path / "result")]) == 1
    said = capsys.readouterr().err
    assert f"the temporary folder {small_disk}" in said
    assert "TMPDIR" in said
