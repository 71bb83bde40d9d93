import pytest

from .lab import Notebook, jupyter_lab


@pytest.fixture(scope="package")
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
