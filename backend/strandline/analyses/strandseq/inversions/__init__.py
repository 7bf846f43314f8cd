"""The `strandseq-inversions` analysis: small inversions from the reads of all cells together."""
