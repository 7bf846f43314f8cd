"""STAR's SJ.out.tab, and STARsolo's matrix of junctions by barcodes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.naming import coded
from strandline.analyses.splicing.reading.junctions import JunctionRows, require_between
from strandline.contract.errors import InputError, counted
from strandline.contract.inputs import Source
from strandline.contract.parallel import map_stream
from strandline.formats.tables.columns import TextBlock, text_blocks
from strandline.formats.tables.typed import NAME
from strandline.formats.text import read_lines

_NUMBERS = ("start", "end", "strand", "motif", "annotated", "unique_reads", "multi_mapped_reads", "overhang")
_COLUMNS = {"chromosome": NAME} | dict.fromkeys(_NUMBERS, pa.int32())
_ENTRY = dict.fromkeys(("junction_number", "barcode_number", "count"), pa.int32())


def read_star(source: Source) -> Iterator[JunctionRows]:
    for block in text_blocks(source):
        table = block.parse(_COLUMNS, expected="STAR's SJ.out.tab")
        chroms, chrom = coded(table["chromosome"])
        start, end, strand, motif, annotated, unique, multi, overhang = (table[name].to_numpy() for name in _NUMBERS)
        require_between(strand, 0, 2, "strand code", block.error)
        require_between(motif, 0, 6, "motif code", block.error)
        require_between(annotated, 0, 1, "annotated flag", block.error)
        rows = JunctionRows(chroms, chrom, start, end, strand, unique, multi, overhang, motif, annotated)
        if len(chrom):
            yield rows.checked(block.error)


@dataclass(frozen=True)
class SoloRun:
    matrix: Source
    barcodes: Source
    features: Source
    prefix: str = ""
    """Put before each barcode, to tell the cells of several runs apart."""


def solo_shape(matrix: Source) -> tuple[int, int, int, int]:
    """Junctions, barcodes and entries as the header states them, and the number of header lines."""
    for number, line in enumerate(read_lines(matrix), 1):
        if number == 1 and not re.match(r"%%MatrixMarket matrix coordinate \w+ general", line, re.IGNORECASE):
            break
        if shape := re.fullmatch(r"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*", line):
            return int(shape[1]), int(shape[2]), int(shape[3]), number
        if line.strip() and not line.startswith("%"):
            break
    raise InputError(
        "This file does not start like a Matrix Market file.",
        code="not-a-matrix",
        source=matrix.name,
        hint="Give Solo.out/SJ/raw/matrix.mtx as STARsolo wrote it.",
    )


def solo_barcodes(source: Source) -> pa.Array:
    tables = [block.parse({"barcode": pa.string()}, expected="barcodes.tsv") for block in text_blocks(source)]
    return pa.chunked_array([part for table in tables for part in table["barcode"].chunks], pa.string())


def read_solo(run: SoloRun) -> Iterator[JunctionRows]:
    """Only the matrix gives counts: those of the features file are totals of the run, with duplicates."""
    junctions, cells, entries, header_lines = solo_shape(run.matrix)
    features, barcodes = _features(run.features), solo_barcodes(run.barcodes)
    _require_rows(run.features, len(features), junctions, "junction")
    _require_rows(run.barcodes, len(barcodes), cells, "barcode")
    chrom, chroms = pd.factorize(features["chrom"])
    barcodes = barcodes.combine_chunks()
    about = {name: features[name].to_numpy() for name in features.columns[1:]}

    def rows_of(block: TextBlock) -> JunctionRows:
        table = block.parse(_ENTRY, expected="a STARsolo matrix", separator=" ")
        junction, barcode, count = (column.to_numpy() for column in table.columns)
        require_between(junction, 1, junctions, "junction number", block.error)
        require_between(barcode, 1, cells, "barcode number", block.error)
        junction = junction.astype(np.intp) - 1
        sample, used = pd.factorize(barcode - 1)
        return JunctionRows(
            list(chroms),
            chrom.take(junction),
            unique=count,
            samples=[run.prefix + name for name in barcodes.take(used).to_pylist()],
            sample=sample,
            **{name: values.take(junction) for name, values in about.items()},
        ).checked(block.error)

    for rows in map_stream(rows_of, text_blocks(run.matrix, skip_lines=header_lines)):
        entries -= len(rows.chrom)
        yield rows
    if entries:
        raise InputError(
            f"The matrix has {abs(entries):,} {'fewer' if entries > 0 else 'more'} entries than its header states.",
            code="damaged-matrix",
            source=run.matrix.name,
            hint="Copy it again.",
        )


def _features(source: Source) -> pd.DataFrame:
    fields = ("start", "end", "strand", "motif", "annotated")
    parts = [
        pd.DataFrame({"chrom": np.array(rows.chroms, object)[rows.chrom]} | {n: getattr(rows, n) for n in fields})
        for rows in read_star(source)
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["chrom", *fields])


def _require_rows(source: Source, found: int, stated: int, what: str) -> None:
    if found != stated:
        raise InputError(
            f"This file lists {counted(found, what)}, but the matrix has {stated:,}.",
            code="solo-mismatch",
            source=source.name,
            hint="Give the matrix, barcodes and junctions of one STARsolo run.",
        )
