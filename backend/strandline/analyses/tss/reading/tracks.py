"""Coverage tracks in any format. The content decides which, never the file's name."""

from strandline.analyses.tss.reading.grp import read_grp
from strandline.analyses.tss.reading.wiggle import read_wiggle
from strandline.contract.inputs import Source
from strandline.formats.bigwig import is_bigwig, read_bigwig
from strandline.formats.coverage import CoverageTrack


def read_track(
    source: Source, column: str = "", *, start_only: bool = False, first: int | None = None
) -> CoverageTrack:
    """Read a file, or the named `column` of a .grp file. With `start_only`, stop after a few megabytes.

    `first` is the number of the first base in plain columns, which do not declare it.
    """
    most_blocks = 1 if start_only else None
    if column:
        return read_grp(source, column, most_blocks)
    return read_bigwig(source, most_blocks) if is_bigwig(source) else read_wiggle(source, most_blocks, first)
