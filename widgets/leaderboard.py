"""A finished ranking, drawn in a notebook."""

import anywidget
import traitlets

from crowdplug import Ranking
from crowdplug.errors import InputError

from . import assets
from .views.ranking import standing_alone


class Leaderboard(anywidget.AnyWidget):
    """Draw the result of `crowdplug.rank`: the scores with their intervals, and who beats whom."""

    _esm = assets.program("leaderboard.js")
    _css = assets.styles()
    _views = traitlets.Dict().tag(sync=True)

    def __init__(self, ranking: Ranking, title: str = "") -> None:
        if not isinstance(ranking, Ranking):
            raise InputError(f"Leaderboard takes the result of cp.rank, not {type(ranking).__name__}.")
        super().__init__(_views=standing_alone(ranking, title))

    def __repr__(self) -> str:
        return "<crowdplug Leaderboard: run this cell to see it>"
