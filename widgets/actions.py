"""What the browser may ask for. A message {"do": "exclude", ...} calls `on_exclude(...)`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from crowdplug.errors import InputError
from crowdplug.votes.codes import as_text

from .background import Check, Runner, explain
from .viewpoint import Viewpoint
from .views import review
from .views.plain import View

DRAG_PAUSE = 0.25
"""Seconds without a new slider value before a fit starts."""


class Actions:
    def __init__(self, viewpoint: Viewpoint, send: Callable[[View], None]) -> None:
        self._viewpoint, self._session, self._studio = viewpoint, viewpoint.session, viewpoint.studio
        self._send = send
        self.fetching = Runner(self._session.fail, self._session.changed)

    def perform(self, do: str = "", at: list[Any] | None = None, **arguments: Any) -> None:
        """`at` is the data and the control that the user was looking at."""
        session, space = self._session, self._session.workspace
        if do != "image":
            session.error = session.notice = ""
        try:
            if at and space and at != [session.workspaces.index(space), space.control]:
                raise InputError("The data changed just as you clicked, so nothing was done. Try again.")
            getattr(self, f"on_{do}")(**arguments)
        except Exception as error:  # a handler's traceback goes to a log that nobody reads
            session.fail(explain(error))

    def on_dismiss(self) -> None:
        pass

    def on_stop(self) -> None:
        self._session.comparing.cancel()
        self._studio.stop()

    def on_tab(self, tab: str) -> None:
        if tab in self._viewpoint.tabs:
            self._viewpoint.tab, self._viewpoint.page, self._session.task = tab, 0, None

    def on_source(self, index: int) -> None:
        self._session.show(self._session.workspaces[index])

    def on_control(self, name: str) -> None:
        self._session.show(self._session.current, name)

    def on_method(self, name: str) -> None:
        self._session.set_method(name)

    def on_param(self, name: str, text: str) -> None:
        parameter = self._session.choices.method.parameter(name)
        value = parameter.parse(name, text.strip()) if text.strip() else parameter.default
        self._session.set_params({name: value}, DRAG_PAUSE)

    def on_reset(self) -> None:
        declared = self._session.choices.method.parameters()
        self._session.set_params({name: parameter.default for name, parameter in declared.items()})

    def on_compare(self) -> None:
        self._session.start_comparison()

    def on_worker(self, name: str) -> None:
        self._viewpoint.worker = name

    def on_exclude(self, name: str, excluded: bool) -> None:
        self._session.set_excluded(name, excluded)

    def on_task(self, name: str) -> None:
        review.find_task(name, self._session.votes)
        self._session.task = name
        if "review" in self._viewpoint.tabs:
            self._viewpoint.tab = "review"

    def on_page(self, page: int, gold_list: bool) -> None:
        self._viewpoint.page, self._viewpoint.gold_list, self._session.task = page, gold_list, None

    def on_decide(self, task: str, answer: Any) -> None:
        session = self._session
        if (outcome := session.outcome) is None:
            return
        votes, queue = outcome.result.votes, list(self._viewpoint.queue(outcome))
        code, label = review.find_task(task, votes), review.read_answer(answer, votes)
        session.task = task
        if code in queue and not self._viewpoint.gold_list:
            # Name the next task now, since the refit reorders the queue.
            session.task = str(votes.tasks[queue[(queue.index(code) + 1) % len(queue)]])
        session.decide(votes.tasks[[code]].tolist()[0], label)

    def on_undo(self, task: str) -> None:
        votes = self._session.votes
        self._session.task = task
        self._session.undo(as_text(votes.tasks[review.find_task(task, votes)]))

    def on_save(self, path: str) -> None:
        self._session.save_gold(_path(path))

    def on_load(self, path: str) -> None:
        self._session.load_gold(_path(path))

    def on_image(self, task: str) -> None:
        """Images travel as messages: in the state they would be saved with the notebook."""
        space, votes = self._session.current, self._session.votes
        source = space.source
        shown = source.shown(space.control, votes.tasks[review.find_task(task, votes)])

        def job(check: Check) -> None:
            for key, image in review.images(source, shown):
                self._send({"key": key, **image})
                check()

        self.fetching.submit(job)

    def on_connect(self, url: str, token: str) -> None:
        self._studio.connect(url, token)

    def on_disconnect(self) -> None:
        self._studio.disconnect()

    def on_pull(self, project: int) -> None:
        self._studio.pull(project)

    def on_preview(self, min_votes: int | None = None, replace: bool = False) -> None:
        self._studio.preview(min_votes, replace)

    def on_push(self) -> None:
        self._studio.push()


def _path(text: str) -> Path:
    if text.strip() in ("", "-"):
        raise InputError("Type the gold file's name, such as gold.csv.")
    return Path(text.strip()).expanduser()
