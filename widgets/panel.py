"""The notebook's shell: it sends views of the session to the browser, and passes on what comes back."""

import html
import threading

import anywidget
import traitlets
from IPython.display import display

from . import assets
from .actions import Actions
from .state.work import Runner, Work
from .views.overview import stand_in
from .views.plain import View
from .views.viewpoint import Viewpoint

REMEMBERED_MESSAGES = 20

# Without its kernel JupyterLab puts a bare error in the widget's place, which the stand-in replaces.
STAND_IN = """<style>
.jp-OutputArea-child:has(.cp-stand-in) + * .jupyter-widgets.jp-OutputArea-output:not(:has(*)) {{
  display: none;
}}
</style><p class="cp-stand-in">{}</p>"""


class Panel(anywidget.AnyWidget):
    """One or more tabs on a session. Each view is a trait, so only those that changed are sent."""

    _esm = assets.program("widget.js")
    _css = assets.styles()

    _frame, _overview, _settings, _body, _detail = (
        traitlets.Dict(default_value=None, allow_none=True).tag(sync=True) for _ in range(5)
    )
    _status = traitlets.Dict().tag(sync=True)
    _names = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _code = traitlets.Unicode(None, allow_none=True).tag(sync=True)

    def __init__(self, viewpoint: Viewpoint) -> None:
        super().__init__()
        self._viewpoint, self._session, self._studio = viewpoint, viewpoint.session, viewpoint.studio
        self._actions = Actions(viewpoint, self.send)
        self._handled: list[str] = []  # the ids of the browser's last messages
        self._sending = threading.Lock()  # progress comes from other threads, and hold_sync is for one
        self._drawing = Runner(self._cannot_draw)
        self._status = viewpoint.status() | {"seen": []}
        self.on_msg(lambda widget, message, buffers: self._receive(**message))
        self._session.watchers.append(self._changed)
        self._changed()

    def wait(self) -> None:
        """Block until pulls, pushes and fits have ended, and the panel shows them."""
        for runner in (*self._viewpoint.runners(), self._actions.fetching, self._drawing):
            runner.wait()

    def close(self) -> None:
        if hasattr(self, "_session") and self._changed in self._session.watchers:
            self._session.watchers.remove(self._changed)
        super().close()

    def __repr__(self) -> str:
        return f"<crowdplug {type(self).__name__}: run this cell to see it>"

    def _ipython_display_(self) -> None:
        """A notebook saves no widget by default, so a few words go before it, which the live panel hides."""
        words = stand_in(self._session.workspace)
        display({"text/plain": words, "text/html": STAND_IN.format(html.escape(words))}, raw=True)  # type: ignore[no-untyped-call]
        data, metadata = self._repr_mimebundle_() or ({}, {})
        display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]

    def _receive(
        self, do: str, id: str = "", topic: str = "", at: list[object] | None = None, **fields: object
    ) -> None:
        self._actions.perform(do, topic, at, **fields)
        self._handled = [*self._handled, id][-REMEMBERED_MESSAGES:]
        self._session.changed()

    def _changed(self, only_progress: bool = False) -> None:
        if not only_progress:
            self._drawing.submit(Work(self._draw, "draw", "Drawing"))
        elif not self._drawing.work:
            self._show({"status": self._status | {"work": self._viewpoint.status()["work"]}})

    def _cannot_draw(self, topic: str, error: Exception) -> None:
        self._session.feedback.fail(topic, error)
        self._show({"status": self._viewpoint.status() | {"seen": self._handled}})

    def _draw(self, work: Work) -> None:
        # The status is read before the views are made, or an older view could pass for the finished one.
        status = {"seen": self._handled} | self._viewpoint.status()
        views = self._viewpoint.views()
        work.check()
        self._show(views | {"status": status})

    def _show(self, views: View) -> None:
        with self._sending, self.hold_sync():
            for name, view in views.items():
                setattr(self, f"_{name}", view)
