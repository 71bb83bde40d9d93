"""Votes: checked, integer-coded and grouped by task, once, for every method and refit."""

from .encode import Duplicates, VoteOptions, encode
from .gold import GoldInput, with_gold
from .kinds import CLASS_KINDS, KINDS, REGION_KINDS, Kind
from .provenance import Provenance
from .votes import Gold, Votes

__all__ = [
    "CLASS_KINDS",
    "KINDS",
    "REGION_KINDS",
    "Duplicates",
    "Gold",
    "GoldInput",
    "Kind",
    "Provenance",
    "VoteOptions",
    "Votes",
    "encode",
    "with_gold",
]
