"""Where votes come from: a table, or Label Studio's annotations. Each can be fitted, and put as code."""

import base64
import mimetypes
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from crowdplug import Consensus, aggregate, files, labelstudio
from crowdplug.aggregation import Aggregator, Listener, registered
from crowdplug.consensus import TARGET_ACCURACY
from crowdplug.errors import unknown
from crowdplug.votes import Votes, with_gold
from crowdplug.votes.codes import as_text
from crowdplug.votes.kinds import is_blank
from crowdplug.votes.votes import find_workers

from .script import call, gold_table, literal, literals, name_in, script

Shown = list[tuple[str, Any]]
"""What the annotator saw: ("text", a text), ("image", an address) or ("other", anything)."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that a fit depends on, beside the votes. `gold` has task, label and reviewed."""

    control: str
    method: Aggregator
    gold: pd.DataFrame
    excluded: list[Any]
    target_accuracy: float


class Source(ABC):
    """Votes by control, encoded once. A table has one control, whose name is empty."""

    title: str
    votes: dict[str, Votes]
    notes: tuple[str, ...] = ()
    percent_boxes = False

    @abstractmethod
    def shown(self, control: str, task: Any) -> Shown: ...

    @abstractmethod
    def code(self, recipe: Recipe) -> str:
        """Plain Python that leaves this recipe's consensus in `result`."""

    @abstractmethod
    def read_gold(self, path: Path) -> pd.DataFrame: ...

    @abstractmethod
    def workers(self, names: Any) -> list[Any]:
        """These workers, as the votes name them."""

    def _with_gold(self, recipe: Recipe) -> Votes:
        return with_gold(self.votes[recipe.control], recipe.gold)

    def prepared(self, recipe: Recipe) -> Votes:
        votes = self._with_gold(recipe) if len(recipe.gold) else self.votes[recipe.control]
        return votes.without(recipe.excluded)

    def fit(self, recipe: Recipe, progress: Listener) -> Consensus:
        return aggregate(
            self.prepared(recipe), recipe.method, target_accuracy=recipe.target_accuracy, progress=progress
        )

    def control(self, name: str | None) -> str:
        if name is not None and name not in self.votes:
            raise unknown("control", name, [each for each in self.votes if each])
        return next(iter(self.votes)) if name is None else name

    def continues(self, other: "Source") -> bool:
        """Whether this is a newer state of the other's project."""
        return False

    def has_image(self, address: Any) -> bool:
        """Whether the kernel can supply this image without asking a stranger."""
        return isinstance(address, Path) or str(address).startswith("data:image/")

    def image(self, address: Any) -> str:
        """An image that we have, as a data address."""
        if not isinstance(address, Path):
            return str(address)
        return data_address(address.read_bytes(), mimetypes.guess_type(address)[0] or "")


def data_address(content: bytes, media_type: str) -> str:
    kind = media_type.partition(";")[0] if media_type.startswith("image/") else "image/png"
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _method(recipe: Recipe) -> tuple[list[str], str, dict[str, str]]:
    """The imports, the method's source, and the options that every kind of source shares."""
    method, options = recipe.method, {"gold": "gold"} if len(recipe.gold) else {}
    target = recipe.target_accuracy if recipe.target_accuracy != TARGET_ACCURACY else None
    options |= literals({"exclude": recipe.excluded or None, "target_accuracy": target})
    params, made_by = {name: literal(value) for name, value in method.changed_params().items()}, type(method)
    if registered().get(method.name) is made_by and "method" not in params:  # MACE has one of that name
        return [], repr(method.name), params | options
    imports = (
        [] if made_by.__module__ == "__main__" else [f"from {made_by.__module__} import {made_by.__name__}"]
    )
    return imports, call(made_by.__name__, **params), options


class Table(Source):
    def __init__(self, votes: Votes, title: str = "", texts: Any = None, images: Any = None) -> None:
        self.votes, self.title = {"": votes}, title
        if texts is None and votes.texts is not None:
            texts = dict(zip(votes.tasks, votes.texts, strict=True))
        self._content = {"text": _by_text(texts), "image": _by_text(images)}
        self._opening, self._data = "", "frame"
        self._options: dict[str, str] = {}

    @classmethod
    def read(
        cls,
        data: pd.DataFrame | Path,
        method: Aggregator,
        options: dict[str, Any],
        namespace: Mapping[str, Any],
    ) -> "Table":
        frame, options = files.read(data) if isinstance(data, Path) else data, dict(options)
        images = options.pop("images", None)
        votes = method.encode(frame, **options)
        texts = _column(frame, "text") if options.get("texts") is None else options["texts"]
        table = cls(
            votes,
            data.name if isinstance(data, Path) else "",
            texts,
            _column(frame, "image") if images is None else images,
        )
        if votes.kind not in ("classes", "sets") or method.kinds == (votes.kind,):
            options["kind"] = votes.kind
        if votes.kind != "spans":
            options.pop("texts", None)
        for name, value in options.items():
            variable = name_in(namespace, value) if isinstance(value, Mapping | pd.Series) else None
            table._options |= {name: variable} if variable else literals({name: value})
        variable = name_in(namespace, data)
        if isinstance(data, Path):
            table._opening = f"frame = cp.read({os.fspath(data)!r})"
        elif variable is None or variable in ("gold", "result", "cp", "pd"):
            table._opening = "# frame is the DataFrame that Explorer was given."
        else:
            table._data = variable
        return table

    def read_gold(self, path: Path) -> pd.DataFrame:
        votes = self.votes[""]
        return files.spelt_like(files.read_gold(path, kind=votes.kind), votes.to_frame(), votes.kind)

    def workers(self, names: Any) -> list[Any]:
        everybody = self.votes[""].workers
        return [] if names is None else everybody[find_workers(names, everybody)].tolist()

    def shown(self, control: str, task: Any) -> Shown:
        return [
            (kind, by_task[as_text(task)])
            for kind, by_task in self._content.items()
            if as_text(task) in by_task
        ]

    def code(self, recipe: Recipe) -> str:
        imports, method, options = _method(recipe)
        gold = gold_table(recipe.gold) if len(recipe.gold) else ""
        fit = "result = " + call("cp.aggregate", self._data, method, **self._options, **options)
        return script(["import crowdplug as cp", *imports], self._opening, gold, fit)


