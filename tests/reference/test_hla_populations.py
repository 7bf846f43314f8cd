"""Imputation and the comparison of populations, against their peers' results on real typings."""

import pandas as pd
import pytest

import strandline
from tests.hla_panel import COLUMNS, LOCI, alleles_right, more, typed_in_full


@pytest.mark.xdist_group("haplotype-imputation")
def test_imputation_is_as_right_as_grim_and_coverage_is_the_direct_sum():
    result = strandline.haplotype_imputation(more("gbr_low_resolution.tsv"), more("eur_without_gbr.frequencies.tsv"))
    peer = pd.read_csv(more("gbr_low_resolution.grim.tsv"), sep="\t").query("rank == 0")
    by_locus = [{part.partition("*")[0]: part for part in text.split("^")} for text in peer.genotype]
    alleles = [[name.partition("*")[2] for locus in LOCI for name in row[locus].split("+")] for row in by_locus]
    theirs = alleles_right(pd.DataFrame(alleles, columns=COLUMNS).assign(person=peer.id.to_numpy()))
    ours = alleles_right(result.imputed.query("rank == 1"))
    assert len(ours) == 72
    assert (ours == 10).sum() >= (theirs == 10).sum() == 17
    assert ours.sum() >= theirs.sum()
    curve = result.coverage.set_index("donors").loc[[1_000, 10_000, 100_000]]
    assert curve.coverage.tolist() == pytest.approx([0.0665, 0.3072, 0.7560], abs=1e-4)


def test_theta_is_scikit_allel_s():
    result = strandline.haplotype_populations(more("kg_hla_eur_eas.tsv"), permutations=0)
    peer = pd.read_csv(more("kg_hla_eur_eas.fst.tsv"), sep="\t", index_col=[0, 1])
    rows = pd.concat([result.fst.assign(locus="all"), result.fst_by_locus])
    expected = [peer.loc[tuple(sorted([row.population_a, row.population_b])), row.locus] for row in rows.itertuples()]
    assert len(expected) == 45 * 6
    assert rows.theta.tolist() == pytest.approx(expected, abs=1e-6)
    assert [*result.loci.theta, result.summary["theta"]] == pytest.approx(peer.loc["all", "all"].tolist(), abs=1e-6)


def test_neutrality_is_pypop_s():
    japanese = typed_in_full().query("population == 'JPT'")[COLUMNS].reset_index()
    found = strandline.haplotype_populations(japanese).neutrality.set_index("locus")
    # Both sides simulate 10,000 samples; the bounds are three standard errors of their difference.
    for locus, (observed, expected, deviate, p) in {
        "B": (0.0657, 0.1070, -1.28, 0.016),
        "DQB1": (0.1135, 0.2237, -1.37, 0.005),
    }.items():
        assert found.homozygosity[locus] == pytest.approx(observed, abs=5e-5)
        assert found.expected[locus] == pytest.approx(expected, rel=0.016)
        assert found.deviate[locus] == pytest.approx(deviate, abs=0.08)
        assert found.p[locus] == pytest.approx(p, abs=3 * (2 * p / 10_000) ** 0.5)
