"""A scorer that an earlier run trained."""

from strandline.analyses.tss.inputs import SCORER_FILE, TrainedScorer
from strandline.analyses.tss.model.trained import FEATURES, Scorer
from strandline.contract.errors import InputError

_LARGEST_SCORER = 20_000_000


def read_scorer(given: TrainedScorer) -> Scorer:
    try:
        with (given.result.file(SCORER_FILE) if given.result else given.file.path).open("rb") as stream:
            scorer = Scorer.model_validate_json(stream.read(_LARGEST_SCORER))
        if scorer.features == FEATURES:
            return scorer
    except ValueError:
        pass
    raise InputError(
        "This is not a scorer that Strandline trained.",
        code="not-a-scorer",
        source=given.file.name if given.files else None,
        field="scorer",
        hint=f"Give the result of a run with the trained method, or its export {SCORER_FILE}.",
    )
