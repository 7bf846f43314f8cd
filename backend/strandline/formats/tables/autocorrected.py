"""Names that a spreadsheet took for dates or times: ``SEPT2`` became ``2-Sep``, and ``24:02`` became ``24:02:00``."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify

_MONTH = "(?:jan|feb|fev|fév|mar|mär|mrz|apr|abr|avr|may|mai|jun|jul|aug|ago|sep|oct|okt|nov|dec|dez|dic|déc)[ts]?"
_DAY = "(?:[0-2]?[0-9]|3[01])"
# Arrow's RE2 reads this pattern too.
DATE = re.compile(
    rf"(?i)^(?:{_DAY}[-. ]+{_MONTH}\.?(?:[-. ][0-9]{{2,4}})?|{_MONTH}[-. ]+[0-9]{{2}}"
    rf"|(?:(?:19|20)[0-9]{{2}}[-/]{_DAY}[-/]{_DAY}|{_DAY}[-/.]{_DAY}[-/.](?:19|20)[0-9]{{2}})"
    r"(?:[ T][0-9:]+(?: ?[AP]M)?)?)$"
)
# No HLA name has a later field of 00, which is where a spreadsheet puts the seconds.
_TIME = re.compile(r"(?i)(?!0?0:00$)\d+:(?:\d\d:)?00(?:[.,]0+)?|\d+:[\d:]+(?: ?[AP]M|[.,]\d+)|\d+ days?,? [\d:]+")
_DAY_FRACTION = re.compile(r"\d[.,]\d{5,}")

RETYPE = "Go back to the original typings, and format the columns as text before you paste or open them."


def is_date_or_time(text: str) -> bool:
    """Also true for a time that is shown as the part of a day that it is, ``0.084027778``."""
    if _DAY_FRACTION.fullmatch(text):
        minutes = float(text.replace(",", ".")) * 24 * 60
        return abs(60 * minutes - round(60 * minutes)) < 0.05 or abs(minutes - round(minutes)) < 0.01
    return bool(_TIME.fullmatch(text) or DATE.match(text))


def warn_of_dates(names: Iterable[str], kind: str, source: str) -> None:
    """They cannot be mended: ``1-Mar`` was MARCH1 or MARC1. Where all names are dates, they are meant to be."""
    distinct = pa.array(list(names), pa.large_string()).unique()
    dates = distinct.filter(pc.match_substring_regex(distinct, DATE.pattern))
    if 0 < len(dates) < len(distinct):
        notify(
            "names-like-dates",
            f"{source}: a spreadsheet seems to have turned {counted(len(dates), f'{kind} name')} into a date, as it "
            f"does with SEPT2 or 1-2: {listing(dates.to_pylist())}. Take the names from the original again.",
            count=len(dates),
            level="warning",
        )
