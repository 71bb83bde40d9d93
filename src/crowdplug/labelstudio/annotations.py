"""A project's annotations, from a pull or an export."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from ..aggregation import DEFAULT_METHOD, Method
from ..errors import InputError, plural, some
from .config import LabelConfig
from .options import MODEL_VERSION, AggregateOptions, Reading, picked
from .tasks import Annotation, Task

if TYPE_CHECKING:
    from .ballots import Ballots
    from .results import Results


class Source(NamedTuple):
    """A task on the server, and the state of its annotations when they were read."""

    project: int | None
    task: Any
    fingerprint: str


@dataclass(frozen=True, eq=False, repr=False)
class Annotations:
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
    joined: Mapping[Any, tuple[Source, ...]] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        count = sum(len(task.annotations) for task in self.tasks.values())
        return (
            f"<Annotations: {count:,} on {plural(len(self.tasks), 'task')}, for {some(self.config.controls)}>"
        )

    def encode(self, **reading: Unpack[Reading]) -> "Ballots":
        """Each control's encoded votes. The options are described in `crowdplug.labelstudio.Reading`."""
        from .ballots import Ballots

        return Ballots(self, reading)

    def aggregate(self, method: Method = DEFAULT_METHOD, **options: Any) -> "Results":
        """The consensus on every control. `method` serves those that it fits, and the default the rest.

        The options are the method's parameters and those in `Reading` and `AggregateOptions`.
        """
        ballots = self.encode(**picked(options, Reading))
        ballots.require_votes()
        return ballots.aggregate(method, picked(options, AggregateOptions), options)

    def sources(self, task: Task) -> tuple[Source, ...]:
        return self.joined.get(task.id) or (Source(self.project, task.id, task.fingerprint()),)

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
