"""What the event view shows: an event's exons and junctions, and the reads and Psi of each track."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special

from strandline.analyses.splicing.model.cases import CASES, credible_interval
from strandline.analyses.splicing.model.naming import Names, parse_events
from strandline.analyses.splicing.model.sites import position
from strandline.analyses.splicing.quantify.stored import StoredEvent, junction_reads, near
from strandline.contract.arrays import FloatArray, IntArray
from strandline.results.plotting import chosen
from strandline.results.result import Result

ISOFORMS = ("Isoform 1 (Psi = 0)", "Isoform 2 (Psi = 1)")
INCOMPATIBLE, OTHER = "Incompatible", "Other"
MOST_GROUPS, MOST_SAMPLES, MOST_OTHER_JUNCTIONS = 10, 6, 5

Span = tuple[int, int]


@dataclass(frozen=True)
class Junction:
    start: int
    end: int
    role: str
    reads: IntArray


@dataclass(frozen=True)
class Locus:
    chrom: str
    strand: str
    isoforms: list[list[Span]]
    """Each isoform's exons from left to right, with one of its possible flanks on each side."""
    junctions: list[Junction]


@dataclass(frozen=True)
class Track:
    name: str
    samples: IntArray
    note: str
    psi: float
    lower: float
    upper: float


def read_locus(result: Result, event: StoredEvent) -> Locus:
    chroms: dict[str, int] = {}
    structure = parse_events(pa.array([event.id]), chroms)
    (chrom,), strand = chroms, Names([*chroms]).strand(structure.left[:, 0])[0].as_py()
    starts, ends = (position(sites[0]).tolist() for sites in structure.junctions())
    roles = np.repeat([*ISOFORMS, INCOMPATIBLE], 2).tolist()
    own = {(start, end): role for start, end, role in zip(starts, ends, roles, strict=True) if start}
    first, last = min(starts[:4]), max(ends[:4])

    around = near(result, "junctions", chrom, strand, (first, last), (first, last)).to_pylist()
    reads = {
        (row["start"], row["end"]): junction_reads(result, row["entries"])
        for row in around
        if row["start"] in starts or row["end"] in ends
    }
    others = sorted(reads.keys() - own.keys(), key=lambda span: (-reads[span].sum(), span))[:MOST_OTHER_JUNCTIONS]
    none = np.zeros(len(event.psi), np.int64)
    junctions = [
        Junction(*span, role, reads.get(span, none)) for span, role in (own | dict.fromkeys(others, OTHER)).items()
    ]

    exons = near(result, "exons", chrom, strand, (first, last + 1), (first - 1, last)).to_pandas(use_threads=False)
    isoforms = []
    left, right, exon_left, exon_right = (position(sites[0]).tolist() for sites in vars(structure).values())
    reach = (min(left) - 1, max(right) + 1) if event.type in ("A5SS", "A3SS") else (last, first)
    for n in range(2):
        before = _flank(exons[exons["end"] == left[n] - 1], exons["start"] <= reach[0])
        after = _flank(exons[exons["start"] == right[n] + 1], exons["end"] >= reach[1])
        isoforms.append([before, *([(exon_left[n], exon_right[n])] if exon_left[n] else []), after])
    return Locus(chrom, strand, isoforms, junctions)


def _flank(exons: pd.DataFrame, reaches: "pd.Series[bool]") -> Span:
    """The shortest annotated exon; at an alternative site, of those that cover the rival site."""
    best = np.lexsort((exons["end"] - exons["start"], exons["origin"] != "annotation", ~reaches[exons.index]))[0]
    return int(exons["start"].iloc[best]), int(exons["end"].iloc[best])


def sample_intervals(result: Result, event: StoredEvent, locus: Locus) -> tuple[FloatArray, FloatArray]:
    """Each sample's 95% credible interval; NaN where it has no Psi, and under the method `min`."""
    counts = (np.mean([j.reads for j in locus.junctions if j.role == role], axis=0) for role in ISOFORMS)
    unknown = np.isnan(event.psi) | (result.parameters["method"] != "mean")
    lower, upper = np.where(unknown, np.nan, credible_interval(*counts))
    return lower, upper


def choose_tracks(
    result: Result, event: StoredEvent, locus: Locus, *, by_group: bool, sample: str | None
) -> list[Track]:
    """The largest groups or the deepest samples, and then the chosen sample."""
    names, (lower, upper) = result.details["samples"], sample_intervals(result, event, locus)

    def of_sample(at: int) -> Track:
        case = CASES[event.case[at]]
        return Track(
            names[at], np.array([at]), f"case {case.name}: {case.meaning}", event.psi[at], lower[at], upper[at]
        )

    def of_group(name: str, members: IntArray) -> Track:
        measured = members[~np.isnan(event.psi[members])]
        note, values = f"Psi in {len(measured):,} of {len(members):,}", event.psi[measured].astype(float)
        if len(values) < 2:
            return Track(
                name, members, note, *(v[measured[0]] if len(values) else np.nan for v in (event.psi, lower, upper))
            )
        margin = special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
        return Track(name, members, note, values.mean(), max(0, values.mean() - margin), min(1, values.mean() + margin))

    if by_group:
        tracks = [of_group(name, members) for name, members in group_members(result, MOST_GROUPS).items()]
    else:
        deepest = np.lexsort((-event.reads, np.isnan(event.psi)))[:MOST_SAMPLES]
        tracks = [of_sample(at) for at in np.sort(deepest)]
    if sample is not None and (by_group or sample not in [track.name for track in tracks]):
        tracks.append(of_sample(names.index(chosen(sample, names, "sample"))))
    return tracks


def group_members(result: Result, most: int) -> dict[str, IntArray]:
    """The samples of the `most` largest groups, in the sheet's order."""
    if not result.details["group_order"]:
        return {"All samples": np.arange(len(result.details["samples"]))}
    found = pd.Series(result.details["groups"]).groupby(result.details["groups"]).indices
    largest = set(sorted(found, key=lambda name: -len(found[name]))[:most])
    order = [name for name in [*result.details["group_order"], ""] if name in largest]
    return {name or "No group": np.asarray(found[name]) for name in order}
