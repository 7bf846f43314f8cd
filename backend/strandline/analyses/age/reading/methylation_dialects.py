"""Which program wrote a file of methylation calls, judged from its first lines."""

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice

from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.tables.layout import DELIMITERS, choose_separator
from strandline.formats.tables.table import name_key
from strandline.formats.text import read_lines

_HEAD_LINES = 200
_SAMPLE_ROWS = 8
_WHOLE = r"[0-9]{1,18}(?:\.[0-9]{1,18})?(?:[eE]\+?[01]?[0-9])?"
_DATA_ROW = re.compile(rf"\s*[^\s,;#]+(?:[\t,; ]+{_WHOLE}|[_:]\d+)[\t,; ]+[-+.\d]")
_HEADER_ROLES = {
    "chromosome": ("chr", "chrom", "chromosome"),
    "position": ("pos", "position"),
    "methylated_count": ("metreads",),
    "unmethylated_count": ("nonmetreads",),
    "level": ("metlev", "rate"),
    "site": ("chrpos",),
}


@dataclass(frozen=True)
class Dialect:
    name: str
    columns: tuple[str, ...]
    """Each column's role; empty for one that is not read."""
    zero_based: bool = False
    may_be_zero_based: bool = False
    """Merged-CpG and zero-based coverage files look alike. Only their positions tell them apart."""
    separator: str = "\t"
    skip_lines: int = 0

    @property
    def has_counts(self) -> bool:
        return "methylated_count" in self.columns


_COVERAGE = ("chromosome", "position", "", "", "methylated_count", "unmethylated_count")
BISMARK = Dialect("Bismark coverage", _COVERAGE)
METHYLDACKEL = Dialect("MethylDackel bedGraph", _COVERAGE, zero_based=True)
MERGED = Dialect("merged-CpG coverage", _COVERAGE, may_be_zero_based=True)
ZERO_BASED = Dialect("zero-based coverage", _COVERAGE, zero_based=True)
BEDGRAPH = Dialect("bedGraph", ("chromosome", "position", "end", "level"), zero_based=True)
REPORT = Dialect(
    "Bismark cytosine report", ("chromosome", "position", "", "methylated_count", "unmethylated_count", "context", "")
)
ALLC = Dialect("allc", ("chromosome", "position", "", "context", "methylated_count", "total_count", ""))


def recognise(source: Source) -> Dialect | None:
    """The file's dialect, or None if it has no rows."""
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
    header = [name_key(name) for name in _fields(above[-1], separator)] if above else []
    if len(header) != len(row) or (above and above[-1].startswith(("# ", "##"))):
        header = []
    dialect = _by_header(header) or _by_shape(row, header, tracked=track is not None)
    if dialect is None or (dialect.columns == _COVERAGE and _ends_with_total(head[first:], separator)):
        raise _unknown(source, first, sample[0])
    return replace(dialect, separator=separator, skip_lines=first)


def _fields(line: str, separator: str) -> list[str]:
    parts = line.split() if separator == " " else line.strip().rstrip(separator).split(separator)
    return [part.strip() for part in parts]


def _by_header(header: Sequence[str]) -> Dialect | None:
    roles = [next((role for role, names in _HEADER_ROLES.items() if name in names), "") for name in header]
    for name, needed in (
        ("scNMT table", {"chromosome", "position", "methylated_count", "unmethylated_count"}),
        ("scNMT table", {"chromosome", "position", "level"}),
        ("scAge processed", {"site", "level"}),
    ):
        if all(roles.count(role) == 1 for role in needed):
            return Dialect(name, tuple(role if role in needed else "" for role in roles))
    return None


def _by_shape(row: Sequence[str], header: Sequence[str], *, tracked: bool) -> Dialect | None:
    if len(row) in (7, 9) and row[2] in ("+", "-"):
        if not row[3].isalpha():
            return REPORT if len(row) == 7 else None
        return replace(ALLC, columns=ALLC.columns + ("",) * (len(row) - 7))
    if len(row) not in (4, 6) or not all(re.fullmatch(_WHOLE, field) for field in row[1:3]):
        return None
    span = float(row[2]) - float(row[1])
    if span not in (0, 1, 2):
        return None
    if len(row) == 4:
        return replace(BEDGRAPH, zero_based=span > 0)
    # Other tables of six columns end with the total, or the methylated count.
    if header and not re.search("un|non|^n?[ut]s?$|^(v|x|col|column)?[56]$", header[-1]):
        return None
    return BISMARK if span == 0 else METHYLDACKEL if tracked else MERGED if span == 1 else ZERO_BASED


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
        hint="Give a Bismark coverage file or cytosine report, a bedGraph, or an allc, scNMT or scAge file.",
    )
