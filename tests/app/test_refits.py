"""The app on a large project, whose full fits rest while people work."""

import re
import threading
from contextlib import closing

import pytest
from crowdplug.widgets.app.address import Address
from crowdplug.widgets.app.links import Person
from crowdplug.widgets.app.server import App
from crowdplug.widgets.report import report_page
from crowdplug.widgets.state import pace
from crowdplug.widgets.state.fits import Outcome
from playwright.sync_api import expect

import crowdplug as cp
from crowdplug.labelstudio.options import ProjectOptions, Pushing
from crowdplug.labelstudio.syncing import Job
from crowdplug.study.jobs import Deciding, Fitting
from tests.labelstudio.helpers import CONFIG, Trial, item, pet_tasks
from tests.widgets.projects import write

from .growing import Growing, Page
from .sitting import Sitting

pytestmark = pytest.mark.usefixtures("large")


@pytest.fixture
def project(tmp_path):
    with closing(Growing(tmp_path, "classes", 60, n_gold=1)) as project:
        project.serve(project.study())
        yield project


@pytest.fixture
def lead(project):
    """At a task with a new vote, after taking another's gold back."""
    page = project.page("lead")
    page.do("remove", task="0")
    project.annotate([7, 8])
    project.look()
    page.open(7)
    assert (page.asked["n_votes"], page.asked["provisional"], page.asked["action"]) == (4, True, None)
    assert (page.views["overview"]["votes"], page.views["status"]["behind"]) == (180, True)
    return page


def test_a_downloaded_training_set_is_that_of_a_fresh_fit(project, lead, tmp_path):
    cp.dataset(project.study().aggregate(), tmp_path / "fresh.csv", soft=True)
    ours = lead.download("download_dataset", format="table", suffix=".csv", soft=True)
    assert ours == (tmp_path / "fresh.csv").read_bytes()


def test_a_downloaded_report_is_that_of_a_fresh_fit(project, lead):
    assert lead.download("download_report").decode() == report_page(project.study().aggregate())


def test_decisions_do_not_cancel_the_full_fit_and_the_next_one_has_them(project, monkeypatch):
    started, may_end, golds, fitted = threading.Event(), threading.Event(), [], Outcome.fitted

    def slow(*given):
        started.set()
        assert may_end.wait(30)
        golds.append(len((outcome := fitted(*given)).result.votes.gold))
        return outcome

    monkeypatch.setattr(Outcome, "fitted", slow)
    pages, viewer = (
        [project.page(f"reviewer{number}") for number in range(20)],
        project.app.session.viewers[0],
    )
    pages[0].confirm()
    project.app.session.hurry(viewer.current)
    assert started.wait(30)
    for page in pages:
        page.confirm()
    may_end.set()
    viewer.current.chosen.runner.wait()
    assert golds == [2, 22]


def test_a_live_project_is_pushed_from_fresh_fits_only(label_studio, tmp_path, monkeypatch):
    trial = Trial(label_studio, pet_tasks(*["ccd", "ddd", "ccc", "rrd"] * 6, "cc", "rr"))
    job = Job(ProjectOptions(), Deciding(autosave=tmp_path, author="lead"), Fitting(), Pushing())
    with (address := Address("127.0.0.1", 0)).socket:
        app = App((live := trial.connect()).pull().study(job.reading, job.deciding), job.fitting, address)
    looks, ann = (sync := app.follow(live, job, 0)).started(), Page(app, Person("ann"))
    next(looks)
    trial.annotate(24, "eve", "cat")
    assert next(looks).push.created == 1  # a lone change does not wait

    trial.annotate(25, "eve", "dog")
    ann.do("decide", task=str(trial.tasks[0]), answer="dog")
    assert (next(looks), sync.view()["postponed"]) == (None, True)
    ann.open(trial.tasks[25])
    assert (ann.asked["n_votes"], ann.asked["label"], ann.asked["provisional"]) == (3, "rat", True)
    assert (trial.labels()[0], trial.labels()[25]) == ("cat", None)

    monkeypatch.setattr(pace, "PAUSE", 0)
    assert (next(looks).push.created, sync.view()["postponed"]) == (1, False)
    assert (trial.labels()[0], trial.labels()[25]) == ("dog", "rat")
    assert not trial.sync().writes

    monkeypatch.setattr(pace, "PAUSE", 10**6)
    next(looks)
    # An annotator may now be given this task, so our answer must go at once.
    trial.server.call("DELETE", f"annotations/{trial.annotations(24)[0]['id']}/")
    assert next(looks).push.withdrawn == 1
    ann.do("decide", task=str(trial.tasks[1]), answer="rat")
    assert next(looks) is None
    sync.now()
    next(looks)
    assert trial.labels()[1] == "rat"


def test_the_page_says_what_is_provisional_until_it_is_not(browser, tmp_path):
    tasks = [[[item("pet", "choices", {"choices": [name]})]] * 3 for name in ["cat", "dog"] * 20]
    with closing(Sitting(browser)) as sitting:
        page = sitting.open(write(tmp_path, CONFIG, *tasks))
        sitting.press("3")
        page.get_by_role("button", name=re.compile("^Undo")).click()
        task, activity = page.locator(".cp-task"), page.locator(".cp-activity")
        expect(task).to_contain_text("provisional")
        expect(task).not_to_contain_text("advice")
        expect(activity).to_have_text("The figures will update after the next fit.")
        expect(page.get_by_role("button", name="Confirm")).to_be_enabled()
        sitting.settle()
        expect(task).to_contain_text("advice: accept")
        expect(task).not_to_contain_text("provisional")
        expect(activity).to_have_text("")
