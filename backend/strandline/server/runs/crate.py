"""A run as one zip file, described by the Process Run Crate 0.5 profile of RO-Crate 1.1."""

import hashlib
import io
import json
import time
import zipfile
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from pydantic_core import to_jsonable_python

from strandline.contract.inputs import Source
from strandline.results.manifest import InputEntry, Manifest
from strandline.results.result import Result
from strandline.server.downloads import TSV_ROWS
from strandline.server.runs.models import Run

METADATA = "ro-crate-metadata.json"
PROFILE = "https://w3id.org/ro/wfrun/process/0.5"
_CONTEXT = ["https://w3id.org/ro/crate/1.1/context", "https://w3id.org/ro/terms/workflow-run/context"]
_COMPRESSED = (".parquet", ".gz", ".bam", ".cram", ".zip", ".bw")
# Python's table of types depends on the machine, and takes a .vcf for a visiting card.
_TYPES = {
    ".json": "application/json",
    ".html": "text/html",
    ".tsv": "text/tab-separated-values",
    ".csv": "text/csv",
    ".gff3": "text/gff3",
    ".gz": "application/gzip",
    ".zip": "application/zip",
    ".parquet": "application/vnd.apache.parquet",
    **dict.fromkeys((".txt", ".vcf", ".bed", ".bedgraph", ".gff", ".gtf", ".fa", ".fasta", ".sizes"), "text/plain"),
}
_BLOCK_BYTES = 1 << 20

Entity = dict[str, Any]


