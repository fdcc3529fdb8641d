"""The options that the commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Phenotypes = Annotated[
    Path, Argument(metavar="PHENOTYPES", help="Table of outcomes and covariates, a row a sample.")
]
MorePhenotypes = Annotated[
    list[Path] | None,
    Option(
        "--phenotypes", metavar="FILE", help="A further table, joined by sample id. Repeatable."
    ),
]
Outcome = Annotated[str, Option(metavar="COL", help="The outcome's column.")]
Covariates = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Columns to adjust for. Wildcards work: 'age,PC*'."),
]
Categorical = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Covariates whose numbers are labels, such as batches."),
]
LogOutcome = Annotated[bool, Option("--log-outcome", help="Analyse the outcome's logarithm.")]
LogOffset = Annotated[float, Option(metavar="X", help="Add this before --log-outcome.")]
SamplesIn = Annotated[
    Literal["rows", "columns"] | None,
    Option(help="Which way round a matrix is, where its sample ids do not tell."),
]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The decimal mark, where the numbers do not tell.")
]
Repeats = Annotated[
    Literal["highest", "mean", "sum", "error"],
    Option(help="What to do with a repeated gene; highest keeps the one with the highest mean."),
]
GeneSets = Annotated[
    Path | None, Option(metavar="GMT", help="Test these gene sets for enrichment of the hits.")
]
Out = Annotated[Path, Option(metavar="DIR", help="Folder for the results.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace another run in that folder.")]
Report = Annotated[bool, Option(help="Write report.html.")]
Excel = Annotated[bool, Option("--excel", help="Write each table as .xlsx too.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seed of the random numbers.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads.  [default: all cores]")]
