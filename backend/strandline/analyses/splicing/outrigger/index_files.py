"""The junctions/ and index/ folders of outrigger's tree. Each function yields a file's path and its content."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.model.events import TYPES, Events
from strandline.analyses.splicing.model.exons import ANNOTATED, DE_NOVO, INFERRED
from strandline.analyses.splicing.model.matrix import JunctionMatrix
from strandline.analyses.splicing.model.naming import Names, joined
from strandline.analyses.splicing.model.sites import PLUS, matching
from strandline.analyses.splicing.outrigger.delimited import CSV, TSV, Dialect, repeated
from strandline.analyses.splicing.reading.indexing import Index
from strandline.analyses.splicing.reading.junctions import NO_FLAG, STAR_MOTIFS
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.parallel import spans
from strandline.formats.gff import parse_attributes
from strandline.genome.positions import position_of, strand_of

File = tuple[str, Iterable[bytes]]
Attributes = dict[int, dict[str, set[str]]]

READS, SAMPLES = "junctions/reads.csv", "junctions/samples.csv"
_BLOCK_ROWS = 200_000
_EXON_OWN_KEYS = {"exon_id", "exon_number"}
_GFF3_OWN_KEYS = {"ID", "Parent", "Name", "rank"}
_EMPTY_CSV = Dialect(",", "")


def csv_file(path: str, columns: dict[str, Any]) -> File:
    table = pa.table(columns)
    blocks = (_EMPTY_CSV.rows(block.columns) for block in table.to_batches(_BLOCK_ROWS // 10))
    return path, chain([CSV.header(list(columns))], blocks)


def reads_files(names: Names, matrix: JunctionMatrix, annotated: BoolArray) -> Iterator[File]:
    yield READS, _reads(names, matrix, annotated)
    # reads.csv cannot hold a sample without reads.
    yield csv_file(SAMPLES, {"sample_id": matrix.samples})


def _reads(names: Names, matrix: JunctionMatrix, annotated: BoolArray) -> Iterator[bytes]:
    for rows in spans(len(matrix.entries), _BLOCK_ROWS) or [slice(0, 0)]:
        entries = matrix.entries[rows]
        junction = np.searchsorted(matrix.offsets, np.arange(rows.start, rows.stop), side="right") - 1
        distinct, of_row = np.unique(junction, return_inverse=True)
        left, right = matrix.junctions.left[distinct], matrix.junctions.right[distinct]
        columns = {
            "chrom": repeated(names.chrom(left), of_row),
            "junction_start": position_of(left)[of_row],
            "junction_stop": position_of(right)[of_row],
            "strand": repeated(names.strand(left), of_row),
            "junction_motif": repeated(STAR_MOTIFS, matrix.motif[junction]),
            "annotated": np.where(entries["annotated"] == NO_FLAG, annotated[junction], entries["annotated"] == 1),
            "unique_junction_reads": entries["unique"].copy(),
            "multimap_junction_reads": entries["multi"].copy(),
            "max_overhang": entries["overhang"].copy(),
            "exon_start": position_of(right)[of_row] + 1,
            "exon_stop": position_of(left)[of_row] - 1,
            "junction_id": repeated(names.interval("junction", left, right), of_row),
            "sample_id": repeated(matrix.samples, entries["sample"]),
            "reads": entries["unique"] + matrix.multimapped * entries["multi"],
        }
        if not rows.start:
            yield CSV.header(list(columns))
        yield CSV.rows(list(columns.values()))


def index_files(index: Index, types: Collection[str], attributes: Attributes) -> Iterator[File]:
    names, matrix = index.names, index.matrix
    left, right = matrix.junctions.left[index.kept], matrix.junctions.right[index.kept]
    ids = names.interval("junction", left, right)
    flag = np.maximum.reduceat(matrix.entries["annotated"], matrix.offsets[:-1])
    metadata = {
        "junction_id": ids,
        "chrom": names.chrom(left),
        "junction_start": position_of(left),
        "junction_stop": position_of(right),
        "strand": names.strand(left),
        "annotated": np.where(flag == NO_FLAG, index.annotated, flag == 1)[index.kept],
        "exon_start": position_of(right) + 1,
        "exon_stop": position_of(left) - 1,
    }
    yield csv_file("junctions/metadata.csv", metadata)

    real, exons = np.flatnonzero(index.exons.origin != INFERRED), index.exons.at
    on_left, on_right = matching(exons.right[real] + 1, left), matching(exons.left[real] - 1, right)
    exon, junction = map(np.concatenate, zip(on_left, on_right, strict=True))
    upstream = (np.arange(len(exon)) < len(on_left[0])) == (strand_of(left[junction]) == PLUS)
    direction = repeated(["downstream", "upstream"], upstream.astype(np.int32))
    links = {"exon": _exon_names(index, real[exon]), "direction": direction, "junction": ids.take(junction)}
    yield csv_file("index/exon_direction_junction.csv", links)
    yield "index/gtf/novel_exons.gtf", _novel_exons(index, attributes)
    for kind in types:
        yield from _type_files(index, kind, attributes)


def exon_attributes(index: Index) -> Attributes:
    """Each exon's values of every key, over all its lines in the annotation."""
    found: Attributes = defaultdict(dict)
    skipped = _EXON_OWN_KEYS | (_GFF3_OWN_KEYS if index.gff3 else set())
    for block in index.attributes.to_batches(20_000):
        for line in block.to_pylist():
            known = found[line.pop("exon")]
            stated = parse_attributes(line.pop("attributes"), gff3=index.gff3)
            for key, values in ({key: [value] for key, value in line.items() if value} | stated).items():
                if key not in skipped:
                    known.setdefault(key, set()).update(values)
    return found


