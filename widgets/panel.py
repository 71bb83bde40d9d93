"""The widget: it sends views of the shared session to the browser, and acts on what comes back."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from crowdplug.errors import InputError, unknown
from crowdplug.votes.codes import as_text, look_up

from . import assets
from .background import Check, Runner, explain
from .session import DRAG_PAUSE, Outcome, Session
from .studio import Studio
from .views import review
from .views.agreement import agreement_view
from .views.method import comparison_view, fit_view, settings
from .views.overview import overview
from .views.plain import View, clipped
from .views.priors import priors_view
from .views.workers import by_concern, worker_names, worker_view, workers_view

TABS = ("workers", "review", "agreement", "method", "priors", "label_studio")
CODE_LENGTH = 20_000


def _view() -> Any:
    return traitlets.Any(None).tag(sync=True)


class Panel(anywidget.AnyWidget):
    """One or more tabs on a session. Only the open tab is worked out, and only changed views are sent."""

    _esm = assets.module("widget.js")
    _css = assets.styles()

    _frame, _status, _overview, _settings, _names, _body, _detail, _code = (_view() for _ in range(8))

    def __init__(self, session: Session, studio: Studio, tabs: Sequence[str], tab: str | None = None) -> None:
        for name in set(tabs) - set(TABS):
            raise unknown("panel", name, TABS)
        super().__init__()
        self._session, self._studio, self._tabs, self._tab = session, studio, list(tabs), tab or tabs[0]
        self._place: tuple[Any, str] | None = None
        self._worker: str | None = None
        self._page, self._gold_list = 0, False
        self._handled = self._shown = None
        self._trouble = ""
        self._sending = threading.Lock()  # progress comes from other threads, and hold_sync is for one
        self._drawing = Runner(self._cannot_draw)
        self._fetching = Runner(session.fail, session.changed)
        self.on_msg(lambda widget, message, buffers: self._act(message))
        session.watchers.append(self._changed)
        self._changed()

    def wait(self) -> None:
        """Block until pulls, pushes and fits have ended, and the panel shows them."""
        for runner in (
            self._studio.runner,
            self._session.fitting,
            self._session.comparing,
            self._fetching,
            self._drawing,
        ):
            runner.wait()

    def close(self) -> None:
        if hasattr(self, "_session") and self._changed in self._session.watchers:
            self._session.watchers.remove(self._changed)
        super().close()

    def __repr__(self) -> str:
        return f"<crowdplug {type(self).__name__}: run this cell to see it>"

    # To the browser

    def _changed(self, only_status: bool = False) -> None:
        if not only_status:
            self._drawing.submit(self._draw)
        elif not self._drawing.busy:
            with self._sending:
                self._status = self._status_view()

    def _status_view(self) -> View:
        session = self._session
        stoppable = session.comparing.busy or self._studio.runner.busy
        return {
            "doing": session.doing if stoppable or session.fitting.busy else "",
            "share": session.share,
            "stoppable": stoppable,
            "error": clipped(session.error or self._trouble, 3000),
            "fit_error": clipped(session.fit_error, 3000),
            "notice": session.notice,
            "seen": self._shown,
        }

    def _cannot_draw(self, message: str) -> None:
        self._trouble, self._shown = message, self._handled
        self._status = self._status_view()

    def _draw(self, check: Check) -> None:
        handled, status = (
            self._handled,
            self._status_view(),
        )  # taken first, so it never says "done" of an older view
        views = self._views()
        check()
        self._shown, self._trouble = handled, ""
        with self._sending, self.hold_sync():
            for name, view in views.items():
                setattr(self, f"_{name}", view)
            self._status = self._status_view() | {"doing": status["doing"]}

    def _views(self) -> View:
        session, tab = self._session, self._tab
        space, outcome = session.workspace, session.outcome
        frame = {"tabs": self._tabs, "tab": tab}
        views: View = {"frame": frame, "overview": None, "body": None, "detail": None, "code": None}
        if space is not None:
            if self._place != (space, space.control):
                self._place, self._worker, self._page = (space, space.control), None, 0
            views["frame"] = frame | {
                "sources": [each.source.title or "Table" for each in session.workspaces],
                "source": session.workspaces.index(space),
                "title": space.source.title,
                "controls": [[name, votes.kind] for name, votes in space.source.votes.items()],
                "control": space.control,
                "kind": session.votes.kind,
            }
            views["settings"] = settings(session.choices, session.votes)
        if tab == "label_studio":
            views["body"] = self._studio.view()
        elif outcome is not None:
            views |= getattr(self, f"_{tab}_views")(outcome)
        if outcome is not None:
            views["overview"] = outcome.once(overview)
        return views

    def _method_views(self, outcome: Outcome) -> View:
        comparison = self._session.choices.comparison
        code = outcome.source.code(outcome.recipe)
        return {
            "body": outcome.once(fit_view),
            "detail": comparison and comparison_view(comparison, outcome.result.votes),
            "code": code if len(code) <= CODE_LENGTH else "# Too long to show here: print(explorer.code)",
        }

    def _priors_views(self, outcome: Outcome) -> View:
        return {"body": outcome.once(priors_view)}

    def _agreement_views(self, outcome: Outcome) -> View:
        return {"body": outcome.once(agreement_view)}

    def _workers_views(self, outcome: Outcome) -> View:
        first = by_concern(outcome)[0]
        self._worker = (
            self._worker or first
        )  # kept, so that a refit does not swap the worker under the pointer
        detail = worker_view(outcome, self._worker) or worker_view(outcome, first)
        return {"names": outcome.once(worker_names), "body": outcome.once(workers_view), "detail": detail}

    def _queue(self, outcome: Outcome) -> Any:
        return review.queue(
            outcome, self._session.current.decisions.of(outcome.recipe.control), self._gold_list
        )

    def _review_views(self, outcome: Outcome) -> View:
        decisions = self._session.current.decisions
        decided, votes, queue = (
            decisions.of(outcome.recipe.control),
            outcome.result.votes,
            self._queue(outcome),
        )
        page = self._page = max(0, min(self._page, (len(queue) - 1) // review.PAGE))
        codes = queue[page * review.PAGE : (page + 1) * review.PAGE]
        (code,) = look_up([self._session.task], votes.tasks) if self._session.task else [-1]
        if code < 0 and len(codes):
            code = codes[0]
            self._session.task = str(votes.tasks[code])
        body = {
            "rows": [review.queue_row(outcome, decided, each) for each in codes],
            "page": page,
            "page_size": review.PAGE,
            "total": len(queue),
            "gold_list": self._gold_list,
            "n_gold": len(review.queue(outcome, decided, gold=True)),
            "n_decisions": len(decisions),
            "unsaved": decisions.unsaved,
        }
        return {"body": body, "detail": None if code < 0 else review.task_view(outcome, decided, code)}

    # From the browser

    def _act(self, message: dict[str, Any]) -> None:
        session, arguments = self._session, dict(message)
        action, number, place = arguments.pop("do", ""), arguments.pop("id", None), arguments.pop("at", None)
        if action != "image":
            session.error = session.notice = ""
        try:
            space = session.workspace
            if place and space and place != [session.workspaces.index(space), space.control]:
                raise InputError("The data changed just as you clicked, so nothing was done. Try again.")
            getattr(self, f"_on_{action}")(**arguments)
        except Exception as error:  # an observer's traceback goes to a log that nobody reads
            session.fail(explain(error))
        self._handled = number or self._handled
        session.changed()

    def _on_dismiss(self) -> None:
        pass

    def _on_stop(self) -> None:
        self._session.comparing.cancel()
        self._studio.stop()

    def _on_tab(self, tab: str) -> None:
        if tab in self._tabs:
            self._tab, self._page, self._session.task = tab, 0, None

    def _on_source(self, index: int) -> None:
        self._session.show(self._session.workspaces[index])

    def _on_control(self, name: str) -> None:
        self._session.show(self._session.current, name)

    def _on_method(self, name: str) -> None:
        self._session.set_method(name)

    def _on_param(self, name: str, text: str) -> None:
        parameter = self._session.choices.method.parameter(name)
        value = parameter.parse(name, text.strip()) if text.strip() else parameter.default
        self._session.set_params({name: value}, DRAG_PAUSE)

    def _on_reset(self) -> None:
        declared = self._session.choices.method.parameters()
        self._session.set_params({name: parameter.default for name, parameter in declared.items()})

    def _on_compare(self) -> None:
        self._session.start_comparison()

    def _on_worker(self, name: str) -> None:
        self._worker = name

    def _on_exclude(self, name: str, excluded: bool) -> None:
        self._session.set_excluded(name, excluded)

    def _on_task(self, name: str) -> None:
        review.find_task(name, self._session.votes)
        self._session.task = name
        if "review" in self._tabs:
            self._tab = "review"

    def _on_page(self, page: int, gold_list: bool) -> None:
        self._page, self._gold_list, self._session.task = page, gold_list, None

    def _on_decide(self, task: str, answer: Any) -> None:
        session = self._session
        if (outcome := session.outcome) is None:
            return
        votes, queue = outcome.result.votes, list(self._queue(outcome))
        code, label = review.find_task(task, votes), review.read_answer(answer, votes)
        # Name the next task now: the refit reorders the queue, and must not swap the task under the pointer.
        following = queue[queue.index(code) + 1 :][:1] or queue[:1] if code in queue else []
        if not self._gold_list:
            self._session.task = str(votes.tasks[following[0]]) if following and following != [code] else task
        else:
            self._session.task = task
        session.decide(votes.tasks[[code]].tolist()[0], label)

    def _on_undo(self, task: str) -> None:
        votes = self._session.votes
        self._session.task = task
        self._session.undo(as_text(votes.tasks[review.find_task(task, votes)]))

    def _on_save(self, path: str) -> None:
        self._session.save_gold(_path(path))

    def _on_load(self, path: str) -> None:
        self._session.load_gold(_path(path))

    def _on_image(self, task: str) -> None:
        """Images travel as messages: in the state they would be saved with the notebook."""
        space, votes = self._session.current, self._session.votes
        source = space.source
        shown = source.shown(space.control, votes.tasks[review.find_task(task, votes)])

        def job(check: Check) -> None:
            for key, image in review.images(source, shown):
                self.send({"key": key, **image})
                check()

        self._fetching.submit(job)

    def _on_connect(self, url: str, token: str) -> None:
        self._studio.connect(url, token)

    def _on_disconnect(self) -> None:
        self._studio.disconnect()

    def _on_pull(self, project: int) -> None:
        self._studio.pull(project)

    def _on_preview(self, min_votes: int | None = None, replace: bool = False) -> None:
        self._studio.preview(min_votes, replace)

    def _on_push(self) -> None:
        self._studio.push()


def _path(text: str) -> Path:
    if text.strip() in ("", "-"):
        raise InputError("Type the gold file's name, such as gold.csv.")
    return Path(text.strip()).expanduser()
