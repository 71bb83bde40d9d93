"""The widget: it sends views of the shared session to the browser, and passes on what comes back."""

import threading
from typing import Any

import anywidget
import traitlets

from . import assets
from .actions import Actions
from .background import Check, Runner
from .viewpoint import Viewpoint
from .views.plain import View, clipped


def _view() -> Any:
    return traitlets.Any(None).tag(sync=True)


class Panel(anywidget.AnyWidget):
    """One or more tabs on a session. Each view is a trait, so only those that changed are sent."""

    _esm = assets.module("widget.js")
    _css = assets.styles()

    _frame, _status, _overview, _settings, _names, _body, _detail, _code = (_view() for _ in range(8))

    def __init__(self, viewpoint: Viewpoint) -> None:
        super().__init__()
        self._viewpoint, self._session, self._studio = viewpoint, viewpoint.session, viewpoint.studio
        self._actions = Actions(viewpoint, self.send)
        self._handled = self._shown = None  # the ids of the browser's last message, as received and as drawn
        self._trouble = ""
        self._sending = threading.Lock()  # progress comes from other threads, and hold_sync is for one
        self._drawing = Runner(self._cannot_draw)
        self.on_msg(lambda widget, message, buffers: self._receive(**message))
        self._session.watchers.append(self._changed)
        self._changed()

    def wait(self) -> None:
        """Block until pulls, pushes and fits have ended, and the panel shows them."""
        work = self._studio.runner, self._session.fitting, self._session.comparing, self._actions.fetching
        for runner in (*work, self._drawing):
            runner.wait()

    def close(self) -> None:
        if hasattr(self, "_session") and self._changed in self._session.watchers:
            self._session.watchers.remove(self._changed)
        super().close()

    def __repr__(self) -> str:
        return f"<crowdplug {type(self).__name__}: run this cell to see it>"

    def _receive(self, id: Any = None, **message: Any) -> None:
        self._actions.perform(**message)
        self._handled = id or self._handled
        self._session.changed()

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
        # Read before the views are made, or an older view could pass for the finished one.
        handled, doing = self._handled, self._status_view()["doing"]
        views = self._viewpoint.views()
        check()
        self._shown, self._trouble = handled, ""
        with self._sending, self.hold_sync():
            for name, view in views.items():
                setattr(self, f"_{name}", view)
            self._status = self._status_view() | {"doing": doing}
