"""Controls of `haplotype-association`. A finding is any allele, haplotype or window at q < 0.05."""

import numpy as np
from scipy import special

import strandline
from strandline.analyses.haplotypes.simulate import draw_people
from tests.analyses.haplotypes.hla_tables import antigen, g_group, p_group, write_tables
from tests.controls.haplotypes.typings import LOCI, TYPINGS, children_of, europeans, real_frequencies, write_typings
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, between, control

NAME = "haplotype-association"
FOUR = ["A", "B", "DRB1", "DQB1"]
# A global p is exact, so 5 of 100 studies are due; more than 10 come once in a hundred runs.
NO_FINDING = {"studies with a finding": at_most(0.07), "studies with a global p < 0.05": at_most(0.1)}


def four_loci():
    return europeans()[:, :, [LOCI.index(locus) for locus in FOUR]]


def findings(typings, **options):
    result = strandline.haplotype_association(typings, trait="trait", threads=1, **options)
    found = any(
        (result.table(table).q < 0.05).any() for table in ("alleles", "scores", "windows") if table in result.tables
    )
    return dict(zip(NO_FINDING, [(found, 1), (result.summary["global_p"] < 0.05, 1)], strict=True))


def some_cases(rng, people, cases):
    return (rng.permutation(people) < cases).astype(int)


def shuffled(cases):
    def function(folder, seed):
        alleles = four_loci()
        trait = some_cases(np.random.default_rng([seed, cases]), len(alleles), cases)
        return findings(write_typings(folder, alleles, FOUR, trait=trait))

    function.__name__ = f"shuffled_{cases}"
    trial = f"{cases} of 404 people made cases at random"
    return control(NAME, NOTHING, trial, data=TYPINGS, expects=NO_FINDING, quick=3, full=100)(function)


ten_cases, fifteen_cases, many_cases = map(shuffled, (10, 15, 200))


@control(NAME, NOTHING, "A random, log-normal measurement", data=TYPINGS, expects=NO_FINDING, quick=3, full=60)
def skewed(folder, seed):
    alleles = four_loci()
    return findings(
        write_typings(folder, alleles, FOUR, trait=np.random.default_rng(seed).lognormal(size=len(alleles)))
    )


@control(
    NAME,
    NUISANCE,
    "120 sibships of 1 to 5, of which 6 or 60 are cases as a whole",
    data=f"Children simulated from {TYPINGS[0].lower()}{TYPINGS[1:]}",
    expects=NO_FINDING,
    quick=3,
    full=100,
)
def sibships(folder, seed):
    rng = np.random.default_rng(seed)
    family = np.repeat(np.arange(120), rng.integers(1, 6, 120))
    fathers, mothers = rng.permutation(four_loci())[:240].reshape(2, 120, 2, -1)[:, family]
    trait = some_cases(rng, 120, (6, 60)[seed % 2])[family]
    return findings(write_typings(folder, children_of(rng, fathers, mothers), FOUR, trait=trait, family=family + 1))


def _old(allele):
    return allele.replace(":", "")


@control(
    NAME,
    NUISANCE,
    "The cases written as G groups, P groups, antigens or old names, or not typed at one locus",
    data=f"{TYPINGS}, with made-up tables",
    expects=NO_FINDING,
    quick=5,
    full=100,
)
def notation(folder, seed):
    alleles = np.char.add([f"{locus}*" for locus in FOUR], four_loci().astype(str)).astype(object)
    tables = write_tables(folder / "tables", alleles.ravel())
    trait = some_cases(np.random.default_rng(seed), len(alleles), (200, 30)[seed % 2])
    write = (g_group, p_group, antigen, _old, None)[seed % 5]
    if write:
        # A name with three digits in a field is newer than the old names.
        alleles[trait == 1] = np.vectorize(lambda name: write(name) if name[-3] == ":" else name)(alleles[trait == 1])
    else:
        alleles[trait == 1, :, seed % 4] = "NA"
    return findings(write_typings(folder, alleles, FOUR, trait=trait), hla_tables=tables)


