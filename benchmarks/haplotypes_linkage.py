"""Linkage disequilibrium beside PyPop, and the triangle of a thousand SNPs."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import strandline
from benchmarks.analyses import analysed, memory_under, tenfold, warm_on_threads
from benchmarks.measure import DATA, PEERS, PeerMissingError, Row, whole_process
from benchmarks.served import slowest_figure

PYPOP = PEERS / "pypop" / "bin" / "pypop"
LOCI = ("DQB", "DRB", "B")
PERMUTATIONS = 1_000
_SETTINGS = f"""\
[General]
debug=0
[ParseGenotypeFile]
untypedAllele=****
alleleDesignator=*
validSampleFields=id
{"".join(f" *{locus}_{side}{chr(10)}" for locus in LOCI for side in (1, 2))}
[Emhaplofreq]
allPairwiseLD=1
allPairwiseLDWithPermu={PERMUTATIONS}
numPermuInitCond=1
"""


def linkage(scratch: Path) -> Iterator[Row]:
    if not PYPOP.exists():
        raise PeerMissingError(f"python -m venv {PYPOP.parents[1]} && {PYPOP.with_name('pip')} install pypop-genomics")
    demo = pd.read_csv(DATA / "haplotypes" / "hla_demo.tab", sep="\t", dtype=str)
    table = pd.DataFrame({f"{locus}_{side}": demo[f"{locus}.a{side}"] for locus in LOCI for side in (1, 2)})
    table.replace("0", None).dropna().to_csv(scratch / "demo.pop", sep="\t", index_label="id")
    (scratch / "settings.ini").write_text(_SETTINGS)

    # PyPop's default is five EM starts for each permutation; it is given one, as we take.
    theirs = whole_process([PYPOP, "-c", "settings.ini", "demo.pop"], cwd=scratch)
    typings = scratch / "demo.pop"
    inside = warm_on_threads(
        lambda threads: strandline.haplotype_linkage(typings, permutations=PERMUTATIONS, threads=threads)
    )
    whole = analysed("haplotype-linkage", scratch / "out", genotypes=typings, permutations=PERMUTATIONS).cost
    for how, ours in (("warm", inside), ("whole process", whole)):
        ratio = theirs.cpu / ours.cpu
        work = f"LD of three HLA loci with {PERMUTATIONS:,} permutations, {how}"
        yield Row(work, ours, "PyPop", theirs, f"{ratio:.1f} times as fast", {"10 times": ratio >= 10})


def triangle(scratch: Path) -> Iterator[Row]:
    source = DATA / "haplotypes" / "eur503_chr20.unphased.vcf.gz"
    usual, large = (
        analysed("haplotype-linkage", scratch / loci, genotypes=source, loci=loci) for loci in ("1-316", "1-1000")
    )
    yield tenfold(
        "LD of 1,000 SNPs, 499,500 pairs", large, "49,770 pairs", usual, targets=memory_under(large.cost, 1_000)
    )
    yield slowest_figure(large.result)


CASES = [linkage, triangle]
