"""Exons, transcripts and genes from a GTF or GFF3 file. Exon lines suffice, in any order."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.model.sites import UNTOLD
from strandline.analyses.splicing.reading.junctions import MAX_VALUE, STRAND_CODES, require_between
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.parallel import map_stream
from strandline.formats.gff import Features, attribute, feature_blocks, percent_decoded

_NEVER_PARENTS = ("exon", "CDS", "UTR", "five_prime_UTR", "three_prime_UTR", "start_codon", "stop_codon", "intron")
_PLACE = ["chrom", "strand"]
_MAX_DEPTH = 8
_ARROW_TEXT = {pa.string(): pd.StringDtype("pyarrow", na_value=np.nan)}
"""Python's own strings would take several times as long to make and to group."""


@dataclass
class PackedTexts:
    """Texts kept compressed: the attributes of a human annotation's exons would fill a gigabyte."""

    blocks: list[tuple[int, pa.Buffer]] = field(default_factory=list)
    count: int = 0

    @staticmethod
    def pack(texts: pa.Array) -> pa.Buffer:
        sink, batch = pa.BufferOutputStream(), pa.record_batch({"text": texts})
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as stream:
            stream.write(batch)
        return sink.getvalue()

    def add(self, packed: pa.Buffer, count: int) -> None:
        """The texts get the next `count` numbers."""
        self.count += count
        self.blocks.append((self.count, packed))

    def take(self, numbers: IntArray) -> pa.ChunkedArray:
        """The texts of ascending numbers."""
        parts, options = [], pa.ipc.IpcReadOptions(use_threads=False)
        for stop, packed in self.blocks:
            wanted, numbers = np.split(numbers, [np.searchsorted(numbers, stop)])
            if len(wanted):
                texts = pa.ipc.open_stream(packed, options=options).read_next_batch()["text"]
                parts.append(texts.take(wanted - (stop - len(texts))))
        return pa.chunked_array(parts, pa.string())


@dataclass(frozen=True)
class GeneModels:
    """`chrom` is a number in `chroms`, and `strand` is PLUS or MINUS."""

    source: str
    chroms: list[str]
    exons: pd.DataFrame
    """A row per exon and transcript: chrom, strand, start, end, transcript, and its number in `attributes`."""
    transcripts: pd.DataFrame
    """transcript_id, gene, and `cut_start` and `cut_end` where its 5′ or 3′ end is tagged as not found."""
    genes: pd.DataFrame
    """chrom, strand, start, end, gene_id, gene_name, and the attributes of its own line if it has one."""
    attributes: PackedTexts
    gff3: bool


def read_gene_models(source: Source, *, most_blocks: int | None = None) -> GeneModels:
    reader = _Reader()
    for part in map_stream(_part, islice(feature_blocks(source), most_blocks)):
        reader.add(part)
    if not reader.attributes.count:
        raise InputError(
            f"The annotation has no exon with a strand; its features are {listing(sorted(reader.types), 8)}.",
            code="no-exons",
            source=source.name,
            hint="Give a GTF or GFF3 with exon lines, such as the one that the aligner used.",
        )
    if reader.unstranded:
        message = f"{source.name}: skipped {counted(reader.unstranded, 'exon')} without a strand."
        notify("unstranded-exons", message, count=reader.unstranded)
    return reader.models(source.name)


@dataclass(frozen=True)
class _Part:
    """What one block adds. Its chromosomes, runs and attributes are numbered from 0."""

    gff3: bool
    types: list[str]
    chroms: list[str]
    unstranded: int
    exons: pa.Table
    runs: pa.Table
    """The first of each run of exons that share a transcript."""
    parents: pa.Table
    attributes: pa.Buffer
    exon_lines: int


