"""Which track is what: from a design sheet where there is one, and otherwise from the files' names."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import get_args

import numpy as np
import pandas as pd

from strandline.analyses.tss.reading.aligned import holds_alignments
from strandline.analyses.tss.reading.file_names import MINUS_SIGNS, Numbers, propose_roles
from strandline.analyses.tss.reading.grp import grp_columns
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, read_table
from strandline.formats.tables.words import STRANDS
from strandline.genome.sequences import natural_key
from strandline.inputs.sheet_table import label_key

MOST_TRACKS = 1000
_AUTOMATIC = "auto"
_STRANDS = ("forward", "reverse")
CHOICES = {
    "library": ["enriched", "control", "ignore"],
    "strand": ["forward", "reverse", "both"],
    "signal": [_AUTOMATIC, "coverage", "ends"],
}
_SPELLINGS = {
    "library": {
        **dict.fromkeys(["enriched", "tex", "tex+", "+tex", "texplus", "plus", "+", "treated", "cappable"], "enriched"),
        **dict.fromkeys(["control", "ctrl", "notex", "tex-", "-tex", "texminus", "minus", "-", "untreated"], "control"),
        **dict.fromkeys(["normal", "mock", "unenriched", "minustex", "withouttex"], "control"),
        **dict.fromkeys(["plustex", "withtex"], "enriched"),
        **dict.fromkeys(["ignore", "skip"], "ignore"),
    },
    "strand": {spelling: "forward" if sign == "+" else "reverse" for spelling, sign in STRANDS.items()}
    | {"both": "both"},
    "signal": {"coverage": "coverage", "ends": "ends", "5'ends": "ends", "5′ends": "ends", "starts": "ends"},
}
_FILE_HEADERS = ("file", "file name", "track", "path")
_HEADERS = {
    "column": ("column",),
    "replicon": ("replicon",),
    "condition": ("condition", "group"),
    "library": ("library", "library type", "type", "treatment"),
    "replicate": ("replicate", "rep"),
    "strand": ("strand", "direction", "orientation"),
    "signal": ("signal",),
}
_NOT_TRACKS = {
    ".fa",
    ".fna",
    ".fasta",
    ".gff",
    ".gff3",
    ".gtf",
    ".gb",
    ".gbk",
    ".gbff",
    ".md",
    ".csv",
    ".xlsx",
    ".log",
    ".pdf",
}
_SHEET_HINT = (
    "Fill it in on the form's grid, or give a design sheet with the columns file, condition, library (enriched or "
    "control), replicate and strand (forward or reverse)."
)


@dataclass(frozen=True)
class Entry:
    """One strand of one library or, for aligned reads, both. What is not known yet is empty."""

    source: Source
    column: str
    condition: str
    library: str
    replicate: str
    strand: str
    replicon: str = ""
    signal: str = ""
    unit: float | None = None
    doubtful: bool = False
    """Nobody has said yet whether the number in its name counts replicates or conditions."""

    @property
    def name(self) -> str:
        return f"{self.source.name} (column {self.column})" if self.column else self.source.name


@dataclass(frozen=True)
class Pair:
    """The two tracks of a library. A file of aligned reads is both."""

    forward: Entry
    reverse: Entry

    @property
    def is_aligned(self) -> bool:
        return self.forward.strand == "both"

    @property
    def name(self) -> str:
        return self.forward.name if self.is_aligned else f"{self.forward.name} and {self.reverse.name}"

    @property
    def unit(self) -> float | None:
        return self.forward.unit or self.reverse.unit

    @property
    def signal(self) -> str:
        return self.forward.signal or self.reverse.signal


def entries_of(
    files: Sequence[Source], sheet: Source | pd.DataFrame | None, numbers: Numbers | None = None
) -> list[Entry]:
    """Every track with its role, as far as that is known."""
    own = sheet.file_name if isinstance(sheet, Source) else None
    others = [file.name for file in files if file.suffix in _NOT_TRACKS or file.file_name == own]
    if 0 < len(others) < len(files):
        notify("not-tracks", f"Left out {listing(others)}: not tracks or aligned reads.", count=len(others))
        files = [file for file in files if file.name not in others]
    files = files[: MOST_TRACKS + 1]
    aligned = {file.name for file in files if holds_alignments(file)}
    tracks = [(file, column) for file in files for column in (file.name not in aligned and grp_columns(file)) or [""]]
    if len(tracks) > MOST_TRACKS:
        hint = "Analyse fewer conditions at a time."
        raise InputError(f"The limit is {MOST_TRACKS:,} tracks.", code="too-many-tracks", field="tracks", hint=hint)
    names = [f"{file.name}|{column}" if column else file.name for file, column in tracks]
    roles = propose_roles(names, aligned=aligned, numbers=numbers)
    proposed = [Entry(*track, **vars(role)) for track, role in zip(tracks, roles, strict=True)]
    entries = _prefer_coverage(proposed) if sheet is None else _from_sheet(read_table(sheet), proposed)
    spelling: dict[str, str] = {}
    return [replace(one, condition=spelling.setdefault(label_key(one.condition), one.condition)) for one in entries]


def _prefer_coverage(entries: list[Entry]) -> list[Entry]:
    """A .grp file may hold a library twice: as coverage and as read starts."""

    def role(entry: Entry) -> Entry:
        return replace(entry, column="")

    covered = {role(entry) for entry in entries if "cov" in entry.column.lower()}
    spare = [entry for entry in entries if role(entry) in covered and "cov" not in entry.column.lower()]
    if spare:
        names = listing(entry.name for entry in spare)
        notify("spare-columns", f"Used the coverage columns and left out {names}.", count=len(spare))
    return [replace(entry, library="ignore") if entry in spare else entry for entry in entries]


def _from_sheet(table: TextTable, proposed: list[Entry]) -> list[Entry]:
    files = table.text(table.require(*_FILE_HEADERS))
    given = {key: table.text(at) for key, names in _HEADERS.items() if (at := table.find(*names)) is not None}
    _notify_unread_columns(table, given)
    units = np.full(len(table), np.nan)
    if (at := table.find("unit")) is not None:
        stated = np.flatnonzero([cell.casefold() != _AUTOMATIC for cell in table.text(at)])
        units[stated] = table.take(stated).numbers(at)
    if not 0 < len(table) <= 10 * MOST_TRACKS:
        hint = f"Give one row for each track, and at most {10 * MOST_TRACKS:,}."
        raise table.error(f"The design has {len(table):,} rows.", code="bad-design", hint=hint)
    by_name: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in proposed:
        plain = entry.source.plain_name
        for name in {entry.source.name, entry.source.file_name, plain, plain.rpartition(".")[0]} - {""}:
            by_name[name.casefold()].append(entry)
    entries = []
    for row, file in enumerate(files):
        cells = {key: _spelled(table, row, key, column[row]) for key, column in given.items() if column[row]}
        if units[row] <= 0:
            hint = "Give the value that one read adds to the track, or leave the cell empty."
            raise table.error(f"The unit is {units[row]:g}.", code="bad-design", row=row, hint=hint)
        entry = _listed_track(table, row, file, cells.pop("column", ""), by_name)
        if (cells.get("strand", entry.strand) == "both") != (entry.strand == "both"):
            holds = "both strands" if entry.strand == "both" else "one strand"
            hint = "The strand of aligned reads is both. A track's is forward or reverse."
            raise table.error(f"{clipped(file)!r} holds {holds}.", code="bad-design", row=row, hint=hint)
        entry = replace(entry, doubtful=entry.doubtful and not cells.keys() & {"condition", "replicate"})
        entries.append(replace(entry, unit=None if np.isnan(units[row]) else float(units[row]), **cells))  # type: ignore[arg-type]
    listed = {entry.source for entry in entries}
    if absent := list(dict.fromkeys(entry.source.name for entry in proposed if entry.source not in listed)):
        message = f"Left out {counted(len(absent), 'file')} that the design does not list: {listing(absent)}."
        notify("unlisted-tracks", message, count=len(absent), level="warning")
    return entries


def _notify_unread_columns(table: TextTable, given: Collection[str]) -> None:
    """A role under an unknown heading would give way to the file's name without a word."""
    known = table.matches(*_FILE_HEADERS, "unit", *chain.from_iterable(_HEADERS.values()))
    unread = [name for at, name in enumerate(table.header) if name and at not in known]
    if unread and (absent := [key for key in ("condition", "library", "replicate", "strand") if key not in given]):
        message = f"{table.source}: did not read the column {listing(unread)}. File names gave the {listing(absent)}."
        notify("unread-columns", message, count=len(unread), level="warning")


