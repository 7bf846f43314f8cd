"""What the event view shows: an event's or a cluster's exons and junctions, and each track's reads and Psi."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import special

from strandline.analyses.splicing.model.cases import CASES, credible_interval
from strandline.analyses.splicing.model.coverage import OVERHANG
from strandline.analyses.splicing.model.naming import Names, parse_events
from strandline.analyses.splicing.quantify.stored import StoredCluster, StoredEvent, Values, junction_reads, near
from strandline.contract.arrays import FloatArray, IntArray
from strandline.genome.positions import position_of
from strandline.results.plotting import BLUE, GREY, ORANGE, PALETTE, chosen
from strandline.results.result import Result

ISOFORMS = ("Isoform 1 (Psi = 0)", "Isoform 2 (Psi = 1)")
INCOMPATIBLE, OTHER = "Incompatible", "Other"
MOST_GROUPS, MOST_SAMPLES, MOST_OTHER_JUNCTIONS = 10, 6, 5
MOST_COLOURED, MOST_INTRONS = 6, 40
_COLOURS = {ISOFORMS[0]: BLUE, ISOFORMS[1]: ORANGE, INCOMPATIBLE: GREY, OTHER: GREY}
_UNKNOWN_EXON = 25

Span = tuple[int, int]


@dataclass(frozen=True)
class Junction:
    start: int
    end: int
    role: str
    colour: str
    reads: IntArray
    spliced: bool = True
    """Otherwise these are the reads that run through an intron's edge."""


@dataclass(frozen=True)
class Transcript:
    name: str
    colour: str
    exons: list[Span]
    """From left to right."""


@dataclass(frozen=True)
class Locus:
    chrom: str
    strand: str
    models: list[Transcript]
    """An event's two isoforms, each with one of its possible flanks on each side, or a cluster's exons."""
    junctions: list[Junction]
    new_exons: list[Span]

    @property
    def is_cluster(self) -> bool:
        return len(self.models) == 1

    @property
    def exons(self) -> list[Span]:
        return [exon for model in self.models for exon in model.exons]


@dataclass(frozen=True)
class Track:
    name: str
    samples: IntArray
    note: str
    psi: float
    lower: float
    upper: float


def event_locus(result: Result, event: StoredEvent) -> Locus:
    chroms: dict[str, int] = {}
    structure = parse_events(pa.array([event.id]), chroms)
    (chrom,), strand = chroms, Names([*chroms]).strand(structure.left[:, 0])[0].as_py()
    starts, ends = (position_of(sites[0]).tolist() for sites in structure.junctions())
    roles = np.repeat([*ISOFORMS, INCOMPATIBLE], 2).tolist()
    own = {(start, end): role for start, end, role in zip(starts, ends, roles, strict=True) if start}
    first, last = min(starts[:4]), max(ends[:4])
    none = np.zeros(len(result.details["samples"]), np.int64)

    around = near(result, "junctions", chrom, strand, first, last)
    reads = junction_reads(result, around.filter(pc.field("start").isin(starts) | pc.field("end").isin(ends)))
    others = sorted(reads.keys() - own.keys(), key=lambda span: (-reads[span].sum(), span))[:MOST_OTHER_JUNCTIONS]
    roles_of = own | ({(first, last): ISOFORMS[0]} if event.type == "RI" else {}) | dict.fromkeys(others, OTHER)
    junctions = [Junction(a, b, role, _COLOURS[role], reads.get((a, b), none)) for (a, b), role in roles_of.items()]

    exons = near(result, "exons", chrom, strand, first - 1, last + 1).to_pandas(use_threads=False)
    left, right, exon_left, exon_right = (position_of(sites[0]).tolist() for sites in vars(structure).values())
    reach = (min(left) - 1, max(right) + 1) if event.type in ("A5SS", "A3SS") else (last, first)
    isoforms = []
    for n in range(2):
        before = _flank(exons[exons["end"] == left[n] - 1], exons["start"] <= reach[0])
        after = _flank(exons[exons["start"] == right[n] + 1], exons["end"] >= reach[1])
        isoforms.append([before, *([(exon_left[n], exon_right[n])] if exon_left[n] else []), after])
    if event.type == "RI":
        isoforms[1] = [(isoforms[0][0][0], isoforms[0][1][1])]
        through = junction_reads(result, near(result, "unspliced", chrom, None, first, last + 1))
        junctions += [
            Junction(edge - OVERHANG, edge + OVERHANG - 1, ISOFORMS[1], ORANGE, through.get((edge, edge), none), False)
            for edge in (first, last + 1)
        ]
    models = [Transcript(role, _COLOURS[role], spans) for role, spans in zip(ISOFORMS, isoforms, strict=True)]
    return Locus(chrom, strand, models, junctions, _de_novo(exons, models))


