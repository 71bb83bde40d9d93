"""The SDK's client, with our rules for every request: patience with faults, and errors in plain words."""

import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from json import dumps
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx
import stamina
from label_studio_sdk.base_client import LabelStudioBase  # `LabelStudio` takes a second longer to import
from label_studio_sdk.core.api_error import ApiError

from ...errors import InputError, Message, Option, option
from .addresses import base_url
from .faults import ServerError

# Stamina logs each new attempt. Without a handler, Python would print that on the user's screen.
logging.getLogger("stamina").addHandler(logging.NullHandler())

_TOKEN = Message(Option("api_key", variable="LABEL_STUDIO_API_KEY"))


class _Unsent(ServerError):
    """No connection was made, so the server has not seen the request."""


class Connection(httpx.Client):
    """The HTTP client of `sdk`. It hands each request on to `http`, which may be the user's own.

    Every failure is raised from here as a `ServerError`. So the SDK sees none, and its own retries, which
    would repeat a POST, never run. A user's client is only read, and keeps its settings.
    """

    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        client: object,
        timeout: float | None,
        pauses: Sequence[float],
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise InputError(option("timeout") + " must be a positive number of seconds.")
        self._own_headers: dict[str, str] = {}
        self.http: httpx.Client
        if client is None:
            self.http = httpx.Client()
            url = url or os.environ.get("LABEL_STUDIO_URL")
            api_key = api_key or os.environ.get("LABEL_STUDIO_API_KEY")
        elif url is not None or api_key is not None:
            raise InputError(
                "A client has its own address and token. Leave out "
                + option("url")
                + " and "
                + option("api_key")
                + "."
            )
        elif not isinstance(client, LabelStudioBase):
            raise InputError(
                option("client") + f" must be a label_studio_sdk.LabelStudio, not {type(client).__name__}."
            )
        else:
            settings = client._client_wrapper  # the SDK has no public way to read them
            url, api_key = settings.get_base_url(), settings._tokens_client._api_key
            self.http, timeout = settings.httpx_client.httpx_client, timeout or settings.get_timeout()
            self._own_headers = dict(settings.get_custom_headers() or {})
        super().__init__(transport=httpx.BaseTransport(), timeout=timeout or self.http.timeout)
        self.url, self._token = base_url(url or ""), (api_key or "").strip()
        has_key_header = "x-api-key" in map(str.lower, self._own_headers)  # which the SDK sends instead
        if not (has_key_header or re.fullmatch(r"[\w.~+/=-]+", self._token, re.ASCII)):
            problem = (
                "The token holds spaces or other stray characters" if self._token else "There is no token"
            )
            raise InputError(f"{problem}. Copy yours from Account & Settings into " + _TOKEN + ".")
        self._pauses, self._has_answered, self._reconnects = pauses, False, False
        self._log_in()

    def fetch(self, path: str, params: Mapping[str, object] | None = None, **options: Any) -> httpx.Response:
        """A GET that the SDK has no call for, or too slow a one, with the SDK's headers."""
        given = {name: value for name, value in (params or {}).items() if value is not None}
        options["headers"] = self._login() | options.get("headers", {})
        return self.request("GET", f"{self.url}/{path}", params=given or None, **options)

    def chunks(self, response: httpx.Response) -> Iterator[bytes]:
        """The body of a response that was fetched with `stream`."""
        try:
            yield from response.iter_bytes()
        except httpx.RequestError as fault:
            raise self._no_answer(fault) from None

    def request(  # type: ignore[override]
        self, method: str, url: str, *, json: object = None, may_redirect: bool = False, **options: Any
    ) -> httpx.Response:
        """A POST that may have arrived is not sent again, since it would duplicate."""
        path = url.removeprefix(f"{self.url}/")
        is_login = path == "api/token/refresh/"
        if json is not None:  # httpx can't encode half of a surrogate pair, which a span's text may hold
            options["content"] = dumps(json).encode()
            options["headers"] = httpx.Headers(options["headers"])
            options["headers"]["Content-Type"] = "application/json"

        def is_worth_another_try(error: BaseException) -> bool | float:
            if not isinstance(error, ServerError):
                return False
            if isinstance(error, _Unsent):
                return self._has_answered  # an address that has never answered is likely wrong
            again = error.status == 429 or ((method != "POST" or is_login) and error.may_pass)
            return again and (error.retry_after or True)

        attempts = stamina.retry_context(
            on=is_worth_another_try,
            # The server answers 500 for an upload that is gone, and a reviewer is waiting for that file.
            attempts=1 if options.get("stream") else len(self._pauses) + 1,
            timeout=None,
            wait_initial=self._pauses[0],
            wait_max=self._pauses[-1],
            wait_jitter=self._pauses[0],
        )
        for attempt in attempts:
            with attempt:
                response = self._attempt(method, url, options)
                if response.status_code == 401 and not is_login:
                    # Nothing was done, and the access token may have run out on its way.
                    self._log_in()
                    options["headers"].update(self._login())
                    response = self._attempt(method, url, options)
                if not (response.is_success or (may_redirect and response.is_redirect)):
                    raise self._refusal(method, path, response)
        return response

    def _log_in(self) -> None:
        """A new SDK client has no access token yet, and trades a personal token for one when it is needed."""
        try:
            self.sdk = LabelStudioBase(
                base_url=self.url, api_key=self._token, headers=self._own_headers, httpx_client=self
            )
        except ApiError:
            raise ServerError(self._refused_token("it has expired"), 401) from None

    def _login(self) -> dict[str, str]:
        return self.sdk._client_wrapper.get_headers()

    def _attempt(self, method: str, url: str, options: dict[str, Any]) -> httpx.Response:
        # A redirect could carry the token off, so none is followed.
        options = options | {"timeout": self.timeout, "follow_redirects": False}
        if self._reconnects:
            options["headers"] = httpx.Headers(options["headers"])
            options["headers"]["Connection"] = "close"
        try:
            if options.pop("stream", False):
                del options["follow_redirects"]
                request = self.http.build_request(method, url, **options)
                response = self.http.send(request, stream=True, follow_redirects=False)
                if response.is_success:
                    return response
                response.read()
            else:
                response = self.http.request(method, url, **options)
        except httpx.RequestError as fault:
            raise self._no_answer(fault) from None
        except httpx.HTTPStatusError as refusal:  # from a hook of the user's client
            return httpx.Response(refusal.response.status_code, headers=refusal.response.headers)
        self._has_answered = True
        # `label-studio start` runs Django's own server, which leaves Nagle's algorithm on. On a reused
        # connection each answer then waits 40 ms for our delayed ACK, so a new connection is faster.
        self._reconnects = response.headers.get("server", "").startswith("WSGIServer/")
        # The stream and the response refer to each other, which would keep the body until a collection.
        response.stream = httpx.ByteStream(b"")
        return response

    def _no_answer(self, fault: httpx.RequestError) -> ServerError:
        if isinstance(fault, httpx.ReadTimeout | httpx.WriteTimeout):
            seconds = self.timeout.read if isinstance(fault, httpx.ReadTimeout) else self.timeout.write
            return ServerError(
                f"{self.url} did not answer in {seconds or 0:g} seconds. Try again, or raise "
                + option("timeout")
                + "."
            )
        cause = self._scrubbed(str(fault) or type(fault).__name__)
        remedy = "Check the address, and that Label Studio is running."
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            remedy = "For a private certificate authority, name its file in SSL_CERT_FILE."
        failure = _Unsent if isinstance(fault, httpx.ConnectError | httpx.ConnectTimeout) else ServerError
        return failure(f"Can't reach {self.url} ({cause}). {remedy}")

    def _refusal(self, method: str, path: str, response: httpx.Response) -> ServerError:
        status = response.status_code
        try:
            answer = response.json()
            detail = self._scrubbed(str(answer.get("validation_errors") or answer["detail"]))
            detail = detail[:300].rstrip(".")
        except (ValueError, KeyError, AttributeError):
            detail = ""
        if status == 401:
            message = self._refused_token(detail or "401")
        elif 300 <= status < 400:
            target = urlsplit(urljoin(self.url, response.headers.get("location", "")))
            place = self._scrubbed(f"{target.scheme}://{target.netloc}{target.path}")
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
        error, asked = ServerError(message, status), response.headers.get("retry-after", "")
        error.retry_after = min(float(asked), 120) if asked.isdigit() else 0.0
        return error

    def _refused_token(self, cause: str) -> str:
        remedy = "Copy a current one from Account & Settings into " + _TOKEN + "."
        return f"{self.url} refused the token ({cause}). " + remedy

    def _scrubbed(self, text: str) -> str:
        """The user's headers may hold secrets too, such as a gateway's key. A short value is not one."""
        secrets = [self._token, *(value.strip() for value in self._own_headers.values() if len(value) >= 8)]
        return re.sub("|".join([*map(re.escape, filter(None, secrets)), r"eyJ[\w.-]{20,}"]), "...", text)
