"""A matrix with a row for each junction and a column for each sample, such as LeafCutter's perind and perind_numers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.model.naming import coded
from strandline.analyses.splicing.reading.junction_table import KNOWN_AS
from strandline.analyses.splicing.reading.junctions import MAX_VALUE, JunctionRows, say_copies, strand_codes
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.matrix import NumberBlock, column_contents, number_blocks
from strandline.formats.tables.table import TextTable, read_head, stream_table

IsAnnotated = Callable[[JunctionRows], BoolArray]

_ID = (
    r"^(?:junction:)?(?P<chrom>.+?)[:_](?P<start>\d{1,10})[-:_](?P<end>\d{1,10})"
    r"(?::(?:clu_\d+_?)?(?:(?P<strand>[-+.?*]|undefined)|NA)?(?::\w+)?)?$"
)
_OF_CLUSTER = r"^(\d+)/\d+$"
_CONVENTIONS = {
    (0, 0): "the intron's first and last base",
    (1, -1): "the exons' bases beside the intron",
    (1, 0): "the base before the intron and its last base",
    (0, -1): "the intron's first base and the base after it",
}


def _contents(head: TextTable) -> tuple[BoolArray, BoolArray]:
    return column_contents(replace(head, cells=pc.replace_substring_regex(head.cells, _OF_CLUSTER, r"\1")))


def id_column(head: TextTable) -> int | None:
    """The first column of words that names junctions, unless others name samples or reads as in a long table."""
    if not len(head) or not (words := _contents(head)[1]).any():
        return None
    named = words & np.asarray(pc.match_substring_regex(head.cells[: len(words)], _ID))
    column = int(np.argmax(named))
    of_long_table = head.matches(*KNOWN_AS["sample"], *(KNOWN_AS["reads"] if words[:column].any() else ()))
    return column if named.any() and not set(of_long_table) - {column} else None


def sample_columns(head: TextTable) -> list[int]:
    """Columns of words, and those headed like a part of the junction's place, describe the junctions."""
    empty, words = _contents(head)
    places = head.matches(*(name for role in ("chrom", "start", "end", "strand") for name in KNOWN_AS[role]))
    columns = [
        at for at in range(len(head.header)) if not (words[at] or at in places or (empty[at] and not head.header[at]))
    ]
    names = pd.Index([head.header[at] for at in columns])
    if not columns or names.has_duplicates or "" in names:
        message = "Each column of read counts needs a sample's name of its own."
        raise head.error(message, code="repeated-sample", hint=f"The columns are {listing(head.header)}.")
    return columns


def read_junction_matrix(source: Source, is_annotated: IsAnnotated | None = None) -> Iterator[JunctionRows]:
    head = read_head(source)
    if (label := id_column(head)) is None:
        raise head.error("No column names junctions.", code="not-junctions", hint="Name each row like chr1:201:400:+.")
    columns = sample_columns(head)
    labels, lines, sums, done, gaps = [], [], [], 0, 0
    parts: list[tuple[IntArray, IntArray, IntArray]] = []
    for block in _blocks(source, head, label, columns):
        counts = np.nan_to_num(block.numbers)
        if len(wrong := np.argwhere((counts < 0) | (counts % 1 > 0) | (counts > MAX_VALUE // 2))):
            row, column = wrong[0]
            message = (
                f"{counts[row, column]:g} in column {clipped(head.header[columns[column]])!r} is no count of reads."
            )
            hint = "Give raw read counts, not normalised ones."
            raise InputError(message, code="bad-junction", source=source.name, line=block.lines[row], hint=hint)
        row, sample = np.nonzero(counts)
        parts.append((row + done, sample.astype(np.int32), counts[row, sample].astype(np.int32)))
        labels.append(block.labels[0].cast(pa.string()))
        lines.append(block.lines)
        done, gaps = done + len(counts), gaps + int(np.isnan(block.numbers).sum())
        sums.append(counts @ np.sqrt(np.arange(2, len(columns) + 2)))
    if gaps:
        notify("missing-counts", f"{source.name}: took {counted(gaps, 'missing value')} for no reads.", count=gaps)
    ids, line_of = pa.concat_arrays(labels), np.concatenate(lines)

    def error(row: int, message: str, *, code: str, hint: str) -> InputError:
        return InputError(message, code=code, source=source.name, line=line_of[row], hint=hint)

    found = pc.extract_regex(ids, _ID)
    if found.null_count:
        at = pc.index(found.is_null(), True).as_py()
        message = f"{clipped(ids[at].as_py())!r} is not a junction."
        raise error(at, message, code="bad-junction", hint="Name each row like chr1:201:400:+.")
    start, end = (found.field(name).cast(pa.int64()).to_numpy() for name in ("start", "end"))
    junctions = JunctionRows(
        *coded(found.field("chrom")), start, end, strand_codes(found.field("strand"), error), 0 * end
    )
    junctions = _as_introns(junctions, is_annotated, "clu_" in ids[0].as_py(), source).checked(error)
    wanted = ~_copies(junctions, np.concatenate(sums), error, source)
    names = [head.header[at] for at in columns]
    for rows, samples, reads in parts:
        kept = wanted[rows]
        place = {name: getattr(junctions, name)[rows[kept]] for name in ("chrom", "start", "end", "strand")}
        yield replace(junctions, **place, unique=reads[kept], samples=names, sample=samples[kept])


def _blocks(source: Source, head: TextTable, label: int, columns: list[int]) -> Iterator[NumberBlock]:
    if not pc.any(pc.match_substring_regex(head.arrow(columns), _OF_CLUSTER)).as_py():
        yield from number_blocks(source, head, [label], columns, hundred_percent=None, counts=True)
        return
    for table in stream_table(source):
        own = replace(table, cells=pc.replace_substring_regex(table.cells, _OF_CLUSTER, r"\1"))
        yield NumberBlock([table.arrow(label)], own.numbers(columns), table.lines)


def _as_introns(rows: JunctionRows, is_annotated: IsAnnotated | None, leafcutter: bool, source: Source) -> JunctionRows:
    """Programs differ by a base at either end, even versions of one. The annotation shows which convention this is."""
    moved = {steps: replace(rows, start=rows.start + steps[0], end=rows.end + steps[1]) for steps in _CONVENTIONS}
    matches = {steps: int(is_annotated(moved[steps]).sum()) if is_annotated else 0 for steps in moved}
    usual = (1, -1) if leafcutter else (0, 0)
    best = max(matches, key=lambda steps: (matches[steps], steps == usual))
    reason = (
        f"{matches[best]:,} of {counted(len(rows.start), 'row')} are then annotated introns"
        if matches[best]
        else "no annotation confirms this, so an end may be one base off"
    )
    notify("matrix-positions", f"{source.name}: took the positions for {_CONVENTIONS[best]}; {reason}.")
    return moved[best]


def _copies(rows: JunctionRows, sums: IntArray, error: Callable[..., InputError], source: Source) -> BoolArray:
    """A junction may be listed again, under another gene, with the same counts. `sums` tell rows of counts apart."""
    places = pd.DataFrame({"chrom": rows.chrom, "start": rows.start, "end": rows.end, "strand": rows.strand})
    copies = places.duplicated().to_numpy()
    first = places.assign(sums=sums).groupby(list(places))["sums"].transform("first")
    if (differing := ~np.isclose(sums, first, rtol=1e-12, atol=0)).any():
        message = "This junction is also on an earlier line, with other counts."
        raise error(int(np.argmax(differing)), message, code="bad-junction", hint="Give each junction one row.")
    if copies.any():
        say_copies(source.name, copies.sum())
    return copies
