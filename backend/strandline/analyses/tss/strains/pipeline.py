"""The `tss-strains` analysis, from its inputs to its result."""

from importlib.util import find_spec
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.tss.inputs import StrainGenomes, StrainSites
from strandline.analyses.tss.model.genome_map import (
    ABSENT,
    PROMOTER,
    aligned_promoters,
    map_genome,
    promoter_differences,
)
from strandline.analyses.tss.reading.site_lists import PLACE
from strandline.analyses.tss.reading.strains import Strain, read_strains
from strandline.analyses.tss.sites.selection import place_frame, places_of
from strandline.analyses.tss.sites.tables import COLUMNS, site_names
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

STATES = ("detected", "silent", "absent")
MOST_ALIGNMENTS = 132
_LEAST_ALIGNED = 0.5
_UNEQUAL_LISTS = 1.5

_COLUMNS: dict[str, str | tuple[str, str]] = COLUMNS | {
    "strain": "The strain that has the site.",
    "other_strain": "The strain in which it was looked for.",
    "state": "Detected if the other strain has the site too, silent if it has only the DNA, and otherwise absent.",
    "other_replicon": "Where the site's base lies in the other strain. Empty if it is absent.",
    "other_position": "That base's position, counted from 1.",
    "other_strand": "Its strand, which differs inside an inversion.",
    "height": "The site's height in its list.",
    "other_height": "The height of the other strain's site.",
    "substitutions": "Bases from −40 to +1 that differ in the other strain.",
    "indels": "Bases from −40 to +1 that the other strain lacks, and places where it has more.",
    "differences": "The substitutions, such as T-7C: this strain's base, its position, and the other's.",
    "promoter": "The bases from −40 to +1.",
    "other_promoter": "The other strain's: - for a base that it lacks, and lower case after bases that only it has.",
    "sites": "The strain's sites.",
    "detected": "Those that the other strain has too.",
    "silent": "Those whose DNA the other strain has, without a site.",
    "absent": "Those whose DNA it lacks.",
    "aligned": "The share of the strain's genome that aligns to the other's.",
    "identity": "The share of the aligned bases that are the same.",
    "detected_in": "Other strains that have the site too.",
    "silent_in": "Other strains that have its DNA, but no site.",
    "absent_in": "Other strains that lack its DNA.",
}


def require_aligner() -> None:
    if find_spec("mappy") is None:
        hint = "Install Strandline with its extra `strains`: pip install '.[strains]' in its folder."
        hint += " That takes a C compiler and zlib's headers."
        raise InputError("Comparing strains needs the aligner mappy.", code="strains-not-installed", hint=hint)


def pairs_of(names: list[str], reference: str | None) -> list[tuple[int, int]]:
    """Each pair is aligned both ways, since a repeat may have a copy more in one strain."""
    if reference is not None and reference not in names:
        message, hint = f"There is no strain {clipped(reference)!r}.", f"There are {listing(names, 12)}."
        raise InputError(message, code="bad-parameter", field="reference", hint=hint, choices=names)
    pairs = [pair for pair in permutations(range(len(names)), 2) if reference in (None, *(names[one] for one in pair))]
    if len(pairs) > MOST_ALIGNMENTS:
        raise InputError(
            f"Comparing every strain with every other takes {len(pairs):,} alignments; the limit is {MOST_ALIGNMENTS}.",
            code="too-many-comparisons",
            field="reference",
            choices=names,
            hint="Name the strain that the others are compared with.",
        )
    return pairs


def run(sites: StrainSites, genomes: StrainGenomes, *, reference: str | None, tolerance: int) -> Result:
    require_aligner()
    strains = read_strains(sites.files, genomes.files)
    pairs = pairs_of([strain.name for strain in strains], reference)
    compared = map_chunks(
        lambda pair: _compare(strains[pair[0]], strains[pair[1]], tolerance), pairs, stage="Aligning the genomes"
    )
    parts, overviews = zip(*compared, strict=True)
    rows, overview = pd.concat(parts, ignore_index=True), pd.DataFrame(overviews)
    _report_limits(overview)
    flags = pd.DataFrame({f"{state}_in": rows["state"] == state for state in STATES})
    by_site = flags.groupby([rows[name] for name in ("strain", *PLACE, "site")], sort=False).sum().reset_index()
    # With a reference, the other strains' sites were looked for in it alone.
    everywhere = (by_site["detected_in"] == len(strains) - 1).sum()
    whose = f"Of the sites of {reference}." if reference and len(strains) > 2 else "Each strain's own site counts."
    return Result.create(
        summary=[
            Headline("strains", "Strains", len(strains)),
            Headline("sites", "Start sites", len(by_site), "Of all strains together."),
            Headline("conserved", "Detected in every other", everywhere, whose),
            Headline("silent", "Silent in another", (by_site["silent_in"] > 0).sum(), "The DNA is there, but no site."),
            Headline("absent", "Absent from another", (by_site["absent_in"] > 0).sum(), "The DNA is not there."),
        ],
        tables=[
            Table("strains", "Sites in other strains", "Each site in each other strain.", rows, _COLUMNS),
            Table("sites", "Sites", "In how many other strains each site is found.", by_site, _COLUMNS),
            Table("pairs", "Pairs of strains", "How alike the genomes and the sites are.", overview, _COLUMNS),
        ],
        methods=(
            f"Start sites of {counted(len(strains), 'strain')} ({listing((strain.name for strain in strains), 12)}) "
            f"were compared with Strandline. Genomes were aligned {f'with {reference}' if reference else 'in pairs'} "
            "by minimap2 (preset asm20); where primary alignments overlapped, the one with most matches was used. "
            f"A site counted as detected in another strain if that had a site within {tolerance} nt of the aligned "
            "base, as silent if it had none, and as absent if no base was aligned."
        ),
    )


