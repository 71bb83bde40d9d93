"""The commands for a live Label Studio project: sync, pull, push and overlap."""

import gc
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from .. import files
from ..errors import CrowdplugError, InputError, message_of, plural
from ..labelstudio import Predictions, Project, ServerError
from ..labelstudio.options import MODEL_VERSION, ExportOptions, Pushing
from ..labelstudio.syncing import Job
from ..labelstudio.watching import INTERVAL, Look, SyncStopped
from . import messages, terminal
from . import options as o
from .declared import declared_option
from .inputs import connect
from .parameters import Argument, Option, command

_COLLECT_EVERY = 300
"""Seconds between garbage collections. `main` makes them very rare, but a watch may run for weeks."""

ProjectId = Annotated[
    int,
    Option(
        "--project", metavar="ID", help="Use the project with this id, which is the number in its address."
    ),
]
ProjectIds = Annotated[
    list[int],
    Option(
        "--project",
        metavar="ID",
        help="Use the project with this id, which is the number in its address. Repeat it to join "
        "several projects.",
    ),
]
MatchOn = Annotated[str | None, declared_option(ExportOptions, "match_on")]
Into = Annotated[int | None, declared_option(ExportOptions, "into")]
DryRun = Annotated[bool, declared_option(Pushing, "dry_run")]
ModelVersion = Annotated[str, declared_option(Pushing, "model_version")]
Watch = Annotated[
    bool, Option("--watch", help="Keep running, and sync whenever the project changes. Stop with Ctrl-C.")
]
Interval = Annotated[
    float | None,
    Option(
        "--interval",
        metavar="SECONDS",
        min=0.1,
        help=f"Check a watched project for changes this often.  [default: {INTERVAL:g}]",
    ),
]