@control(
    NAME,
    NUISANCE,
    "DRB1*15:01 makes the odds 5 times as high and is held fixed; DQB1*06:02 only travels with it",
    data=TYPINGS,
    expects=NO_FINDING,
    quick=3,
    full=40,
)
def held_fixed(folder, seed):
    rng, alleles = np.random.default_rng(seed), four_loci()
    trait = rng.random(len(alleles)) < special.expit(np.log(5) * (alleles[:, :, 2] == "15:01").sum(axis=1) - 1.5)
    return findings(write_typings(folder, alleles, FOUR, trait=trait.astype(int)), condition="DRB1*15:01")


def write_trios(folder, fathers, mothers, children):
    count = len(children)
    parents = {
        side: ["0"] * 2 * count + [f"p{at + start}" for at in range(count)]
        for side, start in (("father", 0), ("mother", count))
    }
    trait = np.repeat(["control", "case"], [2 * count, count])
    return write_typings(folder, np.concatenate([fathers, mothers, children]), trait=trait, **parents)


@control(
    NAME,
    NOTHING,
    "150 trios whose children got either chromosome, 5% of typings missing",
    data="Simulated from real HLA frequencies",
    expects=NO_FINDING,
    quick=3,
    full=40,
)
def trios(folder, seed):
    rng = np.random.default_rng(seed)
    fathers, mothers = (draw_people(rng, *real_frequencies(seed), 150) for _ in range(2))
    people = [
        np.where(rng.random((150, 1, 5)) < 0.05, "NA", each)
        for each in (fathers, mothers, children_of(rng, fathers, mothers))
    ]
    return findings(write_trios(folder, *people))


def allele_row(folder, alleles, trait, locus, allele):
    result = strandline.haplotype_association(
        write_typings(folder, alleles, FOUR, trait=trait), trait="trait", threads=1
    )
    return result.alleles.set_index(["locus", "allele"]).loc[locus, allele]


@control(
    NAME,
    PLANTED,
    "8 of 15 cases carry B*57:01, as after a drug reaction",
    data=TYPINGS,
    expects={"studies that find it": at_least(0.9)},
    quick=3,
    full=20,
)
def rare_allele(folder, seed):
    rng, alleles = np.random.default_rng(seed), four_loci()
    carries, trait = (alleles[:, :, 1] == "57:01").any(axis=1), np.zeros(len(alleles), int)
    trait[[*rng.permutation(np.flatnonzero(carries))[:8], *rng.permutation(np.flatnonzero(~carries))[:7]]] = 1
    return {"studies that find it": (allele_row(folder, alleles, trait, "B", "57:01").q < 0.05, 1)}


@control(
    NAME,
    PLANTED,
    "Each copy of DRB1*15:01 makes the odds 3.5 times as high",
    data=TYPINGS,
    expects={"studies that find it": at_least(0.9)},
    quick=3,
    full=20,
)
def common_allele(folder, seed):
    rng, alleles = np.random.default_rng(seed), four_loci()
    trait = rng.random(len(alleles)) < special.expit(np.log(3.5) * (alleles[:, :, 2] == "15:01").sum(axis=1) - 0.5)
    return {"studies that find it": (allele_row(folder, alleles, trait.astype(int), "DRB1", "15:01").q < 0.05, 1)}


@control(
    NAME,
    CONFIDENCE,
    "Odds ratios of alleles with 10 copies or more, among 15 or 200 random cases",
    data=TYPINGS,
    expects={"95% intervals that hold 1": between(0.93, 0.98)},
    quick=3,
    full=20,
)
def intervals(folder, seed):
    alleles = four_loci()
    trait = some_cases(np.random.default_rng(seed), len(alleles), (15, 200)[seed % 2])
    typings = write_typings(folder, alleles, FOUR, trait=trait)
    rows = strandline.haplotype_association(typings, trait="trait", threads=1).alleles
    rows = rows[rows.copies_cases + rows.copies_controls >= 10]
    return {"95% intervals that hold 1": (((rows.lower <= 1) & (rows.upper >= 1)).sum(), len(rows))}
