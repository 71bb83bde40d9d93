"""The options of reading, aggregating and pushing. None means the same as leaving one out."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from ..aggregation import Listener
from ..votes import Duplicates, GoldInput, Kind

MODEL_VERSION = "crowdplug"


class Reading(TypedDict, total=False):
    """Which answers vote.

    controls
        Only these controls.
    duplicates
        For somebody who annotated a task again: use the "last", "keep" all, or raise an "error".
    kind
        "ordinal" takes single choices as ordered, and "classes" takes ratings as unordered.
    rename
        New names for labels that the config no longer has.
    imported_gold
        Take the ground-truth flag of imported annotations at its word.
    reviewer
        People, by id or e-mail, whose annotations are gold. Community's editor can't mark ground truth.
    with_model
        Model versions whose predictions vote, each as one more worker.
    """

    controls: Iterable[str] | None
    duplicates: Duplicates | None
    kind: Kind | None
    rename: Mapping[str, str] | None
    imported_gold: bool
    reviewer: Iterable[Any] | None
    with_model: Iterable[str] | None


class AggregateOptions(TypedDict, total=False):
    """How to fit.

    gold
        Known answers, besides the project's own: by task, or a table of task, label, control and item.
    exclude
        Annotators to leave out, by id or e-mail.
    per_control
        The method's parameters for single controls.
    target_accuracy, progress
        As in `crowdplug.aggregate`.
    """

    gold: GoldInput | None
    exclude: Iterable[Any] | None
    per_control: Mapping[str, Mapping[str, Any]] | None
    target_accuracy: float | None
    progress: Listener | None


class PushOptions(TypedDict, total=False):
    """What to write.

    dry_run
        Count, and write nothing.
    min_votes
        The annotators that a task needs before it gets a prediction, if that is more than its overlap.
    replace
        Go ahead although an earlier push had outside gold, exclusions or reviewers that this one lacks.
    model_version
        The name of our predictions.
    view
        Write only to the tasks of the Data Manager tab with this id.
    review_tab, review_limit
        Keep a tab with the tasks that most need review, and hold at most this many in it.
    show_scores
        Fill the Data Manager's score column, without serving predictions to annotators.
    """

    dry_run: bool
    min_votes: int | None
    replace: bool
    model_version: str | None
    view: int | None
    review_tab: bool
    review_limit: int | None
    show_scores: bool


def picked(options: dict[str, Any], declared: Any) -> Any:
    """Take one group's options out of `options`."""
    return {name: options.pop(name) for name in options.keys() & declared.__optional_keys__}


def listed(values: Any) -> list[Any]:
    """An option that takes several values also takes one."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return list(values)
