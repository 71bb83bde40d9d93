"""A Label Studio server: its login, patience with its faults, and errors in plain words."""

import json
import os
import posixpath
import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from ...errors import CrowdplugError, InputError, Message, Option, option
from ..model.tasks import Json

if TYPE_CHECKING:
    import httpx

TIMEOUT = 120.0
PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
"""Seconds between attempts."""

_FILE_ROUTES = ("/data/", "/storage-data/", "/static/")
_TOKEN = Message(Option("api_key", variable="LABEL_STUDIO_API_KEY"))
_LARGEST_IMAGE = 25 * 2**20


class ServerError(CrowdplugError):
    """The server refused or failed. `status` is its HTTP status, or None if no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_pass(self) -> bool:
        """Whether trying again later can help."""
        return self.status is None or self.status >= 500 or self.status in (408, 409, 429)


class ProjectInfo(NamedTuple):
    id: int
    title: str
    n_tasks: int
    n_annotations: int


class Server:
    """`url` and `api_key` default to LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY. Either kind of token works.

    `timeout` is the seconds to wait for one answer.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None, timeout: float = TIMEOUT) -> None:
        import httpx

        self.url = _base_url(url or os.environ.get("LABEL_STUDIO_URL", ""))
        token = (api_key or os.environ.get("LABEL_STUDIO_API_KEY", "")).strip()
        if not re.fullmatch(r"[\w.~+/=-]+", token, re.ASCII):
            problem = "The token holds spaces or other stray characters" if token else "There is no token"
            raise InputError(f"{problem}. Copy yours from Account & Settings into " + _TOKEN + ".")
        if not timeout > 0:
            raise InputError(option("timeout") + " must be a positive number of seconds.")
        self.timeout = timeout
        self._token = token
        self._http = httpx.Client(
            timeout=timeout, follow_redirects=False
        )  # a redirect could carry the token off
        self._sdk: Any = None
        self._has_answered = False

    def __repr__(self) -> str:
        return f"Server({self.url!r})"

    def projects(self) -> list[ProjectInfo]:
        fields = ("id", "title", "task_number", "total_annotations_number")
        found: list[ProjectInfo] = []
        for page in range(1, 10**6):
            answer = self.get("projects/", page=page, page_size=100, include=",".join(fields))
            found += [ProjectInfo(*(row[name] for name in fields)) for row in answer["results"]]
            if not answer["next"]:
                break
        return found

    def hosts(self, address: str) -> bool:
        """Whether an address in a task's data names a file on this server."""
        return self._file_path(address) is not None

    def image(self, address: str) -> tuple[bytes, str]:
        """An image that this server hosts, and its content type."""
        if (path := self._file_path(address)) is None:
            raise InputError(f"{address!r:.200} is not a file on {self.url}.")
        response = self._send("GET", path, None, None, repeatable=True)
        kind = response.headers.get("content-type", "").partition(";")[0]
        if not kind.startswith("image/") or len(response.content) > _LARGEST_IMAGE:
            raise InputError(f"{address!r:.200} is not an image of at most {_LARGEST_IMAGE >> 20} MB.")
        return response.content, kind

    def get(self, path: str, **params: Any) -> Any:
        return self.call("GET", path, params=params)

    def call(self, method: str, path: str, body: Any = None, params: Json | None = None) -> Any:
        """A request to /api/`path`. A POST that may have arrived is not sent again: it would duplicate."""
        response = self._send(method, f"api/{path}", body, params, repeatable=method != "POST")
        try:
            return response.json() if response.content else None
        except ValueError:
            raise ServerError(
                f"{self.url} does not answer as Label Studio does. Check the address.", 400
            ) from None

    def _send(
        self, method: str, path: str, body: Any, params: Json | None, repeatable: bool
    ) -> "httpx.Response":
        import httpx

        pauses: Iterator[float] = iter(PAUSES)
        renewed = False
        while True:
            wanted_pause = 0.0
            try:
                response = self._attempt(method, path, body, params)
            except httpx.RequestError as fault:
                error = self._no_answer(fault)
                unsent = isinstance(fault, httpx.ConnectError | httpx.ConnectTimeout)
                again = self._has_answered if unsent else repeatable
            else:
                self._has_answered = True
                if response.is_success:
                    return response
                if (
                    response.status_code == 401 and not renewed
                ):  # the short-lived access token may have run out
                    self._sdk, renewed = None, True
                    continue
                error = self._refusal(method, path, response)
                again = response.status_code == 429 or (repeatable and error.may_pass)
                if (asked := response.headers.get("retry-after", "")).isdigit():
                    wanted_pause = min(float(asked), 120)
            if not again or (pause := next(pauses, None)) is None:
                raise error
            time.sleep(max(pause, wanted_pause))

    def _attempt(self, method: str, path: str, body: Any, params: Json | None) -> "httpx.Response":
        """The SDK tells the kinds of token apart and renews access. We skip its slow typed models."""
        import httpx
        from label_studio_sdk.core.api_error import ApiError
        from label_studio_sdk.core.client_wrapper import SyncClientWrapper

        try:
            self._sdk = self._sdk or SyncClientWrapper(
                api_key=self._token, base_url=self.url, timeout=self.timeout, httpx_client=self._http
            )
            return self._sdk.httpx_client.request(
                path,
                method=method,
                params=params,
                content=None if body is None else json.dumps(body).encode(),
                headers=None if body is None else {"Content-Type": "application/json"},
                request_options={"max_retries": 0},
            )
        except ApiError as refusal:  # from trading a personal token for access
            return httpx.Response(refusal.status_code or 401, json=refusal.body)
        except json.JSONDecodeError:  # the same, answered by a proxy's error page
            raise httpx.ConnectError("the token could not be traded for access") from None

    def _no_answer(self, fault: "httpx.RequestError") -> ServerError:
        import httpx

        if isinstance(fault, httpx.ReadTimeout | httpx.WriteTimeout):
            return ServerError(
                f"{self.url} did not answer in {self.timeout:g} seconds. Try again, or raise "
                + option("timeout")
                + "."
            )
        cause = self._scrubbed(str(fault) or type(fault).__name__)
        return ServerError(
            f"Can't reach {self.url} ({cause}). Check the address, and that Label Studio is running."
        )

    def _refusal(self, method: str, path: str, response: "httpx.Response") -> ServerError:
        status = response.status_code
        try:
            answer = response.json()
            detail = self._scrubbed(str(answer.get("validation_errors") or answer["detail"]))[:300].rstrip(
                "."
            )
        except (ValueError, KeyError, AttributeError):
            detail = ""
        if status == 401:
            message: str = (
                f"{self.url} refused the token ({detail or 401}). Copy a current one from Account & Settings "
                "into " + _TOKEN + "."
            )
        elif 300 <= status < 400:
            target = urlsplit(urljoin(self.url, response.headers.get("location", "")))
            place = f"{target.scheme}://{target.netloc}{target.path}"
            message = f"{self.url} redirects to {place}. Give Label Studio's own address."
        elif status == 404 and not detail:
            message = f"{self.url} has no /{path}. Check that it is the address of Label Studio."
        elif status == 404 and (project := re.fullmatch(r"api/projects/(-?\d+)/", path)):
            message = (
                f"{self.url} has no project {project[1]}. A project's id is in its address: /projects/ID/."
            )
        else:
            remedy = (
                "Try again later."
                if ServerError("", status).may_pass
                else "Check the project and your access to it."
            )
            message = f"{self.url} answered {status} to {method} /{path}{detail and ': '}{detail}. {remedy}"
        return ServerError(message, status)

    def _scrubbed(self, text: str) -> str:
        return re.sub(rf"{re.escape(self._token)}|eyJ[\w.-]{{20,}}", "...", text)

    def _file_path(self, address: str) -> str | None:
        """The address below our own, if it is a file there. Task data must not steer the token."""
        if not isinstance(address, str) or not address.isprintable() or "\\" in address:
            return None
        path = address.removeprefix(self.url).removeprefix(urlsplit(self.url).path)
        route = unquote(path.partition("?")[0])
        return (
            path[1:]
            if route.startswith(_FILE_ROUTES) and posixpath.normpath(route) == route.rstrip("/")
            else None
        )


def _base_url(url: str) -> str:
    if not url.strip():
        raise InputError("Give Label Studio's address, with " + option("url") + " or in LABEL_STUDIO_URL.")
    try:
        parts = urlsplit(url.strip())
        valid = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and "@" not in parts.netloc
        )
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url.strip()):
        raise InputError(
            "Label Studio's address must look like http://localhost:8080, with no user name in it."
        )
    path = re.sub(r"/(projects(/\d+(/.*)?)?|api)/?$", "", parts.path)  # as copied from the browser
    return f"{parts.scheme}://{parts.netloc}{path}".rstrip("/")
