"""Which program wrote a file of methylation calls, judged from its first lines. Each layout is a row of `DIALECTS`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import get_args

import numpy as np
import pyarrow as pa

from strandline.analyses.age.inputs import FiveColumnForm
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import TextBlock, text_blocks
from strandline.formats.tables.layout import DELIMITERS, choose_separator
from strandline.formats.tables.table import name_key
from strandline.formats.tables.words import CHROMOSOME_HEADINGS
from strandline.formats.text import read_lines

_HEAD_LINES = 200
_SAMPLE_ROWS = 8
_WHOLE = r"[0-9]{1,18}(?:\.[0-9]{1,18})?(?:[eE]\+?[01]?[0-9])?"
_GAP, _WORD = r"[\t,; ]+", r"[^\s,;#]+"
# A name, perhaps a second word, a position, and then a number, a strand or a context.
_DATA_ROW = re.compile(
    rf"\s*{_WORD}(?:(?:{_GAP}{_WHOLE}|[_:]\d+){_GAP}[-+.\d]|{_GAP}{_WORD}{_GAP}{_WHOLE}{_GAP}(?:[-+FR]|C[ACGHT]+){_GAP})"
)
_NUMBER = r"(?i:[-+.\d].*|nan?)"
_FIELDS = {
    **dict.fromkeys(("chromosome", "kind", "_"), ".*"),
    **dict.fromkeys(("position", "end", "#"), _WHOLE),
    **dict.fromkeys(("methylated", "unmethylated", "total", "level", "fraction", "percent"), _NUMBER),
}
"""What a field looks like in each role. ``#`` is a whole number that is not read, and ``_`` anything."""
_HEADINGS = {
    "chromosome": CHROMOSOME_HEADINGS,
    "position": ("pos", "position", "base"),
    "methylated": ("metreads", "x"),
    "unmethylated": ("nonmetreads",),
    "total": ("coverage", "n"),
    "level": ("metlev", "rate"),
    "percent": ("freqc",),
    "site": ("chrpos",),
}
_NAMELESS = r"^(v|x|col|column)?\d$"


@dataclass(frozen=True)
class Dialect:
    name: str
    layout: str
    """For each column its role, or else a regular expression for a field that is not read."""
    zero_based: bool = False
    spans: tuple[int, ...] = ()
    """What the third column may be, less the second."""
    kinds: str = ".*"
    """The values of the column `kind`."""
    wanted: str = "(?i)CG.*|CpG"
    """Those of them that mark the rows to read."""
    last_heading: str = ""
    """A header's last name must hold this, where other tables have the same shape."""
    tracked: bool = False
    """It stands under a track line."""
    by_header: bool = False
    """The columns are found by their names, in any order."""
    may_be_zero_based: bool = False
    """Merged-CpG and zero-based coverage files look alike. Only their positions tell them apart."""
    separator: str = "\t"
    spaces_too: bool = False
    """Some columns are set off by spaces, whatever the separator."""
    skip_lines: int = 0

    @property
    def roles(self) -> list[str]:
        """Empty for a column that is not read."""
        return [word if word in _FIELDS.keys() - {"#", "_"} | {"site"} else "" for word in self.layout.split()]

    @property
    def has_counts(self) -> bool:
        return "level" not in self.roles

    def fits(self, row: Sequence[str], header: Sequence[str], *, tracked: bool) -> bool:
        patterns = [self.kinds if word == "kind" else _FIELDS.get(word, word) for word in self.layout.split()]
        return (
            len(row) == len(patterns)
            and all(map(re.fullmatch, patterns, row))
            and (not self.spans or float(row[2]) - float(row[1]) in self.spans)
            and (tracked or not self.tracked)
            and (not header or bool(re.search(f"{self.last_heading}|{_NAMELESS}", header[-1])))
        )


def _coverage(name: str, *spans: int, **traits: bool) -> Dialect:
    layout = "chromosome position # _ methylated unmethylated"
    return Dialect(name, layout, spans=spans, last_heading="un|non|^n?[ut]s?$", **traits)  # type: ignore[arg-type]


def _bed(name: str, rest: str, **traits: str) -> Dialect:
    return Dialect(name, f"chromosome position end {rest}", zero_based=True, spans=(1, 2), **traits)  # type: ignore[arg-type]


