"""crowdplug serve and crowdplug revoke"""

import gc
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from ..errors import InputError, some
from ..labelstudio.options import ProjectOptions
from ..labelstudio.syncing import Job
from ..labelstudio.watching import INTERVAL
from ..study.jobs import AUTOSAVE, Deciding
from . import messages, stopping, terminal
from . import options as o
from .declared import declared_option
from .inputs import Input
from .parameters import Argument, Option, command
from .project import Interval, tell_of
from .spelling import as_typed, flag
from .values import listed

HOST, PORT = "127.0.0.1", 8765
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

Host = Annotated[
    str,
    Option(
        "--host",
        metavar="ADDRESS",
        help="Listen on this address. Give 0.0.0.0 to let other machines connect.",
    ),
]
Port = Annotated[
    int,
    Option("--port", metavar="N", min=0, max=65535, help="Listen on this port. Give 0 for any free port."),
]
Invite = Annotated[
    list[str] | None, Option("--invite", metavar="NAME,...", help="Print a link for each of these reviewers.")
]
PublicUrl = Annotated[
    str | None,
    Option(
        "--public-url",
        metavar="URL",
        help="Use this address in the links, for example when the app is behind a reverse proxy.",
    ),
]


@command(
    "crowdplug serve export.json",
    "crowdplug serve --project 7 --invite ann,bob --host 0.0.0.0",
    "crowdplug serve votes.csv --invite ann --public-url https://example.com/review/",
)
def serve(
    source: Input,
    fitting: o.HowToFit,
    pushing: o.WhereToPush,
    invite: Invite = None,
    host: Host = HOST,
    port: Port = PORT,
    public_url: PublicUrl = None,
    interval: Interval = None,
) -> None:
    """The command starts a web app, and prints a link for you and one for each invited reviewer. Anybody
    who has a link can act as that person, so send the links privately.

    Each confirmed answer is saved at once as gold, and later commands use it. A live project is kept in
    sync while the app runs, as with `crowdplug sync --watch`.
    """
    from ..widgets.app.address import Address  # type: ignore[import-not-found, unused-ignore]
    from ..widgets.app.links import Person  # type: ignore[import-not-found, unused-ignore]
    from ..widgets.app.server import App  # type: ignore[import-not-found, unused-ignore]
    from ..widgets.state.feedback import spelling  # type: ignore[import-not-found, unused-ignore]

    for_sync = {*pushing.given(), *["interval"] * bool(interval)} - {
        *ProjectOptions.declarations(),
        "replace",
    }
    for name in sorted(for_sync) if source.project is None else ():
        raise InputError(f"{flag(name)} is for --project, not for files. Leave it out.")
    address = Address(host, port, public_url)
    with address.socket, spelling(as_typed):
        with terminal.progress() as status:
            study = stopping.interruptibly(lambda: source.study(status, fitting.method))
            status.step(f"Fitting {fitting.method.name}")
            app = App(study, fitting, address)
            if project := source.live:
                job = Job(source.for_projects, source.deciding, fitting, pushing)
                status.step("Syncing")
                looks = app.follow(project, job, interval or INTERVAL).started()
        people = [app.lead, *map(Person, dict.fromkeys(listed(invite) or ()))]
        earlier = app.links.people()
        for person, link in [(person, app.link(person)) for person in people]:
            terminal.show(f"{person.name}{' (lead)' * person.lead}: {link}")
        if earlier:
            messages.say(f"The earlier links of {some([each.name for each in earlier], 20)} still work.")
        if address.caveat and (invite or host != HOST):
            messages.say(address.caveat)
        messages.say("Open your link in a browser, and send each reviewer their own. Stop with Ctrl-C.")
        if project:
            # A full summary would scroll the links off the screen.
            stopping.in_background(lambda: tell_of(looks, project, briefly=True))
        del study
        # `main` makes garbage collections very rare, but this command may run for weeks.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with suppress(KeyboardInterrupt):  # Ctrl-C is the normal way to stop the app.
            app.run()
    messages.say("Stopped serving. Every decision is saved.")
    stopping.abandon_work(0)


@command("crowdplug revoke ann", "crowdplug revoke ann,bob")
def revoke(
    names: Annotated[
        list[str], Argument(metavar="NAME,...", help="These are the reviewers' names, as they were invited.")
    ],
    autosave: Annotated[Path | None, declared_option(Deciding, "autosave")] = None,
) -> None:
    """The links stop working at once, even if the app is running. The reviewer's decisions are kept."""
    from ..widgets.app.links import revoke_everywhere  # type: ignore[import-not-found, unused-ignore]

    revoke_everywhere(Path(autosave or AUTOSAVE).expanduser(), people := listed(names) or [])
    messages.say(f"The links of {some(people, 20)} no longer work.")
