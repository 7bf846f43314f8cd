"""The compiled scanner gives what Arrow gives, or declines."""

import random

import pyarrow as pa
import pytest

from strandline.formats.tables.columns import _parse as by_arrow
from strandline.formats.tables.scan import scan_columns

NAME = pa.dictionary(pa.int32(), pa.string())
NUMBERS = {
    "name": NAME,
    "unread": None,
    "small": pa.int32(),
    "context": NAME,
    "large": pa.int64(),
    "real": pa.float64(),
}
LAYOUTS = [(NUMBERS | {"text": pa.string()}, "\t"), (NUMBERS, ","), (NUMBERS, " "), ({"text": pa.string()}, "\t")]


def written_rows(rng, columns, separator, count, names=3):
    fields = {
        "name": lambda: "chr" + "1" * rng.randrange(names),
        "unread": lambda: rng.choice(["", "33.3", "-"]),
        "small": lambda: rng.randrange(10 ** rng.randint(1, 9)),
        "context": lambda: rng.choice(["", "CG", "CHG"]),
        "large": lambda: rng.randrange(10 ** rng.randint(1, 18)),
        "real": lambda: rng.randrange(10 ** rng.randint(1, 15)),
        "text": lambda: f'gene_id "{"g" * rng.randrange(100)}";' * (rng.random() < 0.9),
    }
    rows = (separator.join(str(fields[name]()) for name in columns) for _ in range(count))
    return "".join(row + rng.choice(["\n", "\n", "\r\n", "\n\n"]) for row in rows).encode()


@pytest.mark.parametrize(("columns", "separator"), LAYOUTS)
def test_tidy_rows_are_scanned(columns, separator):
    text = written_rows(random.Random(1), columns, separator, 300)
    scanned = scan_columns(text, columns, separator)
    scanned.validate(full=True)
    assert scanned.equals(by_arrow(text, columns, separator))


@pytest.mark.parametrize(("names", "rows"), [(400, 1000), (100, 3000)])
def test_very_many_or_restless_names_are_declined(names, rows):
    assert scan_columns(written_rows(random.Random(1), NUMBERS, ",", rows, names), NUMBERS, ",") is None


@pytest.mark.parametrize(("columns", "separator"), LAYOUTS)
def test_a_damaged_row_is_never_read_differently(columns, separator):
    rng, declined = random.Random(2), 0
    damage = [b"", b"\t", b"\n", b"\r", b" ", b",", b"\xff", "é".encode(), b"-", b".", b"9", b"9" * 9, b"\0", b'"']
    for _ in range(500):
        text = written_rows(rng, columns, separator, 2)
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(damage) + text[at + rng.randrange(2) :]
        if (scanned := scan_columns(text, columns, separator)) is None:
            declined += 1
        else:
            assert scanned.equals(by_arrow(text, columns, separator)), text
    assert 50 < declined < 450
