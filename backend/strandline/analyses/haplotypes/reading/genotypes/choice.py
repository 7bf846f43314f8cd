"""Which loci of a file to analyse."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

from strandline.analyses.haplotypes.reading.genotypes.calls import Marker
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key
from strandline.formats.vcf import Region
from strandline.genome.sequences import chromosome_key

MAX_LOCI = 2_000

Payload = TypeVar("Payload")

_NUMBERS = re.compile(r"([0-9]{1,9})(?:\s*[-–]\s*([0-9]{1,9}))?")
_OFTEN_ABSENT = re.compile(r"drb[345]+|kir.*")
_ALWAYS_PRESENT = re.compile(r"kir(?![23]d)|kir(?:3dl[23]|2dl4|3dp1)")
_POSITIONS_ONLY = re.compile(r"[\d, ]+(?:-|–|\.\.)[\d, ]+")
_WHOLE_CHROMOSOMES = " To phase whole chromosomes, use haplotype-phase."


def locus_key(name: str) -> str:
    """Equal for ``HLA-A``, ``A`` and ``a``."""
    return name_key(re.sub(r"(?i)^hla[-_ .]", "", name))


def may_be_absent(name: str) -> bool:
    return bool(_OFTEN_ABSENT.fullmatch(locus_key(name)))


def is_optional(name: str) -> bool:
    """Whether many chromosomes lack the gene. KIR's framework genes are absent only rarely."""
    return may_be_absent(name) and not _ALWAYS_PRESENT.match(locus_key(name))


def sex_chromosome(name: str | None, *, plink: bool = False) -> str | None:
    """X, Y or MT for a chromosome of which somebody may have one copy. PLINK numbers them 23, 24 and 26."""
    key = chromosome_key(name or "")
    return key if key in ("X", "Y", "MT") else {"23": "X", "24": "Y", "26": "MT"}.get(key) if plink else None


@dataclass(frozen=True)
class LocusChoice:
    loci: Sequence[str] = ()
    """Names, or places such as ``3`` and ``1-100``, counted within the region. Empty for all."""
    region: str | None = None
    never: Sequence[str] = ()
    """Columns of a table that have another role, whatever they hold."""

    @property
    def stretch(self) -> Region | None:
        """The region. Positions alone have "" for their chromosome, and suit a file with just one."""
        if self.region and _POSITIONS_ONLY.fullmatch(self.region):
            return replace(Region.parse(f"any:{self.region}"), chromosome="")
        return Region.parse(self.region) if self.region else None

    def names(self, name: str) -> bool:
        return locus_key(name) in map(locus_key, self.loci)

    def take(
        self, offered: Iterable[tuple[Marker, Payload]], source: str, *, named_by_number: bool = True
    ) -> tuple[list[tuple[Marker, Payload]], list[str]]:
        """The chosen loci, and the names on offer. Reads no further than it must, so that a refusal is quick.

        Without `named_by_number`, a number is always a place, and reading stops after the last one.
        """
        ranges = {word: _places(word) for word in self.loci}
        keys = {locus_key(word) for word in self.loci if named_by_number or not ranges[word]}
        last = None if keys or not ranges else max(places.stop for places in ranges.values()) - 1
        spans = [places for places in ranges.values() if places]
        seen: dict[int, tuple[Marker, Payload]] = {}
        available: list[str] = []
        place = 0
        for place, (marker, payload) in enumerate(self._in_region(offered, source), 1):
            if len(available) < MAX_LOCI:
                available.append(marker.name)
            if not ranges or (keys and locus_key(marker.name) in keys) or any(place in span for span in spans):
                seen[place] = marker, payload
                _check_extent(next(iter(seen.values()))[0], marker, len(seen), source)
            if place == last:
                break
        if not self.loci:
            return _distinctly_named(_by_position(list(seen.values()), source)), available

        chosen: list[int] = []
        for word, places in ranges.items():
            found = [at for at, (marker, _) in seen.items() if marker.name == word and locus_key(word) in keys]
            found = found or [
                at for at, (marker, _) in seen.items() if locus_key(marker.name) == locus_key(word) in keys
            ]
            if not found and not (places and places[-1] <= place):
                raise InputError(
                    f"There is no locus {clipped(word)!r}; the {place:,} loci are {listing(available, 12)}.",
                    code="unknown-locus",
                    source=source,
                    hint="Give names, or places counted from 1, such as 1-10.",
                    field="loci",
                    choices=available[:200],
                )
            chosen += found or places
        return _distinctly_named([seen[at] for at in dict.fromkeys(chosen)]), available

    def _in_region(self, offered: Iterable[tuple[Marker, Payload]], source: str) -> Iterable[tuple[Marker, Payload]]:
        if (region := self.stretch) is None:
            yield from offered
            return
        extents: dict[str, tuple[int, int]] = {}
        found = False
        for marker, payload in offered:
            if marker.position is None:
                break
            chromosome = marker.chromosome or region.chromosome
            low, high = extents.get(chromosome, (marker.position, marker.position))
            extents[chromosome] = min(low, marker.position), max(high, marker.position)
            if region.start <= marker.position <= region.end and (not region.chromosome or region.is_on(chromosome)):
                found = True
                yield marker, payload
        if not found:
            covered = listing(f"{name}:{low}-{high}" for name, (low, high) in extents.items())
            raise InputError(
                f"No locus lies in {clipped(self.region or '')!r}.",
                code="empty-region",
                source=source,
                hint=f"The file covers {covered}." if covered else "This file gives no positions; choose loci by name.",
                field="region",
            )


def _places(word: str) -> range:
    numbers = _NUMBERS.fullmatch(word.strip())
    return range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1) if numbers and int(numbers[1]) else range(0)


def _check_extent(first: Marker, latest: Marker, count: int, source: str) -> None:
    if first.chromosome and latest.chromosome and latest.chromosome != first.chromosome:
        raise InputError(
            f"The loci lie on more than one chromosome ({first.chromosome} and {latest.chromosome}), "
            "but a haplotype lies on one.",
            code="choose-region",
            source=source,
            hint=f"Choose a region, such as {first.chromosome}:{first.position}-{(first.position or 0) + 100_000}."
            + _WHOLE_CHROMOSOMES,
            field="region",
        )
    if count > MAX_LOCI:
        placed = first.chromosome and first.position and latest.position
        example = f"{first.chromosome}:{first.position}-{(latest.position or 0) - 1}"
        raise InputError(
            f"There are more than {MAX_LOCI:,} loci here, which is the limit for one run.",
            code="choose-region",
            source=source,
            hint=f"Choose a region, such as {example}.{_WHOLE_CHROMOSOMES}"
            if placed
            else "Choose a region of loci, such as 1-100.",
            field="region" if placed else "loci",
        )


def _by_position(loci: list[tuple[Marker, Payload]], source: str) -> list[tuple[Marker, Payload]]:
    positions = [marker.position or 0 for marker, _ in loci]
    if not all(positions) or all(left <= right for left, right in pairwise(positions)):
        return loci
    notify("loci-sorted", f"{source}: the loci were put in order of position.")
    return sorted(loci, key=lambda locus: locus[0].position or 0)


def _distinctly_named(loci: list[tuple[Marker, Payload]]) -> list[tuple[Marker, Payload]]:
    """Records at one position may share a name."""
    taken: set[str] = set()
    renamed = []
    for marker, payload in loci:
        name, number = marker.name, 1
        while name in taken:
            name = f"{marker.name} ({(number := number + 1)})"
        taken.add(name)
        renamed.append((replace(marker, name=name), payload))
    return renamed
