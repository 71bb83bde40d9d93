"""The review queue, one task with its votes, and the way back from a click to a gold label."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crowdplug.errors import CrowdplugError, InputError, some
from crowdplug.votes import CLASS_KINDS, REGION_KINDS, Votes
from crowdplug.votes.codes import as_text, look_up
from crowdplug.votes.kinds import read_numbers, read_structures

from ..background import explain
from ..decisions import Decision
from ..session import Outcome
from ..sources import Shown, Source
from .plain import View, answer, brief, clipped, held, number

PAGE = 10
LISTED_VOTES = 60
LISTED_REGIONS = 800
LISTED_CLASSES = 12
LISTED_CONTENT = 4
OFFERED = 500
TEXT_LENGTH = 12_000


def queue(outcome: Outcome, decided: Mapping[str, Decision], gold: bool = False) -> list[int] | np.ndarray:
    """Task codes: the undecided, least sure first; or those with gold, newest first.

    A decision leaves the queue at once, without waiting for its refit.
    """
    votes = outcome.result.votes
    ours = look_up([decision.task for decision in decided.values()], votes.tasks)
    ours = ours[ours >= 0][::-1]
    if gold:
        return [*ours, *np.setdiff1d(outcome.everybody.gold.task, ours)]
    waiting = votes.per_task > 0
    waiting[ours], waiting[outcome.everybody.gold.task] = False, False
    codes = np.flatnonzero(waiting)
    return codes[np.argsort(outcome.result.fit.confidence[codes], kind="stable")]


def queue_row(outcome: Outcome, decided: Mapping[str, Decision], code: int) -> View:
    result = outcome.result
    task = result.votes.tasks[code]
    decision = decided.get(as_text(task))
    texts = [value for kind, value in outcome.source.shown(outcome.recipe.control, task) if kind == "text"]
    return {
        "task": str(task),
        "text": clipped(str(texts[0]), 120) if texts else "",
        "label": brief(decision.label if decision else result.labels.iloc[code], result.votes),
        "confidence": number(result.fit.confidence[code]),
    }


def task_view(outcome: Outcome, decided: Mapping[str, Decision], code: int) -> View:
    result, votes = outcome.result, outcome.result.votes
    task, row = votes.tasks[code], result.tasks.iloc[code]
    rows = np.arange(votes.starts[code], votes.starts[code + 1])[:LISTED_VOTES]
    if votes.kind in REGION_KINDS:
        rows = rows[np.cumsum([len(label) for label in votes.label[rows]]) <= LISTED_REGIONS]
    accuracy = result.workers.get("accuracy", pd.Series(np.nan, votes.workers)).to_numpy()
    decision = decided.get(as_text(task))
    label = held(result.fit.labels[code], votes)
    view = {
        "task": str(task),
        "content": [
            _content(outcome, kind, value)
            for kind, value in outcome.source.shown(outcome.recipe.control, task)[:LISTED_CONTENT]
        ],
        "label": answer(decision.label, votes) if decision else label,
        "gold": "ours" if decision else "project" if code in outcome.everybody.gold.task else None,
        "confidence": number(row["confidence"]),
        "spread": number(row.get("spread")),
        "action": None if pd.isna(row["action"]) else row["action"],
        "tied": bool(row["tied"]),
        "probabilistic": bool(result.fit.probabilistic),
        "n_votes": int(votes.per_task[code]),
        "votes": [
            {
                "worker": str(votes.workers[worker]),
                "answer": held(given, votes),
                "accuracy": number(accuracy[worker]),
            }
            for worker, given in zip(votes.worker[rows], votes.label[rows], strict=True)
        ],
    }
    if votes.kind in REGION_KINDS:
        return view | {"regions": _regions(outcome, code), "percent": outcome.source.percent_boxes}
    if votes.kind == "paths":
        return view | {"others": outcome.once(_known_paths)}
    return view if votes.kind == "numbers" else view | _classes(outcome, code)


def _known_paths(outcome: Outcome) -> list[list[str]]:
    votes = outcome.result.votes
    return sorted(answer(path, votes) for path in set(votes.label))[:OFFERED]


def _content(outcome: Outcome, kind: str, value: Any) -> View:
    if kind != "image":
        return {"kind": "text", "text": clipped(str(value), TEXT_LENGTH)}
    address = None if outcome.source.has_image(value) else clipped(str(value), 4000)
    return {"kind": "image", "key": image_key(value), "address": address}


def image_key(address: Any) -> str:
    return hashlib.sha256(str(address).encode()).hexdigest()[:16]


def images(source: Source, shown: Shown) -> Iterator[tuple[str, View]]:
    """By key, the images that the kernel can supply: each one's data, or why it could not be had."""
    for kind, address in shown[:LISTED_CONTENT]:
        if kind == "image" and source.has_image(address):
            try:
                yield image_key(address), {"data": source.image(address)}
            except (CrowdplugError, OSError) as error:
                yield image_key(address), {"error": explain(error)}


