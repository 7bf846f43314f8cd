"""What a `splicing` result brings to the analyses that go on from it."""

import numpy as np
import pytest

import strandline
from strandline import InputError
from tests.analyses.splicing.studies import gene_numbers
from tests.controls.distributions.studies import cell_psi, simulated
from tests.support import codes, real_data

pytestmark = pytest.mark.xdist_group("distributions-after-splicing")

CELLS = 120
TIME = np.linspace(0.001, 0.999, CELLS)


@pytest.fixture(scope="module")
def study():
    """The exons of G0 and G1 switch on, and the others stay at 0.5."""
    rng = np.random.default_rng(1)
    psi = cell_psi(rng, np.where(np.arange(24)[:, None] < 2, np.where(TIME < 0.5, -3, 3), 0), CELLS)
    return simulated(rng, psi, 8, condition=np.where(TIME < 0.5, "early", "late"), pseudotime=TIME)


@pytest.fixture(scope="module")
def spliced(study, tmp_path_factory):
    return study.spliced(tmp_path_factory.mktemp("study"))


def test_modality_describes_the_cells_with_a_psi_and_trends_take_all_with_a_read(study, spliced):
    reads = study.tables()[2].to_numpy()
    described = strandline.modality(spliced).modalities
    assert described.groupby(gene_numbers(described))["n"].sum().tolist() == (reads >= 10).sum(axis=1).tolist()
    trends = strandline.splicing_trends(spliced).trends
    assert trends["n"].tolist() == (reads > 0).sum(axis=1)[gene_numbers(trends)].tolist()
    assert set(trends["gene"][:2]) == {"G0", "G1"}
    names = spliced.events.set_index("event")["event_name"]
    assert trends["event_name"].tolist() == names[trends["event"]].tolist()


@pytest.mark.parametrize(("features", "each"), [("events", 1), ("exons", 1), ("introns", 3)])
def test_events_exons_and_introns_make_the_same_voyages(spliced, features, each):
    called = strandline.voyages(spliced, features=features).voyages.query("called")
    assert called["gene"].value_counts().to_dict() == {"G0": each, "G1": each}


def test_without_an_annotation_the_introns_are_taken(tmp_path, study):
    study.told(donor=np.arange(CELLS) % 3, pseudotime=TIME).spliced(tmp_path)
    clusters = strandline.splicing(tmp_path / "reads.csv", groups=tmp_path / "groups.csv")
    result = strandline.splicing_trends(clusters)
    assert (result.summary["events"], "adjusted" in codes(result)) == (72, True)
    assert result.trends["called"][:6].all()
    with pytest.raises(InputError, match=r"no events.*introns"):
        strandline.modality(clusters, features="events")


def test_groups_from_a_column_named_like_a_batch_are_not_confounded_with_it(tmp_path, study):
    study.told(plate=np.where(TIME < 0.5, "early", "late")).spliced(tmp_path)
    result = strandline.voyages(
        strandline.splicing(tmp_path / "reads.csv", groups=tmp_path / "groups.csv", group_by="plate")
    )
    assert result.summary["called"] == 6


def test_droplet_cells_are_molecules():
    folder = real_data("splicing", "more", "droplet_10x")
    cells = strandline.splicing(folder / "neuron_1k_v3_possorted_genome_bam.50events.bam", min_reads=1)
    result = strandline.modality(cells)
    assert result.groups["reads_per_molecule"].tolist() == [0]
    assert (result.modalities["bayes"] == "bimodal").sum() >= 5
    assert not (result.modalities["modality"] == "bimodal").any()
