"""How workbooks are read, and which text a spreadsheet would run."""

import datetime
import errno
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from strandline.contract.errors import InputError, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

FORMULA = r"^(?:[=@].|[-+](?:[\pL=@$(]|.*[(|!]|[\d.]+[-+*/^&]))"
"""Text that a spreadsheet would run (RE2 syntax). A strand sign, ``-12`` and ``-~A`` are left alone."""

MAX_WORKBOOK_BYTES = 1 << 30
MAX_SPARSE_CELLS = 10_000_000
"""That a nearly empty sheet may span. Each takes 32 bytes of memory, filled or not."""

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NOTES = re.compile(r"(?i)read\W?me|notes?|info(rmation)?|about|legend|key|cover|contents|description|instructions")
_SAMPLED_ROWS = 100
_EXTENT = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,7})"')
_MERGED_DOWN = re.compile(rb'number-rows-spanned="(?!1")')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^<>/]*><(?:v|is|f)\b')
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError, RuntimeError, OSError)
"""zipfile raises these for damaged content, names and offsets, and for a password or an unknown version."""


def is_workbook(source: Source) -> bool:
    with source.path.open("rb") as stream:
        return stream.read(4) in (_ZIP, _OLE)


def read_workbook(source: Source) -> tuple[str, Iterator[list[str]]]:
    """The first visible sheet that holds a table: what to call it in messages, and its rows as text."""
    filled = _filled_sheets(source)
    if not filled:
        return source.name, iter(())
    sheet = next((sheet for sheet in filled if not _holds_notes(sheet)), filled[0])
    if others := [repr(other.name) for other in filled if other is not sheet]:
        message = f"{source.name}: read the sheet {sheet.name!r} and left out {listing(others)}."
        notify("other-sheets", message, count=len(others), level="warning")
    return f"{source.name} (sheet {sheet.name!r})" if others else source.name, _rows(sheet)


def cell_text(value: object) -> str:
    """Dates and times come out in ISO form."""
    match value:
        case float() if value.is_integer():
            return str(int(value))
        case datetime.timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)


def _filled_sheets(source: Source) -> list["CalamineSheet"]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(source)
        merges_known = not _is_plain_opendocument(source)
        with source.path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
            shown = [about.name for about in workbook.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=merges_known) for name in shown]
    except (CalamineError, *_DAMAGED_ZIP) as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):  # The fault is the disk's.
            raise
        if "Cell limit" in str(error):
            message = "A sheet spans more than 100 million cells, counting the empty ones, which is the limit."
            raise _too_large(source, message, "Delete any stray cell far from the table, or save it as text.") from None
        raise InputError(
            "This looks like a workbook or an archive, but it cannot be read as a workbook.",
            code="unreadable-workbook",
            source=source.name,
            hint="Save the table again as .xlsx without a password, or as tab-separated text. Unpack an archive.",
        ) from None
    return [sheet for sheet in sheets if sheet.height]


def _is_plain_opendocument(source: Source) -> bool:
    """Calamine cannot tell which cells of LibreOffice's own format are merged, and would read them as empty."""
    if not zipfile.is_zipfile(source.path) or not (content := zipfile.Path(source.path, "content.xml")).exists():
        return False
    if _MERGED_DOWN.search(content.read_bytes()):
        raise InputError(
            "This OpenDocument workbook has cells that are merged downwards, which cannot be read from that format.",
            code="unreadable-workbook",
            source=source.name,
            hint="Save it as .xlsx.",
        )
    return True


def _holds_notes(sheet: "CalamineSheet") -> bool:
    """A sheet that is named so, or has nothing but a column of sentences."""
    top = sheet.to_python(nrows=_SAMPLED_ROWS) if sheet.width == 1 else []
    lines = [str(row[0]).strip() for row in top if row[0] != ""]
    return bool(_NOTES.fullmatch(sheet.name.strip())) or 2 * sum(" " in line for line in lines) > len(lines)


def _rows(sheet: "CalamineSheet") -> Iterator[list[str]]:
    """A cell merged downwards, such as a group's name beside its samples, counts for each of its rows."""
    from python_calamine import CalamineError, CellError

    def text(value: object) -> str:
        if isinstance(value, float):  # Spreadsheets keep 15 digits; the rest is what made 9.3 9.300000000000001.
            return cell_text(float(f"{value:.15g}"))
        return value.value if isinstance(value, CellError) else cell_text(value)

    merges: dict[int, list[tuple[int, int]]] = {}
    with suppress(CalamineError):  # OpenDocument files do not report them.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            merges.setdefault(top, []).append((left, bottom))
    first_column = sheet.start[1] if sheet.start else 0
    held: list[tuple[int, int, str]] = []
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows):
        blank = values.count("") == len(values)
        cells = [""] * len(values) if blank else [value if isinstance(value, str) else text(value) for value in values]
        row = [""] * first_column + cells
        held = [merge for merge in held if merge[1] >= number]
        for column, _, value in held:
            row[column] = value
        held += [(column, bottom, row[column]) for column, bottom in merges.get(number, ()) if column < len(row)]
        yield row


def _check_size(source: Source) -> None:
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_WORKBOOK_BYTES:
                message = f"This workbook expands to {size >> 20:,} MB; the limit is {MAX_WORKBOOK_BYTES >> 20:,} MB."
                raise _too_large(source, message, "Save the table as tab-separated text.")
            for member in archive.infolist():
                if member.filename.startswith("xl/worksheets/sheet"):
                    _check_span(source, archive, member)


def _check_span(source: Source, archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> None:
    """A sheet that spans more cells than its file has bytes is nearly empty: a filled cell takes twenty or so."""
    most = max(MAX_SPARSE_CELLS, sheet.file_size)
    with archive.open(sheet) as stream:
        stated = _EXTENT.search(stream.read(4096))
    if stated and _column_number(stated[1]) * int(stated[2]) > most:
        # The stated extent includes cells that are only formatted, which cost nothing.
        rows, letters = 0, b"A"
        for cell in _FILLED_CELL.finditer(archive.read(sheet)):
            rows, letters = max(rows, int(cell[2])), max(letters, cell[1], key=_column_number)
        if _column_number(letters) * rows > most:
            message = (
                f"A nearly empty sheet reaches to row {rows:,} and column {letters.decode()}, "
                f"which is past the limit of {MAX_SPARSE_CELLS:,} cells for such a sheet."
            )
            raise _too_large(source, message, "Delete any stray cell far from the table, or save it as text.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _too_large(source: Source, message: str, hint: str) -> InputError:
    return InputError(message, code="workbook-too-large", source=source.name, hint=hint)