def _part(features: Features) -> _Part:
    gff3, table = features.gff3, features.table
    require_between(table["end"].to_numpy(), 1, MAX_VALUE, "end", features.block.error)
    names = percent_decoded(table["sequence"].dictionary) if gff3 else table["sequence"].dictionary
    strands = np.array([STRAND_CODES[name] for name in table["strand"].dictionary.to_pylist()], np.int8)
    placed = pa.record_batch(
        {
            "chrom": table["sequence"].indices,
            "strand": (strand := strands[table["strand"].indices.to_numpy()]),
            "start": table["start"].to_numpy().astype(np.int32),
            "end": table["end"].to_numpy().astype(np.int32),
            "attributes": table["attributes"],
        }
    )
    if gff3:
        parents = placed.take(np.setdiff1d(np.arange(len(table)), features.rows_of(_NEVER_PARENTS)))
        keys = ["ID", "Parent", "Name", "gene_id", "geneID", "gene_name", "transcript_id"]
    else:
        parents, keys = placed.take(features.rows_of(["gene"])), ["gene_id", "gene_name"]
    rows = features.rows_of(["exon"])
    exons = placed.take(rows[strand[rows] != UNTOLD])
    return _Part(
        gff3,
        table["type"].dictionary.to_pylist(),
        names.to_pylist(),
        len(rows) - len(exons),
        *_exons_and_runs(exons, gff3=gff3),
        _with_keys(parents, keys, gff3=gff3),
        PackedTexts.pack(exons["attributes"]),
        len(exons),
    )


def _with_keys(rows: pa.RecordBatch, keys: list[str], *, gff3: bool) -> pa.Table:
    values = [attribute(rows["attributes"], key, gff3=gff3) for key in keys]
    return pa.table([*rows.columns, *values], [*rows.schema.names, *keys])


def _exons_and_runs(exons: pa.RecordBatch, *, gff3: bool) -> tuple[pa.Table, pa.Table]:
    """The gene is looked up once for each run of lines that share a transcript."""
    numbers = np.arange(len(exons), dtype=np.int32)
    if gff3:
        listed = pc.split_pattern(attribute(exons["attributes"], "Parent", gff3=True, decoded=False), ",")
        rows = pc.list_parent_indices(listed).to_numpy()
        exons, numbers, ids = exons.take(rows), numbers[rows], percent_decoded(listed.flatten())
    else:
        ids = attribute(exons["attributes"], "transcript_id", gff3=False)
    opens = pc.equal(ids, "").to_numpy(zero_copy_only=False, writable=True)
    opens[:1] = True
    for column in (ids, exons["chrom"], exons["strand"]):
        opens[1:] |= pc.not_equal(column[1:], column[:-1]).to_numpy(zero_copy_only=False)
    first, run = np.flatnonzero(opens), np.cumsum(opens, dtype=np.int32) - 1
    runs = _with_keys(exons.take(first), ["gene_id", "gene_name"], gff3=gff3)
    # One regular expression is several times quicker than even one plain search.
    tagged = pc.if_else(pc.match_substring_regex(runs["attributes"], "mRNA_(?:start|end)_NF"), runs["attributes"], "")
    for end in ("start", "end"):
        runs = runs.append_column(f"cut_{end}", pc.match_substring_regex(tagged, f"mRNA_{end}_NF"))
    runs = runs.drop_columns("attributes")
    places = {name: exons[name] for name in (*_PLACE, "start", "end")}
    return pa.table(places | {"run": run, "attributes": numbers}), runs.append_column("transcript_id", ids.take(first))


def _replaced(table: pa.Table, **columns: IntArray) -> pa.Table:
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})


