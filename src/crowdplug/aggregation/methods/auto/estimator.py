from dataclasses import replace

from ....kinds import KINDS, Questions
from ....votes import Votes
from ...engine import parameters as p
from ...engine import questions
from ...engine.base import Aggregator
from ...engine.fit import Fit
from ...engine.registry import create
from ...engine.runtime import Runtime
from ..dawid_skene import DawidSkene
from .blend import blend
from .members import Settings
from .numbers import blend_numbers

FEW_TICKS = 500
"""The ticks for a class of a set at which Dawid-Skene's weight has fallen from a half to a quarter."""


class Auto(Aggregator):
    """The default: a calibrated blend of unlike models, for every kind of answer, with nothing to tune.

    After `fit` on classes, `weights_` holds each model's part in the blend, and `calibration_` the chance
    that the workers share their errors and the discount that their votes got for it.
    """

    name = "auto"
    kinds = tuple(kind.name for kind in KINDS)

    n_jobs: int = p.n_jobs()
    verbose: int = p.verbose()

    def answer(self, votes: Votes, runtime: Runtime) -> Fit:
        if votes.kind.default_method != self.name:
            return create(votes.kind.default_method).answer(votes, runtime)
        return replace(super().answer(votes, runtime), probabilistic=not votes.kind.numeric)

    def _answer_voted(self, votes: Votes, runtime: Runtime) -> Fit:
        if votes.kind.questions is not Questions.PER_CLASS:
            return super()._answer_voted(votes, runtime)
        return questions.split(votes, lambda question: self._membership(question, runtime), True)

    def _membership(self, question: Votes, runtime: Runtime) -> Fit:
        """Until it has seen many ticks, the blend expects a rare class to be missed far more often than
        invented, so it believes too many stray ones. Dawid-Skene errs the other way."""
        fit, sceptic = self.answer(question, runtime), DawidSkene().answer(question, runtime)
        assert fit.scores is not None
        assert sceptic.scores is not None
        weight = 0.5 * FEW_TICKS / (FEW_TICKS + question.label.sum()) * question.informative[:, None]
        return Fit.from_scores((1 - weight) * fit.scores + weight * sceptic.scores, n_iter=fit.n_iter)

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        if votes.kind.numeric:
            return blend_numbers(votes, runtime)
        return blend(votes, runtime, Settings())
