"""The usual record of a large cohort: GT alone, diploid and with under ten alleles, in four bytes a sample."""

import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel

_TAB, _DOT, _SLASH, _BAR, _ZERO = b"\t./|0"


def parse_calls(fields: bytes, alleles: int) -> IntArray | None:
    """Shape (samples, 2), with -1 for a missing allele; None unless each four bytes are a tab and such a call."""
    numbers = np.empty((len(fields) // 4, 2), np.int16)
    return numbers if _parse(np.frombuffer(fields, np.uint8), min(alleles, 10), numbers) else None


@kernel
def _parse(text: IntArray, alleles: int, numbers: IntArray) -> bool:
    fits = True
    for sample in range(len(numbers)):
        fits &= (text[4 * sample] == _TAB) & ((text[4 * sample + 2] == _SLASH) | (text[4 * sample + 2] == _BAR))
        for side in range(2):
            letter = text[4 * sample + 1 + 2 * side]
            fits &= (letter == _DOT) | (_ZERO <= letter < _ZERO + alleles)
            numbers[sample, side] = -1 if letter == _DOT else letter - _ZERO
    return fits


def calls_text(numbers: IntArray, joint: str) -> bytes:
    """The reverse of `parse_calls`. A call with a missing allele has no phase."""
    text = np.empty(4 * len(numbers), np.uint8)
    _write(np.ascontiguousarray(numbers, np.int16), ord(joint), text)
    return text.tobytes()


@kernel
def _write(numbers: IntArray, joint: int, text: IntArray) -> None:
    for sample in range(len(numbers)):
        text[4 * sample] = _TAB
        text[4 * sample + 2] = _SLASH if min(numbers[sample, 0], numbers[sample, 1]) < 0 else joint
        for side in range(2):
            text[4 * sample + 1 + 2 * side] = _DOT if numbers[sample, side] < 0 else _ZERO + numbers[sample, side]
