"""Each cell's strand states and the switches between them, sorted into exchanges and what only looks like one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.breakpoints import between_bins, strand_scores
from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.events import CHROMOSOME, PASS, SINGLE_CELL_INVERSION, Event
from strandline.analyses.strandseq.model.paired_exchanges import MOST_CELLS_AT_A_HOTSPOT, at_a_hotspot, at_one_spot
from strandline.analyses.strandseq.model.paths import (
    LONGEST_INVERSION_MB,
    LONGEST_KNOWN_MB,
    OF_ONE,
    SWITCH_COST,
    copy_path,
    ground_states,
    none_known,
    path_weights,
)
from strandline.analyses.strandseq.model.stretch import Genome
from strandline.analyses.strandseq.model.switches import REACH, reach_in, recurrent_switches, switches_of
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray

EXCHANGE, CENTROMERE, RECURRENT, END = "exchange", "centromere", "recurrent", "end"
_SEARCHED = 1_000_000
_CLEAN = 0.25
_CROWDED_P = 0.05


@dataclass(frozen=True)
class Strands:
    """In the frames, `cell` is a row of the model's arrays."""

    ground: IntArray
    """Shape (cells, bins). Unlike the fit's, it has no template for a chromosome's lost copies."""
    states: pd.DataFrame
    switches: pd.DataFrame
    """`cell chrom position start end from_state to_state kind`; the `bin` after each; the bins from `first` up to
    `after`, in which it was looked for; and what a read there adds to its score, `if_watson` and `if_crick`."""
    recurrent: pd.DataFrame
    megabases: FloatArray
    """For each cell, the DNA in which an exchange would be counted: its length times its copies."""


def carried(events: list[Event], shape: tuple[int, ...]) -> BoolArray:
    """Shape (cells, bins): where a cell probably has one of `events`."""
    inside = np.zeros(shape, dtype=bool)
    for event in events:
        inside[event.carries, event.first : event.after] = True
    return inside


def as_exchanges(genome: Genome, events: list[Event], everything: Bins) -> tuple[Genome, list[Event]]:
    """Move into the ground states the inversions that exchanges explain: those at a hotspot, those that are too
    long to be told from exchanges, and those of one cell that take a single exchange.

    One is enough if the other end is the stretch's, or a place where switches are not counted. The paths miss the long
    ones where noise in depth hides that the copies stay the same.
    """
    coverage, fit, kept = genome.coverage, genome.fit, []
    ground, runs = fit.ground.copy(), coverage.runs(fit.ground)
    switches = switches_of(_states(coverage, runs, everything))
    switches["bin"] = runs.first[switches["row"]]
    kind, _, free = _sorted_switches(switches, coverage, len(ground))
    free[coverage.edges] = free[switches["bin"][kind == RECURRENT]] = True
    switched = switches["cell"].to_numpy(), switches["bin"].to_numpy()
    for event in events:
        cells, span = np.array([event.posterior.argmax()]), slice(event.first, event.after)
        length, at_one = (event.after - event.first) * coverage.bin_size / 1e6, free[[event.first, event.after]].any()
        alone = event.filter == SINGLE_CELL_INVERSION and (event.posterior > 0.1).sum() == 1
        explained = alone and (at_one or length > fit.longest_inversion_mb[cells[0], OF_ONE])
        # At this length most carriers have been given switches, so the rest would pass for a subclone.
        too_long = length > (LONGEST_INVERSION_MB if at_one else LONGEST_KNOWN_MB)
        if event.by_strands_alone and (too_long or at_a_hotspot(event, coverage, *switched)):
            cells, explained = np.flatnonzero(event.carries), True
        if not (explained and sum(_turn_one_template(coverage, ground, cell, span) for cell in cells)):
            kept.append(event)
    return (genome if len(kept) == len(events) else Genome(coverage, replace(fit, ground=ground), genome.rules)), kept


