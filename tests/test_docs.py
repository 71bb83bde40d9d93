"""Every page's examples run, top to bottom, and its links lead somewhere."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from crowdplug.labelstudio.sandbox import sandbox

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run: .* -->\n)?^```(python|sh)\n((?s:.*?))^```", re.MULTILINE)


def examples(page):
    return [(language, code) for excuse, language, code in BLOCK.findall(page.read_text()) if not excuse]


@pytest.fixture(scope="module")
def own_server():
    """A server of their own, since the pages speak of projects 1 and 2."""
    with sandbox() as server:
        example = runpy.run_path(ROOT / "examples" / "try_label_studio.py")
        assert (example["fill"](server), example["fill_eight_weeks"](server)) == (1, 2)
        yield server


def marked(page):
    code = "".join(code for _, code in examples(page))
    needs = {
        "slow": True,
        "server": "--project" in code or "Project" in code,
        "data": "datasets.load" in code,
    }
    return pytest.param(
        page, id=page.name, marks=[getattr(pytest.mark, name) for name in needs if needs[name]]
    )


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("page", [marked(page) for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path, monkeypatch, request):
    if request.node.get_closest_marker("server"):
        server = request.getfixturevalue("own_server")
        monkeypatch.setenv("LABEL_STUDIO_URL", server.url)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", server.api_key)
    if request.node.get_closest_marker("data"):
        request.getfixturevalue("data_dir")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    namespace = {"__name__": __name__}
    with chdir(tmp_path):
        for language, code in examples(page):
            if language == "python":
                exec(compile(code, page.name, "exec"), namespace)
            else:
                done = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True, text=True)
                assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
