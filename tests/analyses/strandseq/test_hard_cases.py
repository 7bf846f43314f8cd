"""Simulated samples with the noise of real libraries, each of which once gave a wrong result."""

import pandas as pd
import pytest

import strandline
from tests.analyses.strandseq.helpers import MB, carriers, event_at, passing
from tests.oracles.strandseq_scoring import near
from tests.support import codes, fault_data

pytestmark = pytest.mark.xdist_group("strandseq")


def run(name, **inputs):
    return strandline.strandseq(
        fault_data("strandseq", name), **{key: fault_data("strandseq", file) for key, file in inputs.items()}
    )


def cells(last):
    return {f"cell{number:02d}" for number in range(1, last + 1)}


def exchanges(name):
    result, truth = run(f"{name}.tsv.gz"), pd.read_csv(fault_data("strandseq", f"{name}.truth.tsv"), sep="\t")
    assert near(result.sce, truth).all()
    return result, truth


def test_many_exchanges_are_no_inversions():
    result, truth = exchanges("many_exchanges")
    assert len(result.sce) == pytest.approx(len(truth), rel=0.02)
    assert (len(result.events), result.summary["subclones"]) == (0, 1)
    assert "many-exchanges" in codes(result)


def test_a_haploid_sample_has_its_exchanges():
    result, _ = exchanges("haploid")
    assert (len(result.sce), set(result.strand_states["class"])) == (41, {"W", "C"})


def test_a_triploid_sample_has_its_exchanges_and_its_deletion():
    result, _ = exchanges("triploid")
    event = event_at(result, "chr4", 20 * MB, 40 * MB)
    assert (len(result.sce), len(result.events), event.copy_number, carriers(result, event)) == (37, 1, 2, cells(5))


def test_aneuploidy_in_one_cell():
    result = run("one_cell_aneuploidy.tsv.gz")
    assert result.sv_calls[["cell", "chrom", "sv_call_name", "filter"]].to_numpy().tolist() == [
        [f"cell0{at}", f"chr{at}", "gain" if at < 3 else "del_het", "PASS"] for at in range(1, 6)
    ]
    event_at(result, "chr3", 30 * MB, 50 * MB, slack=MB)
    assert result.arm_copies.query("copies != 2")[["cell", "chrom", "copies"]].to_numpy().tolist() == [
        ["cell01", "chr1", 3], ["cell02", "chr2", 3], ["cell04", "chr4", 1], ["cell05", "chr5", 1],
    ]  # fmt: skip
    assert set(result.strand_states.query("cell == 'cell04' and chrom == 'chr4'")["class"]) == {"C"}


def test_inversions_across_bin_edges_are_homozygous_in_every_cell():
    result = run("inversions_across_bin_edges.tsv.gz")
    assert result.events[["status", "carriers", "filter"]].to_numpy().tolist() == [["inv_hom", 12, "PASS"]] * 30
    assert result.summary["subclones"] == 1


def test_two_cells_in_a_well_are_dropped_and_a_name_alone_is_excluded():
    result = run("doublet.tsv.gz", exclude="mixed.exclude")
    assert result.cells.set_index("cell").reason.dropna().to_dict() == {"two_in_a_well": "two cells or tetraploid"}
    assert result.masked[["chrom", "start", "end"]].to_numpy().tolist() == [
        ["chr1", 0, 400_000], ["chr2", 39 * MB, 41 * MB], ["chr10", 0, 80 * MB],
    ]  # fmt: skip
    assert list(result.arm_copies.query("cell == 'cell01' and chrom == 'chr2'").arm) == ["p", "q"]


def test_damaged_libraries_are_flagged_and_their_calls_filtered():
    result = run("damaged_libraries.tsv.gz")
    assert set(result.cells.cell[result.cells.damaged]) == cells(2)
    assert ((result.events["filter"] == "DamagedLibrary").sum(), len(passing(result))) == (14, 0)


@pytest.mark.parametrize(("letter", "donor", "megabases", "lost"), [("X", "XX", 80, 17), ("Y", "XY", 20, 16)])
def test_a_sex_chromosome_lost_in_most_cells_is_a_loss(letter, donor, megabases, lost):
    result = run(f"{letter.lower()}_lost_in_most.tsv.gz")
    event = event_at(result, f"chr{letter}", 0, megabases * MB, slack=0)
    assert (event.kind, list(passing(result).event), carriers(result, event)) == (
        "chromosome loss",
        [event.event],
        cells(lost),
    )
    assert result.summary["sex_chromosomes"] == donor


def test_the_donors_sex_chromosomes_can_be_given():
    result = strandline.strandseq(fault_data("strandseq", "x_lost_in_most.tsv.gz"), sex_chromosomes="X")
    assert passing(result)[["kind", "carriers"]].to_numpy().tolist() == [["chromosome gain", 3]]


def test_a_populations_sites_are_phased_without_the_homozygous_ones(tmp_path):
    result = run("site_list", variants="population_sites.vcf")
    lines = result.export("phased.vcf", tmp_path / "phased.vcf").read_text().splitlines()
    calls = pd.Series(
        [(fields[2], fields[9][:3]) for line in lines if len(fields := line.split("\t")) > 9][1:]
    ).value_counts()
    # The ID column holds the truth.
    assert {name for name, _ in calls.index} == {"het_alt_on_h1", "het_alt_on_h2"}
    assert sorted(genotype for _, genotype in calls.index) == ["0|1", "1|0"]
    assert calls.sum() > 950
    assert "homozygous-sites" in codes(result)


def test_a_track_whose_last_bins_end_elsewhere_is_used():
    assert "track-other-ends" in codes(run("t2t_counts.tsv.gz", track="t2t_track_other_ends.tsv"))


def test_contigs_of_one_chromosome_do_not_fail_good_cells():
    result = run("contigs")
    assert (result.summary["cells_passed"], len(strandline.strandseq_links(result).translocations)) == (40, 5)
