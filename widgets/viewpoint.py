"""What one panel is looking at, and the views that show it."""

from collections.abc import Sequence
from typing import Any

from crowdplug.errors import unknown
from crowdplug.votes.codes import look_up

from .background import explain
from .session import Outcome, Session
from .studio import Studio
from .views import review
from .views.agreement import agreement_view
from .views.method import comparison_view, fit_view, settings
from .views.overview import overview
from .views.plain import View
from .views.priors import priors_view
from .views.workers import by_concern, worker_names, worker_view, workers_view

TABS = ("workers", "review", "agreement", "method", "priors", "label_studio")
CODE_LENGTH = 20_000


class Viewpoint:
    """Only the open tab is worked out. The worker or task that it shows is then kept, so that a refit never
    swaps it under the pointer."""

    def __init__(self, session: Session, studio: Studio, tabs: Sequence[str], tab: str | None = None) -> None:
        for name in set(tabs) - set(TABS):
            raise unknown("panel", name, TABS)
        self.session, self.studio, self.tabs, self.tab = session, studio, list(tabs), tab or tabs[0]
        self.worker: str | None = None
        self.page, self.gold_list = 0, False
        self._place: tuple[Any, str] | None = None

    def views(self) -> View:
        session, tab = self.session, self.tab
        space, outcome = session.workspace, session.outcome
        frame = {"tabs": self.tabs, "tab": tab}
        views: View = {"frame": frame, "overview": None, "body": None, "detail": None, "code": None}
        if space is not None:
            if self._place != (space, space.control):
                self._place, self.worker, self.page = (space, space.control), None, 0
            views["frame"] = frame | {
                "sources": [each.source.title or "Table" for each in session.workspaces],
                "source": session.workspaces.index(space),
                "title": space.source.title,
                "controls": [[name, votes.kind] for name, votes in space.source.votes.items()],
                "control": space.control,
                "kind": session.votes.kind,
            }
            views["settings"] = settings(session.choices, session.votes)
        try:
            views["overview"] = outcome and outcome.once(overview)
            if tab == "label_studio":
                views["body"] = self.studio.view()
            elif outcome is not None:
                views |= getattr(self, f"_{tab}_views")(outcome)
        except Exception as error:  # the other tabs must stay within reach
            views["frame"] = views["frame"] | {"trouble": explain(error)}
        return views

    def _method_views(self, outcome: Outcome) -> View:
        comparison = self.session.choices.comparison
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
        self.worker = self.worker or first
        detail = worker_view(outcome, self.worker) or worker_view(outcome, first)
        return {"names": outcome.once(worker_names), "body": outcome.once(workers_view), "detail": detail}

    def queue(self, outcome: Outcome) -> Any:
        return review.queue(
            outcome, self.session.current.decisions.of(outcome.recipe.control), self.gold_list
        )

    def _review_views(self, outcome: Outcome) -> View:
        session, votes, asked = self.session, outcome.result.votes, (self.page, self.session.task)
        decisions, queue = session.current.decisions, self.queue(outcome)
        decided = decisions.of(outcome.recipe.control)
        page = max(0, min(asked[0], (len(queue) - 1) // review.PAGE))
        codes = queue[page * review.PAGE : (page + 1) * review.PAGE]
        (code,) = look_up([asked[1]], votes.tasks) if asked[1] else [-1]
        if code < 0 and len(codes):
            code = codes[0]
            if asked == (self.page, session.task):  # unless a click came meanwhile
                session.task = str(votes.tasks[code])
        body = {
            "rows": [review.queue_row(outcome, decided, each) for each in codes],
            "page": page,
            "page_size": review.PAGE,
            "total": len(queue),
            "gold_list": self.gold_list,
            "n_gold": len(review.queue(outcome, decided, gold=True)),
            "n_decisions": len(decisions),
            "unsaved": decisions.unsaved,
        }
        return {"body": body, "detail": None if code < 0 else review.task_view(outcome, decided, code)}
