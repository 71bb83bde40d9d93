"""The chance of each class, given the models' votes: a logistic regression on labels that are in doubt.

A regression takes the votes as given, and makes no claim that they are independent. A copy of a model adds
nothing to it, and people may be sent to any tasks that the models' votes single out.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ..._core.arrays import Counts, Floats, Mask
from ...votes import Votes
from .sample import at_most, on_tasks

UNCHECKED = 0.7
"""The chance that the models are right when they all agree, before anybody has checked them."""
HALF_KNOWN = 5
"""The checked votes at which a model has half a part in what is learnt of the models together."""
MOST_CELLS = 20_000
"""With larger tables of models x classes x classes, only each model's weight is learnt."""


class Spread(NamedTuple):
    """The prior deviation, in log odds, of what holds for all models and of what sets each apart."""

    shared: float
    own: float


WEIGHT, NEARNESS = Spread(2.5, 2.0), Spread(1.0, 1.0)
CONFUSIONS = Spread(0.3, 0.3), Spread(1.0, 0.7), Spread(3.0, 1.0)
"""Cross-validation chooses among these, since some models err evenly and others always the same way."""
CLASS_SPREAD = 1.0
FOLDS, MOST_TO_VALIDATE = 5, 1_500
SHARPNESS = np.linspace(0, 1.5, 31)


class Regression:
    """A vote adds its model's weight to its own class, and a row of its model's table to every class.

    On a scale, the table also falls with the distance from the vote. Each of these terms is a sum of a part
    that the models share and a part of the model's own. Their priors are for the whole panel, whatever its
    size.
    """

    def __init__(self, models: Votes, n_checked: Counts, confusions: Spread = CONFUSIONS[0]) -> None:
        n_classes, steps = models.n_classes, np.arange(models.n_classes)
        self.n_classes, self.n_models = n_classes, models.n_workers
        self.panel_size = len(models) / np.count_nonzero(models.per_task)
        self.part = n_checked / (n_checked + HALF_KNOWN) / self.panel_size
        self.start = np.log(UNCHECKED / (1 - UNCHECKED) * max(n_classes - 1, 1)) / self.panel_size
        self.has_tables = self.n_models * n_classes**2 <= MOST_CELLS
        spreads = [WEIGHT]
        if self.has_tables:
            self.nearness = -np.abs(steps[:, None] - steps).ravel() * models.kind.ordered * 4 / n_classes
            spreads += [NEARNESS] + [confusions] * n_classes**2
        self.shared, self.own = np.array(spreads).T / [[1], [np.sqrt(self.panel_size)]]
        self.parameters = np.zeros(n_classes + (1 + self.n_models) * len(spreads))
        self.sharpness = 1.0

    def logs(self, models: Votes) -> Floats:
        """Tasks x classes: the log chances."""
        return scipy.special.log_softmax(self.sharpness * self._scores(models, self.parameters), axis=1)

    def fit(self, models: Votes, evidence: Floats) -> None:
        """`evidence` is the log likelihood of the people's votes, by task and class."""

        def loss(parameters: Floats) -> tuple[float, Floats]:
            scores = self._scores(models, parameters)
            (before, total), (after, explained) = _normalised(scores), _normalised(scores + evidence)
            slopes = self._slopes(models, before - after)
            return total - explained + float(parameters @ parameters) / 2, slopes + parameters

        found = scipy.optimize.minimize(loss, self.parameters, jac=True, method="L-BFGS-B", tol=1e-7)
        self.parameters = found.x

    def _scores(self, models: Votes, parameters: Floats) -> Floats:
        size = self.n_classes
        rows = parameters[size:].reshape(1 + self.n_models, -1)
        terms = self.part[:, None] * self.shared * rows[0] + self.own * rows[1:]
        weights = self.start + terms[:, 0]
        if self.has_tables:
            tables = terms[:, 1:2] * self.nearness + terms[:, 2:]
            tables[:, :: size + 1] += weights[:, None]
            scores = self._given(models) @ tables.reshape(-1, size)
        else:
            cell = models.task * np.int64(size) + models.label
            scores = np.bincount(cell, weights[models.worker], models.n_tasks * size).reshape(-1, size)
        return scores + CLASS_SPREAD * parameters[:size]

    def _slopes(self, models: Votes, by_score: Floats) -> Floats:
        """From slopes by score to slopes by parameter."""
        terms = np.bincount(models.worker, by_score[models.task, models.label], self.n_models)[:, None]
        if self.has_tables:
            tables = (self._given(models).T @ by_score).reshape(self.n_models, -1)
            terms = np.column_stack([terms, tables @ self.nearness, tables])
        by_class = CLASS_SPREAD * by_score.sum(axis=0)
        return np.concatenate([by_class, self.shared * (self.part @ terms), (self.own * terms).ravel()])

    def _given(self, models: Votes) -> "scipy.sparse.csr_array":
        shape = models.n_tasks, self.n_models * self.n_classes
        return scipy.sparse.csr_array((np.ones(len(models)), models.cell, models.starts), shape)


def validated(models: Votes, n_checked: Counts, lesson: Mask, evidence: Floats) -> Regression:
    """A regression whose prior and sharpness do best on tasks that it has not seen. It is yet to be fitted.

    `evidence` has a row for each task of the `lesson`.
    """
    tasks = at_most(lesson, MOST_TO_VALIDATE)
    evidence, folds = evidence[tasks[lesson]], np.cumsum(tasks) % FOLDS
    found = []
    for confusions in CONFUSIONS:
        regression, unseen = Regression(models, n_checked, confusions), np.empty_like(evidence)
        for fold in range(FOLDS):
            held = folds == fold
            regression.parameters[:] = 0
            regression.fit(on_tasks(models, tasks & ~held), evidence[~held[tasks]])
            unseen[held[tasks]] = regression.logs(on_tasks(models, tasks & held))
        logs = np.array(
            [_normalised(s * unseen + evidence)[1] - _normalised(s * unseen)[1] for s in SHARPNESS]
        )
        logs -= ((SHARPNESS - 1) / 0.5) ** 2 / 2
        regression.sharpness = 1 + (scipy.special.softmax(logs) @ SHARPNESS - 1) * tasks.sum() / lesson.sum()
        found.append((scipy.special.logsumexp(logs), regression))
        if not regression.has_tables:
            break
    return max(found, key=lambda pair: pair[0])[1]


def _normalised(logs: Floats) -> tuple[Floats, float]:
    """Each row as chances, and the sum of the logarithms of the rows' totals."""
    top = logs.max(axis=1, keepdims=True)
    chances = np.exp(logs - top)
    totals = chances.sum(axis=1, keepdims=True)
    return chances / totals, float((top + np.log(totals)).sum())
