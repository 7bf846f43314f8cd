"""The tables of a `strandseq` result."""