def _spelled(table: TextTable, row: int, key: str, cell: str) -> str:
    if key not in _SPELLINGS:
        return cell.removesuffix(".0") if key == "replicate" else cell
    if key == "signal" and cell.casefold() == _AUTOMATIC:
        return ""
    known = _SPELLINGS[key]
    # Only what joins words is dropped: TEX(-) without its sign would be the enriched library.
    plain = re.sub(r"[\s_()\[\]]|\.0?$|(?<=[a-z])[-.](?=[a-z])", "", cell.casefold().translate(MINUS_SIGNS))
    if found := known.get(plain):
        return found
    hint = f"Write {' or '.join(CHOICES[key])}."
    raise table.error(f"The {key} is {clipped(cell)!r}.", code="bad-design", row=row, hint=hint)


def _listed_track(table: TextTable, row: int, file: str, column: str, by_name: Mapping[str, list[Entry]]) -> Entry:
    parts = file.casefold().replace("\\", "/").split("/")
    found = next(filter(None, (by_name.get("/".join(parts[at:])) for at in range(len(parts)))), [])
    if not found:
        names = dict.fromkeys(entry.source.name for entries in by_name.values() for entry in entries)
        hint = f"The tracks are {listing(names, 8)}."
        raise table.error(f"{clipped(file)!r} is not among the tracks.", code="unknown-track", row=row, hint=hint)
    fitting = [entry for entry in found if entry.column.casefold() == column.casefold() or not entry.column]
    if len(fitting) != 1:
        raise table.error(
            f"{clipped(file)!r} could be {listing(entry.name for entry in found)}.",
            code="unknown-track",
            row=row,
            hint="Name a .grp file's column under the heading 'column', and a repeated file name with its folder.",
        )
    return fitting[0]


