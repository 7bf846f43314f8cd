"""Frequencies and phase of real genotypes, against haplo.em, Hapl-o-Mat, Beagle and known truth."""

import re

import numpy as np
import pandas as pd
import pytest

import strandline
from benchmarks.haplotype_inputs import read_phase
from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, Genotypes
from strandline.analyses.haplotypes.model.bootstrap import bootstrap
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.trios import Trios
from strandline.analyses.haplotypes.model.uncertainty import uncertainty
from strandline.analyses.haplotypes.presenting import haplotype_names
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.analyses.haplotypes.simulate import draw_people
from strandline.contract.inputs import Source
from tests.oracles import haplotypes as oracle
from tests.support import fault_data, read_typings, real_data

pytestmark = pytest.mark.xdist_group("haplotype-fits")

SIX_GENES = ["KIR2DS2", "KIR2DL2", "KIR2DL3", "KIR3DL1", "KIR3DS1", "KIR2DS1"]
DRB = {"loci": ["DRB1", "DRB3", "DRB4", "DRB5"], "resolution": 4}


def read(names, **options):
    return read_typings([Source.of(real_data("haplotypes", name)) for name in names.split()], **options)


def named(typings, fit):
    return pd.Series(fit.frequencies, haplotype_names(typings.loci, fit.haplotypes))


def stored(name):
    return pd.read_csv(real_data("haplotypes", "reference", name), sep="\t", index_col=0)


@pytest.fixture(scope="module")
def snps():
    return read("eur503_chr20.unphased.vcf.gz")


@pytest.fixture(scope="module")
def truth(snps):
    """The source's own phase, in the typings' allele numbers."""
    bases = read_phase(real_data("haplotypes", "eur503_chr20.truth.vcf.gz"))
    return (bases == np.array([locus.alleles[1] for locus in snps.loci])).astype(np.int16)


@pytest.mark.parametrize(
    ("files", "options", "people", "floor", "commonest", "tolerance"),
    [
        ("hla_demo.tab", {"loci": ["DQB", "DRB", "B"]}, 220, -1846.95, 0.1041, 0.0005),
        ("hla_demo.tab", {}, 220, -2290, None, None),
        ("kg_hla_5loci.tsv", {"loci": ["A", "B", "DRB1"]}, 2535, -35235, None, None),
        ("kg_hla_5loci.tsv", {}, 2535, -36380, 0.01083, 0.0003),
        ("kg_hla_2014_ambiguous.txt.gz", {"resolution": 2}, 1277, -16650, 0.0189, 0.002),
        ("haploview_trios.ped haploview_trios.info", {}, 80, -257.594, 0.4295, 0.001),
        ("kir_hprc_presence.tsv", {}, 47, -112.3, 0.527, 0.01),
    ],
)
@pytest.mark.parametrize("seed", [1, 2])
def test_likelihood_is_at_least_the_best_known(files, options, people, floor, commonest, tolerance, seed):
    fit = estimate(read(files, **options), seed=seed)
    assert (fit.people, fit.converged) == (people, True)
    assert fit.log_likelihood >= floor
    assert commonest is None or fit.frequencies[0] == pytest.approx(commonest, abs=tolerance)


def test_common_hla_haplotypes_agree_with_the_peers():
    """The peers stop at lower maxima, which move a few copies; that must stay inside the sampling error."""
    typings = read("kg_hla_5loci.tsv")
    fit = estimate(typings)
    names, found = named(typings, fit).index[:20], uncertainty(fit)
    for peer in ("haplo_em", "haplomat"):
        theirs = stored(f"kg_hla_5loci.{peer}.tsv.gz").frequency.rename(lambda name: re.sub(r"\w+\*", "", name))
        assert theirs[names].between(found.lower[:20], found.upper[:20]).all()


def test_two_loci_of_complete_cases_have_pypops_likelihood():
    fit = estimate(read("hla_demo.tab", loci=["DQB", "DRB"], complete_cases=True))
    assert (fit.people, fit.log_likelihood) == (219, pytest.approx(-1243.4339, abs=0.001))


def test_standard_error_by_information_and_by_bootstrap():
    typings = read("hla_demo.tab", loci=["DQB", "DRB"])
    fit = estimate(typings)
    assert named(typings, fit)["21~3"] == fit.frequencies[0] == pytest.approx(0.12444, abs=1e-4)
    assert uncertainty(fit).standard_errors[0] == pytest.approx(0.01577, abs=1e-4)
    assert bootstrap(fit, fit.alternatives, 1).standard_errors[0] == pytest.approx(0.0147, rel=0.15)


def test_presence_and_absence_equal_em_over_all_haplotypes():
    typings = read("kir_midas_presence.tsv", loci=SIX_GENES)
    fit = estimate(typings)
    assert (fit.people, fit.log_likelihood) == (935, pytest.approx(-1834.7046, abs=0.001))
    assert named(typings, fit).sub(stored("kir_midas_6genes.direct.tsv").frequency, fill_value=0).abs().max() < 0.001


