"""Controls of `haplotype-imputation` and `haplotype-populations`."""

import numpy as np
import pandas as pd

import strandline
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, between, control
from tests.hla_panel import COLUMNS, LOCI, alleles_shared, at_one_field, saved, typed_in_full

DATA = "Real HLA typings of the 1000 Genomes Project"
POPULATIONS = ("GBR", "CHS", "IBS", "CHB", "CEU", "KHV", "FIN", "CDX", "TSI", "JPT")
BINS = {
    f"genotypes given {low:.0%} to {high:.0%} that are right": (low, high)
    for low, high in ((0.01, 0.1), (0.1, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 1))
}


def held_out(folder, seed):
    """One population's people, and the frequencies of the others of its region."""
    everybody = typed_in_full()
    own = everybody[everybody.population == POPULATIONS[seed - 1]]
    others = everybody[everybody.region == own.region.iloc[0]].drop(own.index)
    return own, strandline.haplotypes(saved(folder, "others.tsv", others[COLUMNS]), threads=1)


@control(
    "haplotype-imputation",
    CONFIDENCE,
    "Each of ten populations typed in four coarser ways, and imputed from its neighbours",
    data=DATA,
    # A population's people share their errors, so a few populations would not show the rate.
    quick=10,
    full=10,
    expects={name: between(*ends) for name, ends in BINS.items()}
    | {"alleles given 95% or more that are carried": at_least(0.95)},
)
def held_out_populations(folder, seed):
    own, frequencies = held_out(folder, seed)
    three = own[at_one_field(own).columns]
    ways = [at_one_field(own), at_one_field(own, LOCI), three, at_one_field(own, "AB").join(three.filter(like="DRB1"))]
    typings, own = pd.concat(ways, ignore_index=True).fillna("NA"), pd.concat([own] * len(ways), ignore_index=True)
    typings, own = typings.rename("p{}".format), own.rename("p{}".format)
    result = strandline.haplotype_imputation(saved(folder, "low.tsv", typings), frequencies, threads=1)
    right, chance = alleles_shared(result.imputed, own.loc[result.imputed.person]) == 10, result.imputed.probability
    sure = result.alleles.query("probability >= 0.95")
    carried = [
        row.allele in own.loc[row.person, [f"{row.locus}_1", f"{row.locus}_2"]].tolist() for row in sure.itertuples()
    ]
    counts = {name: (right[among := chance.between(*ends, "right")].sum(), among.sum()) for name, ends in BINS.items()}
    return counts | {"alleles given 95% or more that are carried": (sum(carried), len(carried))}


@control(
    "haplotype-imputation",
    PLANTED,
    "Each patient's own typing, cut to one field at three loci, put among the donors",
    data=DATA,
    quick=1,
    full=10,
    expects={
        "patients whose true match is ranked first": at_least(0.9),
        "other donors given over 50% for a full match that they lack": at_most(0.001),
    },
)
def planted_donor(folder, seed):
    own, frequencies = held_out(folder, seed)
    patients, donors = saved(folder, "patients.tsv", own[COLUMNS]), saved(folder, "donors.tsv", at_one_field(own))
    matches = strandline.haplotype_imputation(patients, frequencies, donors, threads=1).matches
    true = alleles_shared(own.loc[matches.person], own.loc[matches.donor]) == 10
    return {
        "patients whose true match is ranked first": (true[matches["rank"] == 1].sum(), len(own)),
        "other donors given over 50% for a full match that they lack": (
            (matches.p_match[~true] > 0.5).sum(),
            (~true).sum(),
        ),
    }


def split(seed, sizes):
    """People of one region, dealt at random into populations."""
    people = typed_in_full().query(f"region == '{('EUR', 'EAS')[seed % 2]}'").sample(sum(sizes), random_state=seed)
    return people[COLUMNS].assign(population=np.repeat(list("abcd")[: len(sizes)], sizes))


def differences(folder, people):
    fst = strandline.haplotype_populations(saved(folder, "people.tsv", people), threads=1).fst
    return {"pairs of populations with p < 0.05": ((fst.p < 0.05).sum(), len(fst))}


@control(
    "haplotype-populations",
    NOTHING,
    "People dealt at random into populations of 10 to 120",
    data=DATA,
    quick=3,
    full=100,
    expects={"pairs of populations with p < 0.05": at_most(0.07)},
)
def dealt_at_random(folder, seed):
    return differences(folder, split(seed, (10, 30, 60, 120)))


@control(
    "haplotype-populations",
    NUISANCE,
    "The same, with one typed at one field and one half untyped at two loci",
    data=DATA,
    quick=3,
    full=100,
    expects={"pairs of populations with p < 0.05": at_most(0.07)},
)
def typed_differently(folder, seed):
    people = split(seed, (25, 80, 150))
    vague = at_one_field(people[people.population == "abc"[seed % 3]])
    people.loc[vague.index, vague.columns] = vague
    people.loc[people.index[people.population == "abc"[(seed + 1) % 3]][::2], ["C_1", "C_2", "DQB1_1", "DQB1_2"]] = "NA"
    return differences(folder, people)


@control(
    "haplotype-populations",
    PLANTED,
    "60 Europeans against 30 others with 30 East Asians",
    data=DATA,
    quick=3,
    full=40,
    expects={"pairs of populations with p < 0.05": at_least(0.8)},
)
def admixed(folder, seed):
    migrants = split(2 * seed + 1, (30,)).assign(population="b")
    return differences(folder, pd.concat([split(2 * seed, (60, 30)), migrants]))


@control(
    "haplotype-populations",
    CONFIDENCE,
    "Samples of 60 people drawn from a known pool",
    data=DATA,
    quick=2,
    full=40,
    expects={"95% intervals of alleles above 2% that hold": at_least(0.95)},
)
def known_frequencies(folder, seed):
    pool = typed_in_full().query("population == 'GBR' or population == 'CEU'")[COLUMNS]
    sample = pool.sample(60, replace=True, random_state=seed).reset_index(drop=True)
    rows = strandline.haplotype_populations(saved(folder, "sample.tsv", sample), threads=1).allele_frequencies
    truth = np.array(
        [(pool[[f"{row.locus}_1", f"{row.locus}_2"]] == row.allele).to_numpy().mean() for row in rows.itertuples()]
    )
    held = ((rows.lower <= truth) & (truth <= rows.upper))[truth > 0.02]
    return {"95% intervals of alleles above 2% that hold": (held.sum(), len(held))}


@control(
    "haplotype-populations",
    NOTHING,
    "Alleles that drift alone has shaped",
    data="Simulated by Hoppe's urn",
    quick=1,
    full=40,
    expects={"loci too even, with p < 0.05": at_most(0.065)},
)
def neutral_loci(folder, seed):
    rng, columns = np.random.default_rng(seed), {}
    for locus in range(40):
        copies = []
        for count in range(160):
            is_new = rng.random() < (theta := 2 + locus / 4) / (theta + count)
            copies.append(f"{len(set(copies)) + 1:02}:01" if is_new else copies[rng.integers(count)])
        columns[f"L{locus}_1"], columns[f"L{locus}_2"] = rng.permutation(copies).reshape(2, -1)
    p = strandline.haplotype_populations(
        saved(folder, "urn.tsv", pd.DataFrame(columns)), threads=1
    ).neutrality.p.dropna()
    return {"loci too even, with p < 0.05": ((p < 0.05).sum(), len(p))}
