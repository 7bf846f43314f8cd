"""From first candidates to the highest likelihood: completion, search, and a last run to full convergence."""

from dataclasses import replace

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.completion import Completer
from strandline.analyses.haplotypes.model.em import FLOOR, Solution, climb, polish
from strandline.analyses.haplotypes.model.fit import Mode
from strandline.analyses.haplotypes.model.marginal import marginal_solution
from strandline.analyses.haplotypes.model.numbering import carried_over
from strandline.analyses.haplotypes.model.search import Search, anneal, contested, search_maxima
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import FloatArray
from strandline.contract.parallel import chunk_seeds
from strandline.contract.progress import report_progress

_ROUNDS = 3
_VAGUE_PAIRS = 1_000_000
"""The pairs that the last run shares among the rows with missing, hidden or ambiguous alleles."""


def beam_width(distinct: Typings) -> int:
    """The pairs kept for each row: small samples can afford many, and need them."""
    return int(np.clip(50_000 // len(distinct.weights), 32, 512))


def maximise(
    distinct: Typings, candidates: Candidates, frequencies: FloatArray, mode: Mode, seed: int, search: bool
) -> tuple[Candidates, Solution, Search]:
    """The final candidates, their solution, and how the search went. Without `search`, no chains are run."""

    def searched(candidates: Candidates, frequencies: FloatArray) -> Search:
        chains = 2 if mode == "windows" else 4
        return search_maxima(candidates, frequencies, seed, chains) if search else Search(frequencies, ())

    frequencies = climb(candidates, frequencies).frequencies
    if mode == "exact":
        found = searched(candidates, frequencies)
        report_progress("Converging")
        return candidates, polish(candidates, found.frequencies), found
    completer, keep = Completer.of(distinct), beam_width(distinct)
    for done, round_seed in enumerate(chunk_seeds(seed, _ROUNDS, 0)):
        report_progress("Completing haplotypes", done, _ROUNDS)
        candidates, frequencies = completer.complete(candidates, frequencies, keep=keep, most=keep)
        frequencies = _shaken(candidates, frequencies, round_seed)
    candidates, frequencies = completer.complete(candidates, frequencies, keep=keep, most=keep)
    found = searched(candidates, frequencies)
    report_progress("Converging")
    most = int(np.clip(_VAGUE_PAIRS // max(completer.vague_rows, 1), 32, 4096))
    before = candidates.haplotypes
    candidates, frequencies = completer.complete(candidates, found.frequencies, keep=keep, most=most)
    if found.rival is not None:
        found = replace(found, rival=carried_over(found.rival, before, candidates.haplotypes) + FLOOR)
    summed = ~distinct.typed & (candidates.sizes >= most)[:, None]
    summed[list(distinct.known_phase)] = False
    if not summed.any():
        return candidates, polish(candidates, frequencies), found
    near = polish(candidates, frequencies, precise=False)
    return candidates, marginal_solution(candidates, near.frequencies, summed), found


def _shaken(candidates: Candidates, frequencies: FloatArray, seed: int) -> FloatArray:
    """A short annealing move and a climb, which let new haplotypes take hold."""
    contest, numbers = contested(candidates, frequencies)
    start = anneal(contest, frequencies[numbers], seed, sweeps=60, hot=1.0, cold=0.2)
    shaken = np.full(len(frequencies), FLOOR)
    shaken[numbers] = climb(contest, start).frequencies
    return shaken