_COVERED, _HAPLOTYPES = "cov|total|depth|^n$", r"(?i)total|hap\d"
BISMARK = _coverage("Bismark coverage", 0)
ZERO_BASED = _coverage("zero-based coverage", 2, zero_based=True)
_FRACTIONS = _bed("BISCUIT or modkit bedGraph", "fraction total", last_heading=_COVERED)
_READS = _bed("wgbstools", "methylated total", last_heading=_COVERED)
DIALECTS = (
    Dialect("scNMT table", "chromosome position methylated unmethylated", by_header=True),
    Dialect("DSS", "chromosome position total methylated", by_header=True),
    Dialect("methylKit", "chromosome position total percent", by_header=True),
    Dialect("scNMT table", "chromosome position level", by_header=True),
    Dialect("scAge processed", "site level", by_header=True),
    BISMARK,
    _coverage("MethylDackel bedGraph", 1, 2, zero_based=True, tracked=True),
    _coverage("merged-CpG coverage", 1, may_be_zero_based=True),
    ZERO_BASED,
    _bed("bedGraph", "level"),
    Dialect("bedGraph", "chromosome position end level", spans=(0,)),
    Dialect("Bismark cytosine report", "chromosome position [-+] methylated unmethylated kind _"),
    Dialect("allc", "chromosome position [-+] kind methylated total _", kinds="[A-Za-z]+"),
    Dialect("allc", "chromosome position [-+] kind methylated total _ _ _", kinds="[A-Za-z]+"),
    # Bisulfite cannot tell 5hmC from 5mC, and references are made with it: so all but unmodified reads count.
    _bed("modkit bedMethyl", "kind # [-+.] # # _ total _ # unmethylated # # # # #", wanted="[mC](.CG.0)?"),
    _bed("ENCODE bedMethyl", "_ # [-+.] # # _ total percent"),
    _bed("ENCODE bedMethyl", "_ # [-+.] # # _ total percent kind _ _", kinds="[A-Za-z]+"),
    _bed("pb-CpG-tools", "_ kind # methylated unmethylated _", kinds=_HAPLOTYPES, wanted="(?i)total"),
    _bed("pb-CpG-tools", "_ kind # methylated unmethylated _ _", kinds=_HAPLOTYPES, wanted="(?i)total"),
    _FRACTIONS,
    _bed("BISCUIT", "fraction total [CG]:.*"),
    _bed("BISCUIT", "[CG] kind _ _ fraction total"),
    Dialect("CGmap", "chromosome [CG] position kind _ _ methylated total"),
    Dialect("methylKit", r".+\.\d+ chromosome position [-+FR] total percent _"),
    Dialect(
        "dnmtools counts",
        "chromosome position [-+] kind fraction total",
        zero_based=True,
        kinds="C(pG|HH|XG|CG)x?",
        wanted="CpG",
    ),
)


def recognise(source: Source, five_columns: FiveColumnForm | None = None) -> Dialect | None:
    """The file's dialect, or None if it has no rows. `five_columns` settles only a file that can be read both ways."""
    with closing(read_lines(source)) as lines:  # type: ignore[type-var]
        head = [line.replace('"', "") for line in islice(lines, _HEAD_LINES)]
    first = next((at for at, line in enumerate(head) if _DATA_ROW.match(line)), len(head))
    track = next((line for line in head[:first] if line.startswith("track")), None)
    if track and re.search("methylation counts|logit", track, re.IGNORECASE):
        raise InputError(
            "This bedGraph holds read counts or logits, not methylation levels.",
            code="no-methylation-level",
            source=source.name,
            line=head.index(track) + 1,
            hint="Run MethylDackel extract without --counts and --logit.",
        )
    above = [line for line in head[:first] if line.strip(" \t\n,;") and line is not track]
    if first == len(head):
        text = [line for line in above if not line.startswith("#")]
        only_header = len(text) == 1 and re.match(r"\W*(chr|seq)", text[0], re.IGNORECASE)
        if text and not only_header:
            raise _unknown(source, head.index(text[0]), text[0])
        return None
    sample = [line for line in head[first:] if line.strip() and not line.startswith("#")][:_SAMPLE_ROWS]
    separator = DELIMITERS[choose_separator(sample)]
    row = _fields(sample[0], separator)
    # Older versions of modkit set off their last nine columns by spaces.
    if spaces_too := separator == "\t" and row[-1].count(" ") == 8:
        row = sample[0].split()
    header = [name_key(name) for name in _fields(above[-1], separator)] if above else []
    if len(header) != len(row) or (above and above[-1].startswith(("# ", "##"))):
        header = []
    dialect = _fitting(row, header, tracked=track is not None)
    if dialect is None or (dialect.layout == BISMARK.layout and _ends_with_total(head[first:], separator)):
        raise _unknown(source, first, sample[0])
    found = replace(dialect, separator=separator, spaces_too=spaces_too, skip_lines=first)
    if dialect is _FRACTIONS and _fourth_of_five(source, found, row[3], five_columns) == "reads":
        return replace(found, name=_READS.name, layout=_READS.layout)
    return found