@command(
    "crowdplug sync --project 7 --dry-run",
    "crowdplug sync --project 7 --review-tab --reviewer you@example.com --watch",
    "crowdplug sync --project 7 --max-votes 5 --budget 1000 --watch",
    "crowdplug sync --project 7 --min-votes 1 --content text --order --suspects-tab --watch",
    "crowdplug sync --project 7 --project 8 --project 9 --match-on text --into 7",
)
def sync(
    projects: ProjectIds,
    reading: o.ForProjects,
    deciding: o.WhatIsDecided,
    fitting: o.HowToFit,
    pushing: o.WhereToPush,
    watch: Watch = False,
    interval: Interval = None,
    match_on: MatchOn = None,
    into: Into = None,
    url: o.Url = None,
    timeout: o.Timeout = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Each finished task gets its consensus as a prediction, whose score is the confidence. Annotations are
    never changed, and tasks that are still open get no answer. It is safe to run the command again, since
    it writes only what has changed. Try it with --dry-run first.
    """
    job = Job(reading, deciding, fitting, pushing)
    if interval is not None and not watch:
        raise InputError("--interval is for --watch. Add --watch, or leave out --interval.")
    if into is None and len(set(projects)) > 1:
        raise InputError("Say which of the projects gets the predictions, with --into ID.")
    if into not in (None, *projects):
        raise InputError(f"--into {into} is not among the projects. Add --project {into}.")
    project = connect(into or projects[0], url, timeout, join=projects, match_on=match_on)
    if watch:
        _watch(project, job, interval or INTERVAL, as_json, verbose)
        return
    with terminal.progress() as status:
        report = project.run(job, status.step)
    terminal.finish(report.summary(verbose), report.figures(), as_json)


@command("crowdplug pull --project 7 -o export.json")
def pull(
    project: ProjectId,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the export to this file. The label config is written beside it, as an .xml file.",
        ),
    ],
    url: o.Url = None,
    timeout: o.Timeout = None,
    as_json: o.Json = False,
) -> None:
    """Unlike Label Studio's own export, the file includes the annotators' e-mail addresses, the state of
    each task, the predictions and the saved decisions. Any command that reads votes can read it.
    """
    if as_json and str(output) == files.STANDARD:
        raise InputError("--json and -o - would both write to standard output. Give the export a file name.")
    with terminal.progress() as status:
        counts = connect(project, url, timeout).export(output, status.step)
    what = f"{plural(counts['annotations'], 'annotation')} on {plural(counts['tasks'], 'task')}"
    summary = f"Wrote {what} to {output}."
    terminal.finish(summary, {"project": project, **counts}, as_json)


@command("crowdplug push --project 7 predictions.json")
def push(
    path: Annotated[
        Path,
        Argument(metavar="FILE", help="This is the file that `crowdplug aggregate --predictions` wrote."),
    ],
    project: ProjectId,
    pushing: o.WhereToPushAFile,
    url: o.Url = None,
    timeout: o.Timeout = None,
    as_json: o.Json = False,
) -> None:
    """Make the file with `crowdplug aggregate --predictions`. A task gets its prediction only if it is
    finished, and has not changed since the file was made.
    """
    with files.on_disk(path) as stored:
        predictions = Predictions.load(stored)
    with terminal.progress() as status:
        report = connect(project, url, timeout).send(predictions, pushing, status.step)
    terminal.finish(report.summary(), report.figures(), as_json)


@command("crowdplug overlap --project 7 3", "crowdplug overlap --project 7 --view 12 5")
def overlap(
    wanted: Annotated[
        int, Argument(metavar="N", min=1, help="This is the number of annotators that each task should get.")
    ],
    project: ProjectId,
    view: Annotated[
        int | None,
        Option("--view", metavar="ID", min=1, help="Change only the tasks in this Data Manager tab."),
    ] = None,
    dry_run: DryRun = False,
    model_version: ModelVersion = MODEL_VERSION,
    url: o.Url = None,
    timeout: o.Timeout = None,
    as_json: o.Json = False,
) -> None:
    """Label Studio calls this number the overlap. Raising it reopens finished tasks, so crowdplug first
    removes its predictions from them, to keep annotators from seeing the consensus.
    """
    with terminal.progress() as status:
        report = connect(project, url, timeout).set_overlap(
            wanted, view=view, model_version=model_version, dry_run=dry_run, progress=status.step
        )
    terminal.finish(report.summary(), {"overlap": wanted, **report.figures()}, as_json)


def _watch(project: Project, job: Job, interval: float, as_json: bool, verbose: bool) -> None:
    with terminal.progress() as status:
        project.pull(status.step)
    try:
        tell_of(project.follow(job, interval), project, as_json, verbose=verbose)
    except KeyboardInterrupt:
        messages.say("Stopped watching.")  # Ctrl-C is the normal way to end a watch.


def tell_of(
    looks: Iterable[Look],
    project: Project,
    as_json: bool = False,
    briefly: bool = False,
    verbose: bool = False,
) -> None:
    """Report each sync in a line or two, and each error once.

    The first sync gets its full summary, unless `briefly` is true.
    """
    trouble, was_down, is_first, collected = None, False, not briefly, time.monotonic()
    for look in looks:
        if time.monotonic() - collected > _COLLECT_EVERY:
            gc.collect()
            collected = time.monotonic()
        now = time.strftime("%H:%M:%S")
        if isinstance(look, CrowdplugError):
            if str(look) != trouble:
                outlook = " Syncing has stopped." if isinstance(look, SyncStopped) else " Still watching."
                messages.say(f"{now} " + message_of(look) + outlook)
            trouble, was_down = str(look), isinstance(look, ServerError) and look.may_pass
            continue
        if was_down:
            messages.say(f"{now} {project.server.url} is back.")
            trouble, was_down = None, False
        if look is not None:
            summary = look.summary(verbose, watching=True) if is_first else f"{now} " + look.push.summary()
            terminal.finish(summary, look.figures() if as_json else {}, as_json)
            if is_first:
                messages.say("Watching for changes. Stop with Ctrl-C.")
            trouble, is_first = None, False
