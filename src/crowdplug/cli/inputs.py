"""From a command's files and options to votes or results, for plain tables and Label Studio exports alike."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from .. import api, files
from ..aggregation import DEFAULT_METHOD, Aggregator, create
from ..consensus import Consensus
from ..errors import CrowdplugWarning, InputError, Message, message_of, some
from ..files.cells import tidy
from ..jobs import Fitting, Reading, Use
from ..votes import Votes
from . import options as o
from .spelling import flag
from .terminal import Status
from .values import pairs

if TYPE_CHECKING:
    from ..labelstudio import Project, ProjectVotes, Results

FOR_TABLES = Use.TABLE_FILES | Use.FRAMES
FOR_EXPORTS = Use.EXPORT_FILES | Use.ANNOTATIONS


def connect(
    id: int, url: str | None, timeout: float | None, join: Iterable[int] = (), match_on: str | None = None
) -> "Project":
    from ..labelstudio import Project
    from ..labelstudio.client.server import TIMEOUT

    return Project.connect(
        id, url=url, timeout=TIMEOUT if timeout is None else timeout, join=join, match_on=match_on
    )


@dataclass
class Input:
    """The files of a command, and how to read them. Use it within `opened`."""

    paths: o.Files
    reading: o.FileReading
    gold: o.Gold = None
    is_export: bool = field(init=False, default=False)

    @property
    def config(self) -> Path | None:
        return self.reading.config

    @property
    def named_files(self) -> list[Path | None]:
        """Every file that is read, which no output may overwrite."""
        stems = [(path, stem) for path in self.paths for stem in (path.stem, path.stem.removesuffix(".min"))]
        beside = [path.parent / f"{stem}.xml" for path, stem in stems]
        return [*self.paths, self.gold, self.config, *filter(Path.exists, beside)]

    @contextmanager
    def opened(self) -> Iterator["Input"]:
        """This input with its pipes copied to disk, and with options that don't suit its files refused."""
        if [str(path) for path in (*self.paths, self.gold, self.config)].count(files.STANDARD) > 1:
            raise InputError("Standard input can be read only once. Put the other inputs in files.")
        with ExitStack() as stack:
            paths = [stack.enter_context(files.on_disk(path)) for path in self.paths]
            gold, config = (p and stack.enter_context(files.on_disk(p)) for p in (self.gold, self.config))
            opened = replace(self, paths=paths, gold=gold, reading=replace(self.reading, config=config))
            opened.is_export = opened._holds_exports()
            opened._refuse_unsuited_options()
            try:
                yield opened
            except InputError as error:
                for copy in {*paths, gold, config} - {*self.paths, self.gold, self.config}:
                    error.args = (_naming(message_of(error), copy),) if copy else error.args
                raise

    def _holds_exports(self) -> bool:
        from ..labelstudio import is_export

        if self.reading.columns and not self.config:
            return False  # an export's CSV is also a table, for those who name its columns
        exports = [path.name for path in self.paths if is_export(path)]
        if 0 < len(exports) < len(self.paths):
            raise InputError(
                f"Label Studio exports ({some(exports)}) can't be joined with plain tables. "
                "Give one or the other."
            )
        return bool(exports)

    def unsuited(self, use: Use) -> list[str]:
        """The options that were given, and bear on none of these steps."""
        return [name for name in self.reading.given() if name not in Reading.declarations(use)]

    def _refuse_unsuited_options(self) -> None:
        for name in self.unsuited(FOR_EXPORTS if self.is_export else FOR_TABLES):
            self.refuse(flag(name))
        if self.reading.wide and self.reading.blank:
            raise InputError(
                "In a wide table an empty cell is no vote, so --blank can't count it. Fill them in."
            )

    def refuse(self, option: str) -> None:
        """For an option that suits only the other sort of input."""
        table, export = "a plain table", "a Label Studio export"
        suits, this = (table, export) if self.is_export else (export, table)
        raise InputError(f"{option} is for {suits}, and {self.paths[0].name} is {this}. Leave it out.")

    def aggregate(self, fitting: Fitting, status: Status) -> "Consensus | Results":
        """A table's consensus, or that of each control of an export."""
        if self.is_export:
            from ..labelstudio import Results

            return Results.fit(self.project_votes(status), fitting, status.fitting)
        if fitting.per_control:
            self.refuse("--set CONTROL.NAME")
        votes = self.table_votes(status, fitting.method)
        status.step(f"Fitting {fitting.method.name}")
        return api.fit(votes, fitting, status.fitting)

    def questions(self, status: Status) -> dict[str, Votes]:
        """The votes by control, with their gold and without the excluded. A table's control is ""."""
        if not self.is_export:
            return {"": self.table_votes(status, create(DEFAULT_METHOD))}
        votes = self.project_votes(status)
        for note in votes.notes():
            warnings.warn(note, CrowdplugWarning, stacklevel=1)
        return votes.prepared()

    def project_votes(self, status: Status, project: "Project | None" = None) -> "ProjectVotes":
        """The votes of the exports, or else of this live project."""
        from ..labelstudio import ProjectVotes, read_export

        reading = replace(
            self.reading, gold=None if self.gold is None else files.read_gold(self.gold, as_typed=True)
        )
        if project is None:
            annotations = read_export(
                *self.paths,
                config=reading.config,
                match_on=reading.match_on,
                into=reading.into,
                progress=status.step,
            )
        else:
            annotations = project.pull(status.step)
        votes = ProjectVotes(annotations, reading)
        votes.require_votes()
        return votes

    def table_votes(self, status: Status, method: Aggregator) -> Votes:
        """The votes of plain tables. The frame, which is much larger, does not outlive this call."""
        given, columns = self.reading, self._columns()
        kind = given.kind or (method.kinds[0] if len(method.kinds) == 1 else None)
        classes = [tidy(str(name)) for name in given.classes or ()]
        read_as = kind or ("classes" if classes else None)
        gold = None
        if self.gold:
            gold = self._one_question(
                files.read_gold(
                    self.gold, columns=columns, kind=read_as, decimal=given.decimal, encoding=given.encoding
                )
            )

        status.step(f"Reading {', '.join(path.name for path in self.paths)}")
        frame = files.read(
            self.paths,
            wide=given.wide,
            header=given.header,
            columns=columns,
            case=given.case,
            kind=read_as,
            missing=given.missing,
            decimal=given.decimal,
            sheet=given.sheet,
            encoding=given.encoding,
            compact=True,
        )
        status.step(f"Encoding {len(frame):,} votes")
        reading = replace(
            given,
            kind=kind,
            classes=_like_labels(classes, frame["label"]) or None,
            exclude=tuple(tidy(str(name)) for name in given.exclude),
            blank=given.blank and _like_labels([tidy(str(given.blank))], frame["label"])[0],
            gold=None if gold is None else files.spelt_like(gold, frame, kind),
        )
        return method.encode(frame, **reading.for_frames())

    def _columns(self) -> dict[str, str | list[str]]:
        """A role that is given several times gets a list."""
        names: dict[str, list[str]] = {}
        for assignment in self.reading.columns:
            for role, name in pairs([assignment], "--columns", "ROLE=NAME, as in task=HITId").items():
                names.setdefault(role.lower(), []).append(name)
        return {role: each[0] if len(each) == 1 else each for role, each in names.items()}

    def _one_question(self, gold: pd.DataFrame) -> pd.DataFrame:
        if "control" in gold and gold["control"].nunique() > 1:
            raise InputError(
                f"The gold is for several controls ({some(list(gold['control'].dropna().unique()))}), "
                "but a plain table holds one question. Keep the rows of one."
            )
        return gold


def _naming(message: Message, copy: Path) -> Message:
    """The message without the folder of a pipe's temporary copy, whose name says what it is."""
    return Message(*(p.replace(str(copy), copy.name) if isinstance(p, str) else p for p in message.parts))


def _like_labels(names: list[str], labels: pd.Series) -> list[int] | list[str]:
    """Classes as typed, but whole numbers where the labels are."""
    if labels.dtype.kind == "i" and all(name.removeprefix("-").isdecimal() for name in names):
        return [int(name) for name in names]
    return names
