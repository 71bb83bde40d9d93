"""Setting how many people annotate each task, which Community's interface can't."""

from ...errors import plural, some
from ..client.mirror import Mirror
from ..client.server import ServerError
from ..progress import Report
from ..stamp import stamps_of
from .plan import Plan, ServerState, known_parts
from .writer import PushReport, write


def set_overlap(mirror: Mirror, overlap: int, report: PushReport, progress: Report) -> None:
    _withdraw(mirror, overlap, report, progress)
    before = mirror.settings["maximum_annotations"]
    if report.dry_run:
        report.notes.append(f"The overlap would go from {before} to {overlap}.")
        return
    mirror.server.call("PATCH", f"projects/{mirror.id}/", {"maximum_annotations": overlap})
    # A sync that was running meanwhile may have put predictions back.
    _withdraw(mirror, overlap, PushReport(mirror.id, report.model_version), progress)

    now, share = mirror.settings["maximum_annotations"], mirror.settings["overlap_cohort_percentage"]
    tasks = mirror.tasks.values()
    behind = [task.id for task in tasks if task.overlap != overlap and (share == 100 or task.overlap != 1)]
    if now != overlap or behind:
        raise ServerError(
            f"Project {mirror.id} has the overlap {now}, but {plural(len(behind), 'task')} did not follow "
            f"({some(behind)}). If that lasts, set the overlap to 1 and then to {overlap}.",
            409,
        )
    cohort = "" if share == 100 else f" on {share}% of the tasks"
    still_open = f"{sum(not task.is_labeled for task in tasks):,} of {plural(len(tasks), 'task')}"
    report.notes.append(f"The overlap is {overlap}{cohort} (it was {before}). Open: {still_open}.")


def _withdraw(mirror: Mirror, overlap: int, report: PushReport, progress: Report) -> None:
    """Take back what this overlap would show to annotators who have yet to answer, under any of our names."""
    mirror.refresh(progress)
    _withdraw_version(mirror, overlap, report, progress)
    stamps = [(row["model_version"], stamp) for row in mirror.predictions for stamp in stamps_of(row)]
    ours = {version for version, _ in stamps} - {version for version, stamp in stamps if stamp is None}
    for version in sorted(ours - {report.model_version}):
        other = PushReport(mirror.id, version, report.dry_run)
        _withdraw_version(mirror, overlap, other, progress)
        if other.writes:
            report.notes.append(other.summary().splitlines()[0])


def _withdraw_version(mirror: Mirror, overlap: int, report: PushReport, progress: Report) -> None:
    state = ServerState([mirror], report.model_version)
    project = state.projects[mirror.id]
    reopened = [task.id for task in project.tasks.values() if len(project.voters(task)) < overlap]
    wanted = {task: known_parts(state.earlier(task), state) for task in reopened if task in state.ours}
    write(Plan(wanted), mirror, report, progress)
    report.unchanged = len(state.ours) - report.withdrawn - report.updated
