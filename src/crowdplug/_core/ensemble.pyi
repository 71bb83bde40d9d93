from .arrays import Codes, Counts, Floats

def knowing_pass(
    starts: Counts,
    worker: Codes,
    label: Codes,
    gold: Codes,
    copies: Floats,
    tilt: Floats | None,
    knows: Floats,
    tries: Floats,
    habit: Floats,
    guesses: Floats,
    prior: Floats,
    known: Floats,
    share: Floats,
    belief: Floats | None,
    fit: Floats | None,
    counts: Floats,
    totals: Floats,
) -> None: ...
def mix_tilts(
    starts: Counts,
    worker: Codes,
    copies: Floats,
    counted: Floats,
    say: Floats,
    belief: Floats,
    mixes: Floats,
    tilt: Floats,
) -> None: ...
