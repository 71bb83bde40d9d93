"""The one widget that users make."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from crowdplug import Consensus, labelstudio
from crowdplug.aggregation import DEFAULT_METHOD, Aggregator, Method, create
from crowdplug.aggregation.engine.parameters import Parameter
from crowdplug.consensus import TARGET_ACCURACY
from crowdplug.errors import CrowdplugError, InputError
from crowdplug.votes import GoldInput

from .panel import Panel
from .script import name_in
from .session import Outcome, Session, Start
from .sources import Annotated, Source, Table
from .studio import Studio
from .viewpoint import TABS, Viewpoint

Data = pd.DataFrame | str | os.PathLike[str] | labelstudio.Annotations | labelstudio.Project


class Explorer(Panel):
    """Choose a method, tune priors, see whom to trust, review tasks, and pull from and push to Label Studio.

    Parameters
    ----------
    data
        A DataFrame of task, worker and label; the path of a table or of an export; pulled annotations; or a
        `Project`. Without it, the Label Studio panel opens. A frame's `text` and `image` columns are shown.
    method
        The method to start with: a name or an estimator.
    control
        The Label Studio control to start with.
    gold, exclude, target_accuracy
        As for `crowdplug.aggregate`.
    **options
        The method's parameters, and how to read the votes: the options of `crowdplug.aggregate` for a table,
        or those of `Annotations.encode`, with `config` for an export. For a table, `texts` and `images` map
        tasks to what the annotators saw; an image is an address, or the `pathlib.Path` of a local file.
    """

    def __init__(
        self,
        data: Data | None = None,
        method: Method = DEFAULT_METHOD,
        *,
        control: str | None = None,
        gold: GoldInput | None = None,
        exclude: Iterable[Any] | None = None,
        target_accuracy: float = TARGET_ACCURACY,
        **options: Any,
    ) -> None:
        Parameter("number", TARGET_ACCURACY, "", 0, 1).check("target_accuracy", target_accuracy)
        declared = create(method).parameters()
        estimator = create(method, **{name: options.pop(name) for name in options.keys() & declared.keys()})
        session = Session(Start(estimator, control, gold, exclude), target_accuracy)
        source = _source(data, estimator, options, sys._getframe(1).f_locals)
        studio = Studio(
            session, {} if isinstance(source, Table) else {k: v for k, v in options.items() if k != "config"}
        )
        if source is not None:
            session.open(source)
        elif isinstance(data, labelstudio.Project):
            studio.adopt(data)
        super().__init__(Viewpoint(session, studio, TABS, "label_studio" if data is None else None))

    def panel(self, *names: str) -> Panel:
        """Panels alone, on the same state: workers, review, agreement, method, priors or label_studio."""
        return Panel(Viewpoint(self._session, self._studio, names or TABS))

    def _outcome(self) -> Outcome:
        self._studio.runner.wait()
        self._session.fitting.wait()
        if (outcome := self._session.choices.outcome) is None:
            raise CrowdplugError(f"No fit has succeeded yet. {self._session.fit_error}".strip())
        return outcome

    @property
    def result(self) -> Consensus:
        """The chosen control's consensus, once a running fit has ended. After an error, the last good one."""
        return self._outcome().result

    @property
    def code(self) -> str:
        """Plain Python that reproduces `result`, with gold and exclusions."""
        outcome = self._outcome()
        return outcome.source.code(outcome.recipe)

    @property
    def gold(self) -> pd.DataFrame:
        """The gold that was given, loaded or set by a click, as `gold=` takes it."""
        self._studio.runner.wait()
        return self._session.current.decisions.table()


def _source(
    data: Any, method: Aggregator, options: dict[str, Any], namespace: Mapping[str, Any]
) -> Source | None:
    if isinstance(data, pd.DataFrame):
        return Table.read(data, method, options, namespace)
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        return (
            Annotated.read(path, options)
            if labelstudio.is_export(path)
            else Table.read(path, method, options, namespace)
        )
    if data is None or isinstance(data, labelstudio.Project):
        return None
    if not isinstance(data, labelstudio.Annotations):
        raise InputError(
            f"Explorer takes a DataFrame, a file, annotations or a Project, not {type(data).__name__}."
        )
    if variable := name_in(namespace, data):
        return Annotated(data.encode(**options), variable=variable)
    return Annotated(data.encode(**options), "# annotations are those that Explorer was given.")
