from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant

MB = 1_000_000
UNEVEN = {"drift": (0, 0.05), "ripples": {0.1: 0.15, 0.5: 0.1, 2: 0.07}}
"""For an `Experiment`: a fine drift of 0.08, just over that of K562's worst library with a track."""


@dataclass(frozen=True)
class WithHotspots(Experiment):
    """On the first four chromosomes, each cell has an exchange with this `chance` within 400 kb of each place."""

    chance: float = 0.3
    places_mb: tuple[float, ...] = (20, 26)

    def _templates(self, number, random):
        templates, bins = super()._templates(number, random), self.bins
        for chromosome, at in np.argwhere(random.random((4, len(self.places_mb))) < self.chance):
            after = bins.start >= (self.places_mb[at] + random.uniform(-0.4, 0.4)) * MB
            templates[random.integers(self.ploidy), after & (bins.chromosome == chromosome)] ^= True
        return templates


def genome(chromosomes, megabases):
    return {f"chr{number + 1}": megabases * MB for number in range(chromosomes)}


def second_hits(stem, megabases, carriers, seed):
    """Half of the cells have a variant at 20 Mb on chr1, the first three of them on both homologues."""
    hits = ((f"{stem}_hom", range(3)), (f"{stem}_h1", range(3, carriers)))
    variants = [Variant("chr1", 20 * MB, (20 + megabases) * MB, *hit) for hit in hits]
    return Experiment(genome(8, 60), 2 * carriers, variants, drift=REAL_DRIFT, seed=seed)


def by_hand(changes, cells=12, drift=0.0, ploidy=2):
    """Half of the cells have both strands on chr1. `changes` there are (cell, start, end, Watson and Crick copies)."""
    random, bins = np.random.default_rng(0), Experiment(genome(8, 60), 1, bin_size=200_000).bins
    watson = random.binomial(ploidy, 0.5, (cells, 8))
    watson[:, 0] = np.resize([ploidy - 1, 1, ploidy, 0], cells)
    copies = np.array([watson, ploidy - watson], dtype=float)[:, :, bins.chromosome]
    for cell, start, end, *strands in changes:
        copies[:, cell, (bins.chromosome == 0) & (bins.start >= start) & (bins.start < end)] = np.c_[strands]
    depth = random.lognormal(0, drift, (cells, 8)) ** (np.arange(8) > 0)
    return table_of(bins, *random.poisson(depth[:, bins.chromosome] * (40 * copies + 0.8)))


def table_of(bins, watson, crick):
    """The cells are called cell0, cell1, ..."""
    frame = bins.frame()
    cells = [frame.assign(cell=f"cell{at}", w=watson[at], c=crick[at]) for at in range(len(watson))]
    return pd.concat(cells, ignore_index=True)


def counts_of(experiment, sample="simulated"):
    return pd.concat([experiment.counts(cell, sample) for cell in experiment], ignore_index=True)


def table_file(folder, frame, name="counts.tsv"):
    frame.to_csv(folder / name, sep="\t", index=False)
    return folder / name


def states_of(experiment):
    return pd.concat(map(experiment.states, experiment), ignore_index=True)


def passing(result):
    return result.events.query("filter == 'PASS'")


def event_at(result, chrom, start, end, slack=200_000):
    """The one event with about these ends."""
    events = result.events
    near = (events.chrom == chrom) & ((events.start - start).abs() <= slack) & ((events.end - end).abs() <= slack)
    assert near.sum() == 1, events[events.chrom == chrom].to_string()
    return events[near].iloc[0]


def ends_held(rows):
    """Shape (2, rows): whether the intervals of the start and of the end hold `first` and `last`."""
    return np.array(
        [rows["first"].between(rows.start_low, rows.start_high), rows["last"].between(rows.end_low, rows.end_high)]
    )


def carriers(result, event):
    return set(result.sv_calls.cell[result.sv_calls.event == event.event])


def copies_at(result, chrom, position, normal=2):
    """What the calls say of each cell there: the shortest holds, and without one it has the `normal` copies."""
    calls = result.sv_calls[lambda rows: (rows.chrom == chrom) & (rows.start <= position) & (rows.end > position)]
    stated = calls.sort_values("num_bins").drop_duplicates("cell").set_index("cell").copies
    return stated.astype(float).reindex(result.cells.cell, fill_value=normal)
