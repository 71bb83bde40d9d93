from .arrays import Codes, Counts, Floats

def source_pass(
    starts: Counts,
    label: Codes,
    prior: Floats,
    faithful: float,
    follow: Floats,
    know: Floats,
    guess: Floats,
    belief: Floats,
    copied: Floats,
    known: Floats,
) -> tuple[float, float]: ...
