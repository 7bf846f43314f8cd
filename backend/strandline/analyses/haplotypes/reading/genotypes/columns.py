"""Which columns of a genotype table are loci, and how each is written."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.calls import MISSING_TOKENS
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice
from strandline.analyses.haplotypes.reading.genotypes.contents import HLA_NAME, KIR, SNP, Contents, whole
from strandline.analyses.haplotypes.reading.genotypes.headings import HLA_GENE, MARKER, NEVER_LOCI, SIDE
from strandline.analyses.haplotypes.reading.genotypes.pairs import find_pairs
from strandline.analyses.haplotypes.reading.hla_names import MHC_ORDER, gene_of
from strandline.contract.errors import clipped, listing
from strandline.contract.notices import notify
from strandline.formats.tables.autocorrected import RETYPE, is_date_or_time
from strandline.formats.tables.table import TextTable, name_key

Coding = Literal["auto", "presence", "dosage"]
Style = Literal["pair", "genotype", "gl", "presence", "dosage"]

_SMALL_GENOTYPE = re.compile(r"\d\d?/\d\d?")
_FEWEST_TO_COMPARE = 20


@dataclass(frozen=True)
class LocusColumns:
    name: str
    style: Style
    columns: tuple[int, ...]


def find_loci(table: TextTable, choice: LocusChoice, coding: Coding, missing: frozenset[str]) -> list[LocusColumns]:
    """Every locus of a table that has rows, in the order of its columns."""
    # PyPGx's other columns list the candidates that its genotype was chosen from.
    if {"Genotype", "Haplotype1", "Haplotype2"} <= set(table.header):
        return [LocusColumns("Genotype", "genotype", (table.header.index("Genotype"),))]
    contents = Contents(table, MISSING_TOKENS | missing)
    taken = set(table.matches(*filter(None, choice.never)))
    loci = [LocusColumns(name, "pair", both) for name, both in find_pairs(table, contents) if taken.isdisjoint(both)]
    taken.update(*(locus.columns for locus in loci))
    lone = [
        column
        for column, name in enumerate(table.header)
        if name and column not in taken and (name_key(name) not in NEVER_LOCI or choice.names(name))
    ]
    counts = []
    for column in lone:
        if contents.holds_gl_strings(column):
            loci.append(LocusColumns(table.header[column], "gl", (column,)))
        elif contents.is_counts(column, 0.5 if _is_snp_or_kir(table.header[column]) else 0.9):
            counts.append(column)
        elif contents.holds_genotypes(column):
            loci.append(LocusColumns(table.header[column], "genotype", (column,)))
    # Beside real genotypes or KIR genes, a column of 0 and 1 is sex or disease unless the user says otherwise.
    if (loci and coding == "auto") or 2 * sum(bool(KIR.match(table.header[c])) for c in counts) > len(counts):
        counts = [
            column for column in counts if choice.names(table.header[column]) or _is_snp_or_kir(table.header[column])
        ]
    elif 2 * sum(bool(SNP.match(table.header[c])) for c in counts) > len(counts):
        counts = [c for c in counts if _could_be_snp(table.header[c], contents, c) or choice.names(table.header[c])]
    if counts:
        style = _count_style(table, counts) if coding == "auto" else coding
        loci += [LocusColumns(table.header[column], style, (column,)) for column in counts]
    unused = sorted(set(lone).difference(*(locus.columns for locus in loci)))
    _check_damage(table, contents, [at for at in unused if not choice.loci or choice.names(_stem(table.header[at]))])
    if not choice.loci:
        _check_partners(table, contents, unused)
        _check_measurements(table, contents, loci)
    return sorted(loci, key=lambda locus: min(locus.columns))


def _could_be_snp(name: str, contents: Contents, column: int) -> bool:
    """Among rs numbers, ``diabetes`` in 0 and 1 is a trait, but ``6:31239_A`` or anything in 0, 1 and 2 is not."""
    return bool(re.search(r"(?i)^rs\d|snp|\d{3}", name)) or {"0", "2"} <= set(map(whole, contents.values[column]))


def _check_partners(table: TextTable, contents: Contents, unused: list[int]) -> None:
    """A slip in one column's name must not cost a locus."""
    for column in unused:
        name = table.header[column]
        hla = HLA_GENE.match(name) and contents.share(column, HLA_NAME.match) > 0.5
        if hla or (SIDE.fullmatch(name) and contents.share(column, set("ACGT").__contains__) > 0.9):
            raise table.error(
                f"The column {clipped(name)!r} holds one allele for each person, and no other column is its partner.",
                code="unpaired-column",
                hint="Name a locus's two columns alike (A_1 and A_2), or name the loci to analyse.",
            )


