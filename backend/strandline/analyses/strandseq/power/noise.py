"""The noise of the libraries that an experiment is planned with."""

from dataclasses import dataclass

from strandline.analyses.strandseq.model.likelihood import drift_over


@dataclass(frozen=True)
class Noise:
    p: float
    background: float
    fine_drift: float
    local_drift: float
    broad_drift: float

    def drift(self, bases: float) -> float:
        return drift_over(bases / 1e6, self.fine_drift, self.local_drift, self.broad_drift)
