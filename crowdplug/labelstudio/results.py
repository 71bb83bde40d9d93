"""The consensus on each control: as tables, in words, and as predictions."""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..consensus import TARGET_ACCURACY, Consensus
from ..errors import InputError, plural
from ..votes import CLASS_KINDS, Votes
from ..votes.codes import as_text
from .predictions import Part, Predictions, Proposal, visible

if TYPE_CHECKING:
    from .ballots import Ballots

UNKNOWN_LABEL = "with a label that the config does not have"


class Results(Mapping[str, Consensus]):
    """A `Consensus` by control."""

    def __init__(
        self,
        ballots: "Ballots",
        fits: Mapping[str, Consensus],
        excluded: Collection[str] = (),
        whole: bool = False,
    ) -> None:
        self.ballots, self.annotations = ballots, ballots.annotations
        self._fits = {name: ballots.counts[name].codec.settle(fits[name]) for name in ballots if name in fits}
        self._excluded = set(excluded)
        self.covers = ballots.covers if whole or len(fits) == len(ballots) else tuple(self._fits)

    def __getitem__(self, control: str) -> Consensus:
        return self._fits[control]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def __repr__(self) -> str:
        return self.summary()

    def table(self) -> pd.DataFrame:
        """A row per task and control. Sets, paths and regions are JSON. What the consensus hides has no label."""
        tables = []
        for name, consensus in self.items():
            units = [self.ballots.unit(name, key) for key in consensus.votes.tasks]
            table = consensus.tasks.reset_index(drop=True)
            table["label"] = _cells(consensus, as_text_too=len(self) > 1)
            if self.covers is None and self.annotations.config.controls[name].conditions:
                hidden = [not self._shows(name, unit.task.id, unit.item) for unit in units]
                table.loc[hidden, ["label", "confidence", "action"]] = None
            place = {"task": [unit.task.id for unit in units], "control": name}
            if any(self.ballots.counts[other].codec.per_item for other in self):
                place["item"] = pd.array([unit.item for unit in units], "Int64")  # type: ignore[assignment]
            tables.append(pd.concat([pd.DataFrame(place), table], axis=1))
        whole = pd.concat(tables, ignore_index=True)
        rank = {task: position for position, task in enumerate(self.annotations.tasks)}
        order = whole.assign(task=whole["task"].map(rank), control=whole["control"].factorize()[0])
        return whole.loc[
            order.sort_values([c for c in ("task", "control", "item") if c in whole]).index
        ].reset_index(drop=True)

    def workers(self) -> pd.DataFrame:
        """A row per control and worker."""
        tables = {name: consensus.workers for name, consensus in self.items()}
        return pd.concat(tables, names=["control", "worker"]).reset_index()

    def figures(self) -> dict[str, Any]:
        """The summary as plain data, for scripts."""
        return {
            "project": self.annotations.project,
            **self.ballots.figures(),
            "controls": {name: consensus.figures() for name, consensus in self.items()},
            "not_aggregated": dict(self.ballots.skipped),
            "unknown_labels": {
                str(task): sorted(labels) for task, labels in self.ballots.unknown_labels().items()
            },
            "notes": self.ballots.notes(),
        }

    def summary(self) -> str:
        """A few lines for people."""
        read = self.ballots.figures()
        skips = f" and {plural(read['skips'], 'skip')}" if read["skips"] else ""
        lines = [
            f"Read {plural(read['annotations'], 'annotation')}{skips} on {plural(read['tasks'], 'task')}."
        ]
        if flagged := read["flagged_but_not_gold"]:
            remedy = (
                ""
                if self.ballots.reading.get("imported_gold")
                else " If imports are gold, use imported_gold=True."
            )
            lines.append(
                f"Counted as ordinary votes: {plural(flagged, 'annotation')} with a ground-truth flag that came "
                f"from an import or is not the only one on its task.{remedy}"
            )
        for name, consensus in self.items():
            lines += [f"{name}:", *(f"  {line}" for line in consensus.summary().splitlines())]
        lines += [f"{name}: not aggregated, since {why}." for name, why in self.ballots.skipped.items()]
        return "\n".join([*lines, *self.ballots.notes()])

    def predictions(self, min_votes: int | None = None) -> Predictions:
        """One prediction per task, to push or to save. Which tasks may have theirs is settled by the push."""
        annotations, unknown = self.annotations, self.ballots.unknown_labels()
        if annotations.joined and annotations.project is None:
            raise InputError("Say which of the joined projects gets the predictions, with into=ID.")
        proposals = {}
        for task in annotations.tasks.values():
            parts = self._parts.get(task.id, {})
            if task.id in unknown:
                proposals[task.id] = Proposal(annotations.sources(task), {}, UNKNOWN_LABEL)
            else:
                parts = parts if self.covers else visible(parts, annotations.config)
                proposals[task.id] = Proposal(annotations.sources(task), parts)
        target = min((consensus.target_accuracy for consensus in self.values()), default=TARGET_ACCURACY)
        return Predictions(annotations.project, proposals, self.covers, min_votes, target)

    def _shows(self, control: str, task: Any, index: int | None) -> bool:
        items = [item for part in self._parts.get(task, {}).values() for item in part.items]
        return self.annotations.config.is_visible(
            control, [i for i in items if i.get("item_index", index) == index]
        )

    @cached_property
    def _parts(self) -> dict[Any, dict[str, Part]]:
        by_task: dict[Any, dict[str, Part]] = {}
        key_of = {name: worker for worker, name in self.annotations.names.items()}
        for name, consensus in self.items():
            count, votes = self.ballots.counts[name], self.ballots[name]
            gone = set(votes.workers) - set(consensus.votes.workers)
            excluded = tuple(sorted(self._excluded | {key_of.get(worker, worker) for worker in gone}))
            own_gold, gold = _gold(votes), _gold(consensus.votes)
            for key, items, score in count.codec.decode(consensus, count.answers):
                unit = count.units[key]
                if unit.item is not None:
                    items = [{**item, "item_index": unit.item} for item in items]
                outside = key in gold and own_gold.get(key) != gold[key]
                part = Part(items, min(max(score, 0.0), 1.0), key in gold, outside, excluded)
                parts = by_task.setdefault(unit.task.id, {})
                parts[name] = parts[name].plus(part) if name in parts else part
        return by_task


def _gold(votes: Votes) -> dict[Any, Any]:
    return dict(zip(votes.tasks[votes.gold.task], votes.decode(votes.gold.label), strict=True))


def _cells(consensus: Consensus, as_text_too: bool) -> Any:
    """Labels for a column of a file. Beside other controls' they are all text, so that the column has one type."""
    votes, labels = consensus.votes, consensus.labels
    if votes.kind in (*CLASS_KINDS, "numbers"):
        return (labels.astype(object).map(as_text, na_action="ignore") if as_text_too else labels).array
    rank = {name: position for position, name in enumerate(votes.classes)}

    def cell(label: Any) -> str:
        return json.dumps(
            sorted(label, key=rank.__getitem__) if votes.kind == "sets" else label, ensure_ascii=False
        )

    return labels.map(cell, na_action="ignore").array
