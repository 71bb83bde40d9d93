"""The known answers of one table or project. They belong to no fit and no pull, so neither can lose them."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from crowdplug import files
from crowdplug.errors import InputError, plural, some
from crowdplug.labelstudio.voting.project_votes import gold_by_unit
from crowdplug.votes import CLASS_KINDS, GoldInput, Votes
from crowdplug.votes.codes import as_text, look_up
from crowdplug.votes.kinds import is_blank, members, read_numbers, read_structures

COLUMNS = ["task", "label", "reviewed"]


class Decision(NamedTuple):
    task: Any
    label: Any
    reviewed: bool


class Decisions:
    """Gold by control and task. Tasks are keyed by their text, since a file can't tell 7 from "7"."""

    def __init__(self) -> None:
        self._by_control: dict[str, dict[str, Decision]] = {}
        self._ours: dict[Path, bytes] = {}
        self.unsaved = False

    def __len__(self) -> int:
        return sum(map(len, self._by_control.values()))

    def of(self, control: str) -> dict[str, Decision]:
        """A copy, oldest first, which a fit may read while the next decision is made."""
        return dict(self._by_control.get(control, {}))

    def set(self, control: str, task: Any, label: Any) -> None:
        self.remove(control, task)
        self._by_control.setdefault(control, {})[as_text(task)] = Decision(task, label, True)

    def remove(self, control: str, task: Any) -> None:
        self._by_control.get(control, {}).pop(as_text(task), None)
        self.unsaved = True

    def add(self, gold: GoldInput, votes: dict[str, Votes]) -> str:
        """Take in outside gold, whole or not at all. Where a decision differs, the decision stands."""
        table = _as_table(gold, votes)
        found: dict[tuple[str, str], Decision] = {}
        for control, rows in table.groupby("control", sort=False):
            name = str(control)
            labels = _read(rows["label"], votes[name]) if name in votes else list(rows["label"])
            for decision in map(Decision, rows["task"], labels, rows["reviewed"]):
                if found.setdefault((name, as_text(decision.task)), decision).label != decision.label:
                    raise InputError(
                        f"Gold gives different labels for task {some([decision.task])}. Keep one."
                    )
        differing = 0
        for (name, task), decision in found.items():
            differing += (
                self._by_control.setdefault(name, {}).setdefault(task, decision).label != decision.label
            )
        kept = (
            f" Your own decision stands on {plural(differing, 'task')} where it differs." if differing else ""
        )
        return f"Loaded {plural(len(found), 'gold label')}.{kept}"

    def table(self) -> pd.DataFrame:
        """What a gold file holds: task, label, reviewed, and control for Label Studio."""
        rows = [(control, *row) for control in list(self._by_control) for row in self.of(control).values()]
        table = pd.DataFrame(rows, columns=["control", *COLUMNS], dtype=object)
        return table[[*COLUMNS, "control"] if any(self._by_control) else COLUMNS]

    def load(self, path: Path, table: pd.DataFrame, votes: dict[str, Votes]) -> str:
        message = self.add(table, votes)
        if path.suffix.lower() in (".csv", ".tsv") and set(files.read_cells(path)) <= {*COLUMNS, "control"}:
            self._ours[path.resolve()] = path.read_bytes()
        return message

    def save(self, path: Path) -> str:
        """Only a file whose every row and column we hold is replaced."""
        if path.is_file() and self._ours.get(path.resolve()) != path.read_bytes():
            raise InputError(
                f"{path} exists, and saving would lose what it holds. Load it first, or choose another name."
            )
        files.write(self.table(), path)
        self._ours[path.resolve()], self.unsaved = path.read_bytes(), False
        return f"Saved {plural(len(self), 'gold label')} to {path}."


def usable(decisions: Iterable[Decision], votes: Votes) -> pd.DataFrame:
    """The decisions that these votes can take. A pull may have removed a task or a class."""
    table = pd.DataFrame(list(decisions), columns=COLUMNS, dtype=object)
    codes = look_up(table["task"], votes.tasks)
    known = set(votes.classes)
    fits = [
        code >= 0 and (not votes.declared or known.issuperset(_classes_of(label, votes)))
        for code, label in zip(codes, table["label"], strict=True)
    ]
    return table.loc[fits].assign(task=votes.tasks[codes[fits]].to_numpy(object))


def _classes_of(label: Any, votes: Votes) -> Iterable[Any]:
    return [label] if votes.kind in CLASS_KINDS else members(label, votes.kind)


def _as_table(gold: GoldInput, controls: Collection[str]) -> pd.DataFrame:
    table = gold_by_unit(gold).reindex(columns=[*COLUMNS, "control"])
    named = [not is_blank(control) for control in table["control"]]
    if strangers := set(table["control"][named].astype(str)) - set(controls):
        if not any(controls) and len(strangers) > 1:
            raise InputError(
                f"The gold is for several controls ({some(strangers)}), but a table holds one question."
            )
        named = [given and any(controls) for given in named]
    if not all(named) and len(controls) > 1:
        raise InputError(f"Gold needs a control column, to say which of {some(controls)} each row is for.")
    return table.assign(
        control=table["control"]
        .astype(object)
        .where(pd.Series(named, table.index, bool), next(iter(controls))),
        reviewed=table["reviewed"].astype(str).str.lower().isin(["true", "1", "1.0", "yes"]),
    )


def _read(labels: pd.Series, votes: Votes) -> list[Any]:
    """Labels in the form that the votes have, so that equal answers compare equal."""
    if votes.kind == "numbers":
        return read_numbers(labels).tolist()
    if votes.kind not in CLASS_KINDS:
        return list(read_structures(labels, votes.kind))
    classes = votes.classes.tolist()
    return [
        label if code < 0 else classes[code]
        for label, code in zip(labels, look_up(labels, votes.classes), strict=True)
    ]
