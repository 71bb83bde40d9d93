"""Votes from Label Studio: an export, or a project that we can also push to."""

import os
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

import pandas as pd

from crowdplug import Consensus, files
from crowdplug.aggregation import Listener
from crowdplug.jobs import Reading, Use
from crowdplug.labelstudio import Annotations, Project, ProjectVotes, Report, Results, Server, read_export
from crowdplug.votes import Votes

from .data import LabelData, Recipe, Shown, data_address, digest
from .script import File, Namespace, call, fit_arguments, gold_statement, literals, script

Opening = Callable[[], tuple[str, str]]
"""Gives the statement that gets the annotations as they are now to be had, and their variable."""


class ProjectData(LabelData):
    """`server` is the connection that they were pulled through, if they were."""

    in_percent = True

    def __init__(
        self,
        project_votes: ProjectVotes,
        title: str = "",
        server: Server | None = None,
        opening: Opening | None = None,
    ) -> None:
        project_votes.require_votes()
        self.project_votes, self.votes, self.title = project_votes, dict(project_votes), title
        self.annotations, self.server, self._opening = project_votes.annotations, server, opening
        self.home = server.url if server else ""
        skipped = [f"{name} is not aggregated, since {why}." for name, why in project_votes.skipped.items()]
        self.notes = (*skipped, *project_votes.notes())

    @classmethod
    def pulled(cls, project: Project, reading: Reading, progress: Report | None = None) -> "ProjectData":
        annotations = project.pull(progress=progress)
        where = {
            "url": project.server.url,
            "join": joined_projects(annotations),
            "match_on": project.match_on,
        }
        connect = call(
            "Project.connect", str(project.id), **literals({k: v or None for k, v in where.items()})
        )
        note = "# This pulls the project as it is now. The token is read from LABEL_STUDIO_API_KEY."
        opening = f"{note}\nannotations = {connect}.pull()", "annotations"
        return cls(ProjectVotes(annotations, reading), project.title, project.server, lambda: opening)

    @classmethod
    def read(cls, path: Path, reading: Reading, namespace: Namespace) -> "ProjectData":
        file, annotations = File.now(path), read_export(path, config=reading.config)
        statement = call("read_export", repr(os.fspath(path)), **literals({"config": reading.config}))

        def opening() -> tuple[str, str]:
            return (f"annotations = {statement}", "annotations") if file.is_unchanged() else _held(namespace)

        return cls(ProjectVotes(annotations, reading), path.name, opening=opening)

    @classmethod
    def given(cls, annotations: Annotations, reading: Reading, namespace: Namespace) -> "ProjectData":
        def opening() -> tuple[str, str]:
            return ("", name) if (name := namespace.name_of(annotations)) else _held(namespace)

        return cls(ProjectVotes(annotations, reading), opening=opening)

    def identity(self) -> str:
        project = self.annotations.project
        return digest([self.home, project, self.title if project is None else ""])

    def continues(self, other: LabelData) -> bool:
        if not isinstance(other, ProjectData) or other.annotations.project != self.annotations.project:
            return False
        if other.home not in ("", self.home):
            return False
        # An export names no server, and a server may be set up anew, so the tasks must be the same too.
        ours, theirs = self.annotations.tasks, other.annotations.tasks
        same = [ours[id].data == theirs[id].data for id in ours.keys() & theirs.keys()]
        return sum(same) > len(same) / 2

    def _with_gold(self, recipe: Recipe) -> Votes:
        return self.project_votes.with_gold(recipe.control, recipe.gold)

    def fit(self, recipe: Recipe, progress: Listener | None = None) -> Consensus:
        """As it would be pushed: a control may require an answer, or limit how many there are."""
        return Results(self.project_votes, {recipe.control: super().fit(recipe, progress)})[recipe.control]

    def read_gold(self, path: Path) -> pd.DataFrame:
        return files.read_gold(path, as_typed=True)

    def workers(self, wanted: Iterable[Hashable]) -> list[Hashable]:
        found = self.annotations.find_workers(wanted)
        return [self.annotations.names.get(worker, worker) for worker in sorted(found)]

    def shown(self, control: str, task: Hashable) -> Shown:
        return self.project_votes.shown(control, task)

    def has_image(self, address: object) -> bool:
        return super().has_image(address) or (
            self.server is not None and self.server.hosts(str(address), self.annotations.project)
        )

    def image(self, address: object) -> dict[str, str]:
        if self.server is None or super().has_image(address):
            return super().image(address)
        found = self.server.image(str(address), self.annotations.project)
        return {"address": found} if isinstance(found, str) else {"data": data_address(*found)}

    def code(self, recipe: Recipe, most_rows: int | None = None) -> str | None:
        if self._opening is None:
            return None
        opening, variable = self._opening()
        imports, method, shared = fit_arguments(recipe.fitting, recipe.gold, recipe.excluded)
        names = [name for name in ("Project", "read_export") if f"= {name}" in opening]
        imports = [*(f"from crowdplug.labelstudio import {name}" for name in names), *imports]
        reading = literals(
            {**self.project_votes.reading.given(Use.ANNOTATIONS), "controls": [recipe.control]}
        )
        gold = gold_statement(recipe.gold.assign(control=recipe.control))
        fit = "results = " + call(f"{variable}.aggregate", method, **reading, **shared)
        return script(imports, opening, gold, fit, f"result = results[{recipe.control!r}]")


def joined_projects(annotations: Annotations) -> list[int]:
    return sorted({each.project or 0 for origins in annotations.joined.values() for each in origins})


def _held(namespace: Namespace) -> tuple[str, str]:
    """For annotations that no variable or file holds any more."""
    return "", f"{namespace.name_of(namespace.explorer) or 'explorer'}.annotations"
