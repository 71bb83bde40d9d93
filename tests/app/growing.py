"""The app on a simulated project, without a browser or a Label Studio, so that it can be of any size."""

import json
from dataclasses import replace

from crowdplug.widgets.app.address import Address
from crowdplug.widgets.app.links import Person
from crowdplug.widgets.app.pages import Asked
from crowdplug.widgets.app.server import App

import crowdplug as cp
from crowdplug.labelstudio import Annotations
from crowdplug.labelstudio.model.config import LabelConfig
from crowdplug.labelstudio.model.decoding import tasks_from
from crowdplug.labelstudio.options import ProjectOptions, Pushing
from crowdplug.labelstudio.sandbox import choice
from crowdplug.labelstudio.syncing import Job
from crowdplug.study.jobs import Deciding, Fitting

PETS = ["cat", "dog", "rat"]
CONFIGS = {
    "classes": '<View><Text name="text" value="$text"/><Choices name="pet" toName="text">{}</Choices></View>',
    "boxes": '<View><Image name="image" value="$text"/>'
    '<RectangleLabels name="pet" toName="image">{}</RectangleLabels></View>',
}
SIDE = 1000


def box(x1, y1, x2, y2, name):
    place = {"x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1}
    value = {key: 100 * each / SIDE for key, each in place.items()} | {"rectanglelabels": [name]}
    size = {"original_width": SIDE, "original_height": SIDE}
    return {"from_name": "pet", "to_name": "image", "type": "rectanglelabels", "value": value, **size}


class Page:
    """One person's page. `views` is what it shows."""

    def __init__(self, app, person):
        self.app, self.person, self.views = app, person, {}
        self.do("greet")

    @property
    def asked(self):
        return self.views["detail"]["questions"][0]

    def do(self, action, **fields):
        answer = self.app._pages.answer(self.person, Asked("page", [{"do": action, **fields}]))
        self.views = json.loads(answer)["views"]
        assert not any(each["error"] for each in self.views["status"]["feedback"].values()), self.views[
            "status"
        ]
        assert "trouble" not in self.views["frame"], self.views["frame"]

    def open(self, task):
        self.do("task", name=str(task))

    def confirm(self):
        self.do("decide", task=self.views["detail"]["task"], answer=self.asked["label"])

    def download(self, action, **fields):
        self.do(action, **fields)
        page = self.app._pages.page(self.person, "page")
        page.viewpoint.viewer.working.wait()
        with page.actions.take_download() as file:
            return file.read()


class Growing:
    """Three of ten workers answer each task, and the first few have gold. It is a table unless `is_live`."""

    def __init__(self, folder, kind, n_tasks, n_gold=0, is_live=True):
        options = {"classes": PETS} if kind == "classes" else {"kind": kind}
        self.frame, truth = cp.datasets.simulate(n_tasks, 10, votes_per_task=3, **options)
        self.kind, self.is_live, self.address = kind, is_live, Address("127.0.0.1", 0)
        gold = truth.head(n_gold)
        if is_live and kind == "boxes":  # Label Studio counts in percent
            gold = gold.map(lambda own: [[*(100 * x / SIDE for x in each[:4]), each[4]] for each in own])
        self.deciding = Deciding(autosave=folder, author="lead", gold=gold if n_gold else None)
        if is_live:
            self.annotations = self._annotations()

    def _annotations(self):
        tasks, names = {}, set()
        for id, (task, worker, label) in enumerate(self.frame[["task", "worker", "label"]].to_numpy(object)):
            result = [choice("pet", label)] if self.kind == "classes" else [box(*each) for each in label]
            names.update([label] if self.kind == "classes" else [each[-1] for each in label])
            annotation = {"id": id + 1, "completed_by": worker + 1, "result": result}
            new = {"id": task, "data": {"text": f"Task {task}"}, "annotations": []}
            tasks.setdefault(task, new)["annotations"].append(annotation)
        tag = "Choice" if self.kind == "classes" else "Label"
        config = CONFIGS[self.kind].format("".join(f'<{tag} value="{name}"/>' for name in sorted(names)))
        return Annotations(
            LabelConfig.parse(config), {each.id: each for each in tasks_from([*tasks.values()], {})}
        )

    def study(self):
        """A fresh reading, with the decisions that are on the disk."""
        if self.is_live:
            return self.annotations.study(ProjectOptions(), self.deciding)
        return cp.read_table(self.frame, kind=self.kind, **self.deciding.given())

    def serve(self, study):
        self.app = App(study, Fitting(), self.address)
        if self.is_live:
            self.sync = self.app.follow(None, Job(ProjectOptions(), self.deciding, Fitting(), Pushing()), 10)

    def page(self, name):
        return Page(self.app, Person(name, lead=name == "lead"))

    def annotate(self, ids):
        """One more worker answers each of these tasks, as its last worker did."""
        tasks = dict(self.annotations.tasks)
        for id in ids:
            given = tasks[id].annotations
            worker = min({*map(str, range(1, 11))} - {each.worker for each in given})
            new = type(given[-1])(-id, worker, given[-1].packed)
            tasks[id] = tasks[id]._replace(annotations=(*given, new))
        self.annotations = replace(self.annotations, tasks=tasks)

    def look(self):
        """What the watch does once it has pulled, short of a push."""
        self.sync.postpones(self.annotations, object())

    def close(self):
        for chosen in self.app.session.opened[0].choices.values():
            chosen.runner.stop()
        self.address.socket.close()
