"""The app's routes, and the server that runs them."""

import asyncio
from collections.abc import Iterator
from typing import IO

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from crowdplug.errors import InputError
from crowdplug.labelstudio import Project
from crowdplug.labelstudio.syncing import Job
from crowdplug.study import Study
from crowdplug.study.jobs import Fitting

from .. import assets
from ..state.session import Session
from ..state.viewer import Viewer
from .actions import AppActions
from .address import Address
from .guard import Guard, body_of
from .links import Links, Person
from .media import respond
from .pages import Asked, Pages
from .syncing import Sync

MESSAGE_BYTES = 8 * 2**20
"""Enough for a sheet of masks."""
UPLOAD_BYTES = 64 * 2**20

OUTSIDE = "'self' data: blob: http: https:"
"""A task may name media at any address, which the page loads if the reviewer asks for it."""
POLICY = (
    f"default-src 'none'; script-src {assets.script_hash('served.js')}; style-src 'unsafe-inline'; "
    f"img-src {OUTSIDE}; media-src {OUTSIDE}; connect-src {OUTSIDE}; frame-src blob:; object-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
PAGE = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>crowdplug</title>
<link rel="icon" href="data:,">
<style>{assets.styles()}</style>
</head>
<body class="cp-page cp-served">
<main><noscript>This page needs JavaScript.</noscript></main>
<script type="module">{assets.program("served.js")}</script>
</body>
</html>
"""


class App:
    """One study, served to its lead, who is the study's author, and to the reviewers whom they invite."""

    def __init__(self, study: Study, fitting: Fitting, address: Address) -> None:
        assert study.saved
        self.session, self.address = Session(fitting, served=True), address
        self.lead, self.links = (
            Person(study.author, lead=True),
            Links(study.saved.folder, study.source.address),
        )
        viewer = Viewer(self.session, study.author)
        self.session.open(study, lambda: None, viewer)
        if (chosen := viewer.current.chosen).runner:
            chosen.runner.wait()
        if chosen.outcome is None:
            raise InputError(chosen.failure)
        self._pages = Pages(self.session, self.links, viewer, address)

    def link(self, person: Person) -> str:
        """A new personal link. Browsers never send what follows #, so the secret is in no log or Referer."""
        return f"{self.address.url}#{self.links.issue(person)}"

    def follow(self, project: Project, job: Job, interval: float) -> Sync:
        self._pages.sync = Sync(self.session, project, job, interval)
        return self._pages.sync

    def run(self) -> None:
        """Serve until Ctrl-C or SIGTERM, which is raised again once the requests under way are answered."""
        routes = [
            Route("/", lambda request: HTMLResponse(PAGE, headers={"Content-Security-Policy": POLICY})),
            Route("/media/{key}", lambda request: respond(request, self.session)),
            Route("/messages", self._messages, methods=["POST"]),
            Route("/upload", self._upload, methods=["POST"]),
            Route("/download", self._download, methods=["POST"]),
        ]
        app = Starlette(
            routes=routes, exception_handlers={ClientDisconnect: lambda *_: Response(status_code=400)}
        )
        app.router.redirect_slashes = False
        config = uvicorn.Config(
            Guard(app, self.address, self.links),
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=3,
        )
        uvicorn.Server(config).run([self.address.socket])

    async def _messages(self, request: Request) -> Response:
        try:
            asked = msgspec.json.decode(await body_of(request, MESSAGE_BYTES), type=Asked)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise HTTPException(400, f"The request is malformed: {error}.") from None
        # Avoid Starlette's thread pool, which slow media requests may have filled.
        answer = await asyncio.to_thread(self._pages.answer, request.state.person, asked)
        return Response(answer, media_type="application/json")

    def _leads_actions(self, request: Request) -> AppActions:
        if not request.state.person.lead:
            raise HTTPException(403, "Only the lead can do that.")
        return self._pages.page(request.state.person, request.query_params.get("page", "")).actions

    async def _upload(self, request: Request) -> Response:
        actions = await asyncio.to_thread(self._leads_actions, request)
        actions.uploaded = request.query_params.get("name", ""), await body_of(request, UPLOAD_BYTES)
        return Response(status_code=204)

    def _download(self, request: Request) -> Response:
        if (made := self._leads_actions(request).take_download()) is None:
            raise HTTPException(404, "No file is waiting. Ask for it again.")
        return StreamingResponse(_pieces(made), media_type="application/octet-stream")


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(2**20), b"")
