"""Bytes to text, the same way for every format: UTF-8, plain or compressed."""

import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from isal.igzip_lib import IsalError
from xopen import xopen

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source

MAX_LINE_CHARACTERS = 1 << 26

# The empty block that ends every BGZF file (SAM specification, 4.1.2).
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


@contextmanager
def open_text(source: Source) -> Iterator[IO[str]]:
    """Open a text file with any line ending. Faults met while reading become input errors."""
    with open_bytes(source) as binary, io.TextIOWrapper(binary, encoding="utf-8-sig") as stream:
        yield stream


@contextmanager
def open_bytes(source: Source) -> Iterator[IO[bytes]]:
    """Open a file decompressed, for a columnar parser. Faults met while reading become input errors."""
    # Opened by number, the file has no name, so xopen goes by its content.
    with (
        _explained(source),
        os.fdopen(os.open(source.path, os.O_RDONLY), "rb") as file,
        xopen(file, "rb", threads=0) as stream,
    ):
        # A BAM is opened here only to be recognised, and its own reader reports a cut.
        if _lacks_bgzf_end(file) and not stream.peek(4).startswith(b"BAM\x01"):  # type: ignore[attr-defined]
            raise damaged(source)
        yield stream


def read_lines(source: Source) -> Iterator[str]:
    """Each line with its ending, in bounded memory whatever the file holds."""
    with open_text(source) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise line_too_long(source, number)
            if "\0" in line:
                raise _not_text(source)
            yield line


def line_too_long(source: Source, line: int) -> InputError:
    return InputError(
        f"This line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.",
        code="line-too-long",
        source=source.name,
        line=line,
        hint="Check that this is the file you meant to give.",
    )


def damaged(source: Source) -> InputError:
    return InputError(
        "The compressed file is cut short or damaged.",
        code="damaged-file",
        source=source.name,
        hint="Copy or download it again.",
    )


def is_bgzf(start: bytes) -> bool:
    return start[:4] == _BGZF_END[:4] and start[10:16] == _BGZF_END[10:16]


def _lacks_bgzf_end(file: IO[bytes]) -> bool:
    """A BGZF file that was cut between two blocks is still valid gzip: only the missing end marker tells."""
    if not is_bgzf(os.pread(file.fileno(), 16, 0)):
        return False
    last = max(0, os.fstat(file.fileno()).st_size - len(_BGZF_END))
    return os.pread(file.fileno(), len(_BGZF_END), last) != _BGZF_END


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise _not_text(source) from None
    except (EOFError, OSError, zlib.error, IsalError, lzma.LZMAError) as error:  # type: ignore[misc]
        # Decompressors raise OSError without a number; with one, the fault is the disk's.
        if getattr(error, "errno", None):
            raise
        raise damaged(source) from None


def _not_text(source: Source) -> InputError:
    return InputError(
        "This file is not UTF-8 text.",
        code="not-utf8",
        source=source.name,
        hint='Save it as UTF-8 (in Excel, "CSV UTF-8"), or give the workbook itself.',
    )
