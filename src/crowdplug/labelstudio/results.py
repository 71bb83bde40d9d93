"""The consensus on each control: as tables, in words, and as predictions."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from .. import api
from ..aggregation import DEFAULT_METHOD, Listener
from ..consensus import TARGET_ACCURACY, Consensus
from ..errors import InputError, indented, joined, option, plural, unknown
from ..jobs import Fitting
from ..votes import CLASS_KINDS, Votes
from ..votes.codes import as_text
from .codecs import Unit
from .push.predictions import Part, Predictions, Proposal, about, visible
from .voting.project_votes import ProjectVotes

UNKNOWN_LABEL = "with a label that the config does not have"


class Results(Mapping[str, Consensus]):
    """A `Consensus` by control."""

    def __init__(
        self,
        project_votes: ProjectVotes,
        fits: Mapping[str, Consensus],
        excluded: Collection[str] = (),
        whole: bool = False,
    ) -> None:
        self.project_votes, self.annotations = project_votes, project_votes.annotations
        self._fits = {
            name: project_votes.counts[name].codec.settle(fits[name])
            for name in project_votes
            if name in fits
        }
        self._excluded = set(excluded)
        self.covers = project_votes.covers if whole or len(fits) == len(project_votes) else tuple(self._fits)

    @classmethod
    def fit(
        cls, project_votes: ProjectVotes, fitting: Fitting, progress: Listener | None = None
    ) -> "Results":
        method = fitting.method
        if project_votes and not any(votes.kind in method.kinds for votes in project_votes.values()):
            kinds = ", ".join(f"{name!r} holds {votes.kind}" for name, votes in project_votes.items())
            raise InputError(
                f"{method.name} takes {', '.join(method.kinds)}, but {kinds}. Use "
                + option("method", DEFAULT_METHOD)
                + "."
            )
        for name in (fitting.per_control or {}).keys() - project_votes.annotations.config.controls.keys():
            raise unknown("control", name, project_votes.counts)
        fits = {
            name: api.fit(votes, fitting, progress, name) for name, votes in project_votes.prepared().items()
        }
        return cls(project_votes, fits, project_votes.excluded, whole=True)

    def __getitem__(self, control: str) -> Consensus:
        return self._fits[control]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def __repr__(self) -> str:
        return self.summary()

    @cached_property
    def per_region(self) -> dict[str, pd.DataFrame]:
        """For each perRegion control, a row per region: task, item, region, label, confidence and so on."""
        tables = {}
        for parent, consensus in self.items():
            count = self.project_votes.counts[parent]
            for name, table in count.codec.per_region(consensus, count.answers).items():
                tables[name] = pd.concat(
                    [self._places(parent, table["key"]), table.drop(columns="key")], axis=1
                )
        return tables

    def table(self) -> pd.DataFrame:
        """A row per task and control, and per item or region where the control is about those.

        Sets, paths and regions are JSON. A control that the consensus hides has no label.
        """
        tables = {name: self._table(name) for name in self}
        for name, table in self.per_region.items():
            if len(table):
                tables[name] = table.assign(
                    label=table["label"].map(_cell), region=table["region"].map(_cell)
                )
        if not tables:
            return pd.DataFrame(columns=["task", "control", "label", "confidence", "n_votes", "tied"])
        whole = pd.concat([table.assign(control=name) for name, table in tables.items()], ignore_index=True)
        if whole["item"].isna().all():
            del whole["item"]
        rank = {task: position for position, task in enumerate(self.annotations.tasks)}
        whole = whole.sort_values("task", key=lambda tasks: tasks.map(rank), kind="stable", ignore_index=True)
        first = [name for name in ("task", "control", "item", "region") if name in whole]
        return whole[[*first, *whole.columns.drop(first)]]

    def _table(self, name: str) -> pd.DataFrame:
        consensus, units = self[name], self.project_votes.counts[name].units
        votes, table = consensus.votes, consensus.tasks.reset_index(drop=True)
        if len(self) > 1 or votes.kind not in (*CLASS_KINDS, "numbers"):  # one type for the whole column
            rank = {label: position for position, label in enumerate(votes.classes)}
            table["label"] = table["label"].astype(object).map(lambda x: _cell(x, rank), na_action="ignore")
        if self.covers is None and self.annotations.config.controls[name].conditions:
            hidden = [not self._shows(name, units[key]) for key in votes.tasks]
            table.loc[hidden, ["label", "confidence", "action"]] = None
        return pd.concat([self._places(name, votes.tasks), table], axis=1)

    def _places(self, control: str, keys: Iterable[Any]) -> pd.DataFrame:
        units = [self.project_votes.unit(control, key) for key in keys]
        items = pd.array([unit.item for unit in units], "Int64")
        return pd.DataFrame({"task": [unit.task.id for unit in units], "item": items})

    def workers(self) -> pd.DataFrame:
        """A row per control and worker."""
        tables = {name: consensus.workers for name, consensus in self.items()}
        return pd.concat(tables, names=["control", "worker"]).reset_index()

    def figures(self) -> dict[str, Any]:
        """The summary as plain data, for scripts."""
        return {
            "project": self.annotations.project,
            **self.project_votes.figures(),
            "controls": {name: consensus.figures() for name, consensus in self.items()},
            "per_region": {name: len(rows) for name, rows in self.per_region.items()},
            "not_aggregated": dict(self.project_votes.skipped),
            "unknown_labels": {
                str(task): sorted(labels) for task, labels in self.project_votes.unknown_labels().items()
            },
            "notes": self.project_votes.notes(),
        }

    def summary(self) -> str:
        """A few lines for people."""
        read = self.project_votes.figures()
        skips = f" and {plural(read['skips'], 'skip')}" if read["skips"] else ""
        lines = [
            f"Read {plural(read['annotations'], 'annotation')}{skips} on {plural(read['tasks'], 'task')}."
        ]
        if flagged := read["flagged_but_not_gold"]:
            remedy = (
                ""
                if self.project_votes.reading.imported_gold
                else (" If imports are gold, use " + option("imported_gold", True) + ".")
            )
            lines.append(
                f"Counted as ordinary votes: {plural(flagged, 'annotation')} whose ground-truth flag came "
                f"from an import or is not the only one on its task." + remedy
            )
        for name, consensus in self.items():
            lines += [f"{name}:", indented(consensus.summary())]
        lines += [
            f"{name}: answered for {plural(len(rows), 'region')}." for name, rows in self.per_region.items()
        ]
        lines += [f"{name}: not aggregated, since {why}." for name, why in self.project_votes.skipped.items()]
        return joined("\n", [*lines, *self.project_votes.notes()])

    def predictions(self, min_votes: int | None = None) -> Predictions:
        """One prediction per task, to push or to save. Which tasks may have theirs is settled by the push."""
        annotations, unknown = self.annotations, self.project_votes.unknown_labels()
        if annotations.joined and annotations.project is None:
            raise InputError(
                "Say which of the joined projects gets the predictions, with "
                + option("into", placeholder="ID")
                + "."
            )
        proposals = {}
        for task in annotations.tasks.values():
            parts = self._parts.get(task.id, {})
            if task.id in unknown:
                proposals[task.id] = Proposal(annotations.origins(task), {}, UNKNOWN_LABEL)
            else:
                parts = visible(parts, annotations.config) if self.covers is None else parts
                proposals[task.id] = Proposal(annotations.origins(task), parts)
        target = min((consensus.target_accuracy for consensus in self.values()), default=TARGET_ACCURACY)
        reviewers = tuple(sorted(self.project_votes.gold_rule.reviewers))
        return Predictions(
            annotations.project,
            proposals,
            self.covers,
            min_votes or self.project_votes.reading.min_votes,
            target,
            reviewers,
        )

    def _shows(self, control: str, unit: Unit) -> bool:
        items = [item for part in self._parts.get(unit.task.id, {}).values() for item in part.items]
        return self.annotations.config.is_visible(control, about(items, unit.item))

    @cached_property
    def _parts(self) -> dict[Any, dict[str, Part]]:
        by_task: dict[Any, dict[str, Part]] = {}
        key_of = {name: worker for worker, name in self.annotations.names.items()}
        rule = self.project_votes.gold_rule

        def keys(votes: Votes) -> set[str]:
            return {key_of.get(worker, worker) for worker in votes.workers}

        # A refit can't exclude somebody from a control that they never answered, so that counts as done.
        gone = self._excluded.union(
            *(keys(self.project_votes[name]) - keys(self[name].votes) for name in self)
        )
        for name, consensus in self.items():
            count, votes = self.project_votes.counts[name], self.project_votes[name]
            excluded = tuple(sorted(gone - keys(consensus.votes)))
            own_gold, gold = _gold(votes), _gold(consensus.votes)
            for key, items, score in count.codec.decode(consensus, count.answers):
                unit = count.units[key]
                if unit.item is not None:
                    items = [{**item, "item_index": unit.item} for item in items]
                outside = key in gold and own_gold.get(key) != gold[key]
                basis = rule.of(unit.task) if key in gold and not outside else None
                reviewer = (
                    basis.worker if basis and not basis.marked and basis.worker in rule.reviewers else None
                )
                part = Part(items, min(max(score, 0.0), 1.0), key in gold, outside, excluded, reviewer)
                parts = by_task.setdefault(unit.task.id, {})
                parts[name] = parts[name].plus(part) if name in parts else part
        return by_task


def _gold(votes: Votes) -> dict[Any, Any]:
    return dict(zip(votes.tasks[votes.gold.task], votes.decode(votes.gold.label), strict=True))


def _cell(label: Any, rank: Mapping[Any, int] | None = None) -> str:
    if isinstance(label, frozenset):
        label = sorted(label, key=rank.__getitem__ if rank else repr)
    return json.dumps(label, ensure_ascii=False) if isinstance(label, list | tuple) else as_text(label)
