"""Controls of `voyages` and `modality`, on what `splicing` makes of junction files."""

import numpy as np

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

EVENTS, CELLS, CHANGED = 150, 180, 30
SIDE = np.repeat([0, 1], CELLS // 2)
GROUP = np.array(["before", "after"])[SIDE]
IS_CHANGED = (np.arange(EVENTS) < CHANGED)[:, None]
NESTED, PAIRED = np.arange(CELLS) * 6 // CELLS, np.arange(CELLS) % 4
FALSE_BIMODAL = "unimodal events called bimodal"
_RESULTS = {}


def spliced(make, folder, seed):
    """Both analyses go on from one run."""
    if (make, seed) not in _RESULTS:
        _RESULTS[make, seed] = make(np.random.default_rng(seed)).spliced(folder)
    return _RESULTS[make, seed]


def unchanged(rng, shift=0):
    return cell_psi(rng, usual_logits(rng, EVENTS) + shift, CELLS)


def effects(rng, of, spread):
    return rng.normal(0, spread, (EVENTS, of.max() + 1))[:, of]


def shuffled(rng):
    study = chen(rng, EVENTS)
    return study.told(group=rng.choice(["before", "after"], len(study.sheet)))


def real_thinned(rng):
    study = shuffled(rng)
    return study.thinned(rng, np.where(study.sheet["group"] == "after", 0.3, 1))


def alike(rng):
    return simulated(rng, unchanged(rng), group=GROUP)


def depth(rng):
    return simulated(rng, unchanged(rng), 40, np.where(SIDE, 0.2, 1.5), group=GROUP)


def capture(rng):
    return simulated(rng, unchanged(rng), np.where(SIDE, 2, 12), np.where(SIDE, 30, 5), group=GROUP)


def expression(rng):
    return simulated(rng, unchanged(rng), 8 * np.exp(effects(rng, SIDE, 1)), 5, group=GROUP)


def donors(rng):
    return simulated(rng, unchanged(rng, effects(rng, NESTED, 1)), group=GROUP, donor=NESTED)


def pairs(rng):
    shift = effects(rng, PAIRED, 1) + effects(rng, 2 * PAIRED + SIDE, 0.4)
    return simulated(rng, unchanged(rng, shift), group=GROUP, donor=PAIRED)


def batches(rng):
    batch = (rng.random(CELLS) < np.where(SIDE, 0.8, 0.2)).astype(int)
    return simulated(rng, unchanged(rng, effects(rng, batch, 1)), np.where(batch, 5, 15), group=GROUP, batch=batch)


def no_voyage(make, kind, trial, data=SIMULATED):
    def count(folder, seed):
        return false_findings(strandline.voyages(spliced(make, folder, seed), threads=1).voyages)

    count.__name__ = make.__name__
    expects = {FALSE_P: at_most(0.065), NO_CALL: at_most(0.1)}
    return control("voyages", kind, trial, data=data, expects=expects, quick=3, full=20)(count)


def nothing_bimodal(make, kind, trial):
    def count(folder, seed):
        labels = strandline.modality(spliced(make, folder, seed), threads=1).modalities["modality"]
        called = (labels == "bimodal").sum()
        return {FALSE_BIMODAL: (called, (labels != "insufficient").sum()), NO_CALL: (called > 0, 1)}

    count.__name__ = make.__name__
    expects = {FALSE_BIMODAL: at_most(0.001), NO_CALL: at_most(0.1)}
    return control("modality", kind, trial, data=SIMULATED, expects=expects, quick=3, full=20)(count)


_CAPTURE = "2 against 12 molecules a gene, at equal reads"
_DONORS = "3 against 3 donors who differ"
_BATCHES = "Two unevenly shared batches that differ in Psi and depth"
voyages_shuffled = no_voyage(shuffled, NOTHING, "Cells dealt into two groups at random", REAL)
voyages_thinned = no_voyage(real_thinned, NUISANCE, "One such group cut to 30% of its reads", REAL)
voyages_capture = no_voyage(capture, NUISANCE, _CAPTURE)
voyages_expression = no_voyage(expression, NUISANCE, "Each gene's expression differs between the groups")
voyages_donors = no_voyage(donors, NUISANCE, _DONORS)
voyages_pairs = no_voyage(pairs, NUISANCE, "4 paired donors, who each respond in their own way")
voyages_batches = no_voyage(batches, NUISANCE, _BATCHES)
bimodal_alike = nothing_bimodal(alike, NOTHING, "Every cell makes both isoforms")
bimodal_depth = nothing_bimodal(depth, NUISANCE, "8 against 60 reads an event")
bimodal_capture = nothing_bimodal(capture, NUISANCE, _CAPTURE)
bimodal_donors = nothing_bimodal(donors, NUISANCE, _DONORS)
bimodal_batches = nothing_bimodal(batches, NUISANCE, _BATCHES)


def found(table, called):
    planted = gene_numbers(table) < CHANGED
    return {
        "found": (called[planted].sum(), planted.sum()),
        "calls that are false": (called[~planted].sum(), called.sum()),
    }


def some_split(rng):
    logits = np.where(IS_CHANGED, rng.uniform(-0.8, 0.8, (EVENTS, 1)), usual_logits(rng, EVENTS))
    return simulated(rng, cell_psi(rng, logits, CELLS, np.where(IS_CHANGED & (SIDE == 1), 0.15, 20)), group=GROUP)


_FOUND = {"found": at_least(0.9), "calls that are false": at_most(0.05)}


@control("modality", PLANTED, "A fifth of the events are bimodal", data=SIMULATED, expects=_FOUND, quick=1, full=10)
def planted_bimodal(folder, seed):
    table = strandline.modality(spliced(some_split, folder, seed), threads=1).table(
        "modalities", where={"group": "after"}
    )
    return found(table, table["modality"] == "bimodal")


@control("voyages", PLANTED, "Middle turns bimodal, at the same mean", data=SIMULATED, expects=_FOUND, quick=1, full=10)
def planted_split(folder, seed):
    table = strandline.voyages(spliced(some_split, folder, seed), threads=1).voyages
    return found(table, table["called"])


@control(
    "voyages",
    PLANTED,
    "Psi goes from 0.3 to 0.95 in 4 against 4 donors",
    data=SIMULATED,
    expects=_FOUND,
    quick=1,
    full=10,
)
def planted_between_donors(folder, seed):
    rng, donor = np.random.default_rng(seed), np.arange(CELLS) * 8 // CELLS
    logits = np.where(IS_CHANGED, np.where(SIDE, 2.94, -0.85), usual_logits(rng, EVENTS)) + effects(rng, donor, 0.5)
    study = simulated(rng, cell_psi(rng, logits, CELLS), group=GROUP, donor=donor)
    table = strandline.voyages(study.spliced(folder), threads=1).voyages
    return found(table, table["called"])


@control(
    "voyages", PLANTED, "One random group loses 90% of an exon's inclusion", data=REAL, expects=_FOUND, quick=1, full=10
)
def planted_in_real_cells(folder, seed):
    rng = np.random.default_rng(seed)
    study = shuffled(rng)
    study = with_skipping(rng, study, 0.9 * (IS_CHANGED & (study.sheet["group"] == "after").to_numpy()))
    table = strandline.voyages(study.spliced(folder), threads=1).voyages
    return found(table, table["called"])
