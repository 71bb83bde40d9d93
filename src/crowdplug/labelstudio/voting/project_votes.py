"""Every control's votes, encoded once, and their aggregation."""

import warnings
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import CrowdplugWarning, InputError, joined, option, plural, some, unknown
from ...jobs import Reading
from ...votes import CLASS_KINDS, GoldInput, Votes, encode
from ...votes.codes import as_text, look_up
from ...votes.gold import as_table
from ...votes.kinds import is_blank
from ..codecs import Unit, codecs_for
from ..model.snapshot import Snapshot
from .control_votes import ControlVotes, GoldRule, model_worker

_SHOWN_AS = {"text": "text", "hypertext": "text", "image": "image"}


class ProjectVotes(Mapping[str, Votes]):
    """Votes by control. Workers are named by e-mail, and the project's gold is in them.

    Attributes
    ----------
    skipped
        The controls that are not here, with the reason.
    covers
        The controls that were asked for and could be read, or None for all.
    """

    def __init__(self, annotations: Snapshot, reading: Reading) -> None:
        if reading.kind not in (None, *CLASS_KINDS):
            raise InputError(
                "Each control settles its own kind. Only "
                + option("kind", "ordinal")
                + " and "
                + option("kind", "classes")
                + " can be given."
            )
        self.annotations, self.reading = annotations, reading
        self._check_models()
        self.gold_rule = GoldRule(reading.imported_gold, self._find_reviewers())
        codecs, skipped = codecs_for(annotations.config)
        skipped |= annotations.unreadable
        wanted = reading.controls
        for name in wanted:
            if name not in annotations.config.controls:
                raise unknown("control", name, annotations.config.controls)
            if name in skipped or name not in codecs:
                why = skipped.get(name, "it is aggregated with its regions")
                raise InputError(f"The control {name!r} can't be aggregated, since {why}. Choose another.")
        names = [name for name in codecs if name not in skipped and name in (wanted or codecs)]
        if not names:
            reasons = "; ".join(f"{name!r}, since {why}" for name, why in skipped.items())
            raise InputError(f"No control can be aggregated: {reasons or 'the label config has none'}.")
        self.covers = tuple(names) if wanted or annotations.unreadable else None
        self.counts = {
            name: ControlVotes(annotations, codecs[name], reading, self.gold_rule) for name in names
        }
        self._votes = {name: count.votes for name, count in self.counts.items() if count.votes is not None}
        silent = {name: "it has no usable answer" for name in names if name not in self._votes}
        self.skipped = silent if wanted else skipped | silent

    def __getitem__(self, control: str) -> Votes:
        return self._votes[control]

    def __iter__(self) -> Iterator[str]:
        return iter(self._votes)

    def __len__(self) -> int:
        return len(self._votes)

    def __repr__(self) -> str:
        return f"<ProjectVotes for {some(self)}>"

    def unit(self, control: str, key: Hashable) -> Unit:
        """The task, and the item in it, that an entry of `votes.tasks` stands for."""
        return self.counts[control].units[key]

    def shown(self, control: str, key: Hashable) -> list[tuple[str, Any]]:
        """What the annotator saw: "text", "image" or "other", and the text or the address."""
        unit, codec = self.unit(control, key), self.counts[control].codec
        found = []
        for tag in filter(None, map(self.annotations.config.objects.get, codec.control.to_names)):
            value = tag.value_in(unit.data) if unit.item is None else codec.content(unit)
            kind = _SHOWN_AS.get(tag.tag, "other") if tag.attributes.get("valuetype") != "url" else "other"
            values = value if tag.is_list and isinstance(value, list) else [value]
            found += [(kind, each) for each in values if each is not None]
        return found

    def gold(self, control: str) -> pd.DataFrame:
        """The project's own gold: task, label, reviewed."""
        return self.counts[control].gold.copy()

    def with_gold(self, control: str, extra: GoldInput) -> Votes:
        """The votes with the project's gold and this, which wins where both speak."""
        votes, own, table = self[control], self.gold(control), gold_by_unit(extra)
        own = own[~np.isin(look_up(own["task"], votes.tasks), look_up(table["task"], votes.tasks))]
        return encode(votes, gold=pd.concat([own.astype(object), table.astype(object)], ignore_index=True))

    def prepared(self) -> dict[str, Votes]:
        """Each control's votes with the given gold and without the excluded, if any vote is left."""
        extra = self._gold_by_control(self.reading.gold)
        names = {self.annotations.names.get(worker, worker) for worker in self.excluded}
        found = {
            name: encode(
                self.with_gold(name, extra[name]) if name in extra else votes,
                exclude=sorted(names & set(votes.workers)),
            )
            for name, votes in self.items()
            if not names >= set(votes.workers)
        }
        if self and not found:
            raise InputError("Every annotator is excluded, so no vote is left.")
        return found

    def require_votes(self) -> None:
        if self:
            return
        figures = self.figures()
        left_out = "".join(
            f" {name!r}: {count:,} {reason}."
            for name, each in self.counts.items()
            for reason, count in each.left_out.items()
        )
        raise InputError(
            f"There is no usable vote for {some(self.counts)}: {plural(figures['tasks'], 'task')} read, with "
            f"{plural(figures['annotations'], 'annotation')} and {plural(figures['skips'], 'skip')}."
            f"{left_out} " + (joined(" ", self.notes()) or "Try again once people have annotated.")
        )

    def figures(self) -> dict[str, int]:
        tasks = self.annotations.tasks.values()
        gold = list(filter(None, map(self.gold_rule.of, tasks)))
        flagged = sum(each.flagged for task in tasks for each in task.annotations)
        return {
            "tasks": len(tasks),
            "annotations": sum(len(task.annotations) for task in tasks),
            "skips": sum(task.skips for task in tasks),
            "gold": len(gold),
            "flagged_but_not_gold": flagged - sum(each.flagged for each in gold),
        }

    def unknown_labels(self) -> dict[Any, set[str]]:
        """The tasks that are held back, with the labels that the config does not have."""
        found: dict[Any, set[str]] = {}
        for count in self.counts.values():
            for task, labels in count.unknown.items():
                found.setdefault(task, set()).update(labels)
        return found

    def notes(self) -> list[str]:
        notes = list(self.annotations.notes)
        if held := self.unknown_labels():
            labels = sorted(set().union(*held.values()))
            notes.append(
                f"Held back for labels that the config does not have ({some(labels)}): "
                f"{plural(len(held), 'task')} ({some(held)}). Map them with "
                + option("rename", {"OLD": "NEW"})
                + "."
            )
        if idle := [n for n in self.reading.reviewer if not self.annotations.find_worker(n)]:
            notes.append(f"There is no annotation yet by the reviewer {some(idle)}.")
        results = {each.packed: each for task in self.annotations.tasks.values() for each in task.annotations}
        used = {item["from_name"] for each in results.values() for item in each.items}
        if strangers := sorted(used - self.annotations.config.controls.keys()):
            notes.append(
                f"There are answers to {some(strangers)}, which the label config lacks. They are not used."
            )
        return notes

    def _check_models(self) -> None:
        if not (wanted := self.reading.with_model):
            return
        versions = {each.version for task in self.annotations.tasks.values() for each in task.predictions}
        for version in wanted:
            if version in self.annotations.own_versions:
                raise InputError(
                    f"{version!r} is our own consensus, which must not vote. Name another model."
                )
            if not versions:
                raise InputError(
                    f"There are no predictions, so {version!r} can't vote. Label Studio's exports leave them "
                    "out; `crowdplug pull` keeps them."
                )
            if version not in versions:
                raise unknown("model version", version, sorted(versions))

    def _find_reviewers(self) -> frozenset[str]:
        """One who matches nobody may have yet to start, unless no e-mail could match at all."""
        annotations = self.annotations
        found = {name: annotations.find_worker(name) for name in self.reading.reviewer}
        lost = [name for name, worker in found.items() if worker is None and "@" in str(name)]
        if lost and not annotations.emails and any(map(str.isdigit, annotations.names)):
            raise InputError(
                f"This export has no e-mails, so the reviewer {some(lost)} can't be found in it. Give their "
                "user id, or make the export with `crowdplug pull`."
            )
        return frozenset(filter(None, found.values()))

    @property
    def excluded(self) -> set[str]:
        models = set(map(model_worker, self.reading.with_model)) & set(self.reading.exclude)
        return models | self.annotations.find_workers(
            name for name in self.reading.exclude if name not in models
        )

    def _gold_by_control(self, gold: GoldInput | None) -> dict[str, pd.DataFrame]:
        if gold is None:
            return {}
        table = as_table(gold)
        if "control" not in table or any(map(is_blank, table["control"])):
            if len(self) > 1:
                raise InputError(
                    f"Gold must say which control it answers ({some(self)}). Give every row a control."
                )
            return dict.fromkeys(self, table)
        for name in set(table["control"].astype(str)) - self.annotations.config.controls.keys():
            raise unknown("control in the gold", name, self.counts)
        if not self.reading.controls and (unused := sorted(set(table["control"]) - self.keys())):
            warnings.warn(f"Gold for {some(unused)} is not used.", CrowdplugWarning, stacklevel=5)
        return {str(name): rows for name, rows in table.groupby("control")}


def gold_by_unit(gold: GoldInput) -> pd.DataFrame:
    """The rows that have a label, with any `item` folded into `task`, as the votes name it."""
    table = as_table(gold).astype(object)
    table = table.loc[[not is_blank(label) for label in table["label"]]]
    if "item" not in table:
        return table
    keys = [t if is_blank(i) else f"{as_text(t)}#{as_text(i)}" for t, i in table[["task", "item"]].to_numpy()]
    return table.assign(task=pd.Series(keys, table.index, object))
