"""What typings mean in the alleles of a frequency table."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.registry.imputing import AlleleSet, Observation, disjoint_choices
from strandline.analyses.haplotypes.model.registry.panel import Alleles
from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.coding import MAX_ALLELES
from strandline.analyses.haplotypes.reading.frequency_table import plain_allele
from strandline.analyses.haplotypes.reading.genotypes.calls import NULL, UNTYPED, Call, Copy, GenotypeCalls, LocusCalls
from strandline.analyses.haplotypes.reading.hla_notation import WrittenLocus, names_meant, one_notation
from strandline.analyses.haplotypes.reading.hla_tables import (
    G_TABLE,
    P_TABLE,
    SEROLOGY_TABLE,
    Nomenclature,
    needs_table,
)
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.genome.sequences import natural_key

UNLISTED = "unlisted"
"""At a locus that was not typed, any allele that the table lacks."""
MOST_COMBINATIONS = 100_000
_VAGUE = (hla_names.ALLELE_GROUPS, hla_names.ANTIGENS)
_TELLING_COPIES = 6
"""If most of so many typed alleles are not in the table, the two do not speak of the same things."""


class KnownLocus:
    """Numbers the table's alleles of one locus, and after them the others that typings bring."""

    def __init__(self, name: str, column: TextArray, hla: Nomenclature | None, resolution: str | None) -> None:
        self.name, self._hla = name, hla
        if resolution:
            written = WrittenLocus(name, Counter(column), lambda _, message, **about: InputError(message, **about))
            coarser = one_notation(written, hla, resolution)
            column = np.array([(coarser.get(allele) or (allele,))[0] for allele in column], object)
        self._listed = sorted(set(column), key=natural_key)
        self.numbers = {allele: at for at, allele in enumerate([*self._listed, UNLISTED])}
        self.column: IntArray = pd.Index(self._listed).get_indexer(pd.Index(column)).astype(np.int16)
        self._fields = max(allele.partition("/")[0].count(":") + 1 for allele in self._listed)
        self._by_group = defaultdict(list)
        for allele in self._listed:
            for group in {_group(part) for part in allele.split("/")}:
                self._by_group[group].append(allele)
        self._meant: dict[str, frozenset[str]] = {}
        self._breadth = {UNLISTED: 1.0}

    def meant(self, copy: Copy) -> frozenset[str]:
        """The alleles that one chromosome may have."""
        for name in copy:
            if name not in self._meant:
                self._meant[name] = self._alleles_of(plain_allele(name, self.name))
        return frozenset().union(*map(self._meant.__getitem__, copy)) if copy else frozenset([*self._listed, UNLISTED])

    def reach(self, copy: Copy) -> frozenset[str]:
        """Two chromosomes can have the same allele only if these overlap, or one of them has `UNLISTED`."""
        meant = self.meant(copy)
        return meant.union(f"{_group(allele)}:XX" for allele in meant.intersection(self._breadth))

    def _alleles_of(self, name: str) -> frozenset[str]:
        among = self._listed if self._hla else self._by_group[_group(name)]
        is_named = hla_names.notation(name) != ""
        members = names_meant(name, among, self.name, self._hla) if is_named else [*filter(name.__eq__, among)]
        is_vague = hla_names.notation(name) in _VAGUE and self._fields > 1
        if members and not is_vague:
            return frozenset(members)
        # 44:XX may also be a 44 that the table lacks.
        own = (
            f"{_group(name)}:XX"
            if is_vague
            else name
            if hla_names.group_letter(name)
            else hla_names.cut(name, self._fields)
        )
        self._breadth[own] = (max(len(members), is_vague) + 1) / (len(self._listed) + 1)
        return frozenset([*members, own])

    def check(self, calls: GenotypeCalls, locus: LocusCalls, table: str) -> None:
        """Refuse typings that are written so unlike the table that few would be found in it."""
        copies: Counter[Copy] = Counter()
        for call, count in zip(locus.calls, np.bincount(locus.codes).tolist(), strict=False):
            for copy in filter(None, call[0]):
                copies[copy] += count
        names = sorted({name for copy in copies for name in copy})
        self._check_notation(calls, locus, names, table)
        lacking = [copy for copy in copies if self.meant(copy).isdisjoint(self._listed)]
        count, examples = sum(map(copies.__getitem__, lacking)), listing(sorted(copy[0] for copy in lacking), 3)
        if 2 * count > copies.total() >= _TELLING_COPIES:
            raise calls.error(
                locus,
                lacking[0][0],
                f"Most typings of {self.name}, such as {examples}, are not in {table}, which has "
                f"{listing(self._listed, 3)}.",
                code="frequencies-do-not-fit",
                hint="Check the order of the table's loci, and that both files write alleles alike.",
                field="frequencies",
            )
        if lacking:
            message = (
                f"{table} lacks {examples} at {self.name} of {calls.source}. They were linked as their relatives are."
            )
            notify("alleles-not-in-table", message, count=count)

    def _check_notation(self, calls: GenotypeCalls, locus: LocusCalls, names: Sequence[str], table: str) -> None:
        theirs = {hla_names.group_letter(allele) for allele in self._listed if hla_names.is_hla(allele)} - {""}
        ours = {hla_names.group_letter(name) for name in names if hla_names.is_hla(name)}
        if self._hla or self._fields == 1:
            return
        problem = f"{self.name} is written as {{}} here, and as {listing(self._listed, 2)} in {table}."
        for name in names:
            if (
                hla_names.is_hla(name)
                and ours - {""} != theirs
                and (letter := hla_names.group_letter(name) or min(theirs, default=""))
            ):
                raise calls.error(
                    locus, name, **needs_table(problem.format(name), P_TABLE if letter == "P" else G_TABLE)
                )
            if hla_names.notation(name) == hla_names.ANTIGENS and self.meant((name,)).isdisjoint(self._listed):
                otherwise = f" If it means any allele of a group, write {name}:XX."
                raise calls.error(locus, name, **needs_table(problem.format(name), SEROLOGY_TABLE, otherwise=otherwise))

    def choices(self, call: Call, *, hides_null: bool) -> tuple[tuple[AlleleSet, AlleleSet], ...]:
        """With `hides_null`, an apparent homozygote may lack the gene on one chromosome."""
        genotypes = [(self._numbered(self.meant(a)), self._numbered(self.meant(b))) for a, b in call]
        if hides_null and NULL in self.numbers:
            genotypes += [(a, self._numbered(frozenset([NULL]))) for a, b in genotypes if a == b]
        return disjoint_choices(genotypes)

    def _numbered(self, alleles: frozenset[str]) -> AlleleSet:
        for allele in sorted(alleles - self.numbers.keys()):
            self.numbers[allele] = len(self.numbers)
        if len(self.numbers) > MAX_ALLELES:
            message = f"{self.name} has more than the limit of {MAX_ALLELES:,} alleles."
            raise InputError(message, code="too-many-alleles", hint="Lower the resolution of HLA names.")
        return frozenset(map(self.numbers.__getitem__, alleles))

    def alleles(self) -> Alleles:
        """Those numbered so far."""
        groups, _ = pd.factorize(np.array([_group(allele) for allele in self.numbers], object))
        breadth = [self._breadth[allele] for allele in list(self.numbers)[len(self._listed) :]]
        return Alleles(len(self._listed), groups, np.array(breadth))

    def null(self) -> BoolArray:
        return np.array([is_null(allele) for allele in self.numbers])


