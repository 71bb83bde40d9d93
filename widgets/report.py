"""The agreement, worker, review and ranking views as one offline page."""

import base64
import hashlib
import html
from collections.abc import Mapping

from crowdplug import Consensus, Ranking, __version__
from crowdplug.jobs import Fitting
from crowdplug.labelstudio import Results, Server

from . import assets
from .state.data import LabelData
from .state.projects import ProjectData
from .state.tables import TableData
from .state.workspace import Outcome
from .views import review
from .views.agreement import agreement_view
from .views.overview import overview
from .views.plain import View
from .views.ranking import has_ranking, ranking_view, standing_alone
from .views.workers import by_concern, worker_names, worker_view, workers_view

TASKS = 200
WORKER_RECORDS = 300
RECORD_WORK = 10**8
"""A worker's record takes a pass over all votes, so a huge crowd gets fewer."""
IMAGE_BYTES = 30 * 2**20

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data: http: https:"
"""Outside images are allowed because the reader may ask for one. Nothing else can load.

The one script is allowed by its hash, and the modules that it makes as blobs.
"""

PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="generator" content="crowdplug {version}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
</head>
<body class="cp-page">
<main id="report"><noscript>This report needs JavaScript.</noscript></main>
<script type="application/json" id="data">{data}</script>
<script type="module">{code}</script>
</body>
</html>
"""


def report_page(
    results: Consensus | Mapping[str, Consensus], title: str = "", server: Server | None = None
) -> str:
    """The HTML of a report. With `server`, the images that it hosts are in the page."""
    fits = {"": results} if isinstance(results, Consensus) else results
    data: LabelData
    if isinstance(results, Results):
        data = ProjectData(results.project_votes, title, server)
    else:
        data = TableData({name: result.votes for name, result in fits.items()}, title)
    outcomes = {
        control: Outcome(data, data.recipe(control, Fitting(result.method), [], []), result.votes, result)
        for control, result in fits.items()
    }
    views = {
        "title": title,
        "controls": list(map(_control, outcomes.values())),
        "images": _images(data, outcomes),
    }
    return _page("report.js", views, title)


def ranking_page(ranking: Ranking, title: str = "") -> str:
    """The HTML of a page with a ranking alone."""
    return _page("leaderboard_page.js", standing_alone(ranking, title), title)


def _page(entry: str, views: Mapping[str, object], title: str) -> str:
    code = assets.program(entry)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return PAGE.format(
        policy=f"{POLICY}; script-src 'sha256-{digest}' blob:",
        version=__version__,
        title=html.escape(f"{title}: crowdplug report" if title else "crowdplug report"),
        styles=assets.styles(),
        data=assets.inert_json(views),
        code=code,
    )


def _control(outcome: Outcome) -> View:
    queue = review.queue(outcome, {})
    records = min(WORKER_RECORDS, 10 + RECORD_WORK // len(outcome.result.votes))
    return {
        "overview": overview(outcome),
        "agreement": agreement_view(outcome),
        "ranking": ranking_view(outcome) if has_ranking(outcome) else None,
        "names": worker_names(outcome),
        "workers": workers_view(outcome),
        "records": [worker_view(outcome, name) for name in by_concern(outcome)[:records]],
        "waiting": len(queue),
        "rows": [review.queue_row(outcome, {}, code) for code in queue[:TASKS]],
        "tasks": [review.task_view(outcome, {}, code) for code in queue[:TASKS]],
    }


def _images(data: LabelData, outcomes: Mapping[str, Outcome]) -> dict[str, Mapping[str, str]]:
    """The least sure tasks' images, of every control in turn, until the page is large."""
    queues = {control: review.queue(outcome, {})[:TASKS] for control, outcome in outcomes.items()}
    places = sorted(
        (rank, control, code) for control, codes in queues.items() for rank, code in enumerate(codes)
    )
    found: dict[str, Mapping[str, str]] = {}
    size = 0
    for _, control, code in places:
        shown = data.shown(control, outcomes[control].result.votes.tasks[code])
        for key, image in review.images(
            data, [each for each in shown if review.image_key(data, each[1]) not in found]
        ):
            found[key] = image
            size += len(image.get("data", ""))
        if size > IMAGE_BYTES:
            break
    return found
