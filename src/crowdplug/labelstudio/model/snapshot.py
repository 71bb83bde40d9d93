"""A project's annotations, from a pull or an export."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...errors import InputError, plural, some
from ...jobs import MODEL_VERSION
from .config import LabelConfig
from .tasks import Annotation, Task


class Origin(NamedTuple):
    """A task on the server, and the state of its annotations when they were read."""

    project: int | None
    task: Any
    fingerprint: str


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Tasks with everybody's answers, and the label config that explains them.

    Attributes
    ----------
    tasks
        By id.
    emails
        By user id, as text, where the source gives them.
    project
        The project's id, where the source gives it. For a join, the project that gets the predictions.
    joined
        For a join, the tasks that each task was made from.
    unreadable
        Controls that the source does not hold in full, with the reason.
    """

    config: LabelConfig
    tasks: Mapping[Any, Task]
    emails: Mapping[str, str] = field(default_factory=dict)
    project: int | None = None
    joined: Mapping[Any, tuple[Origin, ...]] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        count = sum(len(task.annotations) for task in self.tasks.values())
        tasks = plural(len(self.tasks), "task")
        return f"<{type(self).__name__}: {count:,} on {tasks}, for {some(self.config.controls)}>"

    def origins(self, task: Task) -> tuple[Origin, ...]:
        return self.joined.get(task.id) or (Origin(self.project, task.id, task.fingerprint()),)

    # Who is who

    @cached_property
    def names(self) -> dict[str, str]:
        """How each worker is shown: by e-mail, or by id where that would not tell them apart."""
        workers = dict.fromkeys(each.worker for each in self._all())
        uses = Counter(self.emails.get(worker) for worker in workers)
        return {
            worker: email if (email := self.emails.get(worker)) and "@" in email and uses[email] == 1
            else f"user {worker}" if worker[:1].isdigit() else worker
            for worker in workers
        }  # fmt: skip

    def find_worker(self, name: Any) -> str | None:
        """The worker that an id or an e-mail stands for."""
        wanted = str(name).lower()
        return next((key for key, shown in self.names.items() if wanted in (key, shown.lower())), None)

    def find_workers(self, wanted: Iterable[Any]) -> set[str]:
        """The same for several. A name that matches nobody is refused, since it is likely a typing slip."""
        found = {name: self.find_worker(name) for name in wanted}
        if missing := [name for name, worker in found.items() if worker is None]:
            raise InputError(f"No annotator is called {some(missing)}. They are {some(self.names.values())}.")
        return set(filter(None, found.values()))

    # Our own answers, coming back

    def began_as_ours(self, task: Task, annotation: Annotation) -> bool:
        """Whether it was started from our prediction, so that what it leaves empty is our doing."""
        if any("echo" in item for item in annotation.items):
            return True
        return annotation.parent is not None and any(
            each.id == annotation.parent and each.version in self.own_versions for each in task.predictions
        )

    def voters(self, task: Task) -> set[str]:
        """Those who gave this task an answer of their own."""
        return {
            each.worker
            for each in task.annotations
            if any("echo" not in item for item in each.items) or not self.began_as_ours(task, each)
        }

    @cached_property
    def own_versions(self) -> set[str]:
        return {
            MODEL_VERSION,
            *(each.version for task in self.tasks.values() for each in task.predictions if each.ours),
        }

    def _all(self) -> Iterator[Annotation]:
        return (each for task in self.tasks.values() for each in task.annotations)
