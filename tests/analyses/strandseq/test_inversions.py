"""Small inversions from composite reads."""

import gzip
import subprocess

import numpy as np
import pandas as pd
import pysam
import pytest
from scipy import stats

import strandline
from strandline import InputError
from strandline.analyses.strandseq.model.inversion_genotypes import mendelian_errors, share_likelihoods
from strandline.analyses.strandseq.simulate.cells import Experiment
from strandline.analyses.strandseq.simulate.examples import FAMILY_INVERSIONS
from tests.analyses.strandseq.helpers import counts_of, genome
from tests.analyses.strandseq.real_cells import write_bed_reads
from tests.examples import example_of, result_of
from tests.support import codes, program

pytestmark = pytest.mark.xdist_group("strandseq-inversions")

PEOPLE = ["child", "father", "mother"]
TRUE = [
    [{"hom": 2, "h1": 1, "h2": 1}.get(forms.get(person), 0) for person in PEOPLE]
    for forms in FAMILY_INVERSIONS.values()
]


def dosages(result):
    return result.genotypes.pivot_table("inverted", ["chrom", "start"], "sample").to_numpy().tolist()


def test_a_familys_inversions_are_found_once_each_and_genotyped():
    result = result_of("strandseq-inversions")
    assert result.inversions[["start", "end"]].to_numpy() == pytest.approx(
        np.array([at[1:] for at in FAMILY_INVERSIONS]), abs=5000
    )
    assert dosages(result) == TRUE
    assert list(result.inversions.reference_fault) == [row == [2, 2, 2] for row in TRUE]
    assert result.summary["mendelian_errors"] == 0
    # The mother has her two inversions of chromosome 3 on one haplotype; the father has none on the other's.
    assert result.genotypes.query("sample == 'mother' and chrom == 'chr3'").genotype.tolist() in (
        ["1|0"] * 2,
        ["0|1"] * 2,
    )


def test_one_vcf_has_all_samples(tmp_path):
    path = result_of("strandseq-inversions").export("inversions.vcf", tmp_path / "inversions.vcf")
    converted = subprocess.run(
        [program("bcftools"), "view", "-Ob", "-o", tmp_path / "i.bcf", path], capture_output=True
    )
    assert (converted.returncode, converted.stderr) == (0, b"")
    first, _, third, *_ = pysam.VariantFile(str(path))
    assert [sum(first.samples[person]["GT"]) for person in PEOPLE] == TRUE[0]
    assert (list(first.filter), list(third.filter), first.samples["child"]["GQ"] >= 13) == (
        ["PASS"],
        ["ReferenceFault"],
        True,
    )


def test_given_intervals_are_genotyped_without_phase_and_count_the_written_reads():
    intervals = pd.DataFrame(list(FAMILY_INVERSIONS))
    result = strandline.strandseq_inversions(
        example_of("strandseq-inversions").inputs["cells"], intervals, write_reads=True
    )
    assert (dosages(result), set(result.genotypes.genotype)) == (TRUE, {"0/0", "0/1", "1/1"})
    assert "unphased-composite" in codes(result)
    with gzip.open(result.file("composites/father.cc.bed.gz"), "rt") as file:
        reads = pd.read_csv(file, sep="\t", names=["chrom", "at", "end", "name", "score", "strand"])
    for row in result.genotypes.query("sample == 'father'").itertuples():
        inside = reads.strand[(reads.chrom == row.chrom) & reads["at"].between(row.start, row.end - 1)]
        assert ((inside == "-").sum(), (inside == "+").sum()) == (row.cc_counts_w, row.cc_counts_c)


