"""Gabriel's blocks, by trying every run of sites with the whole likelihood of every pair."""

from itertools import combinations, product

import numpy as np


def d_prime_bounds(a, b):
    """From two sites' dosages. Each genotype's chance is a sum over the pairs of haplotypes that give it."""
    p, q = a.mean() / 2, b.mean() / 2
    counts = np.zeros((3, 3))
    np.add.at(counts, (a, b), 1)

    def log_likelihoods(largest):
        d = largest * np.linspace(0, 1, 101)
        frequency = {(1, 1): p * q + d, (1, 0): p * (1 - q) - d, (0, 1): (1 - p) * q - d, (0, 0): (1 - p) * (1 - q) + d}
        chances = np.zeros((3, 3, 101))
        for one, other in product(frequency, repeat=2):
            chances[one[0] + other[0], one[1] + other[1]] += frequency[one].clip(1e-10) * frequency[other].clip(1e-10)
        return (counts[:, :, None] * np.log(chances)).sum(axis=(0, 1))

    curve = max(map(log_likelihoods, (min(p * (1 - q), (1 - p) * q), -min(p * q, (1 - p) * (1 - q)))), key=np.max)
    mass = np.exp(curve - curve.max()) / np.exp(curve - curve.max()).sum()
    return max(0, np.argmax(mass.cumsum() > 0.05) - 1), min(100, 101 - np.argmax(mass[::-1].cumsum() > 0.05))


def blocks(dosages, positions):
    """(first, last) of each block. `dosages` has the shape (sites, people)."""
    bounds = {(i, j): d_prime_bounds(dosages[i], dosages[j]) for i, j in combinations(range(len(dosages)), 2)}
    taken = []
    for first, last in sorted(bounds, key=lambda ends: (positions[ends[0]] - positions[ends[1]], -ends[1])):
        size, span = last - first + 1, positions[last] - positions[first]
        pairs = [bounds[pair] for pair in combinations(range(first, last + 1), 2)]
        strong = sum(lower > {2: 80, 3: 50, 4: 50}.get(size, 70) and upper >= 98 for lower, upper in pairs)
        informative = strong + sum(upper < 90 for _, upper in pairs)
        if (
            bounds[first, last][0] >= 70
            and bounds[first, last][1] >= 98
            and span <= {2: 20_000, 3: 30_000}.get(size, 200_000)
            and informative >= {2: 1, 3: 3}.get(size, 6)
            and strong / informative > 0.95
            and all(last < start or end < first for start, end in taken)
        ):
            taken.append((first, last))
    return sorted(taken)
