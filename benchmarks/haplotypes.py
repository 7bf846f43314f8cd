"""Haplotype frequencies beside haplo.em, phase beside Beagle, and growth with people, loci and missing typings."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import strandline
from benchmarks import haplotypes_linkage, haplotypes_phase, haplotypes_registry
from benchmarks.analyses import Run, analysed, memory_under, tenfold, warm_on_threads
from benchmarks.haplotype_inputs import TRUTH, frequency_distance, read_phase, switch_error, write_mosaics, write_table
from benchmarks.measure import DATA, REPEATS, Cost, PeerMissingError, Row, whole_process
from benchmarks.served import slowest_figure
from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, Genotypes
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.analyses.haplotypes.simulate import draw_people
from strandline.contract.inputs import Source

FOLDER = DATA / "haplotypes"
SNPS = FOLDER / "eur503_chr20.unphased.vcf.gz"
HLA, HLA_LOCI = FOLDER / "kg_hla_5loci.tsv", ["A", "C", "B", "DRB1", "DQB1"]

_HAPLO_EM = """
suppressMessages(library(haplo.stats))
genotypes <- read.delim(commandArgs(TRUE)[1], colClasses = "character")[, -1]
seconds <- replicate(as.integer(commandArgs(TRUE)[2]), {
  set.seed(1)
  sum(system.time(fit <<- haplo.em(genotypes, miss.val = c(0, NA)))[1:2])
})
cat(min(seconds), fit$lnlike)
"""


def _haplo_em(table: Path) -> tuple[Cost, float]:
    """Timed inside R, without its start or the reading."""
    script = table.with_suffix(".R")
    script.write_text(_HAPLO_EM)
    command = ["Rscript", str(script), str(table), str(REPEATS)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False) if shutil.which("Rscript") else None
    if finished is None or "no package called" in finished.stderr:
        raise PeerMissingError("apt-get install r-cran-haplo.stats")
    finished.check_returncode()
    seconds, log_likelihood = map(float, finished.stdout.split())
    return Cost(seconds), log_likelihood


def _warm(genotypes: Path, **options: str) -> Cost:
    """Reading, standard errors and the result's tables are all included."""
    return warm_on_threads(lambda threads: strandline.haplotypes(genotypes, threads=threads, **options))


def frequencies(scratch: Path) -> Iterator[Row]:
    demo = pd.read_csv(FOLDER / "hla_demo.tab", sep="\t", dtype=str)
    columns = [f"{locus}.a{side}" for locus in ("DQB", "DRB", "B") for side in (1, 2)]
    demo[columns].to_csv(scratch / "demo.tsv", sep="\t", index_label="id", na_rep="NA")
    snps = write_table(scratch / "snps.tsv", read_phase(TRUTH)[:, :, :100], [f"snp{at}" for at in range(100)])
    for work, table, target in (
        ("3 HLA loci, 220 people", scratch / "demo.tsv", 20),
        ("5 HLA loci, 2,535 people", Path(shutil.copy(HLA, scratch)), 2),
        ("100 SNPs, 503 people", snps, 10),
    ):
        (theirs, their_fit), ours = _haplo_em(table), _warm(table)
        our_fit, ratio = float(strandline.haplotypes(table).summary["log_likelihood"] or 0), theirs.cpu / ours.cpu
        finding = f"{ratio:.1f} times as fast; log-likelihood {our_fit:.2f} against {their_fit:.2f}"
        targets = {f"{target} times, as likely": ratio >= target and our_fit >= their_fit}
        yield Row(f"{work}, warm", ours, "haplo.em", theirs, finding, targets)


def phase(scratch: Path) -> Iterator[Row]:
    if not shutil.which("beagle"):
        raise PeerMissingError("apt-get install beagle")
    theirs = whole_process(["beagle", f"gt={SNPS}", f"out={scratch / 'beagle'}", "nthreads=1", "seed=1"])
    ours, truth = analysed("haplotypes", scratch / "out", genotypes=SNPS).cost, read_phase(TRUTH)
    our_error = switch_error(read_phase(scratch / "out" / "phased.vcf"), truth)
    their_error, ratio = switch_error(read_phase(scratch / "beagle.vcf.gz"), truth), theirs.cpu / ours.cpu
    finding = f"{ratio:.1f} times as fast; switch error {our_error:.3%} against {their_error:.3%}"
    targets = {"4 times, as right": ratio >= 4 and our_error <= their_error}
    yield Row("Phase of 1,000 SNPs, 503 people, whole process", ours, "Beagle", theirs, finding, targets)


def _growth(work: str, large: Cost, against: str, small: Cost, limit: float) -> Row:
    ratio = large.cpu / small.cpu
    return Row(work, large, against, small, f"{ratio:.1f} times the time", {f"at most {limit:g} times": ratio <= limit})