def cluster_locus(result: Result, cluster: StoredCluster) -> Locus:
    introns = cluster.introns
    chrom, strand, first, last = (
        introns["chrom"].iloc[0],
        introns["strand"].iloc[0],
        introns["start"].min(),
        introns["end"].max(),
    )
    around = near(result, "junctions", chrom, strand, first, last)
    reads = junction_reads(result, around.filter(pc.field("start").isin(introns["start"].tolist())))
    rank = np.argsort(-(introns["usage"].to_numpy() + (introns.index == cluster.chosen)), kind="stable").argsort()
    shades = iter(PALETTE)
    junctions = []
    for start, end, novelty, place in zip(introns["start"], introns["end"], introns["novelty"], rank, strict=True):
        name = f"{start:,}–{end:,}" + f" ({novelty})" * (novelty not in ("", "annotated"))
        if place < MOST_INTRONS:
            role, colour = (name, next(shades)) if place < MOST_COLOURED else (OTHER, GREY)
            junctions.append(Junction(start, end, role, colour, reads[start, end]))

    exons = near(result, "exons", chrom, strand, first - 1, last + 1).to_pandas(use_threads=False)
    ends, starts = {junction.start - 1 for junction in junctions}, {junction.end + 1 for junction in junctions}
    # An exon that the cluster both enters and leaves is the likeliest at either of its sites.
    both = exons["start"].isin(starts) & exons["end"].isin(ends)
    spans = {
        _flank(found, both) if len(found := exons[exons[side] == site]) else stub
        for side, site, stub in (
            *(("end", end, (end - _UNKNOWN_EXON, end)) for end in ends),
            *(("start", start, (start, start + _UNKNOWN_EXON)) for start in starts),
        )
    }
    models = [Transcript("Exons", GREY, sorted(spans))]
    return Locus(chrom, strand, models, junctions, _de_novo(exons, models))


def _flank(exons: pd.DataFrame, preferred: "pd.Series[bool]") -> Span:
    """The shortest annotated exon, of those that are preferred: at an alternative site, that cover the rival site."""
    best = np.lexsort((exons["end"] - exons["start"], exons["origin"] != "annotation", ~preferred[exons.index]))[0]
    return int(exons["start"].iloc[best]), int(exons["end"].iloc[best])


def _de_novo(exons: pd.DataFrame, models: list[Transcript]) -> list[Span]:
    new = exons[exons["origin"] == "de novo"]
    return sorted(set(zip(new["start"], new["end"], strict=True)) & {exon for model in models for exon in model.exons})


def sample_intervals(result: Result, values: Values) -> tuple[FloatArray, FloatArray]:
    """Each sample's 95% credible interval; NaN where it has no Psi, and under the method `min`."""
    known = ~np.isnan(values.psi) & (result.parameters["method"] == "mean")
    bounds = np.full((2, len(known)), np.nan)
    included = values.included[known].astype(float)
    bounds[:, known] = credible_interval(values.reads[known] - included, included)
    return bounds[0], bounds[1]


def group_psi(result: Result, values: Values, members: IntArray) -> tuple[float, float, float]:
    """A group's Psi, as in the table of changes, with its 95% interval. The samples of one donor count as one."""
    reads, least = values.reads[members].astype(float), result.parameters["min_reads"]
    # Release 0.2.0 stored no reads on isoform 2 for samples without a Psi.
    added_up = 2 * reads[reads < least].sum() > reads.sum() >= least and not np.isnan(values.included[members]).any()
    weights = reads if added_up else ~np.isnan(values.psi[members]) * 1.0
    if not len(used := members[weights > 0]):
        return np.nan, np.nan, np.nan
    weights, shares = weights[weights > 0], values.included[used] / values.reads[used].astype(float)
    mean = float(np.average(shares, weights=weights))
    column = result.details.get("replicates")
    replicate = pd.factorize(result.table("sheet", [column])[column].iloc[used])[0] if column else np.arange(len(used))
    errors = np.bincount(replicate, weights * (shares - mean)) / weights.sum()
    total = np.array([values.reads[used].sum(dtype=float)])
    (lower,), (upper,) = credible_interval(total * (1 - mean), total * mean)
    if (count := len(errors)) < 2:
        return mean, lower, upper
    # Replicates that happen to agree leave no less doubt than their reads do.
    margin = special.stdtrit(count - 1, 0.975) * np.sqrt(count / (count - 1) * np.square(errors).sum())
    return mean, max(0, min(lower, mean - margin)), min(1, max(upper, mean + margin))


