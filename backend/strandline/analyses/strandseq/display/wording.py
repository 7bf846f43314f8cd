"""Statuses and filters as a reader would say them."""

_STEMS = {"del": "deletion", "dup": "duplication", "inv": "inversion", "idup": "inverted duplication"}
_FORMS = {"het": "Heterozygous", "hom": "Homozygous", "hemi": "Hemizygous", "h1": "Haplotype 1", "h2": "Haplotype 2"}
_OTHERS = {"ref": "No variant", "gain": "Extra copy", "amp": "Many copies", "deldup": "Loss and gain"}
DOUBTS = {
    "DepthOnly": "may be mapping bias",
    "SingleCellInv": "may be two exchanges",
    "NoCarrier": "no cell supports it alone",
    "DamagedLibrary": "a damaged library",
}


def in_words(status: str) -> str:
    stem, _, form = status.partition("_")
    return f"{_FORMS[form]} {_STEMS[stem]}" if form else _OTHERS[status]
