"""Voyages and bimodal calls in studies with donors, pairs, batches and unequal capture."""

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline import InputError, catalog
from strandline.running.run import preview
from tests.controls.distributions.studies import cell_psi, simulated, usual_logits
from tests.support import codes, fault_data

EVENTS, CELLS = 60, 240
SIDE = np.repeat([0, 1], CELLS // 2)
GROUP, NESTED, CROSSED = np.array(["A", "B"])[SIDE], np.arange(CELLS) // 40, np.arange(CELLS) % 4
PLANTED = (np.arange(EVENTS) < 10)[:, None]


def study(effect, of, spread, **sheet):
    """The first ten events change by `effect`, and all differ between the values of `of`."""
    rng = np.random.default_rng(1)
    logits = np.where(PLANTED, effect * (SIDE - 0.3), usual_logits(rng, EVENTS))
    logits = logits + rng.normal(0, spread, (EVENTS, of.max() + 1))[:, of]
    return simulated(rng, cell_psi(rng, logits, CELLS), group=GROUP, **sheet).tables()


def calls(result):
    """The true ones and the false ones."""
    number = result.voyages.query("called")["event"].str.removeprefix("event").astype(int)
    return (number < 10).sum(), (number >= 10).sum()


def test_donors_are_the_replicates_unless_the_user_says_otherwise():
    inputs = study(6, NESTED, 1, mouse=NESTED)
    result, ignoring = strandline.voyages(*inputs), strandline.voyages(*inputs, adjust_for="none")
    assert calls(result)[0] >= 7
    assert calls(result)[1] <= 1 < 5 <= calls(ignoring)[1]
    assert "replicates" in codes(result)
    assert "each mouse as a replicate" in result.manifest.methods
    assert result.summary["design_explains"] >= 4


def test_donors_in_both_groups_are_pairs_also_without_reads():
    psi, sheet, _ = study(3.5, CROSSED, 1, donor=CROSSED)
    true, false = calls(strandline.voyages(psi, sheet))
    assert (true >= 8, false) == (True, 0)


def test_a_table_of_cells_brings_its_donors_and_the_export_keeps_them(tmp_path):
    psi, sheet, reads = study(6, NESTED, 1, patient=NESTED)
    expected = strandline.voyages(psi, sheet, reads)
    again = strandline.voyages(expected.export("voyages.h5ad", tmp_path / "out.h5ad"))
    for result in (again, strandline.voyages(sheet.join(psi.T, on="cell"), reads=reads)):
        p = result.voyages.set_index("event")["p"][expected.voyages["event"]]
        np.testing.assert_allclose(p, expected.voyages["p"], rtol=0.02)


def test_another_column_that_explains_psi_is_a_question():
    lane = np.where(np.arange(CELLS) % 5 == 0, 1 - SIDE, SIDE)
    inputs = study(4, lane, 1.5, lane=[f"L{number}" for number in lane])
    with pytest.raises(InputError, match=r"'lane'.*choose-covariates"):
        strandline.voyages(*inputs)
    assert calls(strandline.voyages(*inputs, adjust_for="lane"))[1] <= 1
    assert calls(strandline.voyages(*inputs, adjust_for="none"))[1] >= 10


def test_one_batch_for_each_group_is_a_question_before_the_run():
    inputs = dict(zip(("psi", "groups", "reads"), study(4, SIDE, 0, batch=SIDE), strict=True))
    with pytest.raises(InputError, match="confounded"):
        preview(catalog.find("voyages"), inputs, {})


def test_a_group_of_one_donor_has_no_p_value():
    result = strandline.voyages(*study(6, NESTED, 1, donor=np.minimum(NESTED, 3)))
    assert result.voyages["p"].isna().all()
    assert "no-replicates" in codes(result)
    assert all(result.figure(name).layout for name in result.figures)


def test_two_modes_that_are_two_donors_are_not_bimodal():
    donor = np.arange(80) // 20
    cells = pd.DataFrame({"donor": donor, "by_donor": donor % 2 * 1.0, "by_cell": np.arange(80) % 2 * 1.0})
    result = strandline.modality(cells.set_axis(pd.Index([f"c{at}" for at in range(80)], name="cell")))
    assert result.modalities[["modality", "donors_explain"]].to_numpy().tolist() == [
        ["undetermined", True],
        ["bimodal", False],
    ]
    assert "bimodal-between-donors" in codes(result)


@pytest.mark.parametrize(("cells", "bimodal"), [(100, 30), (100, 130), (1200, 30)])
def test_few_molecules_are_told_from_bimodality_however_many_the_cells_or_bimodal_events(cells, bimodal):
    rng, split = np.random.default_rng(2), np.arange(150) < bimodal
    psi = cell_psi(rng, usual_logits(rng, 150) / 3, cells, np.where(split, 0.15, 20)[:, None])
    psi, _, reads = simulated(rng, psi, 4, 15, group=["A"] * cells).tables()
    called = strandline.modality(psi, reads=reads).modalities["modality"] == "bimodal"
    assert not called[~split].any()
    assert called[split].mean() > 0.8


@pytest.mark.parametrize(
    ("name", "notice"),
    [("capture_only", "unequal-capture"), ("depth_only", "unequal-depth"), ("donors_unpooled", "replicates")],
)
def test_a_nuisance_alone_calls_nothing(name, notice):
    reads, genes, sheet = (
        fault_data("splicing", name, file) for file in ("reads.csv.gz", "genes.gtf.gz", "groups.csv")
    )
    result = strandline.voyages(strandline.splicing(reads, genes, groups=sheet))
    assert result.summary["tested"] >= 200
    assert result.summary["called"] == 0
    assert (result.voyages["p"] < 0.05).mean() <= 0.065
    assert not (result.waypoints["modality"] == "bimodal").any()
    assert notice in codes(result)


def test_retained_introns_of_any_program_are_not_tested():
    introns = [
        "RI_12",
        "ENSG1;RI:chr1:100:200-300:400:+",
        "HsaINT0000123",
        "isoform1=junction:chr1:201-299:+|isoform2=retained:chr1:201-299:+",
    ]
    others = ["SE_12", "TNF-RI:6", "IR_exon11", "RIF1;SE:chr2", "HsaEX0000123"]
    cells, time = [f"c{at}" for at in range(60)], np.arange(60) / 61
    noise = np.random.default_rng(1).normal(0, 0.02, (9, 60))
    psi = pd.DataFrame((0.6 * (time > 0.5) + noise).clip(0, 1), pd.Index(introns + others, name="event"), cells)
    sheet = pd.DataFrame({"cell": cells, "group": np.where(time > 0.5, "nuclei", "whole"), "pseudotime": time})
    voyages, trends = strandline.voyages(psi, sheet), strandline.splicing_trends(psi, sheet)
    for result, table in ((voyages, voyages.voyages), (trends, trends.trends)):
        assert sorted(table.event[table.called]) == sorted(table.event) == sorted(others)
        assert [notice.count for notice in result.notices if notice.code == "retention-not-tested"] == [4]
