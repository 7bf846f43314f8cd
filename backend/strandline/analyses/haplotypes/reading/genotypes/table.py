"""Genotype tables, as text or workbooks: two columns per locus, one, or GL strings. PyPop files are such tables."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.reading.genotypes.calls import (
    MISSING_TOKENS,
    NULL,
    UNTYPED,
    Call,
    Copy,
    GenotypeCalls,
    LocusCalls,
    Marker,
    PhaseCall,
    dosage_call,
    locus_calls,
    numbered_calls,
)
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice, locus_key
from strandline.analyses.haplotypes.reading.genotypes.columns import Coding, LocusColumns, find_loci
from strandline.analyses.haplotypes.reading.genotypes.contents import ABSENT, GENOTYPE, HLA_NAME, PRESENT, whole
from strandline.analyses.haplotypes.reading.genotypes.gl_string import GlStringError, parse_gl_string
from strandline.analyses.haplotypes.reading.genotypes.headings import COUNT_NAMES, ID_NAMES, POPULATION_NAMES
from strandline.analyses.haplotypes.reading.genotypes.long_table import widened
from strandline.analyses.haplotypes.reading.genotypes.shape import check_shape, without_subheader
from strandline.analyses.haplotypes.reading.hla_names import SECOND_DRB, chromosome_order
from strandline.contract.arrays import FloatArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.formats.tables.autocorrected import DATE
from strandline.formats.tables.table import TextTable, made_table, name_key, read_table
from strandline.formats.text import read_lines

MAX_COUNT = 10**9
_MOST_RISING_COUNTS = 30
"""Sorted counts soon tie; row numbers, even with rows deleted, never do."""


def read_genotype_table(
    source: Source | pd.DataFrame,
    choice: LocusChoice,
    *,
    coding: Coding = "auto",
    missing: frozenset[str] = frozenset(),
    null_loci: frozenset[str] = frozenset(),
    skip_lines: int = 0,
    max_rows: int | None = None,
) -> GenotypeCalls:
    """`missing` holds further missing tokens in lower case, and `null_loci` holds `locus_key`s."""
    table = read_table(source, skip_lines=skip_lines, max_rows=max_rows)
    if not len(table):
        raise table.error("The table has a header but no people.", code="no-people", hint="Check the export.")
    cut_short, table = len(table) == max_rows, without_subheader(table)
    if long := widened(table, choice.never):
        table, found = long
    else:
        found = find_loci(table, choice, coding, missing)
        check_shape(table, found)
    return replace(table_calls(table, found, choice, missing=missing, null_loci=null_loci), cut_short=cut_short)


def read_glsc(source: Source, choice: LocusChoice, *, null_loci: frozenset[str] = frozenset()) -> GenotypeCalls:
    """Hapl-o-Mat's GLSC: no header, and on each line a name and a GL string for each locus, in any order."""
    rows = {number: fields for number, line in enumerate(read_lines(source), 1) if (fields := line.split())}
    frame = pd.DataFrame([(name, "^".join(typings)) for name, *typings in rows.values()], columns=["id", "GL"])
    table = made_table(frame, source.name, np.array(list(rows)))
    calls = table_calls(table, [LocusColumns("GL", "gl", (1,))], choice, null_loci=null_loci)
    order = range(len(calls.loci)) if choice.loci else chromosome_order([locus.marker.name for locus in calls.loci])
    return replace(calls, format="Hapl-o-Mat GLSC", loci=[calls.loci[at] for at in order])


def table_calls(
    table: TextTable,
    found: list[LocusColumns],
    choice: LocusChoice,
    *,
    missing: frozenset[str] = frozenset(),
    null_loci: frozenset[str] = frozenset(),
) -> GenotypeCalls:
    """The chosen loci of a table in which they have been `found`."""
    # Where absence is written 0, a dash is no result.
    genes = [locus.columns[0] for locus in found if locus.style == "presence"]
    missing |= {"-"} if genes and "0" in table.arrow(genes).unique().to_pylist() else set()
    offered: list[tuple[Marker, LocusColumns | LocusCalls]] = []
    phases: defaultdict[int, list[PhaseCall]] = defaultdict(list)
    for locus in found:
        if locus.style == "gl":
            offered += [(calls.marker, calls) for calls in _gl_column(table, locus, null_loci, phases)]
        else:
            presence = locus.style == "presence"
            offered.append((Marker(locus.name, null="0" if presence else None, presence=presence), locus))
    _check_loci(table, [marker for marker, _ in offered])
    chosen, available = choice.take(offered, table.source)

    def read(offer: tuple[Marker, LocusColumns | LocusCalls]) -> LocusCalls:
        marker, how = offer
        return how if isinstance(how, LocusCalls) else _read_locus(table, how, marker, missing)

    loci = list(map_chunks(read, chosen))

    used = {column for locus in found for column in locus.columns}
    others = [column for column in range(len(table.header)) if column not in used]
    rest = replace(table, header=[table.header[column] for column in others], cells=table.arrow(others))
    people, id_column = _people(rest, first_is_free=0 in others)
    roles = {id_column, *rest.matches(*COUNT_NAMES, *POPULATION_NAMES)}
    if unused := [name for column, name in enumerate(rest.header) if name and column not in roles]:
        notify("other-columns", f"These columns are not loci: {listing(unused, 12)}.", count=len(unused))
    form = f"table ({table.dialect})"
    return GenotypeCalls(
        table.source, form, people, loci, available, _counts(rest), table.lines, rest, dict(phases), id_column=id_column
    )


