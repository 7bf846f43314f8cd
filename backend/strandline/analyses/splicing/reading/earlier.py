"""The events of an earlier run or of an outrigger index, against which new samples are quantified."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from strandline.analyses.splicing.model.events import Events
from strandline.analyses.splicing.model.naming import BadNameError, parse_events, parse_exons, sites_of
from strandline.analyses.splicing.model.sites import renumbered
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.formats.tables.table import TextTable, stream_table
from strandline.genome.sequences import Sequences
from strandline.results.result import Result


@dataclass(frozen=True)
class EarlierEvents:
    chroms: list[str]
    ids: pa.Array
    events: Events
    exons: tuple[IntArray, IntArray]

    def on(self, chroms: Sequences) -> "EarlierEvents":
        """The same, numbered by the junctions' chromosomes, which gain those that they lack."""
        if self.chroms and (chroms.match(self.chroms) < 0).all():
            raise InputError(
                f"The events lie on {listing(self.chroms)}, but the junctions on {listing(chroms.names)}.",
                code="chromosome-mismatch",
                field="events",
                hint="Give events that were found on the same genome.",
            )
        numbers = chroms.match(self.chroms, add=True)
        events = Events(*(renumbered(sites, numbers) * (sites > 0) for sites in vars(self.events).values()))
        left, right = (renumbered(sites, numbers) for sites in self.exons)
        return EarlierEvents(chroms.names, self.ids, events, (left, right))


def from_result(result: Result) -> EarlierEvents:
    chroms: dict[str, int] = {}
    ids = result.arrow("events", ["event"])["event"].combine_chunks()
    events = parse_events(ids, chroms)
    with_events = len(chroms)
    left, right = sites_of(chroms, *result.arrow("exons", ["chrom", "start", "end", "strand"], {"in_event": True}))
    return EarlierEvents(list(chroms)[:with_events], ids, events, (left, right))


def index_tables(files: Sequence[Source]) -> list[Source]:
    """Of a whole index folder, each type's events.csv: the validated one, if there is one."""
    tables = [file for file in files if file.plain_name == "events.csv"] or list(files)
    folders = [PurePosixPath(file.name).parent for file in tables]
    return [file for file, folder in zip(tables, folders, strict=True) if folder / "validated" not in folders]


def from_tables(files: Sequence[Source]) -> EarlierEvents:
    chroms: dict[str, int] = {}
    ids, exons = [], [np.empty((2, 0), np.int64)]
    for block in (block for file in files for block in stream_table(file)):
        column = block.require("event_id", "event")
        block.require("exon1")
        ids.append(block.arrow(column).cast(pa.string()))
        try:
            parse_events(ids[-1], chroms)
            for column in (at for at, name in enumerate(block.header) if re.fullmatch(r"exon\d", name)):
                exons.append(np.array(parse_exons(block.arrow(column), chroms)))
        except BadNameError as fault:
            raise _not_a_name(block, fault.row, column) from None
    distinct = pa.chunked_array(ids, pa.string()).unique()
    left, right = np.hstack(exons)
    return EarlierEvents(list(chroms), distinct, parse_events(distinct, chroms), (left, right))


def _not_a_name(table: TextTable, row: int, column: int) -> InputError:
    return table.error(
        f"{clipped(table.text(column)[row])!r} in column {table.header[column]} is not one of outrigger's names.",
        code="bad-event",
        row=row,
        hint="Give events.csv as the index step wrote it.",
    )
