"""The table of counts, which has a row for each cell and bin and so outweighs all the others together."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from strandline.analyses.strandseq.model.sample import Checked, Sample
from strandline.analyses.strandseq.model.statuses import STATE_NAMES
from strandline.contract.parallel import map_chunks
from strandline.results.result import Result
from strandline.results.tsv import as_fields, blocks_as_tsv

_OF_BIN, _OF_CELL, _COUNTED = ["chrom", "start", "end"], ["sample", "cell"], ["c", "w", "class"]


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


def count_lines(result: Result) -> Iterator[bytes]:
    """The table as TSV, twice as fast as any other: a line's start is its bin's, and few ends are distinct."""
    path = result.table_path("counts")
    with pq.ParquetFile(path) as stored:
        metadata = stored.metadata
        bins = stored.read_row_group(0, _OF_BIN, use_threads=False).combine_chunks()
    starts = pc.binary_join_element_wise(*(as_fields(column.chunk(0)) for column in bins.columns), "\t")
    cells = result.arrow("cells", _OF_CELL)
    names = [as_fields(column.combine_chunks()) for column in cells.columns]

    def lines(cell: int) -> bytes:
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=["class"]) as stored:
            counted = stored.read_row_group(cell, _COUNTED, use_threads=False)
        c, w, state = (column.combine_chunks().dictionary_encode() for column in counted.columns)
        shape = [len(column.dictionary) for column in (c, w, state)]
        keys = np.ravel_multi_index([column.indices.to_numpy() for column in (c, w, state)], shape)
        kinds = pa.array(keys).dictionary_encode()
        places = np.unravel_index(kinds.dictionary.to_numpy(), shape)
        fields = [as_fields(column.dictionary).take(at) for column, at in zip((c, w, state), places, strict=True)]
        ends = pc.binary_join_element_wise("", *(name[cell] for name in names), *fields, "\t")
        pieces = pa.concat_arrays([starts, pc.binary_join_element_wise(ends, "", "\n")])
        # Taken in turn, starts and ends lie in memory as the lines do in the file.
        in_turn = np.column_stack([np.arange(len(starts)), len(starts) + kinds.indices.to_numpy()]).ravel()
        _, offsets, text = pieces.take(in_turn).buffers()
        return bytes(text[: np.frombuffer(offsets, np.int32)[len(in_turn)]])

    yield from blocks_as_tsv([*_OF_BIN, *_OF_CELL, *_COUNTED], [])
    yield from map_chunks(lines, range(len(cells)))