def _classes(outcome: Outcome, code: int) -> View:
    """The classes that were voted for or are likely, each with its chance; and the names of the others."""
    votes, scores = outcome.result.votes, outcome.result.fit.scores
    given = votes.label[votes.starts[code] : votes.starts[code + 1]]
    if votes.kind == "sets":
        counts = np.array([sum(name in label for label in given) for name in votes.classes], np.int64)
    else:
        counts = np.bincount(given, minlength=votes.n_classes)
    chances = counts / max(len(given), 1) if scores is None else scores[code]
    offered = np.arange(votes.n_classes) if votes.options is None else np.array(votes.options[code])
    ranked = offered[np.lexsort((-np.nan_to_num(chances[offered]), counts[offered] == 0))]
    shown = max(
        LISTED_CLASSES if len(ranked) <= LISTED_CLASSES else 5, min(np.count_nonzero(counts), LISTED_VOTES)
    )
    return {
        "classes": [
            [str(votes.classes[at]), number(chances[at]), int(counts[at])] for at in np.sort(ranked[:shown])
        ],
        "others": [str(votes.classes[at]) for at in np.sort(ranked[shown:])[:OFFERED]],
    }


def _regions(outcome: Outcome, code: int) -> list[View]:
    columns, votes = outcome.result.fit.regions, outcome.result.votes
    if columns is None:
        return []
    place = ("start", "end") if votes.kind == "spans" else ("x1", "y1", "x2", "y2")
    return [
        {
            "region": [*(columns[name][row].item() for name in place), str(columns["label"][row])],
            "confidence": number(columns["confidence"][row]),
            "n_votes": int(columns["n_votes"][row]),
            "kept": bool(columns["kept"][row]),
        }
        for row in np.flatnonzero(columns["task"] == code)[: LISTED_REGIONS // 2]
    ]


def find_task(name: str, votes: Votes) -> int:
    (code,) = look_up([name], votes.tasks)
    if code < 0:
        raise InputError(f"There is no task {some([name])}.")
    return int(code)


def read_answer(value: Any, votes: Votes) -> Any:
    """The label that the browser means, with its classes in the votes' own types."""

    def classes(names: list[str]) -> list[Any]:
        codes = look_up(names, votes.classes)
        if (codes < 0).any():
            raise InputError(f"Not among the classes: {some(np.array(names, object)[codes < 0].tolist())}.")
        return votes.classes[codes].tolist()

    if votes.kind in CLASS_KINDS:
        return classes([value])[0]
    if votes.kind == "numbers":
        label = read_numbers(pd.Series([value], dtype=object))[0].item()
        if np.isnan(label):
            raise InputError("Type the right number first.")
        return label
    if votes.kind in REGION_KINDS:
        names = classes([region[-1] for region in value])
        value = [[*region[:-1], name] for region, name in zip(value, names, strict=True)]
    return read_structures([value if votes.kind in REGION_KINDS else classes(value)], votes.kind)[0]