def is_null(allele: str) -> bool:
    """Whether it makes no protein."""
    return allele == NULL or (hla_names.is_hla(allele) and allele.endswith("N"))


def _group(allele: str) -> str:
    """With its gene, at a locus such as DRB345 whose alleles are of several."""
    field = hla_names.first_field(allele)
    return "".join(allele.rpartition("*")[:2]) + field if field else allele.partition(":")[0]


class KnownTypings:
    """People's typings at the loci of a frequency table."""

    def __init__(
        self, calls: GenotypeCalls, loci: Sequence[KnownLocus], table: str, *, copy_number_known: bool
    ) -> None:
        self.calls, self.known, self._copy_number_known = calls, loci, copy_number_known
        typed = {hla_names.gene_of(locus.marker.name): locus for locus in calls.loci}
        self.loci = [typed.pop(hla_names.gene_of(locus.name), None) for locus in loci]
        unused = listing(locus.marker.name for locus in typed.values())
        if not any(self.loci):
            raise InputError(
                f"The typings are of {unused}, but {table} has {listing(locus.name for locus in loci)}.",
                code="frequencies-do-not-fit",
                source=calls.source,
                hint="Give frequencies of the loci that were typed.",
                field="frequencies",
            )
        if typed:
            message = f"{table} lacks {unused}, so those typings of {calls.source} were neither used nor matched."
            notify("loci-not-in-table", message, count=len(typed), level="warning")
        if calls.phases:
            notify("phase-ignored", f"{calls.source} has phased typings. Their phase was not used.")
        for known, locus in zip(loci, self.loci, strict=True):
            if locus:
                known.check(calls, locus, table)

    def observe(self, rows: IntArray, observations: dict[Observation, int]) -> IntArray:
        """Shape (rows, loci): the numbers of these rows' observations, to which new ones are added."""
        columns = []
        for at, (known, locus) in enumerate(zip(self.known, self.loci, strict=True)):
            codes, used = pd.factorize(locus.codes[rows] if locus else np.zeros(len(rows), np.int32))
            hides_null = bool(locus and locus.marker.null) and not self._copy_number_known
            found = [known.choices(locus.calls[code] if locus else UNTYPED, hides_null=hides_null) for code in used]
            numbers = [observations.setdefault((at, choices), len(observations)) for choices in found]
            columns.append((np.array(numbers, np.int32)[codes], np.array([len(one) for one in found], float)[codes]))
        if len(vague := rows[np.prod([sizes for _, sizes in columns], axis=0) > MOST_COMBINATIONS]):
            raise InputError(
                f"The lists of genotypes of {self.calls.people[vague[0]]} combine in over {MOST_COMBINATIONS:,} ways.",
                code="too-ambiguous",
                source=self.calls.source,
                line=None if self.calls.lines is None else self.calls.lines[vague[0]],
                hint="Lower the resolution of HLA names.",
            )
        return np.column_stack([numbers for numbers, _ in columns])
