"""Start sites the slow way: one strand at a time, one position at a time."""

from math import exp, log, log2, log10

from scipy import stats


def step_scores(enriched, controls, conditions, circular):
    """The score of each candidate that may be called. A library is a list of starts from 5′ to 3′."""
    length = len(enriched[0])

    def at(libraries, position):
        return sum(library[position % length] for library in libraries) if circular or 0 <= position < length else 0

    def step_at(libraries, here):
        mean = sum(at(libraries, here - d) for d in range(4, 54)) / 50 + 0.02
        return -log10(max(stats.nbinom.sf(at(libraries, here) - 1, 0.5, 0.5 / (0.5 + mean)), 1e-300))

    def chance(k, m, odds, scatter):
        return stats.betabinom.logpmf(k, k + m, (1 + odds) / scatter**2, (1 + 1 / odds) / scatter**2)

    if controls:
        ratio, both = sum(map(sum, enriched)) / sum(map(sum, controls)), enriched + controls
        weights = {p: min(1, 10 / at(both, p)) for p in range(length) if at(both, p) and step_at(both, p) < 4}
        sums = [1 + sum(weight * at(kind, p) for p, weight in weights.items()) for kind in (enriched, controls)]
        background = sums[0] / sums[1]
    scores, candidates, strong = {}, 0, 0
    for here in range(length):
        k, m = at(enriched, here), at(controls, here)
        if k < 2 or any(at(enriched, here - d) >= k or at(enriched, here + d) > k for d in (1, 2, 3)):
            continue
        candidates, step, term = candidates + 1, step_at(enriched, here), 0
        if controls:
            enrichment = log2((k + ratio / (1 + ratio)) / (m + 1 / (1 + ratio)) / ratio)
            tested = k + m >= 30 and (k + m) / (1 + background) >= 8
            fails = tested and stats.binom.sf(k - 1, k + m, background / (1 + background)) >= 0.05
            if (enrichment < -1 and m >= 5) or k <= background * m or fails:
                continue
            strong += step >= 4 and k >= 5 and enrichment >= 1
            term = min(max(chance(k, m, background * exp(2), 0.7) - chance(k, m, background, 0.6), -6), 2)
        seen = sum(any(at([library], here + d) for d in (-1, 0, 1)) for library in enriched)
        lone = 2 * seen <= len(enriched)
        scores[here] = 1.5 * log(min(max(step, 0.25), 50)) + term - 3 - 2 * lone - log(conditions)
    prior = 0.5 * log(max(strong / candidates, 0.005)) - 0.25 if controls else 0
    return {here: score + prior for here, score in scores.items()}


def pooled(scores_by_condition, threshold):
    """Positions kept when the calls of all conditions are taken best first."""
    calls = [(-score, at) for scores in scores_by_condition for at, score in scores.items() if score >= threshold]
    kept = []
    for _, position in sorted(calls):
        if all(abs(position - other) > 3 for other in kept):
            kept.append(position)
    return sorted(kept)


def classes(sites, genes, max_utr, reach, nearest_wins):
    """Rows of (position, strand, class, gene, UTR).

    Sites are (position, strand, height) and genes (name, start, end, strand).
    """
    rows, leaders = [], {}
    for position, strand, height in sites:
        own = []
        same = [(name, start, end) for name, start, end, side in genes if side == strand]
        opposite = [(name, start, end) for name, start, end, side in genes if side != strand]
        ahead = [
            (start - position, start, name) if strand == "+" else (position - end, end, name)
            for name, start, end in same
        ]
        if near := [gene for gene in ahead if 0 <= gene[0] <= max_utr]:
            utr, first_base, name = min(near, key=lambda gene: gene[0])
            low, high = sorted([position, first_base])
            if not any(low < start and end < high for _, start, end in opposite):
                leaders.setdefault(name, []).append((-height, utr if nearest_wins else position, position, strand, utr))
                own.append(None)
        for name, start, end in same:
            if start <= position <= end and position != (start if strand == "+" else end):
                own.append((position, strand, "internal", name, None))
        own += [
            (position, strand, "antisense", name, None) for name, a, b in opposite if a - reach <= position <= b + reach
        ]
        rows += filter(None, own or [(position, strand, "orphan", None, None)])
    for name, found in leaders.items():
        for rank, (_, _, position, strand, utr) in enumerate(sorted(found)):
            rows.append((position, strand, "secondary" if rank else "primary", name, utr))
    return rows


def matched(calls, reference, tolerance):
    """One-to-one pairs of (replicon, position, strand), nearest first."""
    pairs, free = {}, set(reference)
    for distance in range(tolerance + 1):
        for sign in (-1, 1):
            for call in calls:
                replicon, position, strand = call
                partner = (replicon, position + sign * distance * (1 if strand == "+" else -1), strand)
                if call not in pairs and partner in free:
                    pairs[call] = partner
                    free.remove(partner)
    return pairs
