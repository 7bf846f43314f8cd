"""A mistake on the command line costs no finished run."""

import sys

import pytest

from strandline import catalog, open_result
from strandline.cli import analysis_command
from strandline.cli.main import main
from strandline.results.paging import page
from tests.support import ROOT

STORED = ROOT / "tests" / "stored" / "format-1" / "results" / "tss-classify"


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


def test_an_ordinary_export_that_is_asked_for_is_written_once(monkeypatch, tmp_path):
    result, written = open_result(STORED), []
    name = next(name for name, export in result.exports.items() if export.ordinary)
    monkeypatch.setattr("strandline.results.saving.write_report", lambda *_: None)
    monkeypatch.setattr(result, "export", lambda name, _: written.append(name))
    result.save(tmp_path / "result", readable=True, exports=[name])
    assert written.count(name) == 1


def test_a_result_reads_the_same_below_a_name_that_duckdb_would_take_for_a_partition(tmp_path):
    result = open_result(STORED)
    moved = open_result(result.save(tmp_path / "lab=smith" / "result"))
    assert page(moved, "sites", limit=2) == page(result, "sites", limit=2)
