"""From named alleles to `Typings`: every typing becomes the set of allele pairs that it allows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from strandline.analyses.haplotypes.model.typings import ANY, KnownPhase, Locus, Typings
from strandline.analyses.haplotypes.reading.genotypes.calls import (
    UNTYPED,
    Call,
    Copy,
    GenotypeCalls,
    LocusCalls,
    PhaseCall,
)
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.genome.sequences import natural_key

NOT_TYPED = "untyped"
"""The one allele of a locus at which nobody in a population was typed."""

MAX_ALLELES = 3_000
MAX_PHASE_OPTIONS = 100_000

Numbers = dict[str, int]


def code_typings(calls: GenotypeCalls, *, copy_number_known: bool = False) -> Typings:
    """Number the alleles that occur in these rows. The names must have been through `allele_names.interpret`."""
    loci, columns, numberings = [], [], {}
    for at, written in enumerate(calls.loci):
        alleles, numbers = _alleles(written, calls.source)
        locus, observations = _locus(written, alleles, numbers, copy_number_known)
        loci.append(locus)
        columns.append(observations[written.codes])
        numberings[locus.name] = at, numbers
    known_phase, coded = {}, {}
    for row, blocks in calls.phases.items():
        for block in blocks:
            if block not in coded:
                coded[block] = _known_phase(block, numberings, loci, copy_number_known, calls, row)
        if kept := tuple(coded[block] for block in blocks if len(coded[block].loci) > 1):
            known_phase[row] = kept
    weights = calls.counts if calls.haploid is None else np.where(calls.haploid, calls.counts / 2, calls.counts)
    return Typings(tuple(loci), np.ascontiguousarray(np.array(columns, dtype=np.int32).T), weights, known_phase)


def _alleles(locus: LocusCalls, source: str) -> tuple[tuple[str, ...], Numbers]:
    """The alleles, and each name's number. Names that always occur in the same lists are one allele, ``a/b``."""
    marker = locus.marker
    lists: defaultdict[str, set[Copy]] = defaultdict(set)
    for copy in {copy for call in locus.calls for pair in call for copy in pair}:
        for name in copy:
            lists[name].add(copy)
    # Nothing tells one copy from two of a gene that everybody has, so it is taken to be on every chromosome.
    if marker.null and not (marker.presence and marker.null not in lists):
        lists[marker.null].add((marker.null,))
    order = [name for name in dict.fromkeys(marker.alleles) if name in lists]
    order += sorted(lists.keys() - set(order), key=natural_key)
    alike: defaultdict[frozenset[Copy], list[str]] = defaultdict(list)
    for name in order:
        alike[frozenset(lists[name])].append(name)
    groups = list(alike.values()) or [[NOT_TYPED]]
    if len(groups) > MAX_ALLELES:
        raise InputError(
            f"{marker.name} has {len(groups):,} alleles; the limit is {MAX_ALLELES:,}.",
            code="too-many-alleles",
            source=source,
            hint="Check that these columns hold alleles, or lower the resolution of HLA names.",
        )
    if joined := [name for name in order if "~" in name]:
        message = f"The allele {listing(joined, 1)} at {marker.name} holds ~, which joins the alleles of a haplotype."
        raise InputError(message, code="bad-genotype", source=source, hint="Give one allele in each field.")
    if merged := ["/".join(names) for names in groups if len(names) > 1]:
        message = (
            f"At {marker.name}, no typing tells apart the alleles in {listing(merged, 3)}, so each list is one allele."
        )
        notify("merged-alleles", message, count=len(merged))
    numbers = {name: number for number, names in enumerate(groups) for name in names}
    return tuple("/".join(names) for names in groups), numbers


def _locus(
    written: LocusCalls, alleles: tuple[str, ...], numbers: Numbers, copy_number_known: bool
) -> tuple[Locus, IntArray]:
    """The locus with its distinct observations, and the observation of each written call."""
    marker = written.marker
    null = numbers.get(marker.null or "", -1)
    hidden = -1 if copy_number_known and not marker.presence else null
    observations: dict[tuple[tuple[int, int], ...] | None, int] = {}
    of_call = []
    for call in written.calls:
        key = None if UNTYPED[0] in call else _allowed_pairs(call, numbers, len(alleles), hidden)
        of_call.append(observations.setdefault(key, len(observations)))
    pairs = [np.column_stack(np.triu_indices(len(alleles))) if key is None else np.array(key) for key in observations]
    locus = Locus(
        name=marker.name,
        alleles=alleles,
        pairs=np.concatenate(pairs).astype(np.int32),
        offsets=np.cumsum([0, *map(len, pairs)], dtype=np.int64),
        untyped=observations.get(None, -1),
        null=null,
        chromosome=marker.chromosome,
        position=marker.position,
    )
    return locus, np.array(of_call, dtype=np.int32)


def _allowed_pairs(call: Call, numbers: Numbers, alleles: int, hidden: int) -> tuple[tuple[int, int], ...]:
    """`hidden` is the null allele if it can hide behind an apparent homozygote, else -1."""
    pairs = set()
    for copies in call:
        first, second = ({numbers[name] for name in copy} or range(alleles) for copy in copies)
        pairs |= {(min(a, b), max(a, b)) for a in first for b in second}
    if hidden >= 0:
        pairs |= {(min(a, hidden), max(a, hidden)) for a, b in pairs if a == b}
    return tuple(sorted(pairs))


def _known_phase(
    block: PhaseCall,
    numberings: dict[str, tuple[int, Numbers]],
    loci: Sequence[Locus],
    copy_number_known: bool,
    calls: GenotypeCalls,
    row: int,
) -> KnownPhase:
    places = sorted((numberings[name][0], at) for at, name in enumerate(block.loci) if name in numberings)
    options: list[tuple[tuple[int, ...], ...]] = []
    for first, second in block.options:
        choices = []
        for place, at in places:
            numbers, null = numberings[block.loci[at]][1], loci[place].null
            ordered = set(product(*({numbers[name] for name in copy} or {ANY} for copy in (first[at], second[at]))))
            if null >= 0 and not copy_number_known:
                ordered |= {pair for a, b in ordered if a == b != ANY for pair in ((a, null), (null, a))}
            choices.append(sorted(ordered))
        if len(options) + prod(map(len, choices)) > MAX_PHASE_OPTIONS:
            raise InputError(
                f"This phased typing allows more than {MAX_PHASE_OPTIONS:,} pairs of haplotypes.",
                code="too-ambiguous",
                source=calls.source,
                line=None if calls.lines is None else calls.lines[row],
                hint="Lower the resolution of HLA names, or give the loci without phase.",
            )
        options += list(product(*choices))
    stacked = np.array(options, dtype=np.int32).reshape(len(options), len(places), 2).transpose(0, 2, 1)
    return KnownPhase(np.array([place for place, _ in places], dtype=np.int64), np.ascontiguousarray(stacked))
