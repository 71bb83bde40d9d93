"""Setting how many people annotate each task, which Community's interface can't."""

from ...errors import plural
from ..client.mirror import Mirror
from ..client.server import ServerError
from ..model.tasks import Task, TaskId, stamps_of
from ..progress import Report
from ..voting.roles import Roles
from ..voting.states import people
from .keeping import all_recorded
from .plan import Plan
from .report import PushReport
from .stored import our_predictions
from .writer import write


def set_overlap(mirror: Mirror, overlap: int, report: PushReport, progress: Report) -> None:
    mirror.refresh(progress)
    before, share = mirror.settings["maximum_annotations"], mirror.settings["overlap_cohort_percentage"]
    released = all_recorded(mirror, report.model_version).released

    def is_behind(task: Task) -> bool:
        """The server leaves a task at overlap 1 as it is, and gives that to one that is added by the API."""
        return share == 100 and task.overlap != overlap and (overlap != before or task.id not in released)

    def is_affected(task: Task) -> bool:
        return overlap != before or is_behind(task)

    affected = [task.id for task in mirror.tasks.values() if is_affected(task)]
    _withdraw(mirror, overlap, affected, report, progress)
    if report.dry_run:
        report.notes.append(f"The overlap would go from {before} to {overlap}.")
        return
    if overlap != before:
        mirror.server.call("PATCH", f"projects/{mirror.id}/", {"maximum_annotations": overlap})
        mirror.refresh(progress)
    if (now := mirror.settings["maximum_annotations"]) != overlap:
        raise ServerError(f"Project {mirror.id} has the overlap {now} still. Check your access to it.", 403)
    behind = list(filter(is_behind, mirror.tasks.values()))
    for done, task in enumerate(behind):
        progress("Setting the overlap of single tasks", done, len(behind))
        mirror.server.change(
            "PATCH", f"tasks/{task.id}/", {"overlap": overlap, "is_labeled": len(people(task)) >= overlap}
        )
    # A sync that was running meanwhile may have put predictions back.
    mirror.refresh(progress)
    _withdraw(mirror, overlap, affected, PushReport(mirror.id, report.model_version), progress)

    tasks = mirror.tasks.values()
    cohort = "" if share == 100 else f" on {share}% of the tasks"
    still_open = f"{sum(not task.is_labeled for task in tasks):,} of {plural(len(tasks), 'task')}"
    report.notes.append(f"The overlap is {overlap}{cohort} (it was {before}). Open: {still_open}.")


def _withdraw(
    mirror: Mirror, overlap: int, tasks: list[TaskId], report: PushReport, progress: Report
) -> None:
    """Take back what this overlap would show to annotators who have yet to answer, under any of our names."""
    _withdraw_version(mirror, overlap, tasks, report, progress)
    stamps = [(row["model_version"], each) for row in mirror.predictions for each in stamps_of(row)]
    ours = {name for name, each in stamps if each and "note" not in each} - {
        name for name, each in stamps if not each
    }
    for version in sorted(ours - {report.model_version}):
        other = PushReport(mirror.id, version, report.dry_run)
        _withdraw_version(mirror, overlap, tasks, other, progress)
        if other.writes:
            report.notes.append(other.lines()[0])


def _withdraw_version(
    mirror: Mirror, overlap: int, tasks: list[TaskId], report: PushReport, progress: Report
) -> None:
    ours = our_predictions(mirror.predictions, report.model_version)
    decisions = all_recorded(mirror, report.model_version)
    roles = Roles(snapshot := mirror.snapshot(), decisions)
    reopened = [
        task
        for task in tasks
        if task in ours and task in snapshot.tasks and len(roles.voters(snapshot.tasks[task])) < overlap
    ]
    write(Plan({task: {} for task in reopened}, decisions), mirror, report, progress)
    report.unchanged = len(ours) - len(reopened)
