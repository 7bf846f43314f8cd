"""Controls of `haplotype-linkage` and `haplotype-windows`."""

import numpy as np

import strandline
from tests.controls.haplotypes.phase import DATA as SNPS
from tests.controls.haplotypes.phase import sample
from tests.controls.haplotypes.typings import LOCI, TYPINGS, europeans, write_typings
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, control

NAME = "haplotype-linkage"
NO_DEPARTURE = {"loci at p < 0.05": at_most(0.07)}


def paired_anew(rng, alleles):
    """Every allele goes to a random person, at each locus on its own."""
    return rng.permuted(alleles.reshape(-1, alleles.shape[2]), axis=0).reshape(alleles.shape)


def one_locus_tests(folder, alleles, loci):
    """Hardy-Weinberg p-values. Each locus is a run of its own, which spares the tests of pairs."""
    runs = (
        strandline.haplotype_linkage(write_typings(folder, alleles[:, :, [at]], [name]), threads=1)
        for at, name in enumerate(loci)
    )
    return np.array([run.hardy_weinberg.p[0] for run in runs])


@control(
    NAME,
    NOTHING,
    "The alleles of three loci dealt out at random to 100 people",
    data=TYPINGS,
    expects={"pairs at p < 0.05": at_most(0.07), **NO_DEPARTURE},
    quick=1,
    full=50,
)
def dealt_out(folder, seed):
    alleles = paired_anew(np.random.default_rng(seed), europeans())[:100, :, [1, 3, 4]]
    result = strandline.haplotype_linkage(write_typings(folder, alleles, ["C", "DRB1", "DQB1"]), threads=1)
    return {
        "pairs at p < 0.05": ((result.linkage.p < 0.05).sum(), 3),
        "loci at p < 0.05": ((result.hardy_weinberg.p < 0.05).sum(), 3),
    }


@control(
    NAME,
    NUISANCE,
    "Heterozygotes cannot tell their allele from the next commonest",
    data=f"{TYPINGS}, paired at random",
    expects=NO_DEPARTURE,
    quick=1,
    full=50,
)
def ambiguous(folder, seed):
    alleles = paired_anew(np.random.default_rng(seed), europeans())
    for locus in alleles.transpose(2, 0, 1):
        names, copies = np.unique(locus, return_counts=True)
        commonest, *alike = names[np.argsort(-copies)[:3]]
        locus[np.isin(locus, alike) & (locus[:, ::-1] == commonest)] = "/".join(alike)
    return {"loci at p < 0.05": ((one_locus_tests(folder, alleles, LOCI) < 0.05).sum(), len(LOCI))}


@control(
    NAME,
    NUISANCE,
    "Half of 400 people are men, on chromosome X",
    data=f"{SNPS}, paired at random",
    expects=NO_DEPARTURE,
    quick=1,
    full=40,
)
def men(folder, seed):
    rng, chromosomes, _ = sample(seed, 400)
    alleles = paired_anew(rng, chromosomes[:, :, rng.integers(100) :: 200]) + 1
    alleles[:200, 1] = alleles[:200, 0]
    rows = (
        f"f{at} p{at} 0 0 {1 + (at >= 200)} 0 {' '.join(map(str, own.T.ravel()))}\n" for at, own in enumerate(alleles)
    )
    (folder / "x.ped").write_text("".join(rows))
    (folder / "x.map").write_text("".join(f"23 rs{at} 0 {50_000_000 + at}\n" for at in range(5)))
    result = strandline.haplotype_linkage([folder / "x.ped", folder / "x.map"], threads=1)
    return {"loci at p < 0.05": ((result.hardy_weinberg.p < 0.05).sum(), 5)}


@control(
    NAME,
    PLANTED,
    "One allele is missed in a fifth of 100 people; DRB1 and DQB1 keep their real linkage",
    data=TYPINGS,
    expects={"loci that depart": at_least(0.9), "pairs that are linked": at_least(0.9)},
    quick=3,
    full=10,
)
def dropout(folder, seed):
    alleles = np.random.default_rng(seed).permutation(europeans())[:100, :, 3:]
    alleles[:20, 1, 0] = alleles[:20, 0, 0]
    result = strandline.haplotype_linkage(write_typings(folder, alleles, LOCI[3:]), threads=1)
    return {
        "loci that depart": (result.hardy_weinberg.q[0] < 0.05, 1),
        "pairs that are linked": (result.linkage.q[0] < 0.05, 1),
    }


@control(
    "haplotype-windows",
    CONFIDENCE,
    "The recommended setting, tried on 300 other people at the same six SNPs",
    data=SNPS,
    expects={"settings within 0.05 of the exact fit": at_least(0.9)},
    quick=3,
    full=10,
)
def advice(folder, seed):
    alleles = np.sort(np.array(["A", "G"])[sample(seed, 503, 60)[1][:, :, ::10]], axis=1)
    loci = [f"rs{at}" for at in range(6)]
    summary = strandline.haplotype_windows(write_typings(folder, alleles[300:], loci), threads=1).summary
    others, setting = (
        write_typings(folder, alleles[:300], loci),
        {name: summary[f"recommended_{name}"] for name in ("width", "overlap")},
    )
    windowed, exact = (
        strandline.haplotypes(others, threads=1, **options).frequencies.set_index("haplotype").frequency
        for options in ({"mode": "windows", **setting}, {})
    )
    return {"settings within 0.05 of the exact fit": (windowed.sub(exact, fill_value=0).abs().sum() / 2 <= 0.05, 1)}


@control(
    "haplotype-windows",
    NOTHING,
    "Five loci dealt out at random to 30 people, so that no haplotypes can be known",
    data=TYPINGS,
    expects={"studies that recommend a setting": at_most(0.07)},
    quick=2,
    full=15,
)
def no_advice(folder, seed):
    alleles = paired_anew(np.random.default_rng(seed), europeans())[:30]
    summary = strandline.haplotype_windows(write_typings(folder, alleles), threads=1).summary
    return {"studies that recommend a setting": (summary["recommended_width"] is not None, 1)}