def libraries_of(entries: Sequence[Entry]) -> list[Pair]:
    """Pair the strands, condition by condition with the enriched libraries first. Anything unclear is asked about."""
    entries = [entry for entry in entries if entry.library != "ignore"]
    for key, question in (("strand", "Which strand is in"), ("library", "Is it an enriched or a control library in")):
        if unclear := [entry.name for entry in entries if not getattr(entry, key)]:
            hint = _SHEET_HINT + (" One track for both strands cannot be used." if key == "strand" else "")
            raise _question(f"{question} {listing(unclear)}? The name does not say.", f"unclear-{key}", hint)
    if doubtful := [entry.name for entry in entries if entry.doubtful]:
        raise InputError(
            f"Do the numbers in {listing(doubtful)} count replicates or conditions?",
            code="unclear-numbers",
            field="numbers",
            choices=get_args(Numbers),
            hint="Set numbers to replicates or conditions, or give a design. Names with rep1 and rep2 need neither.",
        )
    roles: defaultdict[tuple[str, str, str], defaultdict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        for strand in _STRANDS if entry.strand == "both" else [entry.strand]:
            roles[entry.condition, entry.library, entry.replicate][strand].append(entry)
    pairs = [_paired(role, strands) for role, strands in roles.items()]
    conditions = list(dict.fromkeys(entry.condition for entry in entries))
    enriched = [pair.forward for pair in pairs if pair.forward.library == "enriched"]
    if bare := [name for name in conditions or ["all"] if name not in {entry.condition for entry in enriched}]:
        hint = "Enter plain RNA-seq as enriched. To share a control, list it once for each condition. " + _SHEET_HINT
        raise _question(f"There is no enriched library for the condition {listing(bare)}.", "no-enriched-library", hint)
    _check_reuse(entries)

    def order(pair: Pair) -> tuple[object, ...]:
        entry = pair.forward
        return conditions.index(entry.condition), entry.library != "enriched", natural_key(entry.replicate)

    return sorted(pairs, key=order)


def _paired(role: tuple[str, str, str], strands: Mapping[str, list[Entry]]) -> Pair:
    library = f"{role[1]} replicate {clipped(role[2])} of the condition {clipped(role[0])}"
    for strand in _STRANDS:
        if len(strands[strand]) > 1:
            names = listing(entry.name for entry in strands[strand])
            part = "" if strands[strand][0].strand == "both" else f"the {strand} strand of "
            raise _question(f"{names} are each {part}{library}.", "repeated-role", _SHEET_HINT)
    if not all(strands.values()):
        (present,) = strands["forward"] + strands["reverse"]
        other = "reverse" if strands["forward"] else "forward"
        hint = "Add that file. If it is there under another name, correct the form's grid or the design sheet."
        raise _question(
            f"The {other} strand of {library} is missing: there is only {present.name}.", "missing-strand", hint
        )
    pair = Pair(strands["forward"][0], strands["reverse"][0])
    for key in ("unit", "signal"):
        if len({getattr(entry, key) for entry in (pair.forward, pair.reverse)} - {None, ""}) > 1:
            raise _question(f"{pair.name} differ in their {key}.", "bad-design", "Give one for the whole library.")
    return pair


def _check_reuse(entries: Sequence[Entry]) -> None:
    """Conditions may share a control; any other track that is listed twice would count its reads twice."""
    uses: defaultdict[tuple[Source, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        uses[entry.source, entry.column].append(entry)
    for first, *later in uses.values():
        if any((entry.library, first.library, entry.strand) != ("control", "control", first.strand) for entry in later):
            hint = "List it once. Only a control may serve several libraries."
            raise _question(f"The design lists {first.name} in more than one role.", "repeated-role", hint)


def _question(message: str, code: str, hint: str) -> InputError:
    return InputError(message, code=code, field="design", hint=hint)


def design_grid(entries: Sequence[Entry]) -> pd.DataFrame:
    """The entries as a design sheet."""
    grid = pd.DataFrame([{"file": entry.source.name} | vars(entry) for entry in entries]).drop(columns="source")
    grid["signal"] = [entry.signal or _AUTOMATIC for entry in entries]
    grid["unit"] = [str(entry.unit or _AUTOMATIC) for entry in entries]
    columns = ["file", "column", "condition", "library", "replicate", "strand", "replicon", "signal", "unit"]
    return grid[[name for name in columns if name not in ("column", "replicon") or grid["column"].ne("").any()]]
