"""Intervals that the user gives: to test, to exclude, to keep, or to compare exchanges with."""

import re
import tempfile
from pathlib import Path

import pandas as pd

from strandline.analyses.strandseq.inputs import Intervals
from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.bed import COLUMNS, read_bed
from strandline.formats.tables.workbook import is_workbook
from strandline.formats.text import read_lines
from strandline.genome.positions import LAST_POSITION

# A region such as chr1:100-200 is no name, and is refused as BED.
_LONE_NAME = re.compile(r'(?!.*:\d+-\d)\s*"?([^\s,;"#]+)"?[\s,;]*')


def read_intervals(given: Intervals, bins: Bins, field: str, *, most: int | None = None) -> pd.DataFrame:
    source = given.file.name if given.files else None
    intervals = read_bed(given.source, max_rows=most and most + 2)  # One may be a header.
    if most and len(intervals) > most:
        message = f"There are more intervals to test than the limit of {most:,}."
        raise InputError(message, code="too-many-intervals", source=source, field=field, hint="Test fewer at a time.")
    return _noting_others(intervals, bins, source or field)


def read_excluded(given: Intervals, bins: Bins) -> pd.DataFrame:
    return _noting_others(with_whole_sequences(given.source), bins, given.file.name if given.files else "exclude")


def with_whole_sequences(source: Source | pd.DataFrame) -> pd.DataFrame:
    """BED in which a line with only a name stands for all of that sequence, as in MosaiCatcher's exclude files."""
    if isinstance(source, pd.DataFrame) or is_workbook(source):
        return read_bed(source)
    names: list[str] = []
    with tempfile.TemporaryDirectory(prefix="strandline-bed-") as scratch:
        rest, has_intervals = Source(source.plain_name, Path(scratch) / "rest"), False
        with rest.path.open("w", encoding="utf-8") as out:
            for line in read_lines(source):
                if lone := _LONE_NAME.fullmatch(line):
                    names.append(lone[1])
                has_intervals |= not lone and bool(line.strip()) and not line.startswith("#")
                # An empty line in its place keeps the others' numbers.
                out.write("\n" if lone else line)
        if not names:
            return read_bed(source)
        whole = pd.DataFrame({"chrom": names, "start": 0, "end": LAST_POSITION}).reindex(columns=COLUMNS, fill_value="")
        return pd.concat([read_bed(rest), whole], ignore_index=True) if has_intervals else whole


def _noting_others(intervals: pd.DataFrame, bins: Bins, source: str) -> pd.DataFrame:
    if len(elsewhere := intervals["chrom"][bins.numbers(intervals["chrom"]) < 0]):
        message = (
            f"{source}: {len(elsewhere):,} of {counted(len(intervals), 'interval')} lie on sequences "
            f"that are not analysed, such as {listing(elsewhere.unique(), 3)}."
        )
        if len(elsewhere) == len(intervals):
            notify("intervals-elsewhere", message, count=len(elsewhere), level="warning")
        else:
            notify("intervals-elsewhere", message, count=len(elsewhere))
    return intervals
