"""The scale of age on which methylation changes at a steady pace."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from strandline.analyses.age.model.settings import Range, ScaleName
from strandline.contract.arrays import FloatArray

_LEAST_START = 0.02
"""As a share of the training ages' span: a logarithm must start somewhat before the youngest sample."""
_Curve = Callable[[Any], Any]
_BENDS: dict[str, tuple[_Curve, _Curve, _Curve]] = {
    "sqrt": (np.sqrt, np.square, lambda age: 0.5 / np.sqrt(age)),
    "log": (np.log, np.exp, lambda age: 1 / age),
}
"""Each function, its inverse and its derivative."""


@dataclass(frozen=True)
class AgeScale:
    """Turns ages into clock time and back.

    Clock time equals age at both ends of the training ages. Beyond them it follows its tangents, so that every age has
    a time, and the noise of an old cell is not blown up by an exponential.
    """

    name: ScaleName = "linear"
    training_ages: Range = (0.0, 1.0)

    @property
    def middle(self) -> float:
        return sum(self.training_ages) / 2

    def time(self, age: ArrayLike) -> FloatArray:
        age = np.asarray(age, dtype=float)
        if self.name == "linear":
            return age
        (bend, _, pace), (origin, start, stretch) = _BENDS[self.name], self._anchors
        inside = age.clip(*self.training_ages)
        bent = bend(inside - origin) + pace(inside - origin) * (age - inside)
        return np.asarray(self.training_ages[0] + stretch * (bent - start))

    def age(self, time: ArrayLike) -> FloatArray:
        time = np.asarray(time, dtype=float)
        if self.name == "linear":
            return time
        (_, unbend, pace), (origin, start, stretch) = _BENDS[self.name], self._anchors
        inside = time.clip(*self.training_ages)
        since_origin = unbend(start + (inside - self.training_ages[0]) / stretch)
        return np.asarray(origin + since_origin + (time - inside) / (stretch * pace(since_origin)))

    @property
    def _anchors(self) -> tuple[float, float, float]:
        """The age that counts as 0, the bent value of the youngest age, and clock time per unit of bent age."""
        youngest, oldest = self.training_ages
        origin = min(0.0, youngest - _LEAST_START * (oldest - youngest))
        start, end = _BENDS[self.name][0](np.array(self.training_ages) - origin)
        return origin, start, (oldest - youngest) / (end - start)
