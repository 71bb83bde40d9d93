"""A real Label Studio server, for every test that needs one."""

import json
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest


@pytest.fixture(scope="session")
def label_studio():
    """A `Sandbox`, shared by the session: make a project of your own in it.

    To reuse a running one, set CROWDPLUG_SANDBOX to a JSON file with its url, email, password and api_key.
    """
    from crowdplug.labelstudio.sandbox import Sandbox, sandbox

    if running := os.environ.get("CROWDPLUG_SANDBOX"):
        yield Sandbox(**json.loads(Path(running).read_text()))
    else:
        with sandbox() as server:
            yield server


@pytest.fixture
def label_studio_env(label_studio, monkeypatch):
    """The same server, with LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY pointing at it."""
    monkeypatch.setenv("LABEL_STUDIO_URL", label_studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", label_studio.api_key)
    return label_studio


def log_in(browser, server, email=None, password=None, sign_up=False):
    """A page in a browser context of its own, which can reach only this server."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 720})
    context.set_default_timeout(120_000)
    context.route(
        lambda url: urlsplit(url).netloc != urlsplit(server.url).netloc, lambda route: route.abort()
    )
    address = "/user/signup/" if sign_up else "/user/login/"
    context.request.get(address)
    token = next(cookie["value"] for cookie in context.cookies() if cookie["name"] == "csrftoken")
    form = {
        "email": email or server.email,
        "password": password or server.password,
        "csrfmiddlewaretoken": token,
    }
    response = context.request.post(address, form=form | {"how_find_us": "Search engine"}, max_redirects=0)
    assert response.status == 302, "the login was refused"
    return context.new_page()


@pytest.fixture
def label_studio_page(browser, label_studio):
    """A page on which the administrator is logged in. Addresses may be relative to the server.

    Each test has its own: one left open goes on polling and saving drafts, and SQLite takes one writer.
    """
    page = log_in(browser, label_studio)
    yield page
    page.context.close()


def click_row(page, project, task):
    """Open a task from the Data Manager. A direct link races with its list, and may show no predictions."""
    page.goto(f"/projects/{project}/data")
    row = page.get_by_test_id("table-row").filter(has=page.get_by_label(f"Select Task {task}", exact=True))
    row.get_by_text(str(task), exact=True).first.click()


def open_task(page, project, task, author="crowdplug"):
    """Show a task in the editor, with the answer of this model version or annotator selected."""
    click_row(page, project, task)
    page.locator(".lsf-annotation-button", has_text=author).first.click()
    page.locator(".lsf-annotation-button_selected", has_text=author).wait_for()
    page.mouse.move(0, 0)  # or a tooltip covers the task
    return page


def duplicate(page, author="crowdplug"):
    """Start an annotation as a copy of this model version's or annotator's answer."""
    tab = page.locator(".lsf-annotation-button", has_text=author).first
    tab.hover()
    tab.locator(".lsf-annotation-button__trigger").click()
    page.get_by_text("Duplicate Annotation").click()


def submit(page):
    """Submit the open annotation, and wait until the server has stored it."""
    with page.expect_response(re.compile(r"/api/tasks/\d+/annotations\b")) as answer:
        page.get_by_role("button", name="Submit").first.click()
    assert answer.value.status == 201


def ticked(page):
    boxes = page.locator(".lsf-choices:not(.lsf-choices_hidden) input:checked")
    return boxes.evaluate_all("all => all.map(box => box.name)")
