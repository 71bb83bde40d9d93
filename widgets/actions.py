"""What the browser may ask for. A message {"do": "exclude", ...} calls `on_exclude(...)`."""

from collections.abc import Callable
from pathlib import Path

from crowdplug.errors import InputError
from crowdplug.jobs import whole_number
from crowdplug.quality.audit import require_right_answers

from .state.cursor import Cursor
from .state.work import Work
from .views import review
from .views.plain import View
from .views.viewpoint import Viewpoint

DRAG_PAUSE = 0.25
"""Seconds without a new slider value before a fit starts."""

UNASKED = ("greet", "image")
"""The browser sends these by itself, so they clear no message."""
ANYWHERE = ("greet", "dismiss", "stop", "tab", "data", "connect", "disconnect", "list_projects", "pull")
"""These mean the same whatever data is open."""


class Actions:
    def __init__(self, viewpoint: Viewpoint, send: Callable[[View], None]) -> None:
        self._viewpoint, self._session, self._studio = viewpoint, viewpoint.session, viewpoint.studio
        self._send = send
        self.fetching = self._session.runner()

    def perform(self, do: str, topic: str = "", at: list[object] | None = None, **fields: object) -> None:
        """`at` is the data and the control that the person saw, and `topic` the place on the page."""
        session, space, topic = self._session, self._session.workspace, topic or do
        if do not in UNASKED:
            session.feedback.clear_passing()
            session.feedback.clear(topic)
        try:
            if at and space and do not in ANYWHERE and at != [session.workspaces.index(space), space.control]:
                raise InputError("The data changed just as you clicked, so nothing was done. Try again.")
            getattr(self, f"on_{do}")(**fields)
        except Exception as error:  # a handler's traceback goes to a log that nobody reads
            session.feedback.fail(topic, error)

    def on_greet(self) -> None:
        """The answer tells the page that a kernel is behind it."""

    def on_dismiss(self) -> None:
        """`perform` has cleared the topic."""

    def on_stop(self, work: str) -> None:
        (self._session.comparing if work == "compare" else self._studio).stop()

    def on_tab(self, tab: str) -> None:
        if tab in self._viewpoint.tabs:
            self._viewpoint.tab = tab

    def on_data(self, index: int) -> None:
        self._session.show(self._session.workspaces[index])

    def on_control(self, name: str) -> None:
        self._session.show(self._session.current, name)

    # Methods

    def on_method(self, name: str) -> None:
        self._session.set_method(name)

    def on_param(self, method: str, name: str, text: str) -> None:
        parameter = self._session.current.chosen.method(method).parameter(name)
        value = parameter.parse(name, text.strip()) if text.strip() else parameter.default
        self._session.set_params(method, {name: value}, DRAG_PAUSE)

    def on_reset(self, method: str) -> None:
        declared = self._session.current.chosen.method(method).parameters()
        self._session.set_params(method, {name: parameter.default for name, parameter in declared.items()})

    def on_compare(self) -> None:
        self._session.start_comparison()

    # Workers

    def on_worker(self, name: str) -> None:
        self._viewpoint.worker = name

    def on_exclude(self, name: str, excluded: bool) -> None:
        self._session.set_excluded(name, excluded)

    # Review

    def on_task(self, name: str) -> None:
        space = self._session.current
        space.data.find_task(space.control, name)
        self._session.cursor.open(name, self._viewpoint.rank_of(name))
        self.on_tab("review")

    def on_page(self, page: int, gold_list: bool, audit_size: int | None = None) -> None:
        viewpoint = self._viewpoint
        if audit_size is not None:
            require_right_answers(self._session.current.votes)
            audit_size = whole_number("The sample's size", audit_size)
        if (gold_list, audit_size) != (viewpoint.gold_list, viewpoint.audit_size):
            viewpoint.gold_list, viewpoint.audit_size, self._session.cursor = gold_list, audit_size, Cursor()
        queue, tasks = self._viewpoint.queue()
        if (rank := page * review.PAGE) < len(queue):
            self._session.cursor.open(str(tasks[queue[rank]]), rank)

    def on_next(self) -> None:
        self._session.cursor.advance(*self._viewpoint.queue())

    def on_back(self) -> None:
        self._session.cursor.back()

    def on_decide(self, task: str, answer: object) -> None:
        is_sampled = bool(self._viewpoint.audit_size) and self._viewpoint.rank_of(task) is not None
        self._session.decide(task, answer, reviewed=not is_sampled)
        if self._session.cursor.task != task:
            self._session.cursor.open(task)
        if not self._viewpoint.gold_list:
            self.on_next()

    def on_remove(self, task: str) -> None:
        self._session.remove_gold(task)

    def on_undo(self, step: str | None = None) -> None:
        undone = self._session.undo(step)
        if len(undone.gold) == 1:
            self._session.cursor.open(undone.gold[0].task)

    def on_accept_earlier(self) -> None:
        self._session.accept_earlier()

    def on_save(self, path: str) -> None:
        self._session.save_gold(_path(path, "gold.csv"))

    def on_load(self, path: str, anyway: bool = False) -> None:
        self._session.load_gold(_path(path, "gold.csv"), anyway)

    def on_dataset(
        self,
        path: str,
        format: str,
        soft: bool = False,
        min_confidence: float | None = None,
        overwrite: bool = False,
    ) -> None:
        self._session.write_dataset(_path(path, "training.csv"), format, soft, min_confidence, overwrite)

    def on_image(self, task: str) -> None:
        """Images travel as messages: in the state they would be saved with the notebook."""
        space = self._session.current
        data = space.data
        shown = data.shown(space.control, space.votes.tasks[data.find_task(space.control, task)])

        def job(work: Work) -> None:
            for key, image in review.images(data, shown):
                self._send({"key": key, **image})
                work.check()

        self.fetching.stop()  # the last task's image may never come
        self.fetching.submit(Work(job, "task", "Fetching"))

    # Label Studio

    def on_connect(self, url: str, token: str) -> None:
        self._studio.connect(url, token)

    def on_disconnect(self) -> None:
        self._studio.disconnect()

    def on_list_projects(self) -> None:
        self._studio.list_projects()

    def on_pull(self, url: str, project: int) -> None:
        self._studio.pull(url, project)

    def on_preview(self, min_votes: int | None = None, replace: bool = False, release: bool = False) -> None:
        self._studio.preview(min_votes, replace, release)

    def on_push(self, preview: str) -> None:
        self._studio.send(preview)


def _path(text: str, example: str) -> Path:
    if text.strip() in ("", "-"):
        raise InputError(f"Type the file's name, such as {example}.")
    return Path(text.strip()).expanduser()
