"""Jobs that a method declines for other reasons than memory."""

from typing import ClassVar

from ...errors import option, plural
from ...votes import Votes
from .base import Aggregator

MAX_OPERATIONS = 2e10
"""Arithmetic per round: about ten seconds' worth."""


class ForTwoClasses(Aggregator):
    """A method for yes-or-no questions, which is what sets are split into."""

    kinds: ClassVar[tuple[str, ...]] = ("classes", "ordinal", "sets")

    def refusal(self, votes: Votes) -> str | None:
        if votes.n_classes <= 2:
            return super().refusal(votes)
        return (
            f"{self.name} is for two classes, and these votes have {votes.n_classes:,}. Use "
            + option("method", "auto")
            + " or 'bcc', which take any number."
        )


def too_slow(method: Aggregator, votes: Votes, operations: float) -> str | None:
    """The refusal for a round of this many operations, if they are too many."""
    if operations <= MAX_OPERATIONS:
        return None
    return (
        f"{method.name} would take too long on {plural(votes.n_classes, 'class')}, "
        f"{plural(votes.n_workers, 'worker')} and {plural(len(votes), 'vote')}. Use "
        + option("method", "auto")
        + " or 'mace', which need less."
    )