def _exon_names(index: Index, exons: IntArray) -> pa.Array:
    at = index.exons.at
    return index.names.exon(at.left[exons], at.right[exons], index.exons.origin[exons] != ANNOTATED)


def _novel_exons(index: Index, attributes: Attributes) -> Iterator[bytes]:
    novel = np.flatnonzero(index.exons.origin == DE_NOVO)
    places = pa.table(index.names.columns(index.exons.at.left[novel], index.exons.at.right[novel])).to_pylist()
    for exon, at, name in zip(novel.tolist(), places, _exon_names(index, novel).to_pylist(), strict=True):
        pairs = {key: ",".join(sorted(values)) for key, values in attributes[exon].items()} | {"location_id": name}
        text = " ".join(f'{key} "{" ".join(value.replace(chr(34), "").split())}";' for key, value in pairs.items())
        fields = (at["chrom"], "outrigger_de_novo", "novel_exon", at["start"], at["end"], ".", at["strand"], ".", text)
        yield ("\t".join(map(str, fields)) + "\n").encode()


def of_type(events: Events, kind: str) -> IntArray:
    return np.flatnonzero(events.types == list(TYPES).index(kind))


def _type_files(index: Index, kind: str, attributes: Attributes) -> Iterator[File]:
    event, exons = _configurations(index, kind)
    yield csv_file(f"index/{kind.lower()}/events.csv", event_rows(index, kind, attributes))
    for name, (left, right) in _features(index, event, exons).items():
        bed = [index.names.chrom(left), position_of(left) - 1, position_of(right), index.ids.take(event), "."]
        yield f"index/{kind.lower()}/{name}.bed", [TSV.rows([*bed, index.names.strand(left)])]


def _configurations(index: Index, kind: str) -> tuple[IntArray, IntArray]:
    chosen = of_type(index.events, kind)
    rows, exons = index.exons.configurations(index.events[chosen], kind)
    return chosen[rows], exons


def _features(index: Index, event: IntArray, exons: IntArray) -> dict[str, tuple[IntArray, IntArray]]:
    left, right = index.exons.at.left[exons], index.exons.at.right[exons]
    return {f"exon{n + 1}": (left[:, n], right[:, n]) for n in range(exons.shape[1])} | {
        "event": (left.min(axis=1), right.max(axis=1)),
        "intron": (index.events.left[event].min(axis=1), index.events.right[event].max(axis=1)),
    }


def event_rows(index: Index, kind: str, attributes: Attributes) -> dict[str, Any]:
    """The columns of one type's events.csv: a row for each choice of flanking exons."""
    event, exons = _configurations(index, kind)
    left, right = index.events[event].junctions()
    junction = [index.names.interval("junction", left[:, n], right[:, n]) for n in range(6)]
    exon_names = {f"exon{n + 1}": _exon_names(index, exons[:, n]) for n in range(exons.shape[1])}
    junction_names = {f"junction{a}{b}": junction[slot] for (a, b), slot in TYPES[kind].junctions.items()}
    features = _features(index, event, exons)
    columns = {
        "event_id": index.ids.take(event),
        **exon_names,
        **junction_names,
        "exons": joined(*exon_names.values(), separator="@"),
        "junctions": joined(*junction_names.values(), separator="@"),
        "strand": index.names.strand(left[:, 0]),
        "incompatible_junctions": joined(*junction[4:], separator="|") if kind == "MXE" else pa.nulls(len(event)),
        **{f"{name}_length": end - start + 1 for name, (start, end) in features.items()},
        **{f"{name}_location": index.names.interval(name, *features[name]) for name in ("event", "intron")},
    }

    @cache
    def shared(first: int, *others: int) -> dict[str, str]:
        common = {
            key: values.intersection(*(attributes[exon].get(key, ()) for exon in others))
            for key, values in attributes[first].items()
        }
        return {key: ",".join(sorted(values)) for key, values in common.items() if values}

    keys = dict.fromkeys(
        chain(["gene_id", "gene_name", "transcript_id"], *map(attributes.__getitem__, np.unique(exons)))
    )
    for isoform, numbers in enumerate(TYPES[kind].isoforms, 1):
        values = [shared(*row) for row in exons[:, np.array(numbers) - 1].tolist()]
        columns |= {f"isoform{isoform}_{key}": pa.array([row.get(key) for row in values], pa.string()) for key in keys}
    return columns


def validation_files(
    kind: str, rows: dict[str, Any], ids: pa.Array, motifs: TextArray, valid: BoolArray
) -> Iterator[File]:
    """`rows` are the columns of events.csv; the other arguments have one entry per event of this type."""
    sites = {f"exon{a}-exon{b}_splice_site": motifs[:, slot] for (a, b), slot in TYPES[kind].junctions.items()}
    yield csv_file(f"index/{kind.lower()}/splice_sites.csv", {"": ids} | sites)
    table = pa.table(rows)
    table = table.filter(pc.is_in(table["event_id"], ids.filter(valid)))
    yield csv_file(f"index/{kind.lower()}/validated/events.csv", dict(zip(rows, table.columns, strict=True)))
