"""Tiny inputs whose right result follows from how they were made."""

import numpy as np
import pytest

import strandline
from tests.analyses.strandseq.helpers import MB
from tests.support import CASES, codes, strandline_command

pytestmark = pytest.mark.xdist_group("strandseq")


def run(name, **arguments):
    return strandline.strandseq(CASES / "strandseq" / name, **arguments)


def rows(table, *columns):
    return table[list(columns)].to_numpy().tolist()


def test_a_male_has_one_x_and_one_y_and_no_deletions():
    result = run("male_last_chromosome.tsv")
    assert result.summary["cells_passed"] == 8
    assert result.summary["sex_chromosomes"] == "XY"
    assert "male-karyotype" in codes(result)
    single = result.copy_number.query("copy_number == 1")
    assert single.chrom.value_counts().to_dict() == {"chrX": 12, "chrY": 12}
    assert result.events.empty
    assert rows(result.sce, "cell", "chrom", "position") == [["cell03", "chrY", 6 * MB]]
    assert set(result.strand_states.query("chrom in ('chrX', 'chrY')")["class"]) == {"W", "C"}


def test_normalised_counts_with_an_empty_chromosome():
    result = run("normalised_empty_chromosome.tsv")
    assert "already-normalised" in codes(result)
    assert rows(result.masked, "chrom", "start", "end") == [["chr21", 0, 20 * MB]]
    assert rows(result.events, "chrom", "start", "end", "status", "filter") == [
        ["chr22", 8 * MB, 13 * MB, "del_het", "PASS"]
    ]
    assert result.events.cell_fraction[0] == pytest.approx(0.5, abs=0.01)
    assert list(result.sv_calls.cell) == ["cell01", "cell02", "cell03", "cell04"]
    assert np.isfinite(result.sv_calls.select_dtypes("number")).all(axis=None)
    assert result.counts.w[0] == pytest.approx(57.035)


def test_failed_cells_are_dropped_each_with_its_reason():
    result = run("failed_cells.tsv")
    dropped = result.cells[~result.cells["pass"]]
    assert rows(dropped, "cell", "reason") == [["cell05", "not strand-specific"], ["cell06", "low coverage"]]
    assert {"not-strand-specific-cells", "low-coverage-cells"} <= codes(result)
    assert (result.summary["cells_passed"], len(result.events), len(result.sce)) == (4, 0, 0)
    assert "dropped: low coverage" in result.figure("karyogram", cell="cell06").layout.title.text


def test_libraries_that_are_not_strand_specific_end_the_run_plainly(tmp_path):
    cells = CASES / "strandseq" / "not_strand_specific.tsv"
    finished = strandline_command("strandseq", "--cells", cells, "--out", tmp_path / "out")
    assert finished.returncode == 2
    assert "No cell is strand-specific enough" in finished.stderr
    assert not (tmp_path / "out").exists()


def test_a_whole_sample_of_wc_cells_is_refused_on_few_chromosomes_too():
    with pytest.raises(strandline.InputError, match="not-strand-specific"):
        run("not_strand_specific.tsv", chromosomes=["1", "2", "3"])


def test_an_inversion_that_no_cell_can_phase_gets_no_haplotype():
    result = run("no_wc_cell.tsv")
    assert rows(result.events, "chrom", "start", "end", "status", "carriers") == [
        ["chr17", 8 * MB, 13 * MB, "inv_het", 6]
    ]
    assert result.sv_calls.sv_call_haplotype.isna().all()
    assert result.sce.empty
    assert set(result.copy_number.copy_number) == {2}


def test_odd_names_and_shuffled_rows():
    result = run("odd_names_unsorted.tsv")
    assert sorted(result.cells.cell) == ["001", "01|301", "1", "A.1.sort", "NA", "cell 6"]
    assert list(result.counts.chrom.unique()) == ["1", "2", "10"]
    assert rows(result.sce, "cell", "chrom", "start", "position", "end", "from_state", "to_state") == [
        ["01|301", "1", 11 * MB, 12 * MB, 13 * MB, "WW", "WC"]
    ]
    assert result.events.empty
    for name in result.figures:
        assert result.figure(name).to_json()


def test_a_high_amplification_has_finite_scores_and_its_copy_number():
    result = run("high_amplification.tsv")
    assert rows(result.events, "chrom", "start", "end", "status", "carriers") == [["chr22", 10 * MB, 12 * MB, "amp", 8]]
    assert result.events.copy_number[0] == pytest.approx(21, abs=1)
    assert np.isfinite(result.sv_calls.select_dtypes("number")).all(axis=None)


def test_flags_bin_edges_and_a_missing_read_group(tmp_path):
    result = run("flags_no_read_group.sam")
    assert rows(result.counts, "end", "cell", "c", "w") == [
        [100_000, "flags_no_read_group", 2, 2],
        [200_000, "flags_no_read_group", 0, 1],
        [250_000, "flags_no_read_group", 1, 0],
    ]
    assert "low-coverage" in codes(result)
    assert result.summary == {"cells": 1, "cells_passed": 0}
    assert (result.save(tmp_path / "out", readable=True) / "counts.tsv").exists()
