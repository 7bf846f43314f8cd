import numpy as np
import pandas as pd

import strandline
from strandline.analyses.splicing.simulate import write_study
from tests.analyses.splicing.helpers import psi_frame


def test_a_simulated_study_without_change_from_files_to_table(tmp_path):
    study = write_study(tmp_path, genes=1200, cells=4, seed=11, changes=False)
    result = strandline.splicing(**study.inputs)
    assert result.changes.p.count() > 2000
    assert (result.changes.p.dropna() < 0.05).mean() <= 0.07

    truth = pd.read_csv(tmp_path / "truth.tsv", sep="\t", index_col="gene")
    events = result.events
    # An isoform that stays near 3% has too few reads in twelve cells to enter the index.
    both_common = truth.index[truth.drop(columns="type").mean(axis=1).between(0.25, 0.75)]
    assert both_common.isin(events.gene).mean() > 0.95
    assert events.type.tolist() == truth.type[events.gene].tolist()
    psi = psi_frame(result)
    error = psi.to_numpy() - truth.loc[events.gene, psi.columns].to_numpy()
    assert abs(np.nanmean(error)) < 0.01
    assert np.nanmean(np.abs(error)) < 0.07
