"""One codec per type of control. Every `Codec` with a `tag` in this package is found by itself."""

import importlib
import pkgutil
from functools import cache

from ..model.config import LabelConfig
from .base import Answers, Codec, Decoded, LeftOut, RawAnswer, Unit, UnknownLabel, Unsupported

__all__ = [
    "Answers",
    "Codec",
    "Decoded",
    "LeftOut",
    "RawAnswer",
    "Unit",
    "UnknownLabel",
    "Unsupported",
    "codecs_for",
]


@cache
def by_tag() -> dict[str, type[Codec]]:
    modules = [
        importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)
    ]
    return {
        value.tag: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Codec) and "tag" in vars(value)
    }


def codecs_for(config: LabelConfig) -> tuple[dict[str, Codec], dict[str, str]]:
    """A codec for each control that we can aggregate, and for each other control the reason why not."""
    codecs, skipped = {}, {}
    for name, control in config.controls.items():
        try:
            if control.flag("perregion"):
                raise Unsupported("it describes regions that are not aggregated")
            if "{{" in name:
                raise Unsupported("it is inside a Repeater")
            if control.tag not in by_tag():
                raise Unsupported(
                    "it is free text"
                    if control.tag == "textarea"
                    else f"there is no method for <{control.tag}>"
                )
            codecs[name] = by_tag()[control.tag](control, config)
        except Unsupported as reason:
            skipped[name] = str(reason)
    owned = {control.name for codec in codecs.values() for control in codec.owns}
    return codecs, {name: reason for name, reason in skipped.items() if name not in owned}