def _turn_one_template(coverage: Coverage, ground: IntArray, cell: int, span: slice) -> bool:
    """Give these bins of a cell's `ground` the state that its reads show, if that is one exchange from their own."""
    w, c, state = coverage.watson[cell, span].sum(), coverage.crick[cell, span].sum(), ground[cell, span.start]
    templates = st.HOMOLOGUES[state] * w / max(w + c, 1)
    step = round(templates) - st.WATSON_TEMPLATES[state]
    turned = abs(step) == 1 and abs(templates - round(templates)) < _CLEAN and (ground[cell, span] == state).all()
    ground[cell, span] += step * turned
    return bool(turned)


def find_strands(genome: Genome, events: list[Event], everything: Bins, *, as_given: bool) -> Strands:
    """`everything` are all bins, masked or not. With `as_given`, the ground states are the user's."""
    coverage, losses = genome.coverage, [] if as_given else [event for event in events if _is_monosomy(event)]
    ground = _without_lost_copies(genome, losses)
    runs = coverage.runs(ground)
    states = _states(coverage, runs, everything)
    switches = switches_of(states)
    run = switches.pop("row").to_numpy()
    others = [event for event in events if not any(event is loss for loss in losses)]
    switches = switches.assign(**_placed(genome, runs, run, carried(others, ground.shape)))

    kind, recurrent, doubtful = _sorted_switches(switches, coverage, len(ground))
    searched = (coverage.bin_size + coverage.gap_before * ~coverage.after_centromere) * ~doubtful[:-1]
    reach = np.append(0, np.cumsum(searched)) / 1e6
    megabases = np.bincount(runs.cell, (reach[runs.after] - reach[runs.first]) * st.HOMOLOGUES[runs.value])
    return Strands(ground, states, switches.assign(kind=kind), recurrent, megabases.astype(float))


def _sorted_switches(
    switches: pd.DataFrame, coverage: Coverage, cells: int
) -> tuple[TextArray, pd.DataFrame, BoolArray]:
    """Each switch's kind, the recurrent sites, and the `_crowded_ends`."""
    kind = np.where(coverage.after_centromere[switches["bin"]], CENTROMERE, EXCHANGE).astype(object)
    recurrent, shared = _rearrangements(switches[kind == EXCHANGE], coverage, cells)
    kind[np.flatnonzero(kind == EXCHANGE)[shared]] = RECURRENT
    # Those that recur at an end are the plainest sign that its reads mislead.
    bins = switches["bin"].to_numpy()
    doubtful = _crowded_ends(bins[(kind == EXCHANGE) | (kind == RECURRENT) & coverage.near_an_end[bins]], coverage)
    kind[(kind == EXCHANGE) & doubtful[switches["bin"]]] = END
    return kind, recurrent, doubtful


def _crowded_ends(exchanges: IntArray, coverage: Coverage) -> BoolArray:
    """`near_an_end`, if the `exchanges` there are so many that most must be false; otherwise nowhere."""
    near, chances = coverage.near_an_end, coverage.copies * (np.diff(coverage.stretch, prepend=-1) == 0)
    seen, share = int(near[exchanges].sum()), chances[near[:-1]].sum() / max(1, chances.sum())
    twice_as_dense = seen * (1 - share) > 2 * (len(exchanges) - seen) * share
    return near & bool(twice_as_dense and special.bdtrc(seen - 1, len(exchanges), share) < _CROWDED_P)


def _is_monosomy(event: Event) -> bool:
    status = st.STATUSES[event.status]
    return event.extent == CHROMOSOME and event.filter == PASS and 0 < status.copies < status.ploidy


def _without_lost_copies(genome: Genome, losses: list[Event]) -> IntArray:
    coverage, fit = genome.coverage, genome.fit
    ground = fit.ground.copy() if losses else fit.ground
    for loss in losses:
        stretch, copies = np.searchsorted(coverage.edges, loss.first, side="right") - 1, st.STATUSES[loss.status].copies
        span = slice(*coverage.edges[stretch : stretch + 2])
        path, known = np.empty(span.stop - span.start, np.int8), none_known(span.stop - span.start)
        for cell in np.flatnonzero(loss.called(genome.rules)).tolist():
            weights = path_weights(fit.p[cell], fit.background[cell], copies)
            w, c, longest = coverage.watson[cell, span], coverage.crick[cell, span], fit.longest_inversion_mb[cell]
            copy_path(w, c, fit.expected(cell, span), *weights, copies, SWITCH_COST, path)
            ground_states(path, known, copies, coverage.bin_size / 1e6, longest, ground[cell, span])
    return ground