def _check_loci(table: TextTable, markers: list[Marker]) -> None:
    if not markers:
        raise table.error(
            f"None of the columns ({listing(filter(None, table.header), 8)}) holds genotypes.",
            code="no-loci",
            hint="Give a header row, and each locus as two columns (A_1, A_2) or as one (A/G, a GL string, 0/1/2).",
        )
    names = pd.Index([marker.name for marker in markers])
    if names.has_duplicates:
        raise table.error(
            f"The locus {listing(names[names.duplicated()].unique())} is given more than once.",
            code="repeated-locus",
            hint="Rename or remove the extra columns.",
        )


def _people(rest: TextTable, *, first_is_free: bool) -> tuple[TextArray, int | None]:
    column = rest.find(*ID_NAMES)
    if column is None:
        named = (at for at, name in enumerate(rest.header) if re.search(r"(?i:[\W_]id)$|[a-z]I[Dd]$", name))
        column = next((at for at in named if len(rest.arrow(at).unique()) == len(rest)), None)
    if column is None and first_is_free and 0 not in rest.matches(*COUNT_NAMES, *POPULATION_NAMES):
        column = 0 if 2 * len(rest.arrow(0).unique()) > len(rest) else None
    people = np.full(len(rest), "", object) if column is None else rest.arrow(column).to_numpy(zero_copy_only=False)
    unnamed = np.flatnonzero(people == "")
    people[unnamed] = [f"row {row + 1}" for row in unnamed]
    return people, column


def _counts(rest: TextTable) -> FloatArray:
    if (column := rest.find(*COUNT_NAMES)) is None:
        return np.ones(len(rest))
    name = rest.header[column]
    # N, N° and N. also head a column that only numbers the rows.
    if name_key(name) == "n" and name.lower() != "n":
        return np.ones(len(rest))
    counts = rest.numbers(column)
    steps = np.diff(counts)
    if name.lower() == "n" and (steps > 0).all() and len(steps) > (2 if (steps == 1).all() else _MOST_RISING_COUNTS):
        notify("numbered-rows", f"The column {name!r} numbers the rows. If it counts people, call it count.")
        return np.ones(len(rest))
    # 2.000 is two in some countries and two thousand in others.
    grouped = pd.Series(rest.text(column)).str.fullmatch(r"\d+\.000").to_numpy() & (counts < 1_000)
    if len(wrong := np.flatnonzero(grouped | ~((counts >= 0) & (counts <= MAX_COUNT) & (counts == np.round(counts))))):
        raise rest.error(
            f"The {rest.header[column]} is {rest.text(column)[wrong[0]]!r}, but it should be a number of people.",
            code="bad-count",
            row=int(wrong[0]),
            hint="Write a whole number in plain digits, or rename the column if it does not count people.",
        )
    notify("counted-rows", f"Each row stands for as many people as its column {rest.header[column]!r} says.")
    return counts


