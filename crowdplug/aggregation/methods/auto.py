from dataclasses import replace

from ...votes import Votes
from ...votes.kinds import KINDS, REGION_KINDS
from .. import parameters as p
from ..base import Aggregator
from ..ensemble.blend import blend
from ..ensemble.members import Settings
from ..ensemble.numbers import blend_numbers
from ..fit import Fit
from ..runtime import Runtime
from .boxes import Boxes
from .spans import Spans


class Auto(Aggregator):
    """The default: a calibrated blend of unlike models, for every kind of answer, with nothing to tune.

    After `fit` on classes, `weights_` holds each model's part in the blend, and `calibration_` the chance
    that the workers share their errors and the discount that their votes got for it.
    """

    name = "auto"
    kinds = KINDS

    n_jobs: int = p.n_jobs()
    verbose: int = p.verbose()

    def answer(self, votes: Votes, runtime: Runtime) -> Fit:
        if votes.kind in REGION_KINDS:
            return (Spans() if votes.kind == "spans" else Boxes()).answer(votes, runtime)
        return replace(super().answer(votes, runtime), probabilistic=votes.kind != "numbers")

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        if votes.kind == "numbers":
            return blend_numbers(votes, runtime)
        return blend(votes, runtime, Settings())