def test_composite_counts_give_each_genotype_and_no_call_where_none_fits():
    rows = [
        ("1", 2, 98, 50, 50, "0|0"), ("1", 50, 50, 97, 3, "1|0"), ("1", 50, 50, 3, 97, "0|1"),
        ("1", 98, 2, 50, 50, "1|1"),
        ("1", 50, 50, 50, 50, "./."), ("1", 2, 98, 97, 3, "./."), ("1", 0, 0, 0, 0, "./."),
        ("X", 1, 60, 0, 0, "0"), ("X", 60, 1, 0, 0, "1"), ("X", 40, 40, 0, 0, "./."),
    ]  # fmt: skip
    table = pd.DataFrame(rows, columns=["chr", "CC_counts_W", "CC_counts_C", "WC_counts_W", "WC_counts_C", "true"])
    genotypes = strandline.strandseq_inversions(
        table.assign(start=table.index * 10, end=table.index * 10 + 5)
    ).genotypes
    assert list(genotypes.genotype) == list(table["true"])
    assert list(genotypes.confident) == list(table["true"] != "./.")
    assert list(genotypes.probability.isna()) == [at == 6 for at in range(len(rows))]


def test_nothing_found_is_an_empty_result_that_can_be_saved(tmp_path):
    cells = [path for path in example_of("strandseq-inversions").inputs["cells"] if path.name.startswith("child")]
    result = strandline.strandseq_inversions(
        cells, chromosomes=["chr2"], exclude=pd.DataFrame([["chr2", 10**6, 6 * 10**6]])
    )
    assert (result.summary["inversions"], len(result.genotypes)) == (0, 0)
    result.save(tmp_path / "out", readable=True)


def test_counts_per_bin_are_refused():
    with pytest.raises(InputError, match="inversions-need-reads"):
        strandline.strandseq_inversions(counts_of(Experiment(genome(1, 2), 2)))


def test_likelihoods_equal_scipys_up_to_a_constant():
    counts, shares = np.array([[0, 0], [3, 40], [250, 240]]), np.linspace(0.02, 0.98, 21)
    expected = stats.betabinom.logpmf(
        counts[:, :1], counts.sum(axis=1, keepdims=True), 100 * shares, 100 * (1 - shares)
    )
    assert np.ptp(share_likelihoods(counts, 0.02) - expected, axis=1).max() < 1e-8


def test_mendelian_errors_equal_an_enumeration_of_gametes():
    gametes = {0: [0], 1: [0, 1], 2: [1], 3: [0, 1]}
    trios = np.array([(child, father, mother) for child in range(3) for father in gametes for mother in gametes])
    expected = [
        child not in {a + b for a in gametes[father] for b in gametes[mother]} for child, father, mother in trios
    ]
    assert list(mendelian_errors(*np.where(trios == 3, np.nan, trios).T)) == expected


@pytest.mark.slow
def test_files_without_a_sample_s_name_are_not_pooled_in_silence(tmp_path):
    random, folder, listed = np.random.default_rng(1), tmp_path / "cells", []
    for person, cell in np.ndindex(2, 4):
        (folder / PEOPLE[person]).mkdir(parents=True, exist_ok=True)
        position = np.sort(random.choice(10_000_000, 6000, replace=False))
        inverted = (position // 200_000 == 20) & (person == 0)
        watson = (random.random(6000) < (0.02, 0.98)[cell % 2]) ^ inverted
        write_bed_reads(folder / PEOPLE[person] / f"cell{person}{cell}.bed", "chr1", position, watson)
        listed.append((PEOPLE[person], f"cell{person}{cell}"))
    with pytest.raises(InputError, match=r"child and father.*one-person-or-several"):
        strandline.strandseq_inversions(folder)
    with pytest.raises(InputError, match=r"child and father.*one-person-or-several"):
        strandline.strandseq_inversions([folder / "child", folder / "father"])
    apart = strandline.strandseq_inversions(folder, samples="separate")
    assert dosages(apart) == [[2, 0]]
    assert dosages(strandline.strandseq_inversions(folder / "child")) == [[2]]
    for file in list(folder.glob("*/*.bed")):
        file.rename(folder / file.name)
    with pytest.raises(InputError, match=r"different genotypes at chr1:4.*one-person-or-several"):
        strandline.strandseq_inversions(folder)
    assert strandline.strandseq_inversions(folder, samples="one").summary["samples"] == 1
    include = pd.DataFrame(listed, columns=["sample", "cell"])
    with pytest.raises(InputError, match="one-person-or-several"):
        strandline.strandseq_inversions(folder, include=include)
    assert dosages(strandline.strandseq_inversions(folder, include=include, samples="separate")) == [[2, 0]]
