"""The library's messages name Python options. On the command line they must name what can be typed."""

import re
from functools import cache

from ..aggregation import registered

_OPTION = re.compile(
    r"""(?<![\w'"=/?&.-])(?P<name>[a-z_]+)=(?P<value>'[^']*'|"[^"]*"|\[[^]]*\]|\{[^}]*\}|[\w-]+(?:\.\d+)?)?"""
)


def as_typed(message: str) -> str:
    """kind='sets' becomes --kind sets, wide=True --wide, and n_iter=500 --set n_iter=500."""

    def translate(match: re.Match[str]) -> str:
        name, value = match["name"], _bare(match["value"] or "")
        flag = f"--{name.replace('_', '-')}"
        if re.search(r"--[\w-]+ $", message[: match.start()]):
            return match[0]  # already the value of an option
        if value == "False" and f"--no-{flag[2:]}" in _flags():
            return f"--no-{flag[2:]}"
        if flag in _flags():
            return flag if value in ("", "True") else f"{flag} {value}"
        if any(name in method.parameters() for method in registered().values()):
            return f"--set {name}={value}"
        return match[0]

    return _OPTION.sub(translate, message)


def _bare(value: str) -> str:
    """['a', 'b'] as a,b and {'task': 'id'} as task=id."""
    if value.startswith(("[", "{")):
        value = re.sub(r"""['"]: ?""", "=", value[1:-1]).replace(", ", ",")
    value = re.sub("['\"]", "", value)
    return f'"{value}"' if " " in value else value


@cache
def _flags() -> frozenset[str]:
    from typer.main import get_group

    from .app import app

    parameters = [each for command in get_group(app).commands.values() for each in command.params]
    return frozenset(flag for each in parameters for flag in (*each.opts, *each.secondary_opts))
