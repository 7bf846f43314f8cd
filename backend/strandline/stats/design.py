"""A study's groups and covariates as the columns of a regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.stats.glm import independent_columns

MAX_CATEGORIES = 50


@dataclass(frozen=True)
class DesignMatrix:
    """An intercept, then the covariates, then a column for each group after the first."""

    x: FloatArray
    """Shape (samples, terms). Covariates are centred and scaled; a group's column is 0 or 1."""
    names: list[str]
    unscale: FloatArray
    """Shape (terms, terms): ``unscale @ coefficients`` are the coefficients in the covariates' own units."""
    nuisance: int
    """How many columns come before the groups."""

    @property
    def null(self) -> FloatArray:
        """The columns of the model without groups."""
        return self.x[:, : self.nuisance]


def design_matrix(
    groups: IntArray | None,
    covariates: pd.DataFrame,
    *,
    field: str = "covariates",
    where: str = "",
    max_categories: int = MAX_CATEGORIES,
) -> DesignMatrix:
    """Code the groups against the lowest, and each covariate of text against its commonest value.

    `covariates` has a row for each sample, even if it has no column, and no missing value. One that does not vary is
    left out with a notice. One that follows from the others, or that fixes the group, is refused: `field` names the
    parameter that chose it, and `where` (" in Coast") the part of the study.
    """

    def refusal(message: str, hint: str, code: str = "bad-covariate") -> InputError:
        return InputError(message, code=code, field=field, hint=hint)

    columns = {"intercept": np.ones(len(covariates))}
    for name, values in covariates.items():
        levels = values.astype(object).value_counts().index
        if len(levels) <= 1:
            notify("constant-covariate", f"{name} does not vary, so it was left out of the model.")
        elif pd.api.types.is_numeric_dtype(values):
            # A column of the user's may have any name, even the intercept's.
            columns[f"{name} (covariate)" if name in columns else str(name)] = values.to_numpy(np.float64)
        elif len(levels) > max_categories:
            message = f"{name} has {len(levels):,} categories; the limit is {max_categories:,}."
            raise refusal(message, "Group them, or leave it out.")
        else:
            for level in sorted(levels[1:]):
                columns[f"{name}: {level} vs {levels[0]}"] = (values == level).to_numpy(np.float64)
    plain, names, nuisance = np.column_stack(list(columns.values())), list(columns), len(columns)
    if groups is not None:
        others = np.unique(groups)[1:]
        plain, names = np.hstack([plain, groups[:, None] == others]), [*names, *(f"group {code}" for code in others)]

    unscale, scaled = np.eye(len(names)), np.arange(1, nuisance)
    unscale[scaled, scaled] = 1 / plain[:, scaled].std(axis=0)
    unscale[0, scaled] = -plain[:, scaled].mean(axis=0) * unscale[scaled, scaled]
    x = plain @ unscale
    follows = ~independent_columns(x, np.ones(len(x)))
    if follows[1:nuisance].any():
        message = f"{listing(np.array(names[:nuisance])[follows[:nuisance]])} follows from the other covariates{where}."
        raise refusal(message, "Leave one of them out.")
    if follows[nuisance:].any():
        message = (
            f"The group follows from {listing(map(str, covariates))}{where}, so their effects cannot be told apart."
        )
        raise refusal(message, "Adjust only for what varies within a group.", "confounded-covariate")
    return DesignMatrix(x, names, unscale, nuisance)
