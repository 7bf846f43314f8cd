"""What a result records about its inputs: each one's name, size and SHA-256."""

import hashlib
from collections.abc import Container, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event

from strandline.contract.file_jobs import map_files
from strandline.contract.inputs import Input, Source
from strandline.contract.parallel import map_chunks
from strandline.results.manifest import InputEntry
from strandline.results.result import Result

_BLOCK = 1 << 20


@contextmanager
def recording(
    handles: Mapping[str, Input], threads: int, sent: Container[Source] | None = None
) -> Iterator[dict[str, list[InputEntry]]]:
    """Give a record that is whole once the block has ended.

    With a thread to spare, files are hashed meanwhile, which fills the time that a run spends on imports. Those that
    the block has `sent` to a cluster are hashed there, or no run could be quicker than this machine reads them all.
    """
    record: dict[str, list[InputEntry]] = {}
    files = [file for handle in handles.values() for file in handle.files]
    failed = Event()
    digest = partial(_digest, failed=failed)
    with ThreadPoolExecutor(1) as spare:
        early = {file: spare.submit(digest, file) for file in files} if threads > 1 and sent is None else {}
        try:
            yield record
            digests = {}
            if theirs := [file for file in files if file in (sent or ()) and not file.sha256]:
                digests = dict(zip(theirs, map_files(_digest, theirs, None, stage="Recording the inputs"), strict=True))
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


def _digest(file: Source, failed: Event | None) -> str:
    digest = hashlib.sha256()
    with file.path.open("rb", buffering=0) as stream:
        while not file.sha256 and not (failed and failed.is_set()) and (block := stream.read(_BLOCK)):
            digest.update(block)
    return file.sha256 or digest.hexdigest()


def _other_entry(handle: Input) -> InputEntry:
    if (result := handle.result) is None:
        return InputEntry(name=f"a {type(handle.loaded).__name__} in memory")
    return InputEntry(name=result.manifest.title, sha256=result_digest(result), analysis=result.analysis)


def result_digest(result: Result) -> str:
    """The SHA-256 of a result's manifest, which names it as the input of later runs."""
    return hashlib.sha256(result.manifest.model_dump_json(indent=2).encode()).hexdigest()
