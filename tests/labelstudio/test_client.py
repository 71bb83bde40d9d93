"""The user's own SDK client. Its defaults repeat a POST and follow redirects, and ours must not."""

import base64
import json
import logging
import ssl
import subprocess
import sys
import threading
import traceback

import httpx
import pytest
import trustme
from label_studio_sdk import AsyncLabelStudio, LabelStudio

from crowdplug import InputError
from crowdplug.labelstudio import Project, Server, ServerError

from .helpers import EXPORTS
from .proxy import DROP, proxy_to
from .test_faults import MV, is_import, is_page, personal_token, status, then  # noqa: F401

SECRET = "the-gateways-own-key"


@pytest.fixture
def client(label_studio, proxy):
    usual = {"base_url": proxy.url, "api_key": label_studio.api_key}
    return lambda **options: LabelStudio(**usual | options)


@pytest.fixture(params=["legacy", "personal"])
def token(request, label_studio):
    return label_studio.api_key if request.param == "legacy" else request.getfixturevalue("personal_token")


def test_every_request_has_the_clients_address_token_and_headers(pets, proxy, client, token, monkeypatch):
    trial = pets("ccc", "ccd")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "another")
    project = Project.connect(trial.id, client=client(api_key=token, headers={"X-Team": "pets"}))
    project.sync(MV, review_tab=True, show_scores=True)
    assert trial.labels() == ["cat", "cat"]
    calls = [request for request in proxy.seen if request.url.path != "/api/token/refresh/"]
    assert len(proxy.seen) - len(calls) == (token != trial.server.api_key)
    assert {"/api/tasks/", "/api/dm/columns/", "/api/dm/views/"} <= {request.url.path for request in calls}
    assert {request.headers.get("X-Team") for request in calls} == {"pets"}


def test_a_token_in_the_key_header(pets, proxy, client):
    trial = pets("ccc")
    Project.connect(trial.id, client=client(api_key="", headers={"X-API-Key": trial.server.api_key})).sync(MV)
    assert trial.labels() == ["cat"]
    assert not any("Authorization" in request.headers for request in proxy.seen)


def test_every_request_goes_through_the_clients_proxy(pets, proxy, client, token):
    trial, sent = pets("ccc"), []
    with httpx.Client(proxy=proxy.url, timeout=600, event_hooks={"request": [sent.append]}) as http:
        own = client(base_url=trial.server.url, api_key=token, httpx_client=http)
        Project.connect(trial.id, client=own).sync(MV)
    assert trial.labels() == ["cat"]
    assert len(proxy.seen) == len(sent)
    assert any(map(is_page, proxy.seen))
    assert any(map(is_import, proxy.seen))


@pytest.mark.parametrize(("is_direct", "wanted"), [(True, "close"), (False, "keep-alive")])
def test_connections_are_reused_except_with_djangos_own_server(pets, proxy, client, is_direct, wanted):
    trial, sent = pets("ccc"), []
    with httpx.Client(timeout=600, event_hooks={"request": [sent.append]}) as http:
        url = trial.server.url if is_direct else proxy.url
        Project.connect(trial.id, client=client(base_url=url, httpx_client=http)).sync(MV)
        assert http.headers["Connection"] == "keep-alive"
    assert trial.labels() == ["cat"]
    assert {request.headers["Connection"] for request in sent[1:]} == {wanted}


def test_the_clients_certificate_authority(pets, client):
    trial, authority = pets("ccc"), trustme.CA()
    tls, trust = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(trust)
    with proxy_to(trial.server.url, tls) as secure, httpx.Client(verify=trust, timeout=600) as http:
        with pytest.raises(ServerError, match="private certificate authority"):
            Project.connect(trial.id, client=client(base_url=secure.url))
        Project.connect(trial.id, client=client(base_url=secure.url, httpx_client=http)).sync(MV)
    assert trial.labels() == ["cat"]


@pytest.mark.parametrize(
    ("of_http", "of_client", "given", "used"),
    [(301, None, None, 301), (301, 302, None, 302), (301, 302, 303, 303)],
)
def test_which_timeout_holds(pets, client, of_http, of_client, given, used):
    sent = []
    with httpx.Client(timeout=of_http, event_hooks={"request": [sent.append]}) as http:
        own = client(httpx_client=http, timeout=of_client)
        Project.connect(pets("c").id, client=own, timeout=given).pull()
    assert {request.extensions["timeout"]["read"] for request in sent} == {used}


def test_a_timeout_is_named(proxy, client):
    over = threading.Event()
    proxy.on(lambda _: True, lambda _: (over.wait(600), DROP)[1], times=99)
    with pytest.raises(ServerError, match=r"did not answer in 0\.05 seconds"):
        Server(client=client(timeout=0.05)).projects()
    over.set()


