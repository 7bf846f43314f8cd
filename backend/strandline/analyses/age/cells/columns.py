"""What each column of the two results means."""

Descriptions = dict[str, str | tuple[str, str]]

CELLS: Descriptions = {
    "cell": "The cell's name in the sheet, or else from its file.",
    "age": "The most likely epigenetic age. Empty if the cell got none.",
    "lower": "Lower end of the interval: 95% for the sampling of CpGs (nominally 84% for grid), not for calendar age.",
    "upper": "Upper end of the interval.",
    "status": "ok, at_lower_bound or at_upper_bound; or why there is no age.",
    "sites_used": "Sites that went into the age.",
    "warnings": "few_sites (under 100), poor_fit (fit gain under 0.05), extrapolated (outside the training ages).",
    "group": "The cell's group in the sheet.",
    "animal": "The animal or donor that the cell came from.",
    "known_age": "The age in the sheet, in the reference's unit.",
    "robust_age": "The age by the robust estimator.",
    "strict_age": "The most likely age within the feasible interval. Empty if there is no such interval.",
    "observed_age": "The most likely age among those at which every observed call has a positive probability.",
    "grid_age": "The age by scAge's grid search.",
    "strict_status": "Whether the strict age is inside the feasible interval (ok) or on its edge.",
    "feasible_lower": "The lowest age at which the line of every site used lies between 0 and 1.",
    "feasible_upper": "The highest such age. Below the lowest, it means that no age is feasible.",
    "cpgs_covered": ("CpGs covered", "Positions in the whole file with a call. The two strands count separately."),
    "mean_methylation": "The share of those calls that are methylated.",
    "sites_shared": "Sites of the reference with a call, before selection.",
    "design_effect": "The factor in variance by which neighbouring CpGs widened the robust interval.",
    "fit_gain": "Log-likelihood per site gained over one level for all sites. Near or below 0, the age means little.",
    "fit_residual": "Mean call minus mean predicted methylation at the sites used.",
    "unit": "The unit of all ages.",
    "estimator": "The estimator behind age, lower, upper and status.",
    "dialect": "The format that the file was read as.",
    "file": "The cell's file.",
    "reason": "The status in words, with its cure.",
}
GROUPS: Descriptions = {
    "group": "The group.",
    "cells": "Cells with an age.",
    "animals": "Animals among those cells.",
    "median": "Median age of the cells.",
    "lower_quartile": "A quarter of the cells are younger.",
    "upper_quartile": "A quarter of the cells are older.",
    "withheld": "Cells that got no age.",
    "at_bound": "Cells whose age is only a limit. They count with that age.",
}
_HOLM = "Adjusted by Holm's method for the number of pairs."
COMPARISONS: Descriptions = {
    "group_a": ("Group A", "The first group."),
    "group_b": ("Group B", "The second group."),
    "animals_a": ("Animals in A", "Animals with a dated cell in the first group."),
    "animals_b": ("Animals in B", "Animals with a dated cell in the second group."),
    "animal_difference": ("Difference of animals", "Mean of B's animal means minus mean of A's."),
    "p_animals": ("P, animals", "Welch's t test on animal means: the one to report. Needs two animals in each group."),
    "p_animals_holm": ("P, animals (Holm)", _HOLM),
    "p_paired": ("P, paired", "Paired t test on the animals that have cells in both groups."),
    "p_paired_holm": ("P, paired (Holm)", _HOLM),
    "cells_a": ("Cells in A", "Cells with an age in the first group."),
    "cells_b": ("Cells in B", "Cells with an age in the second group."),
    "median_difference": "Median of B minus A over all pairs of cells.",
    "u": ("U", "Mann-Whitney statistic: the pairs of cells in which B's is the older."),
    "p_cells": ("P, cells", "Two-sided Mann-Whitney test. It takes cells as independent, which one animal's are not."),
    "p_cells_holm": ("P, cells (Holm)", _HOLM),
}
ACCURACY: Descriptions = {
    "estimator": "The estimator.",
    "cells": "Cells with both a known and an estimated age.",
    "mean_absolute_error": "Mean distance between estimated and known age.",
    "median_absolute_error": "Median distance between estimated and known age.",
    "bias": "Mean of estimated minus known age.",
    "r": ("r", "Pearson's correlation of estimated with known age."),
    "slope": "Slope of estimated on known age. Below 1, ages are pulled towards the middle.",
}
LINES: Descriptions = {
    "site": "Chromosome and 1-based position.",
    "strength": "Absolute correlation with age.",
    "slope": "Change in methylation per unit of age.",
    "intercept": "Methylation at age 0.",
}
CALLS: Descriptions = {
    "cell": "The cell.",
    "lines": "The sites used, as rows of the table lines, from 0.",
    "methylated": "The call at each of them.",
}
REFERENCE: Descriptions = {
    "ChrPos": ("Site", "Chromosome and 1-based position of the cytosine."),
    "PearsonR": ("r", "Pearson's correlation of methylation with age."),
    "PearsonP": ("P", "Two-sided P of the correlation, not adjusted."),
    "Coef": ("Slope", "Change in methylation (0 to 1) per unit of age."),
    "Intercept": "Methylation at age 0.",
    "N": ("Samples", "Samples with a level at this site."),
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
    "fold": "The fifth of the samples with which it was held out.",
    "draw": "Which of the cells simulated from it this is.",
    "age": "The simulated cell's robust age, from a reference fitted without its fold.",
    "lower": "Lower end of the 95% interval.",
    "upper": "Upper end of the 95% interval.",
    "sites_used": "Sites that went into the age.",
}
LEVELS: Descriptions = {
    "row": "The site's row of the table reference, from 0.",
    "levels": "Methylation in each sample, in the order of the table samples. NaN is missing.",
}
