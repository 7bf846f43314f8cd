"""What a result records about its inputs: each one's name, size and SHA-256."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Event

from strandline.contract.file_jobs import map_files
from strandline.contract.inputs import Input, Source
from strandline.contract.parallel import map_chunks, spans
from strandline.results.manifest import InputEntry
from strandline.results.result import Result

_BLOCK = 1 << 20
_MANY_FILES, _MOST_GROUPS = 32, 64


@contextmanager
def recording(
    handles: Mapping[str, Input], threads: int, *, on_cluster: bool = False
) -> Iterator[dict[str, list[InputEntry]]]:
    """Give a record that is whole once the block has ended.

    With a thread to spare, files are hashed meanwhile, which fills the time that a run spends on imports. On a
    cluster the workers hash an input of many files, or the run could be no quicker than this machine reads them all.
    """
    record: dict[str, list[InputEntry]] = {}
    files = [file for handle in handles.values() for file in handle.files]
    many = [file for handle in handles.values() if len(handle.files) >= _MANY_FILES for file in handle.files]
    sent = dict.fromkeys(file for file in many if on_cluster and not file.sha256)
    failed = Event()
    digest = partial(_digest, failed=failed)
    with ThreadPoolExecutor(1) as spare:
        early = {file: spare.submit(digest, file) for file in files if file not in sent} if threads > 1 else {}
        try:
            yield record
            digests = _from_workers(list(sent)) if sent else {}
            late = [file for file in files if file not in digests and (file not in early or early[file].cancel())]
            digests |= zip(late, map_chunks(digest, late), strict=True)
            digests |= {file: started.result() for file, started in early.items() if file not in digests}
        except BaseException:
            # A refusal must not wait for a hundred gigabytes to be hashed.
            failed.set()
            raise
    for name, handle in handles.items():
        record[name] = [
            InputEntry(name=file.name, sha256=digests[file], size=file.path.stat().st_size) for file in handle.files
        ] or [_other_entry(handle)]


def _digest(file: Source, failed: Event) -> str:
    digest = hashlib.sha256()
    with file.path.open("rb", buffering=0) as stream:
        while not file.sha256 and not failed.is_set() and (block := stream.read(_BLOCK)):
            digest.update(block)
    return file.sha256 or digest.hexdigest()


def _from_workers(files: list[Source]) -> dict[Source, str]:
    """They need not see the files of an input that they had no work on, so they get paths, which are not checked."""
    paths = [str(file.path.absolute()) for file in files]
    groups = [paths[span] for span in spans(len(paths), max(1, len(paths) // _MOST_GROUPS))]
    found = chain.from_iterable(map_files(digests_if_seen, groups, None, stage="Recording the inputs"))
    return {file: digest for file, digest in zip(files, found, strict=True) if digest}


def digests_if_seen(paths: list[str], _: None) -> list[str | None]:
    return [_digest(Source.of(Path(path)), Event()) if os.access(path, os.R_OK) else None for path in paths]


def _other_entry(handle: Input) -> InputEntry:
    if (result := handle.result) is None:
        return InputEntry(name=f"a {type(handle.loaded).__name__} in memory")
    return InputEntry(name=result.manifest.title, sha256=result_digest(result), analysis=result.analysis)


def result_digest(result: Result) -> str:
    """The SHA-256 of a result's manifest, which names it as the input of later runs."""
    return hashlib.sha256(result.manifest.model_dump_json(indent=2).encode()).hexdigest()
