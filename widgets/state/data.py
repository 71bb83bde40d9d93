"""What the panels are opened on: votes by control, with what the annotators saw."""

import base64
import hashlib
import json
import mimetypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdplug import Consensus, api
from crowdplug.aggregation import Listener
from crowdplug.errors import InputError, some, unknown
from crowdplug.jobs import Fitting
from crowdplug.labelstudio import Results
from crowdplug.tables import TableResults
from crowdplug.votes import GoldInput, Votes, with_gold
from crowdplug.votes.codes import as_text, look_up

from .decisions import GoldChange, GoldLabel, gold_table

Shown = list[tuple[str, object]]
"""What the annotator saw: ("text", a text), ("image", an address) or ("other", anything).

A table with neither text nor image shows its other columns as ("field", a text).
"""


class Recipe(NamedTuple):
    """All that a fit depends on, beside the votes. `gold` has task, label and reviewed."""

    control: str
    fitting: Fitting
    gold: pd.DataFrame
    excluded: list[Hashable]


class LabelData(ABC):
    """Votes by control, encoded once. A table with one question has one control, whose name is empty."""

    title: str
    votes: Mapping[str, Votes]
    notes: tuple[str, ...] = ()
    excluded: tuple[Hashable, ...] = ()  # by earlier pushes
    path: Path | None = None
    home = ""  # the server that hosts its images

    @abstractmethod
    def shown(self, control: str, task: Hashable) -> Shown: ...

    @abstractmethod
    def code(self, recipe: Recipe, most_rows: int | None = None) -> str | None:
        """Plain Python that leaves this recipe's consensus in `result`; None if it must list more votes."""

    @abstractmethod
    def read_gold(self, path: Path) -> pd.DataFrame: ...

    @abstractmethod
    def workers(self, wanted: Iterable[Hashable]) -> list[Hashable]:
        """These workers, as people know them. One who is not among the annotators is refused."""

    @abstractmethod
    def identity(self) -> str:
        """What stays the same when this data is opened again."""

    @abstractmethod
    def results(self, fits: Mapping[str, Consensus]) -> Consensus | TableResults | Results:
        """These fits by control, as a training set is made from them."""

    def in_percent(self, control: str, task: Hashable) -> bool:
        """Whether this task's regions are in percent of its image."""
        return False

    def with_contestants(self, control: str, votes: Votes) -> Votes:
        """The votes, with their tasks' fields if those name two contestants."""
        return votes

    def continues(self, other: "LabelData") -> bool:
        """Whether this is a newer state of the other's project."""
        return False

    def control(self, name: str | None) -> str:
        if name is not None and name not in self.votes:
            raise unknown("control", name, [each for each in self.votes if each])
        return next(iter(self.votes)) if name is None else name

    # Fitting

    def recipe(
        self, control: str, fitting: Fitting, gold: Iterable[GoldLabel], excluded: Iterable[Hashable]
    ) -> Recipe:
        """With the decisions that these votes can take. A pull may have removed a task or a worker."""
        votes, table = self.votes[control], gold_table(gold)
        codes, known = look_up(table["task"], votes.tasks), set(votes.classes)
        usable = [
            code >= 0 and (not votes.declared or known.issuperset(votes.kind.classes_of(label)))
            for code, label in zip(codes, table["label"], strict=True)
        ]
        table = table.loc[usable].assign(task=votes.tasks[codes[usable]].to_numpy(object))
        workers = look_up(excluded, votes.worker_names)
        return Recipe(control, fitting, table, votes.worker_names[workers[workers >= 0]].tolist())

    def prepared(self, recipe: Recipe) -> Votes:
        votes = self._with_gold(recipe) if len(recipe.gold) else self.votes[recipe.control]
        return votes.without(recipe.excluded)

    def _with_gold(self, recipe: Recipe) -> Votes:
        return with_gold(self.votes[recipe.control], recipe.gold)

    def fit(self, recipe: Recipe, progress: Listener | None = None) -> Consensus:
        return api.fit(self.prepared(recipe), recipe.fitting, progress)

    # Tasks and answers

    @cached_property
    def _codes(self) -> dict[str, dict[str, int]]:
        return {}

    def task_code(self, control: str, name: Hashable) -> int | None:
        """By the task's id, or by its text as the browser or a file has it."""
        if control not in self._codes:
            tasks = self.votes[control].tasks if control in self.votes else pd.Index([])
            self._codes[control] = {
                spell(task): code for spell in (str, as_text) for code, task in enumerate(tasks)
            }
        return self._codes[control].get(as_text(name))

    def find_task(self, control: str, name: Hashable) -> int:
        if (code := self.task_code(control, name)) is None:
            raise InputError(f"There is no task {some([name])}.")
        return code

    def task_id(self, control: str, name: Hashable) -> Hashable:
        """The task as the votes name it, if they have it."""
        code = self.task_code(control, name)
        return name if code is None else self.votes[control].tasks[code : code + 1].tolist()[0]

    def read_answers(self, control: str, values: Iterable[object]) -> list[Hashable]:
        """Labels as the votes hold and spell them, so that equal answers compare equal."""
        kind, classes = self.votes[control].kind, self.votes[control].classes
        answers: list[Hashable] = kind.read_all(list(values)).tolist()
        if any(map(pd.isna, answers)):
            raise InputError("Gold can't be blank. Give the right answer first.")
        used = list({name for answer in answers for name in kind.classes_of(answer)})
        names = classes.tolist()
        spelling = {
            old: names[code] for old, code in zip(used, look_up(used, classes), strict=True) if code >= 0
        }
        return [kind.renamed(answer, lambda name: spelling.get(name, name)) for answer in answers]

    def check_answer(self, control: str, code: int, label: Hashable) -> None:
        """Refuse an answer that no annotator could have given to this task."""
        votes = self.votes[control]
        if not votes.kind.has_classes:
            return
        offered = votes.classes if votes.options is None else votes.classes[list(votes.options[code])]
        if strange := set(votes.kind.classes_of(label)) - set(offered):
            raise InputError(f"Not among this task's classes: {some(sorted(map(str, strange)))}.")

    def hidden(self, control: str, codes: Iterable[int], result_of: Callable[[str], Consensus]) -> list[int]:
        """Of these tasks, those whose other answers hide this control."""
        return []

    def check_given(self, gold: GoldInput) -> None:
        """Refuse outside gold that contradicts what was decided in the data itself."""
        return

    def own_gold(self, control: str, task: Hashable) -> GoldChange | None:
        """The gold that the data itself has for a task, such as a review in Label Studio."""
        if (code := self.task_code(control, task)) is None:
            return None
        votes = self.votes[control]
        at = int(np.searchsorted(votes.gold.task, code))
        if code not in votes.gold.task[at : at + 1]:
            return None
        label, reviewed = votes.answer(votes.gold.label[at]), bool(votes.gold.reviewed[at])
        return GoldChange.to(control, GoldLabel(self.task_id(control, task), label, reviewed))

    def differ(self, first: GoldChange, second: GoldChange) -> bool:
        """Whether two labels for a task are different answers. A server may round a region's place."""
        if first.gold is None or second.gold is None or first.control not in self.votes:
            return first.gold != second.gold
        return self.votes[first.control].kind.similarity(first.gold.label, second.gold.label) < 1

    def fingerprint(self, control: str, task: Hashable) -> str:
        """What tells a task from one of the same id in other data: its content, or else its votes.

        It is empty for a task that is not here.
        """
        if (code := self.task_code(control, task)) is None:
            return ""
        votes = self.votes[control]
        content = [str(value) for kind, value in self.shown(control, votes.tasks[code]) if kind != "field"]
        rows = range(votes.starts[code], votes.starts[code + 1])
        return digest(content or sorted(digest(_vote_as_json(votes, row)) for row in rows))

    # Images

    def has_image(self, address: object) -> bool:
        """Whether the kernel can supply this image without asking a stranger."""
        return isinstance(address, Path) or str(address).startswith("data:image/")

    def image(self, address: object) -> dict[str, str]:
        """An image that we have: its `data` as a data address, or the outside `address` that it moved to."""
        if not isinstance(address, Path):
            return {"data": str(address)}
        return {"data": data_address(address.read_bytes(), mimetypes.guess_type(address)[0] or "")}


def _vote_as_json(votes: Votes, row: int) -> tuple[str, object]:
    answer = votes.kind.renamed(votes.answer(votes.label[row]), as_text)
    return as_text(votes.workers[votes.worker[row]]), votes.kind.write(answer)


def digest(value: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "f" + hashlib.sha256(json.dumps(value).encode()).hexdigest()[:15]


def data_address(content: bytes, media_type: str) -> str:
    kind = media_type.partition(";")[0] if media_type.startswith("image/") else "image/png"
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
