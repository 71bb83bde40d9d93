"""crowdplug report"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .. import files
from ..consensus import Consensus
from ..errors import InputError, some
from ..jobs import Use
from ..tables import TableResults
from . import options as o
from . import terminal
from .app import command
from .inputs import Input, connect
from .spelling import flag
from .stopping import interruptibly

if TYPE_CHECKING:
    from ..labelstudio import Project, Results

Files = Annotated[
    list[Path] | None,
    Argument(metavar="[FILE...]", help="Tables of votes or Label Studio exports.", show_default=False),
]
ProjectId = Annotated[
    int | None, Option("--project", metavar="ID", help="A live project, in place of files.")
]
Page = Annotated[
    Path, Option("--output", "-o", metavar="FILE", help="The page to write. - is standard output.")
]


@dataclass(kw_only=True)
class ReportInput(Input):
    """With --project there is no file."""

    paths: Files = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self.paths = self.paths or []


@command("crowdplug report votes.csv -o report.html", "crowdplug report --project 7 -o report.html")
def report(
    source: ReportInput,
    fitting: o.HowToFit,
    output: Page = Path("report.html"),
    project: ProjectId = None,
    url: o.Url = None,
    timeout: o.Timeout = None,
) -> None:
    """Write agreement, workers and the tasks to review as one HTML page that works offline."""
    if bool(source.paths) == (project is not None):
        raise InputError("Give either a FILE or --project ID.")
    if project is None and (url or timeout):
        raise InputError("--url and --timeout are for --project. Leave them out.")
    if project is not None:
        for name in source.unsuited(Use.ANNOTATIONS):
            raise InputError(f"{flag(name)} is for files, not for --project. Leave it out.")

    def work() -> tuple[str, str]:
        from ..labelstudio import Results

        live = None
        result: Consensus | Results
        if project is None:
            with source.opened() as opened:
                found = opened.aggregate(fitting, status, with_data=True)
            if isinstance(found, TableResults):
                raise InputError(
                    f"A table's report is on one question. Choose from {some(found)} with --control."
                )
            result = found
        else:
            live = connect(project, url, timeout)
            result = Results.fit(source.project_votes(status, live), fitting, status.fitting)
        status.step("Drawing the report")
        return _page(result, ", ".join(path.name for path in source.paths or ()), live), result.summary()

    with files.whole(output, inputs=source.named_files) as (draft,), terminal.progress() as status:
        page, summary = interruptibly(work)
        draft.write_text(page, encoding="utf-8")
    terminal.say(summary if str(output) == files.STANDARD else summary + f"\nWrote {output}.")


def _page(result: "Consensus | Results", title: str, project: "Project | None") -> str:
    from ..widgets.report import report_page  # type: ignore[import-not-found, unused-ignore]
    from ..widgets.sources import Annotated, Table  # type: ignore[import-not-found, unused-ignore]

    if isinstance(result, Consensus):
        return report_page(Table(result.votes, title), {"": result})
    return report_page(Annotated(result.project_votes, title=title, project=project), result)
