"""The platforms whose results we recognise by their columns. Each is a declaration; `long` reads them all."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ...kinds import Kind
from ...kinds.spans import Spans
from .grid import Row
from .headers import key

Unpack = Callable[[object], Iterator[tuple[str, object]]]
"""From a cell's JSON to the questions that it answers, each with its answer."""


@dataclass(frozen=True)
class Platform:
    """Columns are named by patterns, in which * stands for any text. Of several, the first found counts.

    Attributes
    ----------
    name
        It completes "Read as ...".
    marks
        The columns by which it is recognised.
    task
        All the columns that a pattern finds are together the task's key.
    answers
        None where nothing but their content tells answers from the tasks' data.
    data
        The columns with the tasks' own fields; None for any that is the same throughout a task.
    unwanted
        By column and value, the reason why a row does not vote.
    separator
        What stands between several choices in one cell.
    packed
        The columns whose cells are JSON, and how to take them apart.
    kinds
        The kind of a question, where it is not classes. No answer to it means that nothing was marked.
    """

    name: str
    marks: tuple[str, ...]
    task: tuple[str, ...]
    worker: tuple[str, ...]
    answers: tuple[str, ...] | None
    data: str | None = None
    unwanted: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    separator: str = ""
    packed: Mapping[str, Unpack] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)


def _form_fields(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    """A Crowd HTML form nests its fields: [{"mood": {"label": "good"}}] answers mood.label."""
    if isinstance(value, dict):
        for part, inner in value.items():
            yield from _form_fields(inner, f"{name}.{part}" if name else part)
    elif isinstance(value, list) and not name:
        for form in value:
            yield from _form_fields(form)
    else:
        yield name or "taskAnswers", value


def _workflow_steps(steps: object) -> Iterator[tuple[str, object]]:
    if not isinstance(steps, list):
        raise TypeError("it is no list of steps")
    return ((step["task"], step["value"]) for step in steps)


def _marked_spans(spans: object) -> Iterator[tuple[str, object]]:
    if not isinstance(spans, list):
        raise TypeError("it is no list of spans")
    yield "spans", [[span["start"], span["end"], span["label"]] for span in spans]


_ANNOTATOR = ("_annotator_id", "_session_id")
PLATFORMS = (
    Platform(
        "an MTurk batch",
        marks=("HITId", "WorkerId"),
        task=("HITId",),
        worker=("WorkerId",),
        answers=("Answer.*",),
        data="Input.*",
        unwanted={"AssignmentStatus": {"rejected": "rejected"}, "Reject": {"*": "rejected"}},
        separator="|",
        packed={"Answer.taskAnswers": _form_fields},
    ),
    Platform(
        "Toloka results",
        marks=("ASSIGNMENT:worker_id", "OUTPUT:*"),
        task=("ASSIGNMENT:task_id", "INPUT:*"),
        worker=("ASSIGNMENT:worker_id",),
        answers=("OUTPUT:*",),
        data="INPUT:*",
        unwanted={"ASSIGNMENT:status": {status: status for status in ("rejected", "skipped", "expired")}},
    ),
    Platform(
        "a Figure Eight report",
        marks=("_unit_id", "_worker_id"),
        task=("_unit_id",),
        worker=("_worker_id",),
        answers=None,
        unwanted={"_tainted": {"true": "rejected"}},
        separator="\n",
    ),
    Platform(
        "Zooniverse classifications",
        marks=("classification_id", "subject_ids", "annotations"),
        task=("subject_ids",),
        worker=("user_name",),
        answers=("annotations",),
        packed={"annotations": _workflow_steps},
    ),
    Platform(
        "Prodigy annotations",
        marks=("_input_hash", "answer"),
        task=("_input_hash",),
        worker=_ANNOTATOR,
        answers=("accept", "spans"),
        unwanted={"answer": {"reject": "rejected", "ignore": "skipped"}},
        packed={"spans": _marked_spans},
        kinds={"spans": Spans()},
    ),
    Platform(
        "Prodigy decisions",
        marks=("_task_hash", "answer"),
        task=("_task_hash",),
        worker=_ANNOTATOR,
        answers=("answer",),
        unwanted={"answer": {"ignore": "skipped"}},
    ),
)

_YES_OR_NO_VIEWS = {"classification", "ner", "pos", "spans", "image"}
"""In these of Prodigy's interfaces, any spans are the model's suggestion, and the answer is yes or no."""


def matching(names: Row, pattern: str) -> list[int]:
    """The positions of the columns that a pattern stands for, in any letter case."""
    if pattern.endswith("*"):
        return [at for at, name in enumerate(names) if name.casefold().startswith(pattern[:-1].casefold())]
    exact = [at for at, name in enumerate(names) if name.casefold() == pattern.casefold()]
    # Programs respell headers, as R does. A leading underscore sets a platform's own columns apart.
    return exact or [at for at, name in enumerate(names) if key(name) == key(pattern) and pattern[0] != "_"]


def first_match(names: Row, patterns: tuple[str, ...]) -> list[int]:
    return next(filter(None, (matching(names, pattern) for pattern in patterns)), [])


def answer_columns(platform: Platform, names: Row, rows: list[Row]) -> list[int]:
    """The positions of the answers, going by the header and the first rows."""
    if platform.answers is not None:
        views = {row[at] for at in matching(names, "_view_id") for row in rows}
        suggested = views and views <= _YES_OR_NO_VIEWS and "answer" not in platform.answers
        return [] if suggested else [at for pattern in platform.answers for at in matching(names, pattern)]
    (task, *_) = first_match(names, platform.task)
    first = {row[task]: row for row in rows}
    return [
        at
        for at, name in enumerate(names)
        if not name.startswith("_")
        and not name.endswith(("_gold", "_gold_reason"))
        and (f"{name}_gold" in names or any(row[at] != first[row[task]][at] for row in rows))
    ]


def recognise(names: Row, rows: list[Row]) -> Platform | None:
    """Of the platforms that have these columns, the first that finds answers in them."""
    marked = [each for each in PLATFORMS if all(matching(names, mark) for mark in each.marks)]
    return max(marked, key=lambda each: bool(answer_columns(each, names, rows)), default=None)
