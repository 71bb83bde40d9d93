"""The one result that users see. Its tables are built when first asked for."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .aggregation import Aggregator, Fit
from .aggregation.engine.fit import labelled_labels, labelled_probas
from .aggregation.engine.parameters import Parameter
from .errors import InputError
from .quality import Agreement, models, summary, tasks, workers
from .quality.answers import ratio
from .votes import Votes
from .votes.votes import find_workers

TARGET_ACCURACY = 0.95


class Consensus:
    """The likely answers, how sure they are, whom to trust and what to review.

    Attributes
    ----------
    votes
        The encoded votes. Pass them to `aggregate` to refit without encoding again.
    fit
        The method's answer, as plain arrays.
    method
        The estimator, with its parameters.
    target_accuracy
        The confidence at which a task's action is "accept".
    """

    def __init__(
        self, votes: Votes, fit: Fit, method: Aggregator, target_accuracy: float = TARGET_ACCURACY
    ) -> None:
        self.votes = votes
        self.fit = fit
        self.method = method
        self.target_accuracy = target_accuracy

    @cached_property
    def labels(self) -> pd.Series:
        """The answer by task, in the caller's own ids and label types. Missing where a task has no vote."""
        return labelled_labels(self.votes, self.fit)

    @cached_property
    def probas(self) -> pd.DataFrame | None:
        """Tasks x classes; None for methods and kinds without probabilities."""
        return labelled_probas(self.votes, self.fit)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Tasks x classes: the plain shares of the votes."""
        self._require_classes("Shares")
        return pd.DataFrame(self.votes.shares(), index=self.votes.tasks, columns=self.votes.classes)

    @cached_property
    def details(self) -> dict[str, pd.Series | pd.DataFrame]:
        """The model's own tables, such as MACE's `spamming`."""
        return {name: detail.labelled(self.votes) for name, detail in self.fit.details.items()}

    @cached_property
    def regions(self) -> pd.DataFrame | None:
        """For regions, such as spans and boxes, a row per region of the labels, with its confidence."""
        return self._regions(kept=True)

    @cached_property
    def dropped_regions(self) -> pd.DataFrame | None:
        """The regions that somebody marked and the labels lack. Confidence is that in dropping them."""
        return self._regions(kept=False)

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """By task: label, confidence, n_votes, tied, gold, entropy, agreement, action, and more.

        Where models voted too, `n_votes` and `agreement` are of the people, and `n_models` is added.
        """
        table = tasks.task_table(self._mended.people, self.fit, self.target_accuracy)
        if self.votes.has_models:
            table.insert(3, "n_models", self.votes.per_task - self.votes.people.per_task)
        return table

    @cached_property
    def review(self) -> pd.DataFrame:
        """The rows of `tasks` that have votes and no gold, least sure first, then least agreed on."""
        table = self.tasks
        waiting = table[(self.votes.per_task > 0) & ~table["gold"]]
        return waiting.sort_values(["confidence", "agreement"], na_position="first", kind="stable")

    @cached_property
    def workers(self) -> pd.DataFrame:
        """By worker: n_votes, accuracy with its 90% interval, a flag in plain words, and more.

        Where models voted too, `role` tells them from the people, against whom everybody is measured.
        """
        if (own := self.fit.of_people) is None:
            return workers.worker_table(self._mended, self.fit)
        return models.everybody_table(self._mended, own)

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement(self._mended)

    def next_votes(self, n: int) -> pd.Index:
        """The n tasks where one more vote is worth most, best first. Tasks with gold need none."""
        Parameter("integer", 0, "", 0).check("n", n)
        return tasks.next_votes(self.votes.people, self.fit, n)

    def confusion(self, worker: Hashable, *, counts: bool = False) -> pd.DataFrame:
        """True class x answer given: chances whose rows sum to 1, or expected counts.

        A row is missing where the worker met no such task that somebody else also answered.
        """
        self._require_classes("Confusion matrices")
        code, classes = self._code(worker), self.votes.classes
        table = workers.confusion_counts(self.votes, self.fit.of_people or self.fit, code)
        if not counts:
            table = ratio(table, table.sum(axis=1, keepdims=True))
        return pd.DataFrame(table, index=classes.rename("true"), columns=classes.rename("answer"))

    def disagreements(self, worker: Hashable) -> pd.DataFrame:
        """Where this worker differs from the label, clearest first: task, answer, label, confidence."""
        return workers.disagreements(self._mended, self.fit, self._code(worker))

    def figures(self) -> dict[str, Any]:
        """The summary as plain data, for scripts."""
        figures = summary.fit_figures(self.votes, self.fit, self.method.name, self.target_accuracy)
        if summary.is_quick_to_diagnose(self.votes):
            figures |= summary.crowd_figures(self.workers, self.agreement)
        return figures

    def summary(self) -> str:
        """A few lines for people."""
        return summary.in_words(self.figures())

    def __repr__(self) -> str:
        return self.summary()

    @cached_property
    def _mended(self) -> Votes:
        return self.method.mended(self.votes)

    def _regions(self, kept: bool) -> pd.DataFrame | None:
        if (columns := self.fit.regions) is None:
            return None
        table = pd.DataFrame({**columns, "task": self.votes.tasks[columns["task"]]})
        return table[np.asarray(table.pop("kept")) == kept].reset_index(drop=True)

    def _code(self, worker: Hashable) -> int:
        return int(find_workers([worker], self.votes.workers, self.votes.names)[0])

    def _require_classes(self, what: str) -> None:
        if not self.votes.kind.categorical:
            raise InputError(f"{what} are for classes; these answers are {self.votes.kind}.")
