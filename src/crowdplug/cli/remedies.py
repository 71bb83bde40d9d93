"""The library's messages name Python options. On the command line they must name what can be typed."""

import ast
import re
import shlex
from functools import cache

from ..aggregation import registered

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_VALUE = rf"""{_QUOTED}|[\[{{](?:{_QUOTED}|[^\]}}'"])*[\]}}]|[\w-]+(?:\.\d+)?"""
# Users' own text stands in quotes, and the value of an option is already as typed. Both are passed over.
_OPTION = re.compile(rf"(?<![\w=/?&.-])(?:{_QUOTED}|--[\w-]+ \S+=\S*|(?P<name>[a-z_]+)=(?P<value>{_VALUE})?)")


def as_typed(message: str) -> str:
    """kind='sets' becomes --kind sets, wide=True --wide, and n_iter=500 --set n_iter=500."""
    return _OPTION.sub(_translate, message)


def _translate(match: re.Match[str]) -> str:
    if (name := match["name"]) is None:
        return match[0]
    spelt, value = name.replace("_", "-"), _bare(match["value"] or "")
    if value == "False" and f"--no-{spelt}" in _flags():
        return f"--no-{spelt}"
    if f"--{spelt}" in _flags():
        return f"--{spelt}" if value in ("", "True") else f"--{spelt} {shlex.quote(value)}"
    if any(name in method.parameters() for method in registered().values()):
        return f"--set {shlex.quote(f'{name}={value}')}"
    return match[0]


def _bare(literal: str) -> str:
    """['a', 'b'] as a,b and {'task': 'id'} as task=id."""
    try:
        value = ast.literal_eval(literal)
    except (ValueError, SyntaxError):
        return literal
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list):
        return ",".join(f'"{item}"' if "," in str(item) else str(item) for item in value)
    return value if isinstance(value, str) else literal


@cache
def _flags() -> frozenset[str]:
    from typer.main import get_group

    from .app import app

    parameters = [each for command in get_group(app).commands.values() for each in command.params]
    return frozenset(flag for each in parameters for flag in (*each.opts, *each.secondary_opts))
