"""The chance that a search of the genome reports a variant, from drawn reads judged as the search does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.events import CallRules, fewest_inverted
from strandline.analyses.strandseq.model.likelihood import FULL, Evidence, log_likelihoods
from strandline.analyses.strandseq.model.paths import LONGEST_INVERSION_MB
from strandline.analyses.strandseq.power.noise import Noise
from strandline.contract.arrays import FloatArray

_PLACES = 100
_CARRIERS_DRAWN, _NORMAL_DRAWN = 40, 4
_RULES = CallRules()


@dataclass(frozen=True)
class Draws:
    """Each array has shape (places of the variant on the bins, cells)."""

    ratio: FloatArray
    """The log-likelihood ratio to no variant."""
    excess: FloatArray
    """The depth over the normal one, less 1, in units of its standard deviation."""

    def mixed_with(self, other: "Draws") -> "Draws":
        """Cells of either kind, as a coin falls."""
        heads = np.random.default_rng(0).random(self.ratio.shape) < 0.5
        return Draws(np.where(heads, self.ratio, other.ratio), np.where(heads, self.excess, other.excess))


@dataclass(frozen=True)
class Search:
    status: int
    size: int
    depth: float
    noise: Noise
    bin_size: int
    total_cells: int
    seed: int

    def powers(self, cells: Sequence[int]) -> dict[str, list[tuple[float, float]]]:
        """By the carriers' state, for each number of them: that the event passes, and that a carrier is called."""
        ww, wc = (self._draw(self.status, ground, _CARRIERS_DRAWN) for ground in (st.WW, st.UNPHASED))
        normal = np.hstack([self._draw(0, ground, _NORMAL_DRAWN).ratio for ground in (st.WW, st.UNPHASED)])
        states = {"WW": ww, "WC": wc, "any": ww.mixed_with(wc)}
        return {state: [self._power(draws, normal, count) for count in cells] for state, draws in states.items()}

    def _draw(self, truth: int, ground: int, cells: int) -> Draws:
        random, noise, shape = np.random.default_rng([self.seed, truth, ground]), self.noise, (_PLACES, cells)
        # The search settles on the bins that the variant fills at least half of, or on the one that has most of it.
        start = (np.arange(_PLACES)[:, None] + 0.5) / _PLACES
        end = start + self.size / self.bin_size
        first = np.where(np.rint(end) > np.rint(start), np.rint(start), np.floor((start + end) / 2))
        bins = np.maximum(1, np.rint(end) - first)
        filled = (np.minimum(end, first + bins) - np.maximum(start, first)) / bins
        expected = np.broadcast_to(bins * self.bin_size * self.depth / 1e6, shape)
        forms = st.STATUSES[truth].classes(ground)
        form, drift = random.choice(list(forms), shape, p=list(forms.values())), noise.drift(self.size)
        wave = random.gamma(drift**-2, drift**2, shape) if drift else 1
        w, c = (
            random.negative_binomial(mean * noise.p / (1 - noise.p), noise.p)
            for weights in st.strand_weights(noise.background)
            for mean in [
                (filled * weights[form] + (1 - filled) * weights[st.GROUND_CLASS[ground]]) * expected * wave / 2
            ]
        )
        sums = np.zeros((w.size, 2, 3))
        sums[:, 1] = np.column_stack([w.ravel(), c.ravel(), expected.ravel()])
        pieces = np.column_stack([np.arange(w.size), np.tile([0, 1, ground], (w.size, 1))])
        about = np.tile([noise.p, noise.background, 0, 0, 0, drift], (w.size, 1))
        evidence = Evidence(sums, sums[:, :, 2].astype(np.float32), pieces, about, np.zeros((0, 3, 0)), self.size / 1e6)
        reference, changed = log_likelihoods(evidence, 0, 1, np.array([0, self.status]), FULL, 1.0)
        excess = ((w + c) / expected - 1) / np.sqrt(1 / (noise.p * expected) + drift**2)
        return Draws((changed - reference).reshape(shape), excess)

    def _power(self, draws: Draws, normal: FloatArray, carriers: int) -> tuple[float, float]:
        status, total = st.STATUSES[self.status], max(self.total_cells, carriers)
        one_homologue_inverted = status.kind == st.INVERSION and status.name != "inv_hom"
        if one_homologue_inverted and self.size > LONGEST_INVERSION_MB * 1e6:
            return 0.0, 0.0
        # Few carriers make several experiments of each place's cells. Very many are stood for by those that were drawn.
        drawn = min(carriers, draws.ratio.shape[1])
        used = draws.ratio.shape[1] // drawn * drawn
        ratio, excess = (values[:, :used].reshape(_PLACES, -1, drawn) for values in (draws.ratio, draws.excess))
        fraction = min(carriers / total, 1 - 0.5 / total)

        def terms(ratios: FloatArray) -> FloatArray:
            return np.asarray(np.logaddexp(np.log1p(-fraction), np.log(fraction) + ratios).mean(axis=-1))

        evidence = carriers * terms(ratio) + (total - carriers) * terms(normal).mean()
        if status.copies != status.ploidy:
            # What the same change of depth in all cells would explain.
            evidence -= (carriers * excess.mean(axis=-1)) ** 2 / (2 * total)
        called = (ratio >= special.logit(_RULES.min_posterior) - special.logit(fraction)).mean(axis=-1)
        fewest = fewest_inverted(total) if one_homologue_inverted else 1
        passes = (evidence >= _RULES.min_llr) & (np.rint(called * carriers) >= fewest)
        return float(passes.mean()), float((passes * called).mean())
