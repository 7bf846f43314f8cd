"""Whatever is done to a valid file, its reader gives a result or an `InputError`.

For a longer hunt, set STRANDLINE_FUZZ_ROUNDS. NUMBA_BOUNDSCHECK=1, with a STRANDLINE_CACHE_DIR of its own, makes the
compiled scanners raise where they would read past an array.
"""

import os
import random
import re
from contextlib import suppress

import pytest

from strandline import InputError
from strandline.formats.tables import columns, tidy
from tests.fuzz.files import SAMPLES
from tests.support import written

ROUNDS = int(os.environ.get("STRANDLINE_FUZZ_ROUNDS", "12"))

WORDS = [
    *b"0 -1 1e999 -1e-999 nan inf 0.5 1,5 . - + NA NULL ? e 1e 2147483647 2147483648".split(),
    *b"4294967296 9223372036854775807 99999999999999999999 #N/A Total 45% 2-Jan chr1 id 01:01 0/1 %00 %FF".split(),
    *(text.encode() for text in ("", "é", "²", "٣", "İ", "\xa0", "\u2028", "\ufeff", "9" * 5000)),
]  # fmt: skip
MARKS = [bytes([byte]) for byte in b"\t\t\n\n\r ,;\"'#>=:/|+^~*_{}\0\x0b\x1c\x7f\x80\xff"]


def mutated(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        content = rng.choice([_in_bytes, _in_fields, _in_fields, _in_lines])(content, rng)
    return content


def _in_bytes(content, rng):
    at = rng.randrange(len(content) + 1)
    before, after, word = content[:at], content[at:], rng.choice([b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", bytes(4)])
    changes = [
        b"",
        after[rng.randint(1, 9) :],
        rng.choice(MARKS) + after,
        rng.randbytes(1) + after[1:],
        word + after[4:],
    ]
    return before + rng.choice(changes)


def _in_fields(content, rng):
    """Replaces one field, or all that are like it."""
    parts = re.split(rng.choice([rb"([\t,; \n])", rb"([^\w.])"]), content)
    at, word = rng.randrange(0, len(parts), 2), rng.choice([*WORDS, *rng.choices(parts, k=10)])
    everywhere = rng.random() < 0.2
    return b"".join(
        word if number == at or (everywhere and part == parts[at]) else part for number, part in enumerate(parts)
    )


def _in_lines(content, rng):
    lines = content.splitlines(keepends=True) or [b""]
    at, column = rng.randrange(len(lines)), rng.randrange(9)
    without_column = [re.sub(rb"^((?:[^\t,;]*[\t,;]){%d})[^\t,;\n]*" % column, rb"\1", line) for line in lines]
    shuffled = rng.sample(lines, len(lines))
    changes = [
        lines[:at],
        lines[at:],
        lines[:at] + lines[at + 1 :],
        lines[: at + 1] + lines[at:],
        shuffled,
        without_column,
    ]
    return b"".join(rng.choice(changes))


def read(sample, files, folder):
    return sample.read(*(written(folder, content, name) for name, content in sample.pack(files).items()))


def as_if_large(monkeypatch):
    """Large files go through other scanners, a block at a time."""
    monkeypatch.setattr(tidy, "LARGE_BYTES", 0)
    monkeypatch.setattr(columns, "BLOCK_BYTES", 48)


def mutation(kind, number):
    rng, files = random.Random(f"{kind} {number}"), SAMPLES[kind].files
    name = rng.choice(list(files))
    return files | {name: mutated(files[name], rng)}


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_changed_file_is_read_or_refused(tmp_path, monkeypatch, kind):
    sample = SAMPLES[kind]
    read(sample, sample.files, tmp_path)
    for number in range(ROUNDS):
        if number == ROUNDS // 2:
            as_if_large(monkeypatch)
        with suppress(InputError):
            read(sample, mutation(kind, number), tmp_path)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("bam", b"SM:s", b"SM:\xe9"),
        ("sam", b"@SQ", b"@CO\tby Jos\xe9\n@SQ"),
        ("zip", "é".encode(), b"\xff\xff"),
        ("starsolo", b"3 2 3", b"3 2 " + b"9" * 5000),
    ],
)
def test_what_longer_hunts_found(tmp_path, kind, old, new):
    sample = SAMPLES[kind]
    with pytest.raises(InputError):
        read(sample, {name: content.replace(old, new, 1) for name, content in sample.files.items()}, tmp_path)
