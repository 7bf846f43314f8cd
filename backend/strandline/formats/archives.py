"""Many files that arrive as a folder, a zip or a tar archive."""

import errno
import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.text import open_bytes

MAX_FILES = 100_000
MAX_EXPANDED_BYTES = 500 << 30
MAX_EXPANSION = 200
"""Times its own size that an archive may grow to, beyond the first gibibyte. Genomic text reaches about 20."""

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_INDEXES = (".bai", ".crai", ".csi", ".tbi", ".fai", ".gzi")
_LONG_HEADERS = (b"x", b"X", b"g", b"L", b"K")
_LONGEST_HEADER = 16 << 20


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read a header into memory at whatever size is claimed."""
        if self.type in _LONG_HEADERS and self.size > _LONGEST_HEADER:
            raise tarfile.ReadError("endless header")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def is_archive(source: Source) -> bool:
    return source.name.lower().endswith(_ARCHIVES)


def is_clutter(name: str) -> bool:
    """Indexes, and the hidden files that desktops leave in folders."""
    parts = PurePosixPath(name).parts
    hidden = any(part.startswith((".", "~$")) or part in {"__MACOSX", "Thumbs.db"} for part in parts)
    return hidden or name.lower().endswith(_INDEXES)


def folder_files(folder: Path) -> list[Source]:
    """Every file below a folder, named by its path from the folder's parent."""
    found = []
    for path in folder.rglob("*"):
        inside = path.relative_to(folder).as_posix()
        if path.is_file() and not is_clutter(inside):
            found.append(Source(f"{folder.resolve().name.lstrip('.')}/{inside}", path))
            if len(found) > MAX_FILES:
                raise _too_many(folder.name)
    return found


def unpack(archive: Source, scratch: Path) -> list[Source]:
    """Unpack an archive's regular files. They are stored under numbers, so no name can reach the disk."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    unpacked: list[Source] = []
    expanded = 0
    try:
        for count, (name, size, content) in enumerate(_members(archive), 1):
            path = PurePosixPath(name.replace("\\", "/"))
            if path.is_absolute() or ".." in path.parts:
                raise InputError(
                    f"The archive's member {clipped(name)!r} points outside the archive.",
                    code="archive-escapes",
                    source=archive.name,
                    hint="Pack the files again from inside their folder.",
                )
            _check_extent(archive, count, expanded := expanded + size)
            if content is not None and not is_clutter(str(path)):
                unpacked.append(Source(str(path), folder / str(count)))
                with unpacked[-1].path.open("wb") as out:
                    shutil.copyfileobj(content, out, 1 << 20)
    # zipfile raises RuntimeError for a password and for an unknown compression method.
    except (
        tarfile.TarError,
        zipfile.BadZipFile,
        EOFError,
        OSError,
        RuntimeError,
        UnicodeDecodeError,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        # A damaged offset makes zipfile seek to before the file's start; any other number is the disk's fault.
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        raise InputError(
            "The archive is cut short, damaged or locked with a password.",
            code="damaged-archive",
            source=archive.name,
            hint="Pack or copy it again.",
        ) from None
    return unpacked


def _members(archive: Source) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Name, size and content of each member; folders and links have no content."""
    links = []
    if archive.name.lower().endswith(".zip"):
        with zipfile.ZipFile(archive.path) as zipped:
            _check_extent(archive, len(zipped.infolist()), sum(entry.file_size for entry in zipped.infolist()))
            for entry in zipped.infolist():
                if is_link := stat.S_ISLNK(entry.external_attr >> 16):
                    links.append(entry.filename)
                with zipped.open(entry) as content:
                    yield entry.filename, entry.file_size, None if is_link or entry.is_dir() else content
    else:
        with open_bytes(archive) as stream, tarfile.open(fileobj=stream, mode="r|", tarinfo=_Member) as tarred:
            for member in tarred:
                if member.islnk():
                    raise InputError(
                        f"The archive stores {clipped(member.name)!r} as a link to another file.",
                        code="archive-link",
                        source=archive.name,
                        hint="Pack it again with tar's --hard-dereference option.",
                    )
                if member.issym():
                    links.append(member.name)
                yield member.name, member.size, tarred.extractfile(member) if member.isfile() else None
            # tarfile takes a cut between two members for the end; a whole archive closes with zeros.
            if tarred.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("no end marker")
    if links:
        notify(
            "archive-links",
            f"{archive.name}: left out {listing(links)}, which the archive holds only as links.",
            count=len(links),
            level="warning",
        )


def _check_extent(archive: Source, members: int, expanded: int) -> None:
    if members > MAX_FILES:
        raise _too_many(archive.name)
    if expanded > (limit := min(MAX_EXPANDED_BYTES, (1 << 30) + MAX_EXPANSION * archive.path.stat().st_size)):
        raise InputError(
            f"The archive expands past its limit of {limit / 2**30:,.1f} GB.",
            code="archive-too-large",
            source=archive.name,
            hint="Give the files themselves, each compressed with gzip if you like.",
        )


def _too_many(name: str) -> InputError:
    return InputError(
        f"There are more files here than the limit of {MAX_FILES:,}.",
        code="too-many-files",
        source=name,
        hint="Give only the files to analyse.",
    )