def _stem(name: str) -> str:
    return parts[1] if (parts := SIDE.fullmatch(name)) and not _is_snp_or_kir(name) else name


def _check_damage(table: TextTable, contents: Contents, unused: list[int]) -> None:
    """A spreadsheet makes ``1/2`` a date and ``02:01`` a time, and the column then no longer looks like a locus."""
    for column in unused:
        name = table.header[column]
        named = HLA_GENE.match(name) or re.match(r"(?i)rs\d|snp|locus|marker|d\d+s\d", name)
        if (named or contents.share(column, _SMALL_GENOTYPE.fullmatch)) and contents.share(
            column, is_date_or_time
        ) > 0.3:
            text = next(text for text in contents.values[column] if is_date_or_time(text))
            raise table.error(
                f"{clipped(text)!r} in the column {clipped(name)!r} looks like a typing that a spreadsheet turned into "
                "a time or date.",
                code="spreadsheet-damage",
                row=int(np.argmax(table.text(column) == text)),
                hint=f"{RETYPE} If the column is no locus, name the loci to analyse.",
            )


def _check_measurements(table: TextTable, contents: Contents, loci: list[LocusColumns]) -> None:
    """Among several loci, ``x_1 x_2`` in whole numbers may be repeat lengths, or something measured twice."""
    number = re.compile(r"-?\d+(?:[.,]\d+)?").fullmatch
    pairs = [locus for locus in loci if locus.style == "pair"]
    numeric = [locus for locus in pairs if all(contents.share(column, number) > 0.9 for column in locus.columns)]
    codes = len(numeric) == len(loci) and all(
        contents.values[column].keys() <= set("01234") for locus in numeric for column in locus.columns
    )
    doubtful = {
        locus.name
        for locus in numeric
        if not (len(loci) == 1 or codes or _is_marker(locus.name)) or _unlike_alleles(contents, locus)
    }
    if doubtful:
        names = [locus.name for locus in sorted(loci, key=lambda locus: min(locus.columns))]
        others = clipped(",".join(name for name in names if name not in doubtful), 200)
        raise table.error(
            f"The paired columns of {listing(sorted(doubtful))} hold plain numbers. Are they alleles or measurements?",
            code="choose-loci",
            hint="Name all the loci to analyse" + (f"; the others are {others}." if others else "."),
            field="loci",
            choices=names[:200],
        )


def _is_marker(name: str) -> bool:
    return bool(MARKER.fullmatch(name)) or gene_of(name) in MHC_ORDER


def _unlike_alleles(contents: Contents, locus: LocusColumns) -> bool:
    """No allele is negative, and both columns draw on the same alleles."""
    first, second = (contents.values[column] for column in locus.columns)
    negative = sum(text.startswith("-") and len(text) > 1 for text in first | second) > 1
    varied = first.total() >= _FEWEST_TO_COMPARE and len(first | second) > 4
    return negative or (varied and first.keys().isdisjoint(second))


def _is_snp_or_kir(name: str) -> bool:
    return bool(SNP.match(name) or KIR.match(name))


def _count_style(table: TextTable, columns: list[int]) -> Style:
    names = [table.header[column] for column in columns]
    with_two = [table.header[c] for c in columns if "2" in map(whole, table.arrow(c).unique().to_pylist())]
    named_as_snps = any(map(SNP.match, names))
    if with_two and 4 * len(with_two) < len(names) and not named_as_snps:
        raise table.error(
            f"Only {listing(with_two)} holds a 2. Do the columns say that a gene is present, or count an allele?",
            code="ambiguous-coding",
            hint="Set coding to presence or dosage, and name the loci if some columns are not.",
            field="coding",
            choices=["presence", "dosage"],
        )
    if with_two or named_as_snps:
        notify("read-as-dosage", f"Read {listing(names)} as 0, 1 or 2 copies of the allele called 1.", count=len(names))
        return "dosage"
    notify("read-as-presence", f"Read {listing(names)} as genes that are present (1) or absent (0).", count=len(names))
    return "presence"