def _read_locus(table: TextTable, locus: LocusColumns, marker: Marker, missing: frozenset[str]) -> LocusCalls:
    coded = table.arrow(locus.columns).dictionary_encode()
    texts, numbers = coded.dictionary.to_pylist(), coded.indices.to_numpy().reshape(len(table), -1)

    def refuse(text: str, expected: str) -> InputError:
        return table.error(
            f"{clipped(text)!r} at {locus.name} is not {expected}.",
            code="bad-genotype",
            row=int(np.argmax((numbers == texts.index(text)).any(axis=1))),
            hint="Correct it, or add it to missing if it means not typed. If a spreadsheet made it a date, format the "
            "column as text.",
        )

    def copy(text: str) -> Copy:
        # Whole, a date is refused later as a spreadsheet's damage; split at its slashes it would pass for alleles.
        if text.lower() in MISSING_TOKENS or DATE.match(text):
            return (text,)
        names = tuple(name.strip() for name in text.split("/"))
        if any(sign in text[1:-1] for sign in "+|^~") or not all(names):
            raise refuse(text, "one allele, or a list of alleles with / between them")
        return _written_out(names)

    def call(text: str) -> Call:
        word = whole(text)
        if word in MISSING_TOKENS or word in missing:
            return (((text,), (text,)),)
        if locus.style == "genotype":
            if word == NULL.lower():
                return (((text,), (text,)),)
            if not (parts := GENOTYPE.fullmatch(text)):
                raise refuse(text, "two alleles, such as A/G")
            return (((parts[1] or parts[3],), (parts[2] or parts[4] or parts[3],)),)
        if locus.style == "dosage":
            if word not in ("0", "1", "2"):
                raise refuse(text, "0, 1 or 2 copies")
            return dosage_call(int(word), "0", "1")
        if word not in PRESENT | ABSENT:
            raise refuse(text, "1 (present) or 0 (absent)")
        return dosage_call(2 * (word in PRESENT), "0", "1")

    if locus.style == "pair":
        return numbered_calls(marker, numbers[:, 0], numbers[:, 1], [copy(text) for text in texts])
    marker = marker if locus.style == "genotype" else replace(marker, alleles=("0", "1"))
    return LocusCalls(marker, [call(text) for text in texts], numbers[:, 0].copy())


def _written_out(names: Copy) -> Copy:
    """``02:01/09`` is short for ``02:01/02:09``."""
    full = [names[0]]
    for name in names[1:]:
        short = HLA_NAME.fullmatch(full[-1]) and re.fullmatch(r"\d+[NLSCAQ]?", name)
        full.append(f"{full[-1].rpartition(':')[0]}:{name}" if short else name)
    return tuple(full)


def _gl_column(
    table: TextTable, column: LocusColumns, null_loci: frozenset[str], phases: defaultdict[int, list[PhaseCall]]
) -> list[LocusCalls]:
    """The loci of a column of GL strings, in order of first appearance. Known phase is added to `phases`."""
    codes, strings = pd.factorize(table.text(column.columns[0]))
    if len(strings) > 1 and not any("+" in text or "/" in text for text in strings):
        raise table.error(
            f"The column {clipped(column.name)!r} holds one allele for each person, and no other column is its "
            f"partner.",
            code="unpaired-column",
            hint="Name a locus's two columns alike (A_1 and A_2), or write both alleles with + between them.",
        )
    # With no + anywhere, reading A*01:01/A*02:01 as an ambiguous allele would make everybody homozygous.
    slashed = not any("+" in text or text.count("/") > 1 for text in strings) and any("/" in text for text in strings)
    if slashed:
        notify("slash-separates", f"In the column {column.name}, / was read as separating a person's two alleles.")
    typings = []
    for code, text in enumerate(strings):
        try:
            written = text.replace("/", "+") if slashed and text.lower() not in MISSING_TOKENS else text
            typings.append(parse_gl_string(written, column.name.upper().removeprefix("HLA-")))
        except GlStringError as fault:
            row = int(np.argmax(codes == code))
            raise table.error(f"This GL string {fault}.", code="bad-gl-string", row=row, hint="Correct it.") from None
    for row in np.flatnonzero(np.array([bool(typing.phases) for typing in typings])[codes]).tolist():
        phases[row] += typings[codes[row]].phases

    loci = []
    names = dict.fromkeys(name for typing in typings for name in typing.calls)
    for name in names:
        optional = len(names) > 1 and (name in SECOND_DRB or locus_key(name) in null_loci)
        unlisted: Call = (((NULL,), (NULL,)),) if optional else UNTYPED
        written = [typing.calls.get(name, unlisted if typing.calls else UNTYPED) for typing in typings]
        distinct = locus_calls(Marker(name, null=NULL if optional else None), written, lambda call: call)
        loci.append(replace(distinct, codes=distinct.codes[codes]))
        lacking = np.array([bool(typing.calls) and name not in typing.calls for typing in typings])[codes].sum()
        if optional and lacking:
            message = f"{name} is not listed in {counted(lacking, 'GL string')}, and was taken to be absent there."
            notify(
                "unlisted-gene", f"{message} Write {name}*NA where it was not typed.", count=lacking, level="warning"
            )
    return loci