class _Reader:
    """Gathers exons, the runs of exons that share a transcript, and the features that may be their parents."""

    def __init__(self) -> None:
        self.chroms: dict[str, int] = {}
        self.exons: list[pa.Table] = []
        self.runs: list[pa.Table] = []
        self.run_count = 0
        self.parents: list[pa.Table] = []
        self.attributes = PackedTexts()
        self.types: set[str] = set()
        self.unstranded = 0
        self.gff3 = False

    def add(self, part: _Part) -> None:
        self.gff3 = part.gff3
        self.types.update(part.types)
        self.unstranded += part.unstranded
        chroms = np.array([self.chroms.setdefault(name, len(self.chroms)) for name in part.chroms], np.int32)
        run, attributes = part.exons["run"].to_numpy(), part.exons["attributes"].to_numpy()
        exons = _replaced(part.exons, run=run + self.run_count, attributes=attributes + self.attributes.count)
        for tables, table in ((self.exons, exons), (self.runs, part.runs), (self.parents, part.parents)):
            tables.append(_replaced(table, chrom=chroms[table["chrom"].to_numpy()]))
        self.run_count += len(part.runs)
        self.attributes.add(part.attributes, part.exon_lines)

    def models(self, source: str) -> GeneModels:
        exons, runs, parents = map(_emptied_into_frame, (self.exons, self.runs, self.parents))
        transcript = runs.groupby([*_PLACE, "transcript_id"], sort=False).ngroup().to_numpy()
        if (alone := (runs["transcript_id"] == "").to_numpy()).any():
            message = f"{source}: {counted(alone.sum(), 'exon')} name no transcript, so they give no known introns."
            notify("exons-without-transcript", message, count=alone.sum(), level="warning")
            transcript = pd.factorize(np.where(alone, -1 - np.arange(len(runs)), transcript))[0]
        exons["transcript"] = transcript[exons.pop("run")]
        transcripts = runs.iloc[np.unique(transcript, return_index=True)[1]].reset_index(drop=True)
        if self.gff3:
            transcripts, parents = _follow_parents(transcripts, parents)
        transcripts["gene_id"] = _first_given(transcripts, "gene_id", "gene_name", "transcript_id")
        transcripts["gene"] = transcripts.groupby([*_PLACE, "gene_id"], sort=False).ngroup()
        genes = _genes(exons, transcripts, parents)
        transcripts = transcripts[["transcript_id", "gene", "cut_start", "cut_end"]]
        return GeneModels(source, list(self.chroms), exons, transcripts, genes, self.attributes, self.gff3)


def _emptied_into_frame(parts: list[pa.Table]) -> pd.DataFrame:
    whole = pa.concat_tables(parts).combine_chunks()
    parts.clear()
    frame: pd.DataFrame = whole.to_pandas(use_threads=False, split_blocks=True, types_mapper=_ARROW_TEXT.get)
    return frame


def _first_given(frame: pd.DataFrame, *columns: str) -> "pd.Series[str]":
    values = frame[columns[0]]
    for column in columns[1:]:
        values = values.where(values != "", frame[column])
    return values


def _follow_parents(transcripts: pd.DataFrame, parents: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give GFF3 transcripts the id and name of the feature at the top of their line of parents."""
    parents = parents[parents["ID"] != ""].drop_duplicates("ID").reset_index(drop=True)
    parents["gene_id"] = _first_given(parents, "gene_id", "geneID", "ID")
    parents["gene_name"] = _first_given(parents, "gene_name", "Name")
    ids = pd.Index(parents["ID"])
    above = ids.get_indexer(pd.Index(parents["Parent"].astype(str).str.split(",").str[0]))
    own = ids.get_indexer(pd.Index(transcripts["transcript_id"]))
    known = own >= 0
    top = own[known]
    for _ in range(_MAX_DEPTH):
        top = np.where(above[top] >= 0, above[top], top)
    transcripts.loc[known, ["gene_id", "gene_name"]] = parents[["gene_id", "gene_name"]].to_numpy()[top]
    transcripts.loc[known, "transcript_id"] = _first_given(parents, "transcript_id", "ID").to_numpy()[own[known]]
    return transcripts, parents.iloc[np.setdiff1d(top, own)]


def _genes(exons: pd.DataFrame, transcripts: pd.DataFrame, lines: pd.DataFrame) -> pd.DataFrame:
    """A gene's own line gives its span and attributes; without one, it spans its exons."""
    key = [*_PLACE, "gene_id"]
    span = exons.groupby(transcripts["gene"].to_numpy()[exons["transcript"]]).agg({"start": "min", "end": "max"})
    genes = transcripts.drop_duplicates("gene")[[*key, "gene_name"]].reset_index(drop=True)
    own = genes[key].merge(lines.drop_duplicates(key), how="left", on=key)
    genes["line_name"], genes["attributes"] = own["gene_name"].fillna(""), own["attributes"].fillna("")
    genes["gene_name"] = _first_given(genes, "gene_name", "line_name", "gene_id")
    genes["start"] = np.fmin(span["start"].to_numpy(), own["start"].to_numpy()).astype(np.int64)
    genes["end"] = np.fmax(span["end"].to_numpy(), own["end"].to_numpy()).astype(np.int64)
    return genes.drop(columns="line_name")
