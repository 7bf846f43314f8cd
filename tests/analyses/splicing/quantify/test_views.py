"""Figures and exports show the numbers of the input."""

from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import strandline
from strandline.analyses.splicing.model import psi as measuring
from strandline.analyses.splicing.quantify import exports, pipeline
from strandline.analyses.splicing.simulate import write_study
from tests.analyses.splicing.helpers import SPLICING_CASES, psi_frame

pytestmark = pytest.mark.xdist_group("splicing-views")


@pytest.fixture(scope="module")
def twins():
    folder = SPLICING_CASES / "mxe_minus_twin"
    result = strandline.splicing(folder / "*.tab", folder / "genes.gtf", cases="outrigger")
    return result, result.events.query("type == 'MXE'").event.item()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Stored in many small blocks, as a large study is."""
    inputs = write_study(tmp_path_factory.mktemp("study"), genes=40, cells=5, seed=2).inputs
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measuring, "BLOCK_VALUES", 50)
        return strandline.splicing(**inputs, threads=2)


def test_arcs_carry_the_files_counts(twins):
    result, event = twins
    numbers = result.figure_numbers("event_view", event=event).query("track == 'b'").set_index(["start", "end"])
    star = pd.read_csv(SPLICING_CASES / "mxe_minus_twin/b.SJ.out.tab", sep="\t", header=None, index_col=[1, 2])
    assert numbers.reads[numbers.reads > 0].to_dict() == star[6].to_dict()
    assert numbers.junction[521, 700] == "Incompatible"
    summed, mean = (
        result.figure_numbers("event_view", event=event, tracks="groups", reads=how) for how in ("sum", "mean")
    )
    np.testing.assert_allclose(summed.reads, 4 * mean.reads)


def test_labels_are_apart_and_empty_arcs_dashed(twins):
    result, event = twins
    figure = result.figure("event_view", event=event)
    (texts,) = (trace for trace in figure.data if trace.mode == "text" and trace.xaxis is None)
    assert len(texts.text) == 4 * 6 + 4
    for a, b in combinations(zip(texts.x, texts.y, texts.text, strict=True), 2):
        assert abs(a[1] - b[1]) >= 12 or abs(a[0] - b[0]) >= 3.5 * (len(a[2]) + len(b[2]))
    assert any(trace.line.dash == "dash" for trace in figure.data)


def test_hiding_other_junctions_leaves_the_axis(twins):
    result, _ = twins
    event = result.events.query("type == 'SE'").event.iloc[0]
    shown, hidden = (result.figure("event_view", event=event, least_other=least) for least in (1, 1000))
    assert len(shown.data) > len(hidden.data)
    assert shown.layout.xaxis == hidden.layout.xaxis


def test_points_and_heat_map_are_the_psi_matrix(study):
    psi = psi_frame(study)
    for event in psi.index[[0, 17, -1]]:
        points = [trace for trace in study.figure("psi_by_group", event=event).data if trace.customdata is not None]
        plotted = {name: y for trace in points for name, y in zip(trace.customdata, trace.y, strict=True)}
        assert plotted == psi.loc[event].dropna().to_dict()
    numbers = study.figure_numbers("heat_map", rows=12)
    assert numbers.event.nunique() == 12
    np.testing.assert_array_equal(numbers.psi, [psi.loc[row.event, row.sample] for row in numbers.itertuples()])


def test_cases_of_each_sample_add_up(study):
    samples = study.samples
    assert (samples.filter(like="case_").sum(axis=1) == len(study.events)).all()
    assert samples.events_measured.tolist() == psi_frame(study).count().tolist()
    assert sum(sum(trace.y) for trace in study.figure("cases_by_sample").data) == psi_frame(study).size


def test_exported_intervals_and_reads(study, tmp_path):
    rows = pd.read_csv(study.export("psi_intervals.tsv", tmp_path / "long"), sep="\t")
    reads = pd.read_csv(study.export("reads.tsv", tmp_path / "reads"), sep="\t", index_col=0)
    assert rows.lower.isna().equals(rows.psi.isna())
    assert rows.psi.count() == psi_frame(study).count().sum()
    inner = rows[(rows.psi > 0) & (rows.psi < 1)]
    expected = stats.beta.interval(0.95, inner.isoform2_reads + 0.5, inner.isoform1_reads + 0.5)
    np.testing.assert_allclose([inner.lower, inner.upper], expected, atol=1e-6)
    stored = [reads.loc[row.event, row.sample] for row in rows.itertuples()]
    np.testing.assert_allclose(stored, rows.isoform1_reads + rows.isoform2_reads, atol=0.5)


def test_an_unknown_event_is_an_input_error(study):
    with pytest.raises(strandline.InputError, match="unknown-choice"):
        study.figure("event_view", event="nothing")


def test_matrices_of_exons_and_introns_and_anndata(study, tmp_path):
    def exported(name):
        return pd.read_csv(study.export(name, tmp_path / name), sep="\t", index_col=0)

    exons, usage, psi = exported("exon_psi.tsv"), exported("intron_usage.tsv"), psi_frame(study)
    # No simulated exon has junctions beside its event's.
    np.testing.assert_allclose(exons, psi.loc[exons.index], rtol=1e-6)
    totals = usage.groupby(study.clusters.cluster.to_numpy()).sum(min_count=1).to_numpy()
    np.testing.assert_allclose(totals[~np.isnan(totals)], 1, rtol=1e-6)
    intron = study.clusters.intron.iloc[-1]
    np.testing.assert_allclose(study.figure_numbers("psi_by_group", intron=intron).psi, usage.loc[intron], rtol=1e-6)
    data = anndata.read_h5ad(study.export("psi.h5ad", tmp_path / "psi.h5ad"))
    np.testing.assert_array_equal(data.to_df().T.loc[psi.index, psi.columns], psi)
    assert data.obs.pseudotime.max() == 1


def test_a_large_study_has_no_psi_in_anndata_that_its_matrix_lacks(study, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_MOST_DENSE", 0)
    data, psi = anndata.read_h5ad(study.export("psi.h5ad", tmp_path / "psi.h5ad")), psi_frame(study)
    values, reads = (data.to_df(layer).T.loc[psi.index, psi.columns] for layer in (None, "reads"))
    assert (psi.isna() & (reads > 0)).to_numpy().any()
    np.testing.assert_array_equal(values.where(reads > 0), psi)


def test_sparse_storage_gives_the_same_figures_and_files(study, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_IN_GRIDS", 0)
    sparse = strandline.splicing(**write_study(tmp_path, genes=40, cells=5, seed=2).inputs)
    assert "entries" in sparse.tables["psi"].column_names
    for figure in ("psi_by_group", "heat_map", "event_cases"):
        pd.testing.assert_frame_equal(sparse.figure_numbers(figure), study.figure_numbers(figure), rtol=1e-6)
    for name in ("reads.tsv", "psi_intervals.tsv"):
        assert sparse.export(name, tmp_path / "a").read_text() == study.export(name, tmp_path / "b").read_text()


def test_an_event_leads_to_its_cluster(study):
    event = study.events.dropna(subset="cluster").iloc[3]
    arcs = study.figure_numbers("event_view", event=event.event, show="cluster")
    assert set(arcs.start) == set(study.clusters.query("cluster == @event.cluster").start)
