"""--set, read by the method's own declarations."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..aggregation import method_class
from .options import pairs


class Settings(NamedTuple):
    """A method's parameters, checked: those for every control, and those for one."""

    common: dict[str, Any]
    by_control: dict[str, dict[str, Any]]


def parse_settings(method: str, assignments: Iterable[str] | None) -> Settings:
    """Read NAME=VALUE and CONTROL.NAME=VALUE. An unknown method or parameter is refused."""
    declared = method_class(method)
    settings = Settings({}, {})
    for address, text in pairs(assignments, "--set", "NAME=VALUE or CONTROL.NAME=VALUE").items():
        control, _, name = address.rpartition(".")
        name = name.replace("-", "_")
        values = settings.by_control.setdefault(control, {}) if control else settings.common
        values[name] = declared.parameter(name).parse(name, text)
    return settings
