"""The noise of the libraries that an experiment is planned with."""

from dataclasses import dataclass

from strandline.analyses.strandseq.model.drift import drift_over


@dataclass(frozen=True)
class Noise:
    p: float
    background: float
    local_drift: float
    broad_drift: float

    def drift(self, bases: float) -> float:
        return float(drift_over(bases / 1e6, self.local_drift, self.broad_drift))