def _states(coverage: Coverage, runs: Runs, everything: Bins) -> pd.DataFrame:
    bins, size, later = coverage.bins, coverage.bin_size, runs.continues
    chromosome = bins.chromosome[runs.first]
    opens, closes = runs.first == bins.offsets[chromosome], runs.after == bins.offsets[chromosome + 1]
    start = np.where(opens, everything.start[everything.offsets[chromosome]], bins.start[runs.first])
    end = np.where(closes, everything.lengths[chromosome], bins.end[runs.after - 1])
    # A switch under masked bins is put in their middle.
    before, after = bins.end[runs.first[later] - 1], bins.start[runs.first[later]]
    start[later] = end[later - 1] = before + (after - before) // (2 * size) * size
    return pd.DataFrame(
        {
            "chrom": bins.names(chromosome),
            "start": start,
            "end": end,
            "cell": runs.cell,
            "class": st.STATE_NAMES[runs.value],
            "phased": np.isin(runs.value, (st.WC, st.CW)),
            "stretch": runs.stretch,
        }
    )


def _placed(genome: Genome, runs: Runs, run: IntArray, in_event: BoolArray) -> dict[str, IntArray | FloatArray]:
    """Each switch's interval from the bins around it. `run` are the runs that begin with a switch."""
    coverage, fit, cell, bin_ = genome.coverage, genome.fit, runs.cell[run], runs.first[run]
    reach = max(3, _SEARCHED // coverage.bin_size)
    first, after = np.maximum(runs.first[run - 1], bin_ - reach), np.minimum(runs.after[run], bin_ + reach)
    share = st.WATSON_TEMPLATES / st.HOMOLOGUES
    if_watson, if_crick = strand_scores(share[runs.value[run - 1]], share[runs.value[run]], fit.background[cell])
    near = bin_[:, None] + np.arange(-reach, reach)
    inside = (near >= first[:, None]) & (near < after[:, None])
    at = cell[:, None], near.clip(0, len(coverage.bins) - 1)
    scores = fit.p[cell, None] * (coverage.watson[at] * if_watson[:, None] + coverage.crick[at] * if_crick[:, None])
    low, high = between_bins(scores * (inside & ~in_event[at]), inside & (near < after[:, None] - 1))
    return {
        "start": coverage.bins.start[np.minimum(bin_ - 1, bin_ - reach + low)],
        "end": coverage.bins.end[np.maximum(bin_, bin_ - reach + high + 1)],
        "bin": bin_,
        "first": first,
        "after": after,
        "if_watson": if_watson,
        "if_crick": if_crick,
    }


def _rearrangements(switches: pd.DataFrame, coverage: Coverage, cells: int) -> tuple[pd.DataFrame, BoolArray]:
    """The recurrent sites that are no hotspot, and the switches that they take.

    At a rearrangement half of the carriers switch, all at one spot. At a hotspot fewer do, each at a place of its own.
    """
    genome_mb = len(coverage.bins) * coverage.bin_size / 1e6
    sites, site_of = recurrent_switches(switches, genome_mb, reach_in(coverage.bin_size))
    by_chance = len(switches) / genome_mb * max(0, 2 * REACH - 2 * coverage.bin_size) / 1e6
    bins = switches["bin"].to_numpy()
    kept = np.zeros(len(sites), dtype=bool)
    for site, count in enumerate(sites["cells"]):
        kept[site] = at_one_spot(bins[site_of == site], by_chance) or count >= MOST_CELLS_AT_A_HOTSPOT * cells
    taken = np.append(kept, False)[site_of]
    # Fewer cells are enough if they switch in the very same bin.
    exact, site_of = recurrent_switches(switches[~taken], genome_mb, reach=coverage.bin_size // 2)
    taken[~taken] = site_of >= 0
    sites = pd.concat([sites[kept], exact], ignore_index=True)
    return sites.iloc[np.lexsort((sites["position"], coverage.bins.numbers(sites["chrom"])))], taken
