"""From a command's files and options to votes or results, for plain tables and Label Studio exports alike."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .. import api, files
from ..aggregation import DEFAULT_METHOD, create
from ..consensus import Consensus
from ..errors import CrowdplugWarning, InputError, Message, message_of, some
from ..files.cells import tidy
from ..votes import Votes
from . import options as o
from .settings import parse_settings
from .terminal import Status

if TYPE_CHECKING:
    from ..labelstudio import Annotations, Results

_FOR_TABLES = (
    "wide",
    "header",
    "columns",
    "case",
    "missing",
    "decimal",
    "sheet",
    "encoding",
    "classes",
    "blank",
)
_FOR_PROJECTS = ("controls", "rename", "reviewer", "imported_gold", "with_model")
_FOR_EXPORTS = ("config", *_FOR_PROJECTS, "match_on", "into")
FOR_ANNOTATIONS = ("gold", "exclude", "duplicates", "kind", *_FOR_PROJECTS)
"""The options that apply to annotations, whether from an export or from a live project."""


def export_options(
    *,
    method: str = DEFAULT_METHOD,
    assignments: list[str] | None = None,
    gold: Path | None = None,
    exclude: list[str] | None = None,
    controls: list[str] | None = None,
    rename: list[str] | None = None,
    reviewer: list[str] | None = None,
    **others: Any,
) -> dict[str, Any]:
    """The keyword arguments of `Annotations.aggregate`, from the options as typed."""
    settings = parse_settings(method, assignments)
    options = o.given(
        per_control=settings.by_control or None,
        gold=gold and files.read_gold(gold, as_typed=True),
        exclude=o.listed(exclude),
        controls=o.listed(controls),
        reviewer=o.listed(reviewer),
        rename=o.pairs(rename, "--rename", "OLD=NEW") or None,
        **others,
    )
    return {"method": create(method, **settings.common), **options}


@dataclass
class Input:
    """The files of a command, and the options that say how to read them. Use it within `opened`."""

    paths: o.Files
    gold: o.Gold = None
    kind: o.Kind = None
    classes: o.Classes = None
    exclude: o.Exclude = None
    duplicates: o.Duplicates = None
    blank: o.Blank = None
    wide: o.Wide = False
    header: o.Header = None
    columns: o.Columns = None
    case: o.Case = None
    missing: o.Missing = None
    decimal: o.Decimal = None
    sheet: o.Sheet = None
    encoding: o.Encoding = None
    config: o.Config = None
    controls: o.Control = None
    rename: o.Rename = None
    reviewer: o.Reviewer = None
    imported_gold: o.ImportedGold = False
    with_model: o.WithModel = None
    match_on: o.MatchOn = None
    into: o.Into = None
    is_export: bool = field(init=False, default=False)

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
            opened = replace(self, paths=paths, gold=gold, config=config)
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

        if self.columns and not self.config:
            return False  # an export's CSV is also a table, for those who name its columns
        exports = [path.name for path in self.paths if is_export(path)]
        if 0 < len(exports) < len(self.paths):
            raise InputError(
                f"Label Studio exports ({some(exports)}) can't be joined with plain tables. "
                "Give one or the other."
            )
        return bool(exports)

    def _refuse_unsuited_options(self) -> None:
        values = o.given(**{name: getattr(self, name) for name in (*_FOR_TABLES, *_FOR_EXPORTS)})
        if self.header is False:
            values["header"] = False
        for name in _FOR_TABLES if self.is_export else _FOR_EXPORTS:
            if name in values:
                self.refuse("--control" if name == "controls" else f"--{name.replace('_', '-')}")
        if self.wide and self.blank:
            raise InputError(
                "In a wide table an empty cell is no vote, so --blank can't count it. Fill them in."
            )

    def refuse(self, option: str) -> None:
        """For an option that suits only the other sort of input."""
        table, export = "a plain table", "a Label Studio export"
        suits, this = (table, export) if self.is_export else (export, table)
        raise InputError(f"{option} is for {suits}, and {self.paths[0].name} is {this}. Leave it out.")

    def aggregate(
        self, method: str, assignments: list[str] | None, target_accuracy: float | None, status: Status
    ) -> "Consensus | Results":
        """A table's consensus, or that of each control of an export."""
        if self.is_export:
            options = self.export_options(method, assignments, target_accuracy)
            return self.annotations(status).aggregate(**options, progress=status.fitting)
        settings = parse_settings(method, assignments)
        if settings.by_control:
            self.refuse("--set CONTROL.NAME")
        estimator = create(method, **settings.common)
        votes = self.table_votes(status, method)
        status.step(f"Fitting {method}")
        return api.aggregate(
            votes, estimator, progress=status.fitting, **o.given(target_accuracy=target_accuracy)
        )

    def export_options(
        self, method: str, assignments: list[str] | None = None, target_accuracy: float | None = None
    ) -> dict[str, Any]:
        return export_options(
            method=method,
            assignments=assignments,
            target_accuracy=target_accuracy,
            **{name: getattr(self, name) for name in FOR_ANNOTATIONS},
        )

    def questions(self, status: Status) -> dict[str, Votes]:
        """The votes by control, with their gold and without the excluded. A table's control is ""."""
        if not self.is_export:
            return {"": self.table_votes(status)}
        options = self.export_options(DEFAULT_METHOD)
        _, gold, exclude = (options.pop(name, None) for name in ("method", "gold", "exclude"))
        ballots = self.annotations(status).encode(**options)
        ballots.require_votes()
        for note in ballots.notes():
            warnings.warn(note, CrowdplugWarning, stacklevel=1)
        return ballots.prepared(gold, exclude)

    def annotations(self, status: Status) -> "Annotations":
        from ..labelstudio import read_export

        return read_export(
            *self.paths, config=self.config, match_on=self.match_on, into=self.into, progress=status.step
        )

    def table_votes(self, status: Status, method: str = DEFAULT_METHOD) -> Votes:
        """The votes of plain tables. The frame, which is much larger, does not outlive this call."""
        estimator = create(method)
        kind: Any = self.kind or (estimator.kinds[0] if len(estimator.kinds) == 1 else None)
        classes = [tidy(name) for name in o.listed(self.classes) or ()]
        columns = self._columns()
        reading = o.given(
            kind=kind or ("classes" if classes else None), decimal=self.decimal, encoding=self.encoding
        )
        gold = (
            self._one_question(files.read_gold(self.gold, columns=columns, **reading)) if self.gold else None
        )

        status.step(f"Reading {', '.join(path.name for path in self.paths)}")
        layout: dict[str, Any] = {
            "wide": self.wide,
            "header": self.header,
            "sheet": self.sheet,
            "case": self.case,
        }
        frame = files.read(
            self.paths,
            columns=columns,
            missing=o.listed(self.missing) or (),
            compact=True,
            **layout,
            **reading,
        )
        status.step(f"Encoding {len(frame):,} votes")
        options = o.given(
            kind=kind,
            classes=_like_labels(classes, frame["label"]) or None,
            exclude=[tidy(name) for name in o.listed(self.exclude) or ()] or None,
            duplicates=self.duplicates,
            blank=self.blank and _like_labels([tidy(self.blank)], frame["label"])[0],
            gold=None if gold is None else files.spelt_like(gold, frame, kind),
        )
        return estimator.encode(frame, **options)

    def _columns(self) -> dict[str, Any]:
        """A role that is given several times gets a list."""
        names: dict[str, list[str]] = {}
        for assignment in o.listed(self.columns) or ():
            for role, name in o.pairs([assignment], "--columns", "ROLE=NAME, as in task=HITId").items():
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


def _like_labels(names: list[str], labels: pd.Series) -> list[Any]:
    """Classes as typed, but whole numbers where the labels are."""
    if labels.dtype.kind == "i" and all(name.removeprefix("-").isdecimal() for name in names):
        return [int(name) for name in names]
    return names
