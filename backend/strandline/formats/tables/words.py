"""Spellings that mean the same in every table, in lower case. An area states its differences against these sets."""

CELL_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"})
"""What a spreadsheet shows in place of a formula that failed."""

MISSING = frozenset({"", "na", "n/a", "nan", "<na>", "null", "none", ".", "?", "-"}) | CELL_ERRORS
"""An absent number."""

MISSING_LABELS = MISSING - {"none", "-"}
"""An absent group or class. A treatment can be ``none``, and a marker ``-``."""

TOTALS = frozenset(
    word + end for word in ("total", "totals", "grand total", "sum", "mean", "average") for end in ("", ":")
)
"""First cells of the rows that sum up a spreadsheet."""

YES, NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")

STRANDS = {
    **dict.fromkeys(["+", "1", "+1", "plus", "pos", "positive", "forward", "fwd", "fw", "for", "f", "top"], "+"),
    **dict.fromkeys(["-", "−", "–", "-1", "minus", "neg", "negative", "reverse", "rev", "rv", "r", "bottom"], "-"),
}

CHROMOSOME_HEADINGS = ("chrom", "chr", "chromosome", "seqnames", "seqname", "seqid", "contig", "scaffold")
"""Best first, for `TextTable.find`."""
