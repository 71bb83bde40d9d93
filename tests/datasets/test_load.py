import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

import crowdplug as cp
from crowdplug.datasets import public

FILES = {"labels": b"item,worker,label\n0,0,1\n0,1,0\n1,0,1\n", "truth": b"item,truth\n0,1\n"}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local server in place of the sources, and an empty cache."""
    requests, served = [], tmp_path / "served"
    served.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        rows = []
        for part, content in FILES.items():
            (served / part).write_bytes(content)
            rows.append(
                (
                    "bird",
                    part,
                    f"http://127.0.0.1:{http.server_port}/{part}",
                    hashlib.sha256(content).hexdigest(),
                )
            )
        pd.DataFrame(rows, columns=pd.read_csv(public.SOURCES).columns).to_csv(
            tmp_path / "sources.csv", index=False
        )
        monkeypatch.setattr(public, "SOURCES", tmp_path / "sources.csv")
        monkeypatch.setenv("CROWDPLUG_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("CROWDPLUG_DATA", raising=False)
        yield SimpleNamespace(requests=requests, served=served, cache=tmp_path / "cache" / "bird")
        http.shutdown()


def test_a_set_is_downloaded_once(server):
    for _ in range(2):
        frame, truth = cp.datasets.load("bird")
        assert frame.to_dict("list") == {"task": [0, 0, 1], "worker": [0, 1, 0], "label": [1, 0, 1]}
        assert (truth.to_dict(), truth.name, truth.index.name) == ({0: 1}, "label", "task")
    assert server.requests == ["/labels", "/truth"]
    assert "Welinder et al. 2010" in frame.attrs["credit"]


def test_a_damaged_copy_is_fetched_again(server):
    cp.datasets.load("bird")
    (server.cache / "labels.csv").write_text("item,worker,label\n")
    assert len(cp.datasets.load("bird")[0]) == 3


def test_a_changed_source_is_refused_and_not_kept(server):
    (server.served / "labels").write_bytes(b"something else")
    with pytest.raises(cp.CrowdplugError, match=r"(?s)does not match.*CROWDPLUG_DATA"):
        cp.datasets.load("bird")
    assert not list(server.cache.glob("*"))


def test_a_missing_source_names_the_way_round(server):
    (server.served / "truth").unlink()
    with pytest.raises(cp.CrowdplugError, match=r"(?s)404.*bird/truth\.csv.*CROWDPLUG_DATA"):
        cp.datasets.load("bird")


def test_a_data_folder_is_never_passed_over(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDPLUG_DATA", str(tmp_path))
    with pytest.raises(cp.InputError, match=r"labels\.csv is missing"):
        cp.datasets.load("bird")
    assert server.requests == []


def test_a_misspelt_name(server):
    with pytest.raises(cp.InputError, match="Did you mean 'd_product'"):
        cp.datasets.load("D_Product")


def test_every_set_has_its_sources():
    sources = pd.read_csv(public.SOURCES)
    wanted = [(name, part) for name in cp.datasets.catalogue().index for part in FILES]
    assert sorted(zip(sources["name"], sources["file"], strict=True)) == sorted(wanted)
    assert sources["sha256"].str.fullmatch("[0-9a-f]{64}").all()


@pytest.mark.parametrize("name", cp.datasets.catalogue().index)
def test_sets_come_from_the_data_folder(name, public_set):
    for found, wanted in zip(cp.datasets.load(name), public_set(name), strict=True):
        assert found.equals(wanted)
