"""Controls of `age` and `age-reference` on real blood. Cells are drawn from it, since it was sequenced in bulk."""

from functools import cache

import numpy as np
import pandas as pd

import strandline
from tests.controls.age.blood import (
    DATA,
    ages,
    dated_fold,
    fold,
    levels,
    reference_of,
    reference_without,
    write_cell,
)
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, control

CELLS = f"Cells drawn from {DATA}"
CALLED = "studies with P < 0.05"
SHIFTS = (
    lambda level: 0.7 * level,
    lambda level: 0.1 + 0.9 * level,
    lambda level: 2 * level / (1 + level),
    lambda level: level**1.5,
)


def held(cells, age="known_age", lower="lower", upper="upper"):
    return cells[age].between(cells[lower], cells[upper]).sum(), len(cells)


@control(
    "age-reference",
    NOTHING,
    "Ages shuffled among 12, 25 or 50 mice",
    data=DATA,
    expects={"references that claim to date": at_most(0.05)},
    quick=2,
    full=45,
)
def shuffled_ages(folder, seed):
    known = ages().sample((50, 12, 25)[seed % 3], random_state=seed)
    result = reference_of(pd.Series(np.random.default_rng(seed).permutation(known), known.index))
    return {"references that claim to date": ("problem" not in result.summary, 1)}


@control(
    "age-reference",
    PLANTED,
    "The true ages of 40 mice",
    data=DATA,
    expects={"references that claim to date": at_least(1)},
    quick=1,
    full=10,
)
def true_ages(folder, seed):
    return {"references that claim to date": ("problem" not in reference_without(fold(seed - 1)).summary, 1)}


@control(
    "age",
    CONFIDENCE,
    "Mice left out of the reference",
    data=DATA,
    expects={
        "95% intervals holding the known age, as sequenced": at_least(0.9),
        "the same at one read a site": at_least(0.9),
        "the same at one read at 5% of sites": at_least(0.9),
    },
    quick=1,
    full=10,
)
def held_out(folder, seed):
    return {
        "95% intervals holding the known age, as sequenced": held(dated_fold(folder, seed - 1)),
        "the same at one read a site": held(dated_fold(folder, seed - 1, share=1)),
        "the same at one read at 5% of sites": held(dated_fold(folder, seed - 1, share=0.05)),
    }


@control(
    "age",
    CONFIDENCE,
    "Neighbouring CpGs read from one molecule",
    data=CELLS,
    expects={
        "95% intervals holding the known age": at_least(0.9),
        "reads-only intervals holding the whole sample's estimate": at_least(0.9),
    },
    quick=1,
    full=10,
)
def correlated_neighbours(folder, seed):
    cells = dated_fold(folder, seed - 1, share=0.5, together=True).assign(whole=dated_fold(folder, seed - 1).age)
    return {
        "95% intervals holding the known age": held(cells),
        "reads-only intervals holding the whole sample's estimate": held(cells, "whole", "reads_lower", "reads_upper"),
    }


@control(
    "age",
    PLANTED,
    "The five older of ten held-out mice against the five younger",
    data=CELLS,
    expects={CALLED: at_least(0.7), "corrected intervals holding the true difference": at_least(0.9)},
    quick=1,
    full=10,
)
def older_mice(folder, seed):
    mice, rng = fold(seed - 1), np.random.default_rng(seed)
    pairs = pd.concat([compared(folder, mice, reference_without(mice), rng) for _ in range(4)])
    pairs["true"] = ages()[list(mice[5:])].mean() - ages()[list(mice[:5])].mean()
    return {
        CALLED: ((pairs.p_animals < 0.05).sum(), len(pairs)),
        "corrected intervals holding the true difference": held(pairs, "true", "corrected_lower", "corrected_upper"),
    }


def compared(folder, mice, reference, rng, *, shift=None, share=0.5, plates=None, **stated):
    """The second half of the mice, which gets the `shift` and the `share`, against the first: two cells of each."""
    rows = []
    for at, mouse in enumerate(np.repeat(mice, 2)):
        second, own = at >= len(mice), levels(mouse)
        rows.append({"cell": f"c{at}", "group": "AB"[second], "animal": mouse})
        if plates:
            rows[-1]["plate"] = plates[at]
            own = (own + levels(ages().idxmax())) / 2 if plates[at] == "q" else own
        own = shift(own) if second and shift else own
        write_cell(folder / "cells" / f"c{at}.cov", own, rng, share=share if second else 0.5)
    return strandline.age(folder / "cells", reference, pd.DataFrame(rows), threads=1, **stated).comparisons


@cache
def peers():
    """Eight young mice and eight of 16 months. Within each set, ages hardly differ, so a small bias shows."""
    return [tuple(ages()[ages().between(*span)].sample(8, random_state=0).index) for span in ((5, 8), (16, 17))]


def called(folder, seed, *, imported=False, **nuisance):
    rng, reference, stated = np.random.default_rng(seed), reference_without(sum(peers(), ())), {}
    if imported:
        reference, stated = reference.reference[["ChrPos", "PearsonR", "Coef", "Intercept"]], {"unit": "months"}
        reference.to_csv(reference := folder / "lines.tsv", sep="\t", index=False)
    pair = compared(folder, rng.permutation(peers()[seed % 2]), reference, rng, **nuisance, **stated)
    return {CALLED: (pair.p_animals[0] < 0.05, 1)}


def null_control(kind, trial, full=48):
    return control("age", kind, trial, data=CELLS, expects={CALLED: at_most(0.1)}, quick=3, full=full)


@null_control(NOTHING, "Mice of one age, split at random")
def random_groups(folder, seed):
    return called(folder, seed)


@null_control(NUISANCE, "One group more or less methylated throughout, in four ways")
def shifted_methylation(folder, seed):
    return called(folder, seed, shift=SHIFTS[seed // 2 % 4])


@null_control(NUISANCE, "One group with a tenth of the coverage", full=240)
def thin_coverage(folder, seed):
    return called(folder, seed, share=0.05)


@null_control(NUISANCE, "A plate whose cells look older holds most of one group")
def older_plate(folder, seed):
    return called(folder, seed, plates="pppppqpq" + "qqqqpqpq")


@null_control(NUISANCE, "Either shift or coverage, with an imported table of lines")
def imported_lines(folder, seed):
    nuisance = {"shift": SHIFTS[seed // 4 % 4]} if seed // 2 % 2 else {"share": 0.05}
    return called(folder, seed, imported=True, **nuisance)
