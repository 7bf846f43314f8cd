import pandas as pd

from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant

MB = 1_000_000


def genome(chromosomes, megabases):
    return {f"chr{number + 1}": megabases * MB for number in range(chromosomes)}


def second_hits(stem, megabases, carriers, seed):
    """Half of the cells have a variant at 20 Mb on chr1, the first three of them on both homologues."""
    hits = ((f"{stem}_hom", range(3)), (f"{stem}_h1", range(3, carriers)))
    variants = [Variant("chr1", 20 * MB, (20 + megabases) * MB, *hit) for hit in hits]
    return Experiment(genome(8, 60), 2 * carriers, variants, drift=REAL_DRIFT, seed=seed)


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


def carriers(result, event):
    return set(result.sv_calls.cell[result.sv_calls.event == event.event])
