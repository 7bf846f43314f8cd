"""The `strandseq` analysis: strand states, exchanges and variants of single cells."""
