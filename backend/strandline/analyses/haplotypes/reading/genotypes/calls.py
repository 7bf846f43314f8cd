"""What a genotype file says, whatever its format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError
from strandline.formats.tables.table import TextTable
from strandline.formats.tables.words import CELL_ERRORS, MISSING

Copy = tuple[str, ...]
"""The names that one chromosome's allele may have. Empty if it was not typed."""
Call = tuple[tuple[Copy, Copy], ...]
"""A person's typing at one locus: one or more possible genotypes."""

UNTYPED: Call = (((), ()),)
NULL = "NULL"
"""What the allele of an absent gene is called, unless the file has its own name for it."""

MISSING_TOKENS = (MISSING - {"null", "none", "-"} - CELL_ERRORS) | {
    "#n/a", "??", "n.a.", "****", "0000", "-9", "--", "---", "nocall", "no call", "nc", "nd", "n.d.", "nt", "n.t.",
    "not typed", "untyped", "undetermined", "indeterminate", "unknown", "missing", "fail", "failed",
}  # fmt: skip
"""In lower case. ``NULL`` and ``none`` may be an absent gene, and a formula's error is damage. ``0``, ``-`` and ``N``
are missing only where they cannot be alleles."""


@dataclass(frozen=True)
class Marker:
    name: str
    chromosome: str | None = None
    position: int | None = None
    """1-based."""
    alleles: tuple[str, ...] = ()
    """Given by formats that declare them, the reference allele first. Such names are taken literally."""
    null: str | None = None
    """Set if the format says that the locus has an allele without a signal: that allele's name."""
    presence: bool = False
    """The locus is a gene that was only found present or absent."""
    all_in_groups: bool = False
    """The format writes G groups, so a plain HLA name is an allele that is in none."""


@dataclass(frozen=True)
class LocusCalls:
    marker: Marker
    calls: Sequence[Call]
    """The distinct typings."""
    codes: IntArray
    """Each row's index into `calls`."""
    notations: Sequence[str] = ()
    """How each of `calls` was written, if the locus had HLA names in several notations."""


@dataclass(frozen=True)
class PhaseCall:
    """Loci whose phase a file gives: each option is two haplotypes, with one `Copy` per locus."""

    loci: tuple[str, ...]
    options: tuple[tuple[tuple[Copy, ...], tuple[Copy, ...]], ...]


@dataclass(frozen=True)
class GenotypeCalls:
    source: str
    format: str
    people: TextArray
    loci: Sequence[LocusCalls]
    available: Sequence[str]
    """Names of the loci that could have been chosen, as far as the file was read."""
    counts: FloatArray
    """How many people each row stands for."""
    lines: IntArray | None = None
    columns: TextTable | None = None
    """The same rows' other columns: populations, traits, covariates."""
    phases: Mapping[int, Sequence[PhaseCall]] = field(default_factory=dict)
    missing_tokens: Sequence[str] = ()
    """The spellings of "not typed" that the format's reader met and has resolved."""
    haploid: BoolArray | None = None
    """The rows of people with one copy of the chromosome, if there are any. Their typings name its allele twice."""
    files: TextArray | None = None
    """Each row's file, where every person has their own."""
    id_column: int | None = None
    """The one of `columns` that names the people."""
    cut_short: bool = False
    """Only the start of the table was read."""

    def of_rows(self, rows: IntArray) -> "GenotypeCalls":
        """Some rows, with only the typings that occur in them."""
        loci = []
        for locus in self.loci:
            codes, used = pd.factorize(locus.codes[rows])
            calls = [locus.calls[code] for code in used.tolist()]
            notations = [locus.notations[code] for code in used.tolist()] if locus.notations else ()
            loci.append(LocusCalls(locus.marker, calls, codes.astype(np.int32), notations))
        old_rows = enumerate(rows.tolist()) if self.phases else ()
        return replace(
            self,
            people=self.people[rows],
            loci=loci,
            counts=self.counts[rows],
            lines=None if self.lines is None else self.lines[rows],
            columns=None if self.columns is None else self.columns.take(rows),
            phases={new: self.phases[old] for new, old in old_rows if old in self.phases},
            haploid=None if self.haploid is None else self.haploid[rows],
            files=None if self.files is None else self.files[rows],
        )

    def error(self, locus: LocusCalls, name: str, message: str, **about: Any) -> InputError:
        """An error at the first row that has the allele `name`."""
        having = [code for code, call in enumerate(locus.calls) if any(name in copy for pair in call for copy in pair)]
        row = int(np.argmax(np.isin(locus.codes, having)))
        source = self.source if self.files is None else self.files[row]
        return InputError(message, source=source, line=None if self.lines is None else self.lines[row], **about)


def locus_calls(marker: Marker, written: Sequence[Any] | TextArray, parse: Callable[[Any], Call]) -> LocusCalls:
    """Parse each distinct way in which the locus is written, once."""
    codes, distinct = pd.factorize(written if isinstance(written, np.ndarray) else np.fromiter(written, object))
    return LocusCalls(marker, [parse(text) for text in distinct], codes.astype(np.int32))


def paired_calls(marker: Marker, first: TextArray, second: TextArray, parse: Callable[[str], Copy]) -> LocusCalls:
    """A locus written as one field for each chromosome."""
    numbers, names = pd.factorize(np.concatenate([first, second]))
    return numbered_calls(marker, numbers[: len(first)], numbers[len(first) :], [parse(name) for name in names])


def numbered_calls(marker: Marker, first: IntArray, second: IntArray, copies: Sequence[Copy]) -> LocusCalls:
    """Like `paired_calls`, from each chromosome's number in `copies`."""
    codes, pairs = pd.factorize(first.astype(np.int64) * len(copies) + second)
    calls: list[Call] = [((copies[pair // len(copies)], copies[pair % len(copies)]),) for pair in pairs.tolist()]
    return LocusCalls(marker, calls, codes.astype(np.int32))


def dosage_call(dosage: int, other: str, counted: str) -> Call:
    """The genotype with `dosage` copies of the allele `counted`; untyped if that is negative."""
    return UNTYPED if dosage < 0 else (((counted if dosage == 2 else other,), (counted if dosage else other,)),)
