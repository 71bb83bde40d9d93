"""Options that several commands have, declared once so that they are spelt the same."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .. import files
from ..errors import InputError
from ..votes import KINDS

# Input

Files = Annotated[
    list[Path],
    Argument(
        metavar="FILE",
        help="CSV, TSV, Excel, Parquet, JSON Lines or Label Studio exports. - is standard input.",
        show_default=False,
    ),
]
Wide = Annotated[bool, Option("--wide", help="The table has a row per task and a column per annotator.")]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the first row names the columns.", show_default=False),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--columns", metavar="ROLE=NAME,...", help="The columns that hold task, worker, label or seconds."
    ),
]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")]
Encoding = Annotated[
    str | None,
    Option(
        "--encoding", metavar="NAME", help="For text that is not Unicode or Western Windows, such as cp1251."
    ),
]
Case = Annotated[
    str | None,
    Option("--case", metavar="merge|keep", help="What to do with names that differ only in letter case."),
]
Missing = Annotated[
    list[str] | None,
    Option("--missing", metavar="TEXT,...", help="Labels that stand for a blank, such as NA."),
]
Decimal = Annotated[
    str | None,
    Option("--decimal", metavar="MARK", help="The decimal mark, where 1,234 could be read both ways."),
]

# Votes

Kind = Annotated[str | None, Option("--kind", metavar="KIND", help=f"What a label is: {', '.join(KINDS)}.")]
Classes = Annotated[
    list[str] | None,
    Option("--classes", metavar="A,B,...", help="Every class, in order. A tie takes the first."),
]
Exclude = Annotated[list[str] | None, Option("--exclude", metavar="WORKER,...", help="Workers to leave out.")]
Duplicates = Annotated[
    str | None,
    Option("--duplicates", metavar="last|keep|error", help="For a worker who answered a task again."),
]
Blank = Annotated[
    str | None, Option("--blank", metavar="CLASS", help="Count blank labels as votes for this class.")
]
Gold = Annotated[
    Path | None,
    Option("--gold", metavar="FILE", help="Known answers: task, label, and optionally control and reviewed."),
]

# Method

Method = Annotated[str, Option("--method", "-m", metavar="NAME", help="A name from `crowdplug methods`.")]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="[CONTROL.]NAME=VALUE",
        help="A parameter of the method, for all controls or for one. May be repeated.",
    ),
]
TargetAccuracy = Annotated[
    float | None,
    Option(
        "--target-accuracy",
        metavar="SHARE",
        min=0,
        max=1,
        help="Accept labels at least this sure.  [default: 0.95]",
    ),
]

# Label Studio

Config = Annotated[Path | None, Option("--config", metavar="XML", help="The export's label config.")]
Control = Annotated[
    list[str] | None, Option("--control", metavar="NAME,...", help="Only these Label Studio controls.")
]
Rename = Annotated[
    list[str] | None,
    Option("--rename", metavar="OLD=NEW", help="Map a label that the config no longer has. May be repeated."),
]
Reviewer = Annotated[
    list[str] | None,
    Option("--reviewer", metavar="EMAIL,...", help="Take these people's annotations as gold."),
]
ImportedGold = Annotated[
    bool, Option("--imported-gold", help="Take imported annotations with the ground-truth flag as gold.")
]
MatchOn = Annotated[
    str | None,
    Option(
        "--match-on", metavar="DATA_FIELD", help="Join several projects' tasks on this field of their data."
    ),
]
Into = Annotated[
    int | None, Option("--into", metavar="ID", help="The joined project that gets the predictions.")
]
WithModel = Annotated[
    list[str] | None,
    Option("--with-model", metavar="VERSION", help="Let this model's predictions vote as one more worker."),
]
MinVotes = Annotated[
    int | None, Option("--min-votes", metavar="N", min=1, help="The votes that make a task finished.")
]
ModelVersion = Annotated[
    str, Option("--model-version", metavar="NAME", help="The model version of our predictions.")
]

# Output

Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write the labels: .csv, .tsv, .xlsx, .parquet, .jsonl, or - for standard output.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON on standard output.")]


def listed(values: Iterable[str] | None) -> list[str] | None:
    """The values of an option that may be repeated or hold commas. Double quotes keep a comma."""
    if not values:
        return None
    rows = csv.reader(
        (value.replace("\n", " ").replace("\r", " ") for value in values), skipinitialspace=True
    )
    return [item.strip() for row in rows for item in row if item.strip()]


def pairs(values: Iterable[str] | None, option: str, form: str) -> dict[str, str]:
    """The values of an option of the form A=B."""
    found: dict[str, str] = {}
    for text in values or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes {form}; got {text!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{option} gives two values for {name!r}. Keep one.")
    return found


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None and value is not False}


def check_outputs(*tables: Path | None, as_json: bool, others: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, what could not be written after it."""
    for path in filter(None, tables):
        files.writer_for(path)
    if as_json and files.STANDARD in map(str, [*tables, *others]):
        raise InputError("--json and - would both write to standard output. Name a file in place of -.")