def scale(scratch: Path) -> Iterator[Row]:
    whole = _warm(SNPS)
    yield _growth("1,000 SNPs, warm", whole, "200 SNPs", _warm(SNPS, loci="1-200"), 7)
    yield _growth("1,000 SNPs, warm", whole, "100 SNPs", _warm(SNPS, loci="1-100"), 15)
    costs = {people: _warm(write_mosaics(scratch / "snps.tsv", people, 100)) for people in (1_000, 5_000, 10_000)}
    yield _growth("100 SNPs, 10,000 people, warm", costs[10_000], "5,000 people", costs[5_000], 2.8)
    yield _growth("100 SNPs, 10,000 people, warm", costs[10_000], "1,000 people", costs[1_000], 15)


def untyped(scratch: Path) -> Iterator[Row]:
    table, rng = pd.read_csv(HLA, sep="\t", dtype=str, index_col=0), np.random.default_rng(1)
    for row in np.flatnonzero(rng.random(len(table)) < 0.3).tolist():
        for locus in rng.choice(5, 2, replace=False).tolist():
            table.iloc[row, 2 * locus : 2 * locus + 2] = "NA"
    table.to_csv(scratch / "untyped.tsv", sep="\t")
    work = "5 HLA loci, 30% of people untyped at two"
    yield _growth(f"{work}, warm", _warm(scratch / "untyped.tsv"), "complete", _warm(HLA), 5)
    whole = analysed("haplotypes", scratch / "out", genotypes=scratch / "untyped.tsv").cost
    yield Row(f"{work}, whole process", whole, targets=memory_under(whole, 1_000))


def registry(scratch: Path) -> Iterator[Row]:
    fitted = strandline.haplotypes(HLA).frequencies
    haplotypes = np.array([name.split("~") for name in fitted.haplotype], object)

    def run(people: int) -> tuple[Run, float]:
        numbers = draw_people(np.random.default_rng(1), np.arange(len(fitted)), fitted.frequency.to_numpy(), people)
        table, out = write_table(scratch / "registry.tsv", haplotypes[numbers], HLA_LOCI), scratch / str(people)
        return analysed("haplotypes", out, genotypes=table), frequency_distance(
            out / "frequencies.tsv", haplotypes[numbers]
        )

    (usual, near), (large, nearer) = run(100_000), run(1_000_000)
    work, distance = "five-locus HLA typings", "distance from the sample {:.4f}".format
    yield Row(
        f"100,000 {work}, whole process", usual.cost, finding=distance(near), targets=memory_under(usual.cost, 1_000)
    )
    yield tenfold(f"1,000,000 {work}", large, "100,000", usual, distance(nearer), memory_under(large.cost, 4_000))
    yield slowest_figure(large.result)


def association(scratch: Path) -> Iterator[Row]:
    def run(people: int) -> Run:
        table = pd.read_csv(write_mosaics(scratch / "study.tsv", people, 10), sep="\t")
        table.assign(trait=np.random.default_rng(1).normal(size=people)).to_csv(
            scratch / "study.tsv", sep="\t", index=False
        )
        return analysed("haplotype-association", scratch / str(people), genotypes=scratch / "study.tsv", trait="trait")

    usual, large = run(2_000), run(20_000)
    yield tenfold("Association of 10 SNPs with a trait, 20,000 people", large, "2,000", usual)
    yield slowest_figure(large.result)


def hla_association(scratch: Path) -> Iterator[Row]:
    typings = pd.read_csv(HLA, sep="\t", dtype=str).drop(columns="id")

    def run(people: int) -> Run:
        rng, source = np.random.default_rng(1), scratch / "study.tsv"
        study = typings.sample(people, replace=True, random_state=rng, ignore_index=True)
        study = study.assign(ill=(rng.random(people) < 0.2).astype(int), age=rng.normal(50, 10, people).round(1))
        study.to_csv(source, sep="\t", index_label="id")
        return analysed("haplotype-association", scratch / str(people), genotypes=source, trait="ill", covariates="age")

    usual, large = run(1_000), run(10_000)
    yield tenfold("Alleles and haplotypes of 5 HLA loci against a disease, 10,000 people", large, "1,000", usual)


def posteriors(scratch: Path) -> Iterator[Row]:
    """Against the fit alone, so reading and writing make the ratio of a whole run smaller."""
    typings = read_cohort(CohortFiles(Genotypes((Source.of(HLA),))), CohortOptions()).typings()

    def cost(order: range | None) -> Cost:
        return warm_on_threads(lambda _: estimate(typings, chromosome_order=order))

    ours, plain = cost(range(len(HLA_LOCI))), cost(None)
    ratio = ours.cpu / plain.cpu
    work = "Calibrated posteriors, 5 HLA loci, 2,535 people, warm"
    yield Row(work, ours, "the fit alone", plain, f"{ratio:.2f} times the time", {"at most twice": ratio <= 2})


def windows(scratch: Path) -> Iterator[Row]:
    usual, large = (
        analysed("haplotype-windows", scratch / str(people), genotypes=write_mosaics(scratch / "snps.tsv", people, 12))
        for people in (500, 5_000)
    )
    yield tenfold("Window study of 12 SNPs, 5,000 people", large, "500", usual)


CASES = [
    frequencies,
    phase,
    scale,
    untyped,
    registry,
    posteriors,
    association,
    hla_association,
    windows,
    *haplotypes_linkage.CASES,
    *haplotypes_phase.CASES,
    *haplotypes_registry.CASES,
]
