"""A mistake on the command line costs no finished run."""

import sys

import pytest

from strandline import catalog, open_result
from strandline.cli import analysis_command
from strandline.cli.main import main


def test_an_output_folder_that_cannot_be_made_is_refused_before_the_run(tmp_path, capsys, monkeypatch):
    (tmp_path / "notes.txt").touch()
    monkeypatch.setattr(analysis_command, "run", lambda *_, **__: pytest.fail("The run started."))
    assert main(["strandseq-power", "--out", str(tmp_path / "notes.txt" / "a" / "result")]) == 2
    assert "output-not-writable" in capsys.readouterr().err


def test_running_out_of_memory_is_a_message(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(analysis_command, "run", lambda *_, **__: bytes(2**62))
    assert main(["strandseq-power", "--out", str(tmp_path)]) == 1
    assert "memory-limit" in capsys.readouterr().err


def test_the_result_is_kept_when_it_lacks_an_export_that_was_asked_for(tmp_path, capsys):
    inputs = catalog.find("tss-classify").write_example(tmp_path).inputs
    words = ["tss-classify", "--sites", inputs["sites"][0], "--annotation", inputs["annotation"][0]]
    assert main([*map(str, words), "--export", "promoters.fasta", "--out", str(tmp_path / "result")]) == 2
    assert "has no export promoters.fasta. The rest is saved" in capsys.readouterr().err
    assert len(open_result(tmp_path / "result").classes)


def test_a_package_that_the_newest_python_lacks_is_named_with_its_extra(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    (tmp_path / "psi.h5ad").write_bytes(b"\x89HDF\r\n\x1a\n")
    assert main(["modality", "--psi", str(tmp_path / "psi.h5ad"), "--out", str(tmp_path / "result")]) == 2
    assert "'.[hdf5]' in Strandline's folder. [not-installed]" in capsys.readouterr().err