def choose_tracks(result: Result, values: Values, *, by_group: bool, sample: str | None) -> list[Track]:
    """The largest groups or the deepest samples, and then the chosen sample."""
    names, (lower, upper) = result.details["samples"], sample_intervals(result, values)

    def of_sample(at: int) -> Track:
        note = f"{values.reads[at]:,.0f} reads" if values.case is None else CASES[values.case[at]].meaning
        return Track(names[at], np.array([at]), note, values.psi[at], lower[at], upper[at])

    def of_group(name: str, members: IntArray) -> Track:
        note = f"{np.count_nonzero(~np.isnan(values.psi[members])):,} of {len(members):,} measured"
        return Track(name, members, note, *group_psi(result, values, members))

    if by_group:
        tracks = [of_group(name, members) for name, members in group_members(result, MOST_GROUPS).items()]
    else:
        deepest = np.lexsort((-values.reads, np.isnan(values.psi)))[:MOST_SAMPLES]
        tracks = [of_sample(at) for at in np.sort(deepest)]
    if sample is not None and (by_group or sample not in [track.name for track in tracks]):
        tracks.append(of_sample(names.index(chosen(sample, names, "sample"))))
    return tracks


def group_members(result: Result, most: int) -> dict[str, IntArray]:
    """The samples of the `most` largest groups, in the sheet's order."""
    if not result.details["group_order"]:
        return {"All samples": np.arange(len(result.details["samples"]))}
    groups = pd.Series(result.details["groups"])
    found = groups.groupby(groups).indices
    largest = set(sorted(found, key=lambda name: -len(found[name]))[:most])
    order = [name for name in [*result.details["group_order"], ""] if name in largest]
    return {name or "No group": np.asarray(found[name]) for name in order}


def track_depths(result: Result, locus: Locus, tracks: list[Track]) -> list["pd.Series[float] | None"]:
    """Each track's summed read depth by position; None unless lanes of stored depth hold exactly its samples."""
    if not (lanes := result.details.get("coverage")):
        return [None] * len(tracks)
    first, last, at = min(locus.exons)[0], max(end for _, end in locus.exons), pc.field("position")
    wanted = (pc.field("chrom") == locus.chrom) & (at >= first) & (at <= last)
    stored = pq.read_table(result.table_path("coverage"), filters=wanted, use_threads=False).to_pandas(
        use_threads=False
    )
    labels = result.details[lanes["by"]] or [""] * len(result.details["samples"])
    lane_of = pd.Index(lanes["names"]).get_indexer(pd.Index(labels))

    def depth(track: Track) -> "pd.Series[float] | None":
        own = np.unique(lane_of[track.samples])
        if own[0] < 0 or np.isin(lane_of, own).sum() > len(track.samples):
            return None
        found: pd.Series[float] = stored.set_index("position")[[f"depth_{n}" for n in own]].sum(axis=1).astype(float)
        # No depth was taken in an exon that the annotation lacks, but the reads of its junctions cover its ends.
        for start, end in locus.new_exons:
            around = np.interp([start - 1, end + 1], found.index, found) if len(found) else np.zeros(2)
            entering = sum(j.reads[track.samples].sum() for j in locus.junctions if j.end == start - 1)
            leaving = sum(j.reads[track.samples].sum() for j in locus.junctions if j.start == end + 1)
            ends = pd.Series([around[0], entering, leaving, around[1]], [start - 1, start, end, end + 1], dtype=float)
            found = pd.concat([found, ends]).groupby(level=0).max()
        return found

    return [depth(track) for track in tracks]
