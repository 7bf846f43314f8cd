"""Whole chromosomes: beside Beagle, SHAPEIT4 and PLINK's blocks, and with more people and more length."""

import gzip
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

import strandline
from benchmarks.analyses import analysed
from benchmarks.haplotype_inputs import switch_error
from benchmarks.measure import DATA, Cost, PeerMissingError, Row, whole_process
from benchmarks.served import slowest_figure
from strandline.analyses.haplotypes.simulate import recombined
from strandline.contract.arrays import IntArray
from strandline.formats.vcf import GT_FORMAT, vcf_header

UNPHASED, TRUTH = (DATA / "haplotypes" / "more" / f"eur503_chr20_1mb.{kind}.vcf.gz" for kind in ("unphased", "truth"))
PEERS = ("beagle", "shapeit4", "plink1.9")


def _read(vcf: Path) -> tuple[IntArray, IntArray]:
    """Alleles, shape (people, 2, sites), and positions."""
    with gzip.open(vcf) as lines:
        records = [line.split(b"\t", 9) for line in lines if not line.startswith(b"#")]
    digits = np.array([np.frombuffer(record[9], np.uint8)[::2] for record in records]) - ord("0")
    return digits.reshape(len(records), -1, 2).transpose(1, 2, 0), np.array([int(record[1]) for record in records])


def _write(path: Path, chromosomes: IntArray, positions: IntArray) -> Path:
    calls = np.array([b"\t0/0", b"\t0/1", b"\t1/1"])
    with pysam.BGZFile(str(path), "wb", None) as out:
        out.write(vcf_header(["20"], [GT_FORMAT], [f"P{number}" for number in range(len(chromosomes))]).encode())
        for position, dosages in zip(positions, chromosomes.sum(axis=1).T, strict=True):
            out.write(b"20\t%d\t.\tA\tG\t.\tPASS\t.\tGT%b\n" % (position, calls[dosages].tobytes()))
    return path


def _beside_peers(work: str, vcf: Path, truth: IntArray, scratch: Path, times: int) -> Iterator[Row]:
    if missing := [program for program in PEERS if not shutil.which(program)]:
        raise PeerMissingError(f"apt-get install {' '.join(missing)}")
    pysam.tabix_index(str(vcf), preset="vcf", force=True)
    commands = {
        "Beagle": ["beagle", f"gt={vcf}", f"out={scratch / 'Beagle'}", "nthreads=1", "seed=1"],
        "SHAPEIT4": ["shapeit4", "-I", str(vcf), "-R", "20", "--sequencing", "-O", f"{scratch / 'SHAPEIT4'}.vcf.gz"],
    }
    ours = analysed("haplotype-phase", scratch / "out", genotypes=vcf).cost
    our_error = switch_error(_read(scratch / "out" / "phased.vcf.gz")[0], truth)
    for peer, command in commands.items():
        theirs = whole_process(command, 1)
        their_error, ratio = switch_error(_read(scratch / f"{peer}.vcf.gz")[0], truth), theirs.cpu / ours.cpu
        finding = f"{ratio:.1f} times as fast; switch error {our_error:.3%} against {their_error:.3%}"
        targets = {f"{times} times" if times > 1 else "faster": ratio >= times}
        if times > 1:
            targets["at most 1.02 times the errors"] = our_error <= 1.02 * their_error
        yield Row(f"{work}, whole process", ours, peer, theirs, finding, targets)


def phase_chromosome(scratch: Path) -> Iterator[Row]:
    vcf = Path(shutil.copyfile(UNPHASED, scratch / "real.vcf.gz"))
    yield from _beside_peers("Phase of 7,993 real variants, 503 people", vcf, _read(TRUTH)[0], scratch, 5)
    subprocess.run(
        ["plink1.9", "--vcf", vcf, "--blocks", "no-pheno-req", "--silent", "--memory", "500"], cwd=scratch, check=True
    )
    theirs, ours = (
        pd.read_csv(scratch / "plink.blocks.det", sep=r"\s+"),
        pd.read_csv(scratch / "out" / "blocks.tsv", sep="\t"),
    )
    same = len(ours.merge(theirs, left_on=["start", "end"], right_on=["BP1", "BP2"]))
    yield Row(
        "Their blocks",
        Cost(),
        "PLINK 1.9",
        finding=f"{same} of {len(ours)} are the same as among PLINK's {len(theirs)}",
    )


def phase_by_people(scratch: Path) -> Iterator[Row]:
    truth, positions = _read(TRUTH)
    for people in (10, 30, 100, 503):
        some = truth[np.random.default_rng(1).choice(503, people, replace=False)]
        result = strandline.haplotype_phase(_write(scratch / "some.vcf.gz", some, positions))
        called, copies = _read(result.file("phased.vcf.gz"))[0], some.sum(axis=(0, 1))
        rarer = np.minimum(copies, 2 * people - copies)
        common = (rarer >= 0.1 * people) & (rarer > 1)
        errors = [switch_error(called[:, :, sites], some[:, :, sites]) for sites in (rarer > 0, common)]
        finding = f"switch error {errors[0]:.1%}, and {errors[1]:.1%} among common variants"
        yield Row(f"Phase of 1 Mb of real sequence, {people} people", Cost(), finding=finding)


def phase_many_people(scratch: Path) -> Iterator[Row]:
    real, positions = _read(TRUTH)
    pool, rng, sites = real.reshape(-1, len(positions)), np.random.default_rng(1), 600
    sources = recombined(rng, np.tile(rng.integers(len(pool), size=(10_000, 2, 1)), sites), np.full(sites, 0.002))
    truth = pool[sources, np.arange(sites)]
    vcf = _write(scratch / "many.vcf.gz", truth, positions[:sites])
    yield from _beside_peers("Phase of 600 variants, 10,000 simulated people", vcf, truth, scratch, 1)


def phase_length(scratch: Path) -> Iterator[Row]:
    """Ten copies of the real stretch, end to end, each with the people in another order."""
    (real, positions), rng = _read(TRUTH), np.random.default_rng(1)
    truth = np.concatenate([rng.permutation(real) for _ in range(10)], axis=2)
    vcf = _write(scratch / "long.vcf.gz", truth, (positions + 1_100_000 * np.arange(10)[:, None]).ravel())
    usual, long = (
        analysed("haplotype-phase", scratch / name, genotypes=at) for name, at in (("1", UNPHASED), ("10", vcf))
    )
    time, memory = long.cost.cpu / usual.cost.cpu, long.cost.megabytes / usual.cost.megabytes
    error = switch_error(_read(scratch / "10" / "phased.vcf.gz")[0], truth)
    yield Row(
        "Phase of 79,930 variants, 503 people, whole process",
        long.cost,
        "a tenth of the length",
        usual.cost,
        f"{time:.1f} times the time and {memory:.1f} times the memory; switch error {error:.3%}",
        {
            "at most 11 and 2 times": time <= 11 and memory <= 2,
            "1.7× on two threads": long.cost.gain >= 1.7,
        },
    )
    yield slowest_figure(long.result)


CASES = [phase_chromosome, phase_by_people, phase_many_people, phase_length]
