"""One codec per type of control. Listing a codec here makes its control known everywhere."""

from contextlib import suppress

from ..model.config import LabelConfig
from .base import Codec, Decoded, Unit, UnknownLabel, Unreadable, Unsupported
from .boxes import Boxes
from .choices import Choices, Taxonomy
from .keypoints import Keypoints
from .regions import Detail, RegionCodec
from .scales import Number, Pairwise, Rating
from .spans import Spans

_LISTED: tuple[type[Codec], ...] = (
    Choices,
    Taxonomy,
    Rating,
    Number,
    Pairwise,
    Spans,
    Boxes,
    Keypoints,
)
CODECS = {codec.tag: codec for codec in _LISTED}

__all__ = [
    "CODECS",
    "Codec",
    "Decoded",
    "Detail",
    "RegionCodec",
    "Unit",
    "UnknownLabel",
    "Unreadable",
    "Unsupported",
    "codecs_for",
]


def codecs_for(config: LabelConfig) -> tuple[dict[str, Codec], dict[str, str]]:
    """A codec for each control that we can aggregate, and for each other control the reason why not."""
    codecs, skipped = {}, {}
    for name, control in config.controls.items():
        try:
            if control.flag("perregion"):
                raise Unsupported("it describes regions that are not aggregated")
            if "{{" in name:
                raise Unsupported("it is inside a Repeater")
            if control.tag not in CODECS:
                is_text = control.tag == "textarea"
                raise Unsupported("it is free text" if is_text else f"there is no method for <{control.tag}>")
            codecs[name] = codec = CODECS[control.tag](control, config)
            if isinstance(codec, RegionCodec):
                codec.details = _details(codec)
        except Unsupported as reason:
            skipped[name] = str(reason)
    served = {name for codec in codecs.values() for name in codec.names}
    return codecs, {name: reason for name, reason in skipped.items() if name not in served}


def _details(regions: RegionCodec) -> tuple[Codec, ...]:
    found = []
    for control in regions.config.controls.values():
        codec = CODECS.get(control.tag)
        is_detail = control.flag("perregion") and control.to_names == regions.control.to_names
        if is_detail and codec and not issubclass(codec, RegionCodec) and regions.may_show(control):
            with suppress(Unsupported):
                found.append(codec(control, regions.config))
    return tuple(found)
