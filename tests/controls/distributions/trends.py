"""Controls of `splicing-trends`, on what `splicing` makes of junction files."""

import numpy as np
from scipy import special

import strandline
from tests.analyses.splicing.studies import gene_numbers
from tests.controls.distributions.studies import (
    FALSE_P,
    NO_CALL,
    REAL,
    SIMULATED,
    cell_psi,
    chen,
    false_findings,
    simulated,
    usual_logits,
    with_skipping,
)
from tests.controls.harness import NOTHING, NUISANCE, PLANTED, at_least, at_most, control

EVENTS, CELLS, CHANGED = 150, 200, 30
IS_CHANGED = (np.arange(EVENTS) < CHANGED)[:, None]
WAYS = {"along pseudotime": "pseudotime", "over the map": "PC1,PC2"}


def both_ways(study, folder):
    result = study.spliced(folder)
    return {way: strandline.splicing_trends(result, along=along, threads=1).trends for way, along in WAYS.items()}


def shuffled(rng, alternative=True):
    study = chen(rng, EVENTS, alternative)
    return study.told(**study.sheet[["pseudotime", "PC1", "PC2"]].sample(frac=1, random_state=rng, ignore_index=True))


def rare_isoforms(rng):
    return shuffled(rng, alternative=False)


def thinned(rng):
    study = shuffled(rng)
    return study.thinned(rng, 0.1 ** study.sheet["pseudotime"].rank(pct=True).to_numpy())


def placed(rng):
    time = rng.random(CELLS)
    return time, {"pseudotime": time, "PC1": time + rng.normal(0, 0.05, CELLS), "PC2": rng.random(CELLS) / 2}


def capture(rng):
    time, sheet = placed(rng)
    return simulated(rng, cell_psi(rng, usual_logits(rng, EVENTS), CELLS), 12 / 8**time, 4 * 8**time, **sheet)


def donors_and_batches(rng):
    time, sheet = placed(rng)
    donor, batch = (np.clip(count * time + rng.normal(0, 0.8, CELLS), 0, count - 1).astype(int) for count in (4, 2))
    shift = rng.normal(0, 0.8, (EVENTS, 4))[:, donor] + rng.normal(0, 0.8, (EVENTS, 2))[:, batch]
    return simulated(rng, cell_psi(rng, usual_logits(rng, EVENTS) + shift, CELLS), donor=donor, batch=batch, **sheet)


def no_trend(make, kind, trial, data):
    def count(folder, seed):
        tables = both_ways(make(np.random.default_rng(seed)), folder)
        return {
            f"{name}, {way}": counts for way, table in tables.items() for name, counts in false_findings(table).items()
        }

    count.__name__ = make.__name__
    expects = {f"{name}, {way}": at_most(most) for way in WAYS for name, most in ((FALSE_P, 0.065), (NO_CALL, 0.1))}
    return control("splicing-trends", kind, trial, data=data, expects=expects, quick=3, full=20)(count)


trends_shuffled = no_trend(shuffled, NOTHING, "The cells' positions shuffled", REAL)
trends_rare = no_trend(rare_isoforms, NOTHING, "Positions shuffled, for exons with a rare isoform", REAL)
trends_thinned = no_trend(thinned, NUISANCE, "Positions shuffled, and reads cut to a tenth along the way", REAL)
trends_capture = no_trend(capture, NUISANCE, "From 12 molecules a gene to 1.5, at equal reads", SIMULATED)
trends_donors = no_trend(donors_and_batches, NUISANCE, "Donors and batches that lie unevenly along the way", SIMULATED)


@control(
    "splicing-trends",
    PLANTED,
    "Shuffled cells lose up to 80% of an exon's inclusion along the way",
    data=REAL,
    expects={f"found {way}": at_least(0.8) for way in WAYS} | {"calls that are false": at_most(0.065)},
    quick=1,
    full=10,
)
def planted_in_real_cells(folder, seed):
    rng = np.random.default_rng(seed)
    study = shuffled(rng)
    study = with_skipping(rng, study, 0.8 * IS_CHANGED * study.sheet["pseudotime"].rank(pct=True).to_numpy())
    calls = {way: gene_numbers(table[table["called"]]) for way, table in both_ways(study, folder).items()}
    every = np.concatenate(list(calls.values()))
    found = {f"found {way}": ((called < CHANGED).sum(), CHANGED) for way, called in calls.items()}
    return found | {"calls that are false": ((every >= CHANGED).sum(), len(every))}


@control(
    "splicing-trends",
    PLANTED,
    "Psi rises or falls by 0.2 to 0.7",
    data=SIMULATED,
    expects={"found": at_least(0.9), "changes within 0.1 of the truth": at_least(0.8)},
    quick=1,
    full=10,
)
def planted_of_known_size(folder, seed):
    rng = np.random.default_rng(seed)
    time, sheet = placed(rng)
    change = rng.uniform(0.2, 0.7, (EVENTS, 1)) * rng.choice([-1, 1], (EVENTS, 1))
    logits = np.where(IS_CHANGED, special.logit(0.5 + change * (time - 0.5)), usual_logits(rng, EVENTS))
    study = simulated(rng, cell_psi(rng, logits, CELLS), **sheet)
    table = strandline.splicing_trends(study.spliced(folder), threads=1).trends
    table = table[gene_numbers(table) < CHANGED]
    near = (table["change"] - np.abs(change[gene_numbers(table), 0])).abs() < 0.1
    return {"found": (table["called"].sum(), CHANGED), "changes within 0.1 of the truth": (near.sum(), CHANGED)}