def test_a_haplotype_that_no_chromosome_has_gets_an_interval_down_to_nothing():
    typings = read("kir_hprc_presence.tsv")
    variable = typings.of_loci([at for at, locus in enumerate(typings.loci) if len(locus.alleles) > 1])
    fit = estimate(variable)
    empty = list(named(variable, fit).index).index("~".join("0" * 14))
    assert fit.log_likelihood >= -112.3
    assert fit.frequencies[empty] == pytest.approx(0.137, abs=0.01)
    found = uncertainty(fit)
    assert found.method == "bootstrap"
    assert found.lower[empty] < 0.01
    assert found.lower[0] < 0.628 < found.upper[0]  # The assembled chromosomes' own frequency.


def test_an_absent_gene_written_out_or_hidden_gives_one_likelihood(tmp_path):
    table = pd.read_csv(real_data("haplotypes", "drb345_controls.pop"), sep="\t", dtype=str)
    for gene in ("DRB3", "DRB4", "DRB5"):
        first, second = table[f"{gene}_1"].copy(), table[f"{gene}_2"].copy()
        table[f"{gene}_1"], table[f"{gene}_2"] = (
            first.mask(first == "00:00", second),
            second.mask(second == "00:00", first),
        )
    table.to_csv(tmp_path / "hidden.pop", sep="\t", index=False)
    for typings in (read("drb345_controls.pop", **DRB), read_typings([Source.of(tmp_path / "hidden.pop")], **DRB)):
        assert estimate(typings).log_likelihood == pytest.approx(-4001.1588, abs=0.001)


@pytest.mark.parametrize(
    ("loci", "floor", "switch_error"),
    [
        (10, -1134.9797, None),
        (25, -1508.3743, None),
        (50, -2178.2560, None),
        (100, -4600, 0.012),
        (200, -5100, 0.008),
        (1000, -6510, 0.00663),  # Beagle 5.4's switch error.
    ],
)
def test_likelihood_and_phase_of_the_first_snps(snps, truth, loci, floor, switch_error):
    fit = estimate(snps.of_loci(range(loci)))
    assert fit.people == 503
    assert fit.log_likelihood >= floor
    if switch_error:
        wrong = oracle.switches(fit.haplotypes[fit.consensus.pairs], truth[:, :, :loci])
        confidence = fit.consensus.confidence[~np.isnan(fit.consensus.confidence)]
        assert wrong.mean() <= switch_error
        assert wrong[confidence >= 0.99].mean() < 0.003
        assert wrong[confidence < 0.8].mean() > 0.15


def test_blanked_genotypes_are_restored(snps, truth):
    untyped = np.random.default_rng(1).random((503, 100)) < 0.02
    fit = estimate(oracle.blanked(snps.of_loci(range(100)), untyped))
    right = fit.haplotypes[fit.consensus.pairs].sum(axis=1) == truth[:, :, :100].sum(axis=1)
    assert right[untyped].mean() >= 0.96


def test_a_registry_drawn_from_the_hla_fit_is_recovered():
    source = estimate(read("kg_hla_5loci.tsv"))
    drawn = draw_people(np.random.default_rng(1), source.haplotypes, source.frequencies, 100_000)
    fit = estimate(oracle.typings_of(drawn))
    assert oracle.distance(oracle.frequencies_of(fit), oracle.counted_frequencies(drawn)) <= 0.005


def test_surface_is_flat_after_re_estimation():
    loci = [str(place) for place in range(51, 97, 5)]
    surface = strandline.haplotype_windows(
        real_data("haplotypes", "eur503_chr20.unphased.vcf.gz"), loci=loci, repeats=1
    ).surface
    assert list(surface.rank_error) == [0] * 44
    assert list(surface.log_likelihood) == pytest.approx([-2399.194] * 44, abs=0.001)
    assert list(surface.join_distance) == pytest.approx(list(stored("eur503_surface.tsv").join_distance), abs=0.005)


def test_posteriors_of_200_people_from_a_registry_hold():
    source = fault_data("haplotypes", "overconfident_phase.tsv")
    truth = pd.read_csv(source.with_suffix(".truth.tsv"), sep="\t", index_col=0)
    called = strandline.haplotypes(source).phases.query("status == 'called'").set_index("person")
    right = (np.sort(called[truth.columns], axis=1) == np.sort(truth.loc[called.index], axis=1)).all(axis=1)
    assert right.sum() > 119  # As many as the maximum's own pairs.
    assert right[called.posterior >= 0.99].mean() >= 0.95
    assert called.posterior.mean() == pytest.approx(right.mean(), abs=0.1)


def test_posteriors_of_haploviews_parents_hold_against_their_children():
    files = Genotypes(tuple(Source.of(real_data("haplotypes", f"haploview_trios.{end}")) for end in ("ped", "info")))
    everybody = read_cohort(CohortFiles(files), CohortOptions(), with_children=True).population(None)
    founders = np.flatnonzero(everybody.pedigree.founders)
    known = Trios.of(everybody.typings, everybody.pedigree.trios, everybody.haploid).phased(everybody.typings)
    phasing = estimate(everybody.typings.of_rows(founders), chromosome_order=range(20)).phasing
    pairs, sure = phasing.haplotypes[phasing.called], phasing.posteriors[phasing.offsets[:-1]]
    right = np.array([oracle.allows(known, row, *pair) for row, pair in zip(founders, pairs, strict=True)])
    assert right.sum() >= 73
    assert right[sure >= 0.99].mean() >= 0.95
    assert sure[sure < 0.99].mean() == pytest.approx(right[sure < 0.99].mean(), abs=0.1)