def _compare(own: Strain, other: Strain, tolerance: int) -> tuple[pd.DataFrame, dict[str, object]]:
    mapped, at = map_genome(own.genome, other.genome), places_of(own.genome.axis, own.sites)
    target, theirs = mapped[at].astype(np.int64), pd.Index(places_of(other.genome.axis, other.sites))
    present, partner = target != ABSENT, np.full(len(at), -1)
    for offset in sorted(range(-tolerance, tolerance + 1), key=abs):
        partner = np.where(present & (partner < 0), theirs.get_indexer(pd.Index(target + offset)), partner)
    state = np.array(STATES, object)[np.where(partner >= 0, 0, np.where(present, 1, 2))]
    ours, aligned = aligned_promoters(own.genome, other.genome, mapped, at)
    substituted, gapped = promoter_differences(ours, aligned)
    there = place_frame(other.genome.axis, target[present]).set_axis(np.flatnonzero(present)).reindex(own.sites.index)
    rows = pd.DataFrame(
        {
            "strain": own.name,
            **own.sites[PLACE],
            "other_strain": other.name,
            "state": state,
            "other_replicon": there["replicon"],
            "other_position": there["position"].astype("Int64"),
            "other_strand": there["strand"],
            "substitutions": pd.Series(substituted.sum(axis=1), dtype="Int64").where(present),
            "indels": pd.Series(gapped.sum(axis=1), dtype="Int64").where(present),
            "differences": _differences(ours, aligned, substituted & present[:, None]),
            "height": own.sites["height"],
            "other_height": np.append(other.sites["height"], np.nan)[partner],
            "promoter": _texts(ours),
            "other_promoter": _texts(aligned).where(present),
            "site": own.name + " " + site_names(own.sites),
        }
    )
    places = np.flatnonzero(mapped[: len(mapped) // 2] != ABSENT)
    bases, other_bases = own.genome.codes[places], other.genome.codes[mapped[places]]
    overview = {"strain": own.name, "other_strain": other.name, "sites": len(at)}
    overview |= {name: int((state == name).sum()) for name in STATES}
    identity = np.mean(bases == other_bases) if len(places) else np.nan
    return rows, overview | {"aligned": len(places) / own.genome.axis.lengths.sum(), "identity": identity}


def _texts(letters: IntArray) -> "pd.Series[str]":
    return pd.Series(np.ascontiguousarray(letters).view(f"S{len(PROMOTER)}").ravel().astype(str), dtype=object)


def _differences(ours: IntArray, theirs: IntArray, substituted: BoolArray) -> "pd.Series[str]":
    """The site is +1, and the base before it −1."""
    site, column = np.nonzero(substituted)
    named = zip(ours[site, column].tolist(), PROMOTER[column].tolist(), theirs[site, column].tolist(), strict=True)
    each = pa.array([f"{chr(own)}{offset or 1:+}{chr(other).upper()}" for own, offset, other in named], pa.string())
    lists = pa.ListArray.from_arrays(np.searchsorted(site, np.arange(len(ours) + 1)).astype(np.int32), each)
    return pd.Series(pc.binary_join(lists, ", ").to_pylist(), dtype=object).where(np.asarray(substituted.any(axis=1)))


def _report_limits(pairs: pd.DataFrame) -> None:
    sites = pairs.groupby("strain")["sites"].first()
    for pair in pairs.to_dict("records"):
        own, other = pair["strain"], pair["other_strain"]
        if pair["aligned"] < _LEAST_ALIGNED:
            message = (
                f"Only {pair['aligned']:.0%} of {own} aligns to {other}. Sites may seem absent because the genomes"
            )
            notify("distant-strains", f"{message} are too far apart to align.", level="warning")
        if sites[own] > _UNEQUAL_LISTS * sites[other]:
            message = f"{own} has {sites[own]:,} sites and {other} {sites[other]:,}. Many may seem silent in {other}"
            notify("unequal-lists", f"{message} only because it was sequenced less deeply.", level="warning")
