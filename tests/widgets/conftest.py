import pytest

from .lab import Notebook, jupyter_lab


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Explorer keeps decisions in the working folder, and restores them from it."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def open_notebook(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with jupyter_lab(folder) as (url, token):
        notebook = Notebook(browser, folder, url, token)
        yield notebook
        notebook.page.context.close()


@pytest.fixture
def notebook(open_notebook):
    """The one notebook, which must end each test with no page error and no outside request."""
    yield open_notebook
    errors, outside = open_notebook.errors, open_notebook.outside
    open_notebook.errors, open_notebook.outside = [], []
    assert errors == []
    assert outside == []
