"""The table of NMDP multiple-allele codes: lines that end in a code and what it stands for, ``AB  01/02``."""

from collections.abc import Collection

from strandline.contract.inputs import Source
from strandline.formats.text import read_lines


def read_nmdp_codes(source: Source, wanted: Collection[str]) -> dict[str, list[str]]:
    """Each wanted code's subtypes (``02``) or whole names (``02:01``). The full table has a million lines."""
    codes = {}
    for line in read_lines(source):
        fields = line.replace(",", " ").replace(";", " ").replace('"', "").split()
        if len(fields) >= 2 and fields[-2].upper() in wanted:
            codes[fields[-2].upper()] = fields[-1].split("/")
    return codes
