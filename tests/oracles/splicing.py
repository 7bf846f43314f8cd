"""Slow, obvious twins of the splicing code, on plain tuples of one chromosome and strand."""

import re
from collections import defaultdict
from itertools import pairwise, permutations


def junction(intron, strand):
    return f"junction:c:{intron[0]}-{intron[1]}:{strand}"


def event_ids(junctions, transcripts, strand, limit):
    """Every event's id with its type. `junctions` are introns, and `transcripts` sorted lists of exons."""
    annotated = {exon for exons in transcripts for exon in exons}
    gaps = {(a[1] + 1, b[0] - 1) for a in junctions for b in junctions if 2 <= b[0] - a[1] <= limit}
    exons = annotated | gaps
    starts, ends = {start for start, _ in exons}, {end for _, end in exons}

    def through(a, exon, b):
        kind = "exon" if exon in annotated else "novel_exon"
        parts = [
            junction((a, exon[0] - 1), strand),
            f"{kind}:c:{exon[0]}-{exon[1]}:{strand}",
            junction((exon[1] + 1, b), strand),
        ]
        return "@".join(parts if strand == "+" else parts[::-1])

    paths = [
        (before[0], (before[1] + 1, after[0] - 1), after[1])
        for before, after in permutations(junctions, 2)
        if (before[1] + 1, after[0] - 1) in exons and before[0] - 1 in ends and after[1] + 1 in starts
    ]
    found = {}
    for a, exon, b in paths:
        if (a, b) in junctions:
            found[f"isoform1={junction((a, b), strand)}|isoform2={through(a, exon, b)}"] = "SE"
        for other in (other for c, other, d in paths if (c, d) == (a, b) and exon[1] < other[0]):
            first, second = (exon, other) if strand == "+" else (other, exon)
            found[f"isoform1={through(a, second, b)}|isoform2={through(a, first, b)}"] = "MXE"

    spliced = [exons for exons in transcripts if len(exons) > 1]
    for far, near in permutations(junctions, 2):
        if far[1] == near[1] and far[0] < near[0] and far[1] + 1 in starts:
            own = [exon for exon in exons if exon[1] == near[0] - 1]
            site = any(start < far[0] for start, _ in own) or (
                not own and far[0] - 1 in ends and near[0] - far[0] < limit
            )
            terminal = {far[0] - 1, near[0] - 1} <= {exons[0][1] for exons in spliced}
            kinds = ("A5SS", "AFE") if strand == "+" else ("A3SS", "ALE")
        elif far[0] == near[0] and far[1] > near[1] and far[0] - 1 in ends:
            own = [exon for exon in exons if exon[0] == near[1] + 1]
            site = any(end > far[1] for _, end in own) or (
                not own and far[1] + 1 in starts and far[1] - near[1] < limit
            )
            terminal = {far[1] + 1, near[1] + 1} <= {exons[-1][0] for exons in spliced}
            kinds = ("A3SS", "ALE") if strand == "+" else ("A5SS", "AFE")
        else:
            continue
        if site:
            found[f"isoform1={junction(far, strand)}|isoform2={junction(near, strand)}"] = kinds[0]
        elif terminal:
            found[f"isoform1={junction(near, strand)}|isoform2={junction(far, strand)}"] = kinds[1]
    return found


def introns_of(exons):
    return {(before[1] + 1, after[0] - 1) for before, after in pairwise(exons)}


def junction_counts(records, *, by_name):
    """Unique and multi-mapped reads per (chrom, first, last), from (name, chrom, position, CIGAR, hits)."""
    crossing = defaultdict(list)
    for name, chrom, position, cigar, hits in records:
        for length, operation in re.findall(r"(\d+)(\D)", cigar):
            if operation == "N":
                crossing[chrom, position, position + int(length) - 1].append((name, hits))
            position += int(length) * (operation in "MDN=X")
    counted = {key: set(reads) if by_name else reads for key, reads in crossing.items()}
    return {key: (sum(h == 1 for _, h in reads), sum(h > 1 for _, h in reads)) for key, reads in counted.items()}


def covered_blocks(position, cigar):
    """The first and last base of each stretch between a read's introns."""
    blocks = [[position, position - 1]]
    for length, operation in re.findall(r"(\d+)(\D)", cigar):
        if operation == "N":
            blocks.append([blocks[-1][1] + int(length) + 1, blocks[-1][1] + int(length)])
        blocks[-1][1] += int(length) * (operation in "MD=X")
    return blocks


def intron_clusters(reads):
    """Sets of introns, from each intron's reads."""
    introns = {intron for intron, count in reads.items() if count >= 5 and intron[1] - intron[0] < 100_000}
    while True:
        clusters = []
        for intron in introns:
            touched = [c for c in clusters if any(intron[0] == a or intron[1] == b for a, b in c)]
            clusters = [c for c in clusters if c not in touched] + [frozenset({intron}).union(*touched)]
        totals = {cluster: sum(reads[intron] for intron in cluster) for cluster in clusters}
        kept = {i for c, total in totals.items() for i in c if len(c) > 1 and total >= 30 and reads[i] >= total / 1000}
        if kept == introns:
            return set(clusters)
        introns = kept