def data_blocks(source: Source, dialect: Dialect) -> Iterator[TextBlock]:
    """Without the lines above the data, whatever ends them, and without the quotes that R puts round names."""
    for block in text_blocks(source):
        if block.first_line == 1 and dialect.skip_lines:
            rest = re.split(rb"\r\n?|\n", block.text, maxsplit=dialect.skip_lines)[-1]
            block = TextBlock(source, rest, dialect.skip_lines + 1)
        if dialect.spaces_too:
            block = replace(block, text=block.text.replace(b" ", b"\t"))
        # Spreadsheets part columns by semicolons where the comma is the decimal mark.
        if dialect.separator == ";":
            block = replace(block, text=block.text.replace(b",", b"."))
        yield replace(block, text=block.text.replace(b'"', b"")) if b'"' in block.text else block


def _fields(line: str, separator: str) -> list[str]:
    parts = line.split() if separator == " " else line.strip().rstrip(separator).split(separator)
    return [part.strip() for part in parts]


def _fitting(row: Sequence[str], header: Sequence[str], *, tracked: bool) -> Dialect | None:
    named = [next((role for role, names in _HEADINGS.items() if name in names), "_") for name in header]
    for dialect in DIALECTS:
        if dialect.by_header and all(named.count(role) == 1 for role in dialect.roles):
            return replace(dialect, layout=" ".join(role if role in dialect.roles else "_" for role in named))
        if not dialect.by_header and dialect.fits(row, header, tracked=tracked):
            return dialect
    return None


def _fourth_of_five(source: Source, dialect: Dialect, first: str, stated: FiveColumnForm | None) -> FiveColumnForm:
    """``1 3`` is all of three reads, or one of them. The file is read until a row allows only one meaning."""
    columns = {"chromosome": None, "start": None, "end": None, "fourth column": pa.float64(), "total": pa.float64()}
    in_doubt = False
    for block in data_blocks(source, dialect):
        rows = block.parse(columns, expected="a file of five columns", separator=dialect.separator)
        fourth, total = (column.to_numpy() for column in rows.columns)
        if len(telling := np.flatnonzero((fourth > 0) & (fourth != 1))):
            return "reads" if fourth[telling[0]] > 1 else "fraction"
        # No program writes a count of reads with three decimals, as BISCUIT writes every fraction.
        if re.fullmatch(r"[01]\.000", first):
            return "fraction"
        in_doubt |= bool(((fourth == 1) & (total > 1)).any())
    if in_doubt and stated is None:
        raise InputError(
            "The fourth column holds only 0 and 1. Is it the methylated fraction, or the number of methylated reads?",
            code="ambiguous-columns",
            source=source.name,
            field="five_columns",
            choices=get_args(FiveColumnForm),
            hint="Set five-columns to fraction for BISCUIT and modkit, or to reads for wgbstools.",
        )
    return stated or "fraction"


def _ends_with_total(lines: Sequence[str], separator: str) -> bool:
    """Whether every level is the fifth column over the sixth. Read as Bismark's, 1 of 1 reads would be a tie."""
    rows = []
    for line in lines:
        with suppress(ValueError):
            level, methylated, last = (float(field.replace(",", ".")) for field in _fields(line, separator)[3:])
            if methylated > 0:
                rows.append((level, methylated, last))
    return any(methylated == last for _, methylated, last in rows) and any(
        all(methylated <= last and abs(level / scale - methylated / last) <= 0.01 for level, methylated, last in rows)
        for scale in (1, 100)
    )


def _unknown(source: Source, at: int, line: str) -> InputError:
    return InputError(
        f"{clipped(' '.join(line.split()))!r} is not a row of methylation calls in any known layout.",
        code="unknown-methylation-format",
        source=source.name,
        line=at + 1,
        hint="Give the file as its program wrote it: Bismark, MethylDackel, modkit, or another that the manual lists.",
    )
