"""The names of the modalities. Methods pass their numbers around."""

MODALITIES = ("excluded", "bimodal", "included", "middle", "multimodal", "unimodal", "undetermined", "insufficient")
EXCLUDED, BIMODAL, INCLUDED, MIDDLE, MULTIMODAL, UNIMODAL, UNDETERMINED, INSUFFICIENT = range(len(MODALITIES))

FAMILIES = MODALITIES[:MULTIMODAL]
"""Those with a Bayes factor."""
SHAPES = MODALITIES[:UNIMODAL]

UNCHECKED = "bimodal (depth not checked)"
