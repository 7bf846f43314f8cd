"""Psi from the counts of other programs, and counts that must not pass for Psi."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import strandline
from strandline import InputError
from strandline.analyses.distributions.inputs import Psi, PsiOptions
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.contract.inputs import Source
from tests.analyses.distributions.reading.test_psi import CELLS, EVENTS, SHEET, annotated, members, read, saved
from tests.support import CASES, codes, fault_data, real_data, written

RMATS = (CASES / "modality" / "SE.MATS.JC.txt").read_text()
INCLUDED = np.array([[6, 0, 3], [0, 0, 1], [2, 4, 0], [9, 0, 0]])
SKIPPED = np.array([[1, 5, 0], [2, 0, 1], [0, 4, 0], [3, 0, 7]])


def test_rmats_counts_give_psi_reads_groups_and_names(tmp_path):
    matrix, block, _ = read(written(tmp_path, RMATS, "SE.MATS.JC.txt"))
    assert matrix.events == ["SE_3", "SE_8", "SE_11"]
    assert matrix.names == ["Pkm SE chr9:501-667", "SE chr2:2001-2090", "Pkm SE chr9:501-667 (2)"]
    assert members(matrix) == {"SAMPLE_1": ["SAMPLE_1_1", "SAMPLE_1_2"], "SAMPLE_2": [f"SAMPLE_2_{n}" for n in "123"]}
    np.testing.assert_allclose(block.psi[0], [0.5, 1, np.nan, 0, 0.2])
    assert block.reads[0].tolist() == [30, 4, 0, 7, 300]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t1,2\t", "\t12\t", r"line 3: '12' in column 'IJC_SAMPLE_1' is not one count for each of the 2.*spreadsheet"),
        ("\t1,2\t", "\t1,-2\t", "line 3.*bad-rmats"),
        ("\t150\t", "\t0\t", "line 3: IncFormLen"),
        ("\t2090\t", "\t2.090\t", "line 3: exonStart_0base and exonEnd must be whole"),
        ("\n8\t", "\n3\t", "'SE_3' appears twice"),
    ],
)
def test_a_damaged_rmats_table_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path, RMATS.replace(old, new)))


@pytest.mark.parametrize("kind", ["SE", "MXE", "RI", "A5SS"])
def test_real_rmats_tables_give_the_levels_that_rmats_wrote(kind):
    path = real_data("splicing", "more", "rmats_output", f"{kind}.MATS.ReadsOnTargetAndJunctionCounts.txt.gz")
    theirs = pd.read_csv(path, sep="\t")
    levels = (theirs["IncLevel1"] + "," + theirs["IncLevel2"]).str.split(",", expand=True).replace("NA", "nan")
    matrix, block, _ = read(Source.of(path))
    assert matrix.events == [f"{kind}_{number}" for number in theirs["ID"]]
    np.testing.assert_allclose(block.psi, levels.astype(float), atol=5.01e-4)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_bries_counts_go_before_its_estimates_and_allow_for_lengths(tmp_path, stored):
    layers = {"isoform1": stored(INCLUDED), "isoform2": stored(SKIPPED), "Psi": np.full((4, 3), 0.5)}
    data = annotated(stored(INCLUDED + SKIPPED), **layers)
    data.varm["effLen"] = np.array([[150, 0, 90, 0, 50, 90], [70, 0, 90, 0, 70, 90], [0, 0, 0, 0, 0, 0]])
    source = saved(data, tmp_path)
    _, block, notices = read(source)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(block.psi.T, INCLUDED / (INCLUDED + SKIPPED * [3, 1, 1]))
    assert (block.reads.T == INCLUDED + SKIPPED).all()
    assert "isoform-counts" in notices
    assert (read(source, layer="Psi")[1].psi == 0.5).all()


def test_negative_isoform_counts_are_refused():
    with pytest.raises(InputError, match="reads-out-of-range"):
        read(annotated(np.ones((4, 3)), isoform1=INCLUDED, isoform2=-SKIPPED))


@pytest.mark.parametrize("options", [{}, {"absent": "missing"}])
def test_the_counts_of_brie_count_are_not_percentages(options):
    result = strandline.modality(fault_data("splicing", "isoform_counts.h5ad"), **options)
    assert result.modalities["mean_psi"].between(0.8, 0.92).all()
    assert set(result.modalities["modality"]) == {"included"}
    assert "percent-scale" not in codes(result)


@pytest.mark.parametrize("scaled", [lambda n: n, lambda n: 9 * n, np.log1p], ids=["few", "many", "logarithms"])
def test_counts_given_as_psi_are_a_question(scaled):
    counts = scaled(np.array([[2, 3, 9, 4], [5, 0, 7, 2], [3, 8, 6, 2]]))
    for given in (pd.DataFrame(counts, EVENTS, CELLS), annotated(sparse.csr_matrix(counts.T))):
        with pytest.raises(InputError, match="counts-or-percent") as raised:
            read(given, SHEET)
        assert (raised.value.field, raised.value.choices) == ("scale", ["percent"])
    np.testing.assert_allclose(read(pd.DataFrame(counts, EVENTS, CELLS), SHEET, scale="percent")[1].psi, counts / 100)


def test_half_a_read_is_a_read():
    psi = pd.DataFrame([[1.0, 0, 1, 0.5]], pd.Index(["Pkm"], name="event"), CELLS)
    _, block, _ = read(psi, SHEET, pd.DataFrame([[0.5, 1, 2.5, 2]], psi.index, CELLS))
    np.testing.assert_array_equal(block.psi, psi)


def test_a_sparse_matrix_is_read_in_blocks_of_its_values():
    shape, rng = (20_000, 5_000), np.random.default_rng(1)
    reads = sparse.csr_matrix((np.ones(900), (np.arange(900) * 20, rng.integers(shape[1], size=900))), shape)
    matrix = read_psi(
        Psi(loaded=anndata.AnnData(reads, layers={"reads": reads})), None, None, PsiOptions(), CellColumns()
    )
    (block,) = map(matrix.block, matrix.blocks(1_000_000, 10_000))
    assert block.measured.sizes.tolist() == reads.getnnz(axis=0).tolist()