class _Outbox(io.RawIOBase):
    """Keeps what zipfile writes until it is sent."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def crate(
    run: Run,
    result: Result,
    *,
    folders: Sequence[Path],
    log: Path,
    tables: Sequence[str],
    inputs: Mapping[str, Sequence[Source]],
) -> Generator[bytes]:
    """The zip file, block by block, with no copy on disk.

    It holds all that is in `folders`, the log, the result's `tables` as TSV, and those of its `inputs` that are given.
    """
    outbox, outputs = _Outbox(), []
    used, included = _inputs(result.manifest, inputs)
    with zipfile.ZipFile(outbox, "w") as archive:

        def pack(name: str, blocks: Iterable[bytes]) -> Generator[bytes, None, Entity]:
            digest, member = hashlib.sha256(), _member(name, run)
            with archive.open(member, "w", force_zip64=True) as out:
                for block in blocks:
                    out.write(block)
                    digest.update(block)
                    yield outbox.take()
            return _file(name, member.file_size, digest.hexdigest())

        for name, blocks in _outputs(result, folders, log, tables):
            outputs.append((yield from pack(name, blocks)))
        for name, (source, _) in included.items():
            yield from pack(name, _read(source.path))
        about = {
            "id": run.id,
            "name": run.name,
            "person": (run.started_by or run.account).name,
            "started": run.started,
            "ended": run.finished,
        }
        parts = [*outputs, *(entity for _, entity in included.values())]
        graph = _graph(result.manifest, to_jsonable_python(about), used, outputs, parts)
        yield from pack(METADATA, [json.dumps({"@context": _CONTEXT, "@graph": graph}, indent=1).encode()])
    yield outbox.take()


def _member(name: str, run: Run) -> zipfile.ZipInfo:
    """Always deflated, if only in name: some programs cannot find the end of a stored member that was streamed."""
    member = zipfile.ZipInfo(name, time.localtime((run.finished or run.created).timestamp())[:6])
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
    member._compresslevel = 0 if name.endswith(_COMPRESSED) else 1  # type: ignore[attr-defined]
    return member


def _outputs(
    result: Result, folders: Sequence[Path], log: Path, tables: Sequence[str]
) -> Iterator[tuple[str, Iterable[bytes]]]:
    for folder in folders:
        for path in filter(Path.is_file, sorted(folder.rglob("[!.]*"))):
            yield path.relative_to(folder).as_posix(), _read(path)
    if log.exists():
        yield "log.txt", _read(log)
    for table in tables:
        from strandline.results.tsv import table_as_tsv

        yield f"{table}.tsv", table_as_tsv(result, table, TSV_ROWS)


def _inputs(
    manifest: Manifest, given: Mapping[str, Sequence[Source]]
) -> tuple[list[Entity], dict[str, tuple[Source, Entity]]]:
    """An entity for each input, and those that are at hand under their names in the archive."""
    used, included = [], {}
    for slot, entries in manifest.inputs.items():
        at_hand = {source.sha256 or source.name: source for source in given.get(slot, ())}
        for number, entry in enumerate(entries, 1):
            entity = _input(slot, number, entry)
            if source := at_hand.get(entry.sha256 or "") or at_hand.get(entry.name):
                name = f"inputs/{slot}/{entry.name}"
                name = f"inputs/{slot}/{number}/{entry.name}" if name in included else name
                included[name], entity["@id"] = (source, entity), quote(name)
            used.append(entity)
    return used, included


def _read(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(partial(stream.read, _BLOCK_BYTES), b"")


def _graph(
    manifest: Manifest, about: Mapping[str, str], used: list[Entity], outputs: list[Entity], parts: list[Entity]
) -> list[Entity]:
    parameters = [_value("parameter", *pair) for pair in manifest.parameters.items() if pair[1] is not None]
    versions = [_value("version", *pair) for pair in manifest.versions.items()]
    papers = [
        {"@id": f"https://doi.org/{cited.doi}", "@type": "ScholarlyArticle", "name": cited.text}
        for cited in manifest.citations
        if cited.doi
    ]
    person = {"@id": "#person", "@type": "Person", "name": about["person"]}
    software = {
        "@id": f"#strandline-{manifest.analysis}",
        "@type": "SoftwareApplication",
        "name": f"strandline {manifest.analysis}",
        "description": f"{manifest.title}, method version {manifest.method_version}",
        "softwareVersion": manifest.versions["strandline"],
        "additionalProperty": _links(versions),
        "citation": _links(papers),
    }
    action = {
        "@id": f"#{about['id']}",
        "@type": "CreateAction",
        "name": about["name"],
        "description": manifest.methods,
        "agent": {"@id": person["@id"]},
        "instrument": {"@id": software["@id"]},
        "object": _links([*used, *parameters]),
        "result": _links(outputs),
        "startTime": about["started"],
        "endTime": about["ended"],
        "actionStatus": "http://schema.org/CompletedActionStatus",
    }
    root = {
        "@id": "./",
        "@type": "Dataset",
        "conformsTo": {"@id": PROFILE},
        "name": about["name"],
        "description": f"{manifest.title}: the result of one run of Strandline.",
        "datePublished": about["ended"],
        "license": "No licence is stated. Ask the person who made this run.",
        "hasPart": _links(parts),
        "mentions": _links([action]),
    }
    descriptor = {
        "@id": METADATA,
        "@type": "CreativeWork",
        "conformsTo": {"@id": "https://w3id.org/ro/crate/1.1"},
        "about": {"@id": "./"},
    }
    profile = {"@id": PROFILE, "@type": "CreativeWork", "name": "Process Run Crate", "version": "0.5"}
    return [descriptor, root, profile, action, software, person, *papers, *versions, *parameters, *used, *outputs]


def _file(name: str, size: int, sha256: str) -> Entity:
    return {
        "@id": quote(name),
        "@type": "File",
        "name": name,
        "encodingFormat": _TYPES.get(PurePosixPath(name).suffix.lower(), "application/octet-stream"),
        "contentSize": str(size),
        "sha256": sha256,
    }


def _input(slot: str, number: int, entry: InputEntry) -> Entity:
    what = f"The manifest of a result of {entry.analysis}, given as" if entry.analysis else "Given as"
    entity = {"@id": f"#input-{slot}-{number}", "@type": "File", "name": entry.name, "sha256": entry.sha256}
    return entity | {"description": f"{what} {slot}."} | ({"contentSize": str(entry.size)} if entry.size else {})


def _value(kind: str, name: str, value: Any) -> Entity:
    return {"@id": f"#{kind}-{name}", "@type": "PropertyValue", "name": name, "value": value}


def _links(entities: list[Entity]) -> list[Entity]:
    return [{"@id": entity["@id"]} for entity in entities]
