"""The one result that users see. Its tables are built when first asked for."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .aggregation import Aggregator, Fit
from .aggregation.fit import labelled_labels, labelled_probas
from .errors import InputError, plural
from .votes import CLASS_KINDS, Votes
from .votes.votes import find_workers


class Consensus:
    """The likely answers, how sure they are, and whom to trust."""

    def __init__(self, votes: Votes, fit: Fit, method: Aggregator) -> None:
        self.votes = votes
        self.fit = fit
        self.method = method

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
        return {name: detail.labelled() for name, detail in self.fit.details.items()}

    @cached_property
    def regions(self) -> pd.DataFrame | None:
        """For spans and boxes, a row per region with its confidence."""
        if self.fit.regions is None:
            return None
        return pd.DataFrame({**self.fit.regions, "task": self.votes.tasks[self.fit.regions["task"]]})

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """By task: label, confidence, n_votes, tied, gold, and the method's own columns."""
        votes, fit = self.votes, self.fit
        gold = np.isin(np.arange(votes.n_tasks), votes.gold.task)
        columns = {"confidence": fit.confidence, "n_votes": votes.per_task, "tied": fit.tied, "gold": gold}
        return pd.DataFrame({"label": self.labels, **columns, **fit.task_columns}, index=votes.tasks)

    @cached_property
    def workers(self) -> pd.DataFrame:
        """By worker: n_votes, accuracy, and the method's own columns."""
        votes = self.votes
        right = np.bincount(votes.worker, votes.label == self.fit.labels[votes.task])
        columns = {"n_votes": votes.per_worker, "accuracy": right / votes.per_worker}
        return pd.DataFrame({**columns, **self.fit.worker_columns}, index=votes.workers)

    def confusion(self, worker: Any) -> pd.DataFrame:
        """True class x answer given, for one worker."""
        self._require_classes("Confusion matrices")
        votes = self.votes
        theirs = votes.worker == find_workers([worker], votes.workers)[0]
        counts = np.zeros((votes.n_classes, votes.n_classes))
        np.add.at(counts, (self.fit.labels[votes.task[theirs]], votes.label[theirs]), 1)
        return pd.DataFrame(
            counts, index=votes.classes.rename("true"), columns=votes.classes.rename("answer")
        )

    def summary(self) -> str:
        """A few lines for people."""
        votes = self.votes
        lines = [
            f"{plural(votes.n_tasks, 'task')}, {plural(len(votes), 'vote')} from "
            f"{plural(votes.n_workers, 'worker')}, aggregated with {self.method.name}."
        ]
        if votes.left_out:
            lines.append(
                "Left out: " + ", ".join(f"{n:,} {reason}" for reason, n in votes.left_out.items()) + "."
            )
        return "\n".join([*lines, *votes.notes])

    def figures(self) -> dict[str, Any]:
        """The summary as plain data, for scripts."""
        votes = self.votes
        return {
            "method": self.method.name,
            "kind": votes.kind,
            "tasks": votes.n_tasks,
            "votes": len(votes),
            "workers": votes.n_workers,
            "left_out": dict(votes.left_out),
            "notes": list(votes.notes),
        }

    def __repr__(self) -> str:
        return self.summary()

    def _require_classes(self, what: str) -> None:
        if self.votes.kind not in CLASS_KINDS:
            raise InputError(f"{what} are for classes; these answers are {self.votes.kind}.")
