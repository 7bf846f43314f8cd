"""Wiggle (variableStep and fixedStep) and bedGraph, which may be mixed in one file.

A compiled scanner reads data lines and joins equal neighbours. It hands every other line to Python, so a
file with a declaration every few lines is read as quickly as one with a single declaration.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.contract.kernels import kernel
from strandline.formats.coverage import MOST_BASES, MOST_REPLICONS, Runs, Track, assemble_track, check_size
from strandline.formats.tables.columns import TextBlock, text_blocks

# A section's kind is the count of numbers on each of its lines.
_UNDECLARED, _FIXED, _VARIABLE, _BEDGRAPH = range(4)
_KIND, _REPLICON, _NEXT, _STEP, _SPAN, _AT, _LINE, _RUNS = range(8)
_TAB, _NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _LOWER_E = b"\t\n\r +-.09e"
_ONE = np.uintp(1)
_LINE_TEXT = re.compile(rb"([^\r\n]*)(?:\r\n?|\n)")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_SETTING = re.compile(r"""(\w+)\s*=\s*["']?([^\s"']+)""")
_TENS = 10.0 ** np.arange(301)


@kernel
def _scan(text: IntArray, name: IntArray, state: IntArray, runs: IntArray, values: FloatArray) -> None:
    """Add runs until the text ends or a line does not fit the section. The text ends in a newline.

    This is one function with unsigned indexes because a call or a check for each number would double its time.
    """
    kind, replicon, position, step, span = state[_KIND], state[_REPLICON], state[_NEXT], state[_STEP], state[_SPAN]
    at, line, count = np.uintp(state[_AT]), state[_LINE], state[_RUNS]
    last_end, last_value = -1.0, np.nan
    while kind != _UNDECLARED and at < len(text):
        to = at
        if kind == _BEDGRAPH:
            while to - at < len(name) and text[to] == name[to - at]:
                to += _ONE
            if to - at < len(name) or text[to] > _SPACE:
                break

        first = second = value = 0.0
        for _ in range(kind):
            while text[to] == _SPACE or text[to] == _TAB:
                to += _ONE
            sign = -1.0 if text[to] == _MINUS else 1.0
            to += np.uintp(text[to] == _MINUS or text[to] == _PLUS)
            opening, whole = to, 0
            while _ZERO <= text[to] <= _NINE:
                whole = 10 * whole + (text[to] - _ZERO)
                to += _ONE
            first, second, value = second, value, sign * whole if 0 < to - opening <= 18 else np.nan
            if text[to] > _SPACE:
                value, to = _decimal(text, opening)
                value *= sign

        start = first if kind == _BEDGRAPH else second - 1 if kind == _VARIABLE else float(position)
        end = second if kind == _BEDGRAPH else start + span
        while text[to] == _SPACE or text[to] == _TAB:
            to += _ONE
        to += np.uintp(text[to] == _RETURN and text[to + _ONE] == _NEWLINE)
        if (text[to] != _NEWLINE and text[to] != _RETURN) or np.isnan(value):
            break
        if not (0 <= start < end <= MOST_BASES and start == int(start) and end == int(end)):
            break
        if start != last_end or value != last_value:
            runs[count, 0], runs[count, 1], runs[count, 3], values[count] = replicon, int(start), line, value
            count += 1
        runs[count - 1, 2], runs[count - 1, 4] = int(end), line
        at, line, position, last_end, last_value = to + _ONE, line + 1, position + step, end, value
    state[_NEXT], state[_AT], state[_LINE], state[_RUNS] = position, at, line, count


@kernel
def _decimal(text: IntArray, at: np.uintp) -> tuple[float, np.uintp]:
    """A number with a point or an exponent (NaN if it is none), and where it ends."""
    value, digits, power, past_point = 0.0, 0, 0, False
    while _ZERO <= text[at] <= _NINE or (text[at] == _POINT and not past_point):
        if text[at] == _POINT:
            past_point = True
        else:
            value, digits, power = 10 * value + (text[at] - _ZERO), digits + 1, power - past_point
        at += _ONE
    if text[at] | 32 == _LOWER_E:
        direction, exponent = -1 if text[at + _ONE] == _MINUS else 1, 0
        at += _ONE + np.uintp(text[at + _ONE] == _MINUS or text[at + _ONE] == _PLUS)
        digits *= _ZERO <= text[at] <= _NINE
        while _ZERO <= text[at] <= _NINE:
            exponent = min(10 * exponent + (text[at] - _ZERO), 1000)
            at += _ONE
        power += direction * exponent
    scale = _TENS[min(abs(power), 300)]
    return ((value / scale if power < 0 else value * scale) if digits and text[at] <= _SPACE else np.nan), at


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.widths: set[int] = set()
        self.name = np.zeros(0, np.uint8)
        self.state = np.zeros(8, np.int64)
        self.state[_LINE] = 1

    def runs(self, blocks: Iterable[TextBlock]) -> Iterator[Runs]:
        for block in blocks:
            text = block.text if block.text.endswith(b"\n") else block.text + b"\n"
            characters = np.frombuffer(text, np.uint8)
            # Room for the shortest possible lines; the pages that stay untouched cost nothing.
            runs, values = np.empty((len(text) // 2 + 1, 5), np.int32), np.empty(len(text) // 2 + 1, np.float32)
            self.state[[_AT, _RUNS]] = 0
            while True:
                _scan(characters, self.name, self.state, runs, values)
                if not (line := _LINE_TEXT.match(text, int(self.state[_AT]))):
                    break
                if self._take(line[1].decode(errors="replace")):
                    self.state[_AT] = line.end()
                    self.state[_LINE] += 1
            replicon, start, end, first_line, last_line = runs[: self.state[_RUNS]].T
            yield Runs(replicon, start, end, values[: len(start)], first_line, last_line)

    def _take(self, line: str) -> bool:
        """Deal with a line that the scanner refused. False if it should now try that line again."""
        fields = line.split(maxsplit=5)
        if not fields or fields[0].startswith("#") or fields[0].lower() in ("track", "browser"):
            return True
        if fields[0].lower() in ("variablestep", "fixedstep"):
            self._declare(_FIXED if fields[0].lower() == "fixedstep" else _VARIABLE, line)
            return True
        if "\0" in line or "\ufffd" in line:
            raise self._error("This file is not UTF-8 text or bigWig.", "not-a-track", _WHAT_A_TRACK_IS)
        if len(fields) == 4 and not any(map(_NUMBER.fullmatch, fields)) and not self.names:
            return True
        name = line[: line.index(fields[0]) + len(fields[0])].encode()
        if len(fields) == 4 and (self.state[_KIND] != _BEDGRAPH or name != self.name.tobytes()):
            self.name = np.frombuffer(bytearray(name), np.uint8)
            self._open(_BEDGRAPH, fields[0])
            return False
        raise self._fault(fields, line)

    def _open(self, kind: int, name: str) -> None:
        if name not in self.numbers:
            self.numbers[name] = len(self.names)
            self.names.append(name)
            if len(self.names) > MOST_REPLICONS:
                check_size(self.source.name, [0] * len(self.names))
        self.state[_KIND], self.state[_REPLICON] = kind, self.numbers[name]

    def _declare(self, kind: int, line: str) -> None:
        given = {key.lower(): value for key, value in _SETTING.findall(line)}
        numbers = [given.get("start", "" if kind == _FIXED else "1"), given.get("step", "1"), given.get("span", "1")]
        if "chrom" in given and all(map(_NUMBER.fullmatch, numbers)):
            start, step, span = (min(float(number), 2.0 * MOST_BASES) for number in numbers)
            if start < 1:
                raise self._below_one(start)
            if min(step, span) >= 1 and start % 1 == step % 1 == span % 1 == 0:
                self._open(kind, given["chrom"])
                self.state[_NEXT], self.state[_STEP], self.state[_SPAN] = start - 1, step, span
                self.widths.add(int(max(step, span)))
                return
        raise self._error(
            f"The declaration {clipped(line)!r} is incomplete or has a step or span that is not 1, 2, 3, ...",
            "bad-declaration",
            "Write, for example, 'variableStep chrom=chr' or 'fixedStep chrom=chr start=1 step=1'.",
        )

    def _fault(self, fields: list[str], line: str) -> InputError:
        kind = int(self.state[_KIND])
        if kind == _UNDECLARED:
            return self._error(f"{clipped(line)!r} is not the start of a track.", "not-a-track", _WHAT_A_TRACK_IS)
        if len(numbers := fields[kind == _BEDGRAPH :]) != kind:
            expected = ("a value", "a position and a value", "a replicon, a start, an end and a value")[kind - 1]
            hint = "Check that the file is complete and holds one track."
            return self._error(f"This line is {clipped(line)!r}, but should be {expected}.", "wrong-field-count", hint)
        if wrong := [number for number in numbers if not _NUMBER.fullmatch(number)]:
            hint = "Write numbers with a decimal point, and leave out positions that have no value."
            return self._error(f"{clipped(wrong[0])!r} is not a number.", "bad-value", hint)
        places = [float(number) for number in numbers[:-1]] or [float(self.state[_NEXT] + 1)]
        if kind == _VARIABLE and places[0] < 1:
            return self._below_one(places[0])
        last = max(places) + (0 if kind == _BEDGRAPH else self.state[_SPAN] - 1)
        check_size(self.source.name, np.array([last]), int(self.state[_LINE]))
        hint = "Positions are whole numbers. In bedGraph the start counts from 0 and is less than the end."
        return self._error(f"{clipped(line)!r} does not give a position and a value.", "bad-position", hint)

    def _below_one(self, position: float) -> InputError:
        hint = "If the program that wrote this file counts from 0, add 1 to every position."
        return self._error(f"The position is {position:g}, but wiggle positions start at 1.", "position-zero", hint)

    def _error(self, message: str, code: str, hint: str) -> InputError:
        return InputError(message, code=code, source=self.source.name, line=int(self.state[_LINE]), hint=hint)


_WHAT_A_TRACK_IS = (
    "Give coverage as wiggle (with its variableStep or fixedStep lines), bedGraph, bigWig or .grp (with its "
    "'# BASE' line). From a BAM file, 'bedtools genomecov -bg -strand +' makes one strand's track."
)


def read_wiggle(source: Source, most_blocks: int | None = None) -> Track:
    reader = _Reader(source)
    track = assemble_track(source.name, reader.names, reader.runs(islice(text_blocks(source), most_blocks)))
    # Some programs pack equal neighbours into spans of every width, which loses nothing.
    return replace(track, declared_width=max(reader.widths, default=1) if len(reader.widths) < 4 else 1)


def write_wiggle(path: Path, replicons: Iterable[tuple[str, IntArray, IntArray]]) -> None:
    """A variableStep file from each replicon's name, 1-based positions and their counts."""
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", batch_size=65_536)
    with path.open("wb") as out:
        out.write(b"track type=wiggle_0\n")
        for name, positions, counts in replicons:
            out.write(f"variableStep chrom={name} span=1\n".encode())
            pyarrow.csv.write_csv(pa.table({"position": positions, "count": counts}), out, options)
