"""What each column of an `age-reference` result means."""

from strandline.analyses.age.presenting import Descriptions
from strandline.analyses.age.reading.reference import CLOCK_COLUMNS

_PATTERN = "Change in methylation for one standard deviation of a way in which animals of one age differ."
REFERENCE: Descriptions = {
    "ChrPos": ("Site", "Chromosome and 1-based position of the cytosine."),
    "PearsonR": ("r", "Pearson's correlation of methylation with age."),
    "PearsonP": ("P", "Two-sided P of the correlation, not adjusted."),
    "Coef": ("Slope", "Change in methylation (0 to 1) per unit of age."),
    "Intercept": "Methylation at age 0.",
    "N": ("Samples", "Samples with a level at this site."),
    "Level": "For the weighted estimator: methylation in the middle of the training ages.",
    "ShrunkenSlope": ("Shrunken slope", "Its change per unit of age, drawn towards 0 as far as chance explains it."),
    "SiteScatter": ("Site scatter", "Variance between animals at this site alone, as a share of one read's."),
    "BlockScatter": ("Block scatter", "The same for what the site has in common with its neighbours."),
    **{name: (f"Pattern {name[-1]}", _PATTERN) for name in CLOCK_COLUMNS[4:]},
}
SAMPLES: Descriptions = {
    "sample": "The bulk sample.",
    "known_age": "Its age.",
    "sites": "Sites of the reference at which it has a level.",
    "mean_methylation": "Its mean level at those sites.",
}
VALIDATION: Descriptions = {
    "sample": "The held-out bulk sample.",
    "known_age": "Its age.",
    "depth": "The sample as it was sequenced, or a cell drawn from it.",
    "age": "The weighted age, from a reference fitted without its fold.",
    "lower": "Lower end of the 95% interval, whose allowance for the reference comes from the other folds.",
    "upper": "Upper end of the 95% interval.",
    "sites_used": "Sites that went into the age.",
    "animal": "Its animal; the sample itself if none is named.",
    "fold": "The fifth of the animals with which it was held out.",
    "draw": "The depth, as a number.",
    "reads_lower": "Lower end of the interval that covers only the sampling of reads.",
    "reads_upper": "Upper end of that interval.",
    "robust_age": "The age by the robust estimator, with the default selection.",
    "robust_lower": "Lower end of its interval, for the reads only.",
    "robust_upper": "Upper end of that interval.",
}
ACCURACY: Descriptions = {
    "depth": VALIDATION["depth"],
    "coverage": ("Intervals holding", "The share of 95% intervals that hold the known age."),
    "mean_width": "Their mean width.",
    "robust_error": "Mean absolute error of the robust estimator, for comparison.",
}
LEVELS: Descriptions = {
    "row": "The site's row of the table reference, from 0.",
    "levels": "Methylation in each sample, in the order of the table samples. NaN is missing.",
}