def _column(frame: pd.DataFrame, name: str) -> pd.Series | None:
    return (
        frame.dropna(subset=name).drop_duplicates("task").set_index("task")[name] if name in frame else None
    )


def _by_text(values: Any) -> dict[str, Any]:
    return (
        {}
        if values is None
        else {as_text(task): value for task, value in values.items() if not is_blank(value)}
    )


class Annotated(Source):
    """Annotations, from an export or from a project that we can also push to."""

    percent_boxes = True

    def __init__(
        self,
        project_votes: labelstudio.ProjectVotes,
        opening: str = "",
        variable: str = "annotations",
        title: str = "",
        project: "labelstudio.Project | None" = None,
    ) -> None:
        project_votes.require_votes()
        self.project_votes, self.votes, self.project = project_votes, dict(project_votes), project
        self.title = project.title if project else title
        self._opening, self._variable = opening, variable
        skipped = [f"{name} is not aggregated, since {why}." for name, why in project_votes.skipped.items()]
        self.notes = (*skipped, *project_votes.notes())

    @classmethod
    def pulled(
        cls, project: "labelstudio.Project", options: dict[str, Any], progress: Any = None
    ) -> "Annotated":
        annotations = project.pull(progress=progress)
        joined = sorted({each.project or 0 for sources in annotations.joined.values() for each in sources})
        where = {"url": project.server.url, "join": joined or None, "match_on": project.match_on}
        connect = call("Project.connect", str(project.id), **literals(where))
        opening = f"# The token is read from LABEL_STUDIO_API_KEY.\nannotations = {connect}.pull()"
        return cls(annotations.encode(**options), opening, project=project)

    @classmethod
    def read(cls, path: Path, options: dict[str, Any]) -> "Annotated":
        options = dict(options)
        config = options.pop("config", None)
        opening = "annotations = " + call(
            "read_export", repr(os.fspath(path)), **literals({"config": config})
        )
        return cls(labelstudio.read_export(path, config=config).encode(**options), opening, title=path.name)

    def _with_gold(self, recipe: Recipe) -> Votes:
        return self.project_votes.with_gold(recipe.control, recipe.gold)

    def fit(self, recipe: Recipe, progress: Listener) -> Consensus:
        """As it would be pushed: a control may require an answer, or limit how many there are."""
        return labelstudio.Results(self.project_votes, {recipe.control: super().fit(recipe, progress)})[
            recipe.control
        ]

    def read_gold(self, path: Path) -> pd.DataFrame:
        return files.read_gold(path, as_typed=True)

    def workers(self, names: Any) -> list[Any]:
        if names is None:
            return []
        annotations = self.project_votes.annotations
        found = annotations.find_workers([names] if isinstance(names, str | int) else names)
        return sorted(annotations.names.get(worker, worker) for worker in found)

    def shown(self, control: str, task: Any) -> Shown:
        return self.project_votes.shown(control, task)

    def continues(self, other: Source) -> bool:
        if (
            not isinstance(other, Annotated)
            or self.project is None
            or other.project_votes.annotations.project != self.project.id
        ):
            return False
        return other.project is None or other.project.server.url == self.project.server.url

    def has_image(self, address: Any) -> bool:
        return super().has_image(address) or (
            self.project is not None and self.project.server.hosts(str(address))
        )

    def image(self, address: Any) -> str:
        if self.project is None or super().has_image(address):
            return super().image(address)
        return data_address(*self.project.server.image(address))

    def code(self, recipe: Recipe) -> str:
        imports, method, options = _method(recipe)
        names = [name for name in ("Project", "read_export") if f"= {name}" in self._opening]
        imports = [*(f"from crowdplug.labelstudio import {name}" for name in names), *imports]
        reading = literals({**self.project_votes.reading.given(), "controls": [recipe.control]})
        gold = gold_table(recipe.gold.assign(control=recipe.control)) if len(recipe.gold) else ""
        fit = "results = " + call(f"{self._variable}.aggregate", method, **reading, **options)
        return script(imports, self._opening, gold, fit, f"result = results[{recipe.control!r}]")
