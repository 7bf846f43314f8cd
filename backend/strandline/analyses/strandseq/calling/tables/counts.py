"""The table of counts, which has a row for each cell and bin and so outweighs all the others together."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from strandline.analyses.strandseq.model.checked import Checked
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.model.statuses import STATE_NAMES
from strandline.contract.parallel import map_chunks, spans
from strandline.results.result import Result
from strandline.results.tsv import as_fields, blocks_as_tsv

_OF_BIN, _OF_CELL, _COUNTED = ["chrom", "start", "end"], ["sample", "cell"], ["c", "w", "class"]
_LINES_AT_ONCE = 200_000


def count_blocks(checked: Checked, sample: Sample | None) -> Iterator[pa.Table]:
    """One block for each cell, in the order of the table of cells, so that a figure can read one cell alone."""
    counts, bins, states = checked.counts, checked.counts.bins, pa.array([*STATE_NAMES, "None"], pa.string())
    coded, always = pa.DictionaryArray.from_arrays, pa.array(np.zeros(len(bins), np.int8))
    names = states.dictionary_encode()
    where = {"chrom": coded(bins.chromosome, bins.chromosomes), "start": bins.start, "end": bins.end}
    where["sample"] = coded(always, [checked.name])
    rows = dict(zip(checked.passed.tolist(), sample.row.tolist(), strict=True)) if sample else {}
    kind = np.float32 if counts.normalised else np.int32
    for cell, name in enumerate(counts.cells):
        state = np.full(len(bins), len(names) - 1, dtype=np.int8)
        if sample and cell in rows:
            state[sample.genome.coverage.index] = sample.strands.ground[rows[cell]]
        reads = {"c": counts.crick[cell].astype(kind), "w": counts.watson[cell].astype(kind)}
        block = pa.table(where | {"cell": coded(always, [name], safe=False)} | reads | {"class": names.take(state)})
        # Columns that cannot be empty are stored faster, and storing is the one step that threads cannot share.
        yield block.cast(pa.schema([field.with_nullable(False) for field in block.schema]))


def count_lines(result: Result) -> Iterator[bytes | memoryview]:
    """The table as TSV, twice as fast as any other: a line's start is its bin's, and few ends are distinct."""
    path = result.table_path("counts")
    with pq.ParquetFile(path) as stored:
        metadata = stored.metadata
        bins = stored.read_row_group(0, _OF_BIN, use_threads=False).combine_chunks()
    starts = pc.binary_join_element_wise(*(as_fields(column.chunk(0)) for column in bins.columns), "\t")
    cells = result.arrow("cells", _OF_CELL)
    names = [as_fields(column.combine_chunks()) for column in cells.columns]

    def lines(some: slice) -> memoryview:
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=["class"]) as stored:
            counted = stored.read_row_groups(range(len(cells))[some], _COUNTED, use_threads=False)
        coded = [column.combine_chunks().dictionary_encode() for column in counted.columns]
        keys = np.repeat(np.arange(some.start, some.stop), len(starts))
        for column in coded:
            keys = keys * len(column.dictionary) + column.indices.to_numpy()
        kinds = pa.array(keys).dictionary_encode()
        cell, *places = np.unravel_index(kinds.dictionary, [len(cells), *(len(column.dictionary) for column in coded)])
        fields = [as_fields(column.dictionary).take(at) for column, at in zip(coded, places, strict=True)]
        ends = pc.binary_join_element_wise("", *(name.take(cell) for name in names), *fields, "\t")
        pieces = pa.concat_arrays([starts, pc.binary_join_element_wise(ends, "", "\n")])
        # Taken in turn, starts and ends lie in memory as the lines do in the file.
        in_turn = np.empty((some.stop - some.start, len(starts), 2), np.int32)
        in_turn[..., 0] = np.arange(len(starts))
        in_turn[..., 1] = len(starts) + kinds.indices.to_numpy().reshape(-1, len(starts))
        _, offsets, text = pieces.take(in_turn.ravel()).buffers()
        return memoryview(text)[: np.frombuffer(offsets, np.int32)[in_turn.size]]

    yield from blocks_as_tsv([*_OF_BIN, *_OF_CELL, *_COUNTED], [])
    yield from map_chunks(lines, spans(len(cells), max(1, _LINES_AT_ONCE // len(starts))))
