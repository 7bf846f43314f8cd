"""Simulated dRNA-seq, read by read, so that the noise is that of real libraries and the true sites are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Coverage
from strandline.analyses.tss.model.study import Condition, Library, StartSiteStudy
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_stream

_CONDITIONS = ("exponential", "stationary", "heat", "cold", "salt", "starved")
_JITTER = np.arange(-2, 3)
_SURVIVAL = 0.5
"""The share of processed 5′ ends that outlast the treatment."""


@dataclass(frozen=True)
class SimulationPlan:
    length: int = 300_000
    depth: int = 300_000
    """Reads per Mb in each library."""
    noise: float = 1.0
    conditions: int = 2
    replicates: int = 2
    controls: bool = True
    seed: int = 1
    enrichment: float = 8.0
    """The median factor by which the treatment favours start sites over other 5′ ends."""


class Reads(NamedTuple):
    """One library. `start` is sorted and `end` excluded, both on the axis."""

    condition: str
    enriched: bool
    replicate: str
    start: IntArray
    end: IntArray


def log_normal(rng: np.random.Generator, median: float, sigma: float, size: int) -> FloatArray:
    return rng.lognormal(np.log(median), sigma, size)


def _room(axis: Axis, at: IntArray) -> IntArray:
    """Bases from each place to its strand's 3′ end, itself included."""
    replicon, position, reverse = axis.locate(at)
    return np.where(reverse, position, axis.lengths[replicon] - position + 1)


def simulate_study(axis: Axis, sequences: dict[str, bytes], sites: IntArray, plan: SimulationPlan) -> StartSiteStudy:
    def counted(reads: Reads) -> tuple[str, bool, Library]:
        change = np.bincount(reads.start, minlength=axis.size) - np.bincount(reads.end, minlength=axis.size)
        at = np.r_[0, np.flatnonzero(change)]
        coverage = Coverage(at.astype(np.int32), np.cumsum(change[at]).astype(np.float32))
        return reads.condition, reads.enriched, Library.of(axis, reads.replicate, "coverage", 1.0, coverage)

    conditions: dict[str, Condition] = {}
    for name, enriched, library in map_stream(counted, simulate_reads(axis, sites, plan)):
        condition = conditions.setdefault(name, Condition(name, [], []))
        (condition.enriched if enriched else condition.controls).append(library)
    return StartSiteStudy(axis, list(conditions.values()), sequences)


def simulate_reads(axis: Axis, sites: IntArray, plan: SimulationPlan) -> Iterator[Reads]:
    rng = np.random.default_rng([plan.seed, 1])
    strength = log_normal(rng, 1, 1.6, len(sites))
    spread = rng.dirichlet([0.1, 0.4, 5, 0.4, 0.1], len(sites))
    length = np.minimum(log_normal(rng, 1000, 0.8, len(sites)).clip(80, 8000).astype(np.int64), _room(axis, sites))
    parent = np.repeat(np.arange(len(sites)), rng.poisson(length / 500))
    cuts = sites[parent] + rng.integers(length[parent])
    cut_strength = plan.noise * log_normal(rng, 0.3, 1, len(cuts))
    site_gain = log_normal(rng, plan.enrichment * _SURVIVAL, 0.6, len(sites))
    cut_gain = log_normal(rng, _SURVIVAL, 0.6, len(cuts))
    # Ligation and fragmentation favour the same positions in every library.
    bias = (plan.noise * log_normal(rng, 0.49, 1.2, axis.size)).astype(np.float32)

    for name in _CONDITIONS[: plan.conditions]:
        level = strength * log_normal(rng, 1, 0.7, len(sites)) * (rng.random(len(sites)) > 0.15)
        covering = np.cumsum(np.bincount(np.r_[sites, sites + length], np.r_[level, -level], axis.size)).clip(min=0)
        bodies = (0.004 * covering + 0.0002).astype(np.float32) * bias
        for enriched in (True, False)[: 1 + plan.controls]:
            rate = bodies * (_SURVIVAL if enriched else 1)
            np.add.at(rate, sites[:, None] + _JITTER, (level * (site_gain if enriched else 1))[:, None] * spread)
            np.add.at(rate, cuts, level[parent] * cut_strength * (cut_gain if enriched else 1))
            for replicate in range(1, plan.replicates + 1):
                yield Reads(name, enriched, str(replicate), *_sequenced(rng, axis, rate, plan.depth))


def _sequenced(rng: np.random.Generator, axis: Axis, rate: FloatArray, depth: int) -> tuple[IntArray, IntArray]:
    """Poisson counts around a rate that a gamma factor varies from one library to the next."""
    running = np.cumsum(rate * rng.standard_gamma(10, len(rate), dtype=np.float32), dtype=np.float64)
    reads = rng.poisson(depth * axis.lengths.sum() / 1e6 * rng.uniform(0.7, 1.4))
    start = np.searchsorted(running, np.sort(rng.random(reads)) * running[-1])
    replicon, position, _ = axis.locate(start)
    start = start[(replicon >= 0) & (position <= axis.lengths.take(replicon, mode="clip"))]
    return start, start + np.minimum(rng.integers(25, 101, len(start)), _room(axis, start))