@pytest.mark.parametrize("answer", [status(504), status(409), lambda request: DROP])
def test_an_import_that_arrived_is_not_repeated(pets, proxy, client, answer):
    trial = pets("ccc")
    proxy.on(is_import, then(answer))
    Project.connect(trial.id, client=client(max_retries=5)).sync(MV)
    assert trial.labels() == ["cat"]
    assert len(proxy.writes) == 1


@pytest.mark.parametrize("route", ["/api/predictions/", "/api/dm/views/"])
def test_no_other_post_is_repeated(pets, proxy, client, route):
    trial, server = pets("c"), Server(client=client())
    proxy.on(lambda request: request.is_write, then(status(502)))
    create = {
        "/api/predictions/": lambda: server.create_prediction({"task": trial.tasks[0], "result": []}),
        "/api/dm/views/": lambda: server.create_tab(trial.id, {"title": "Mine"}),
    }
    with pytest.raises(ServerError, match=f"answered 502 to POST {route}"):
        create[route]()
    assert len(proxy.writes) == 1


def test_no_redirect_is_followed_and_the_client_keeps_its_settings(label_studio, proxy, client, token):
    """A personal token travels in the body of the first request, which a 307 would pass on."""
    with proxy_to(label_studio.url) as elsewhere:
        proxy.on(lambda _: True, status(307, location=f"{elsewhere.url}/api/version/"), times=99)
        with pytest.raises(ServerError, match=f"redirects to {elsewhere.url}"):
            Project.connect(1, client=client(api_key=token))
        own = client()
        with pytest.raises(ServerError, match="redirects to"):
            Project.connect(1, client=own)
        assert elsewhere.seen == []
        assert own.versions.get().release
        assert len(elsewhere.seen) == 1


def test_a_passing_fault_while_the_token_is_traded(pets, proxy, client, personal_token):  # noqa: F811
    proxy.on(lambda request: request.url.path == "/api/token/refresh/", status(502), times=2)
    assert Project.connect(pets("c").id, client=client(api_key=personal_token)).title == "Trial"
    assert proxy.has_misbehaved


@pytest.mark.parametrize("code", [400, 401, 500])
def test_a_server_that_echoes_secrets(proxy, client, token, caplog, code):
    def echo(request):
        return httpx.Response(code, json={"detail": f"{request.body} {SECRET} {token} is wrong"})

    caplog.set_level(logging.DEBUG)
    proxy.on(lambda _: True, echo, times=99)
    server = Server(client=client(api_key=token, headers={"X-Gateway": SECRET}))
    with pytest.raises(ServerError, match=r"\.\.\. \.\.\.") as error:
        server.projects()
    shown = "".join([*traceback.format_exception(error.value), caplog.text, repr(vars(server))])
    assert token not in shown
    assert SECRET not in shown


def test_a_client_that_raises_for_a_status(pets, proxy, client):
    trial = pets("ccc")
    proxy.on(is_page, status(503))
    with httpx.Client(timeout=600, event_hooks={"response": [httpx.Response.raise_for_status]}) as http:
        Project.connect(trial.id, client=client(httpx_client=http)).sync(MV)
    assert trial.labels() == ["cat"]


@pytest.mark.parametrize(("expires", "cause"), [(1, "it has expired"), (2**32, "Token is invalid")])
def test_a_personal_token_that_is_no_good(label_studio_env, cli, monkeypatch, expires, cause):
    parts = {"alg": "HS256", "typ": "JWT"}, {"token_type": "refresh", "exp": expires}, "no signature"
    token = ".".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts
    )
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    said = cli("sync", "--project", 1, status=1)
    assert f"refused the token ({cause}" in said
    assert "LABEL_STUDIO_API_KEY" in said
    assert token not in said


@pytest.mark.parametrize("also", [{"url": "http://127.0.0.1"}, {"api_key": "abc"}])
def test_a_client_and_a_login_at_once(client, proxy, also):
    with pytest.raises(InputError, match="Leave out url= and api_key="):
        Project.connect(1, client=client(), **also)
    assert proxy.seen == []


def test_a_client_of_another_sort(label_studio):
    with pytest.raises(InputError, match="LabelStudio, not AsyncLabelStudio"):
        Server(client=AsyncLabelStudio(base_url=label_studio.url, api_key="abc"))


def modules_after(*args):
    code = "import sys; from crowdplug.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.slow
def test_work_on_an_export_does_not_import_the_sdk(tmp_path):
    loaded = modules_after("aggregate", EXPORTS / "pairwise.json", "-o", tmp_path / "labels.csv")
    assert "crowdplug.labelstudio" in loaded
    assert not {"label_studio_sdk", "httpx"} & set(loaded)


def test_a_sync_does_not_import_the_slow_part_of_the_sdk(pets, token, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    loaded = modules_after("sync", "--project", pets("ccc").id)
    assert "label_studio_sdk.base_client" in loaded
    assert "label_studio_sdk.client" not in loaded
