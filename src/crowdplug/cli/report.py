"""crowdplug report"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import files
from ..consensus import Consensus
from ..errors import InputError
from ..jobs import Use
from ..tables import TableResults
from . import options as o
from . import terminal
from .app import command
from .inputs import Input, connect
from .spelling import flag
from .stopping import interruptibly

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
        from ..widgets.report import report_page  # type: ignore[import-not-found, unused-ignore]

        live = None
        result: Consensus | Results | TableResults
        if project is None:
            with source.opened() as opened:
                result = opened.aggregate(fitting, status, with_data=True)
        else:
            live = connect(project, url, timeout)
            result = Results.fit(source.project_votes(status, live), fitting, status.fitting)
        status.step("Drawing the report")
        title = live.title if live else ", ".join(path.name for path in source.paths or ())
        return report_page(result, title, live and live.server), result.summary()

    with files.whole(output, inputs=source.named_files) as (draft,), terminal.progress() as status:
        page, summary = interruptibly(work)
        draft.write_text(page, encoding="utf-8")
    terminal.say(summary if str(output) == files.STANDARD else summary + f"\nWrote {output}.")
