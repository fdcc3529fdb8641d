"""``omicsieve signature`` and ``omicsieve predict``."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import omicsieve as osv
from omicsieve.cli import options as shared

if TYPE_CHECKING:
    import pandas as pd

Expression = Annotated[
    Path, Argument(metavar="EXPRESSION", help="Matrix of genes and samples, either way round.")
]
LogCpm = Annotated[
    bool, Option("--log-cpm", help="Turn EXPRESSION's raw counts into log counts per million.")
]


def signature(
    expression: Expression,
    phenotypes: shared.Phenotypes,
    traits: shared.Traits,
    network: shared.Network,
    *,
    family: Annotated[
        Literal["auto", "continuous", "binary", "survival"], Option(help="The outcome's kind.")
    ] = "auto",
    log_cpm: LogCpm = False,
    reading: shared.Reading,
    run: shared.Run,
) -> None:
    """Build a predictor of a trait, and measure it by nested cross-validation."""
    options = dict(locals())
    from omicsieve.cli import inputs
    from omicsieve.cli.console import showing_progress
    from omicsieve.cli.run_folder import RunFolder

    sources = [inputs.Source(expression)]
    files = [*inputs.files_of(phenotypes, traits, sources), network.network, network.id_map]
    with RunFolder("signature", options, files) as folder:
        if folder.finished:
            return folder.show_again()
        study = inputs.read_inputs(phenotypes, traits, sources, reading, network, [1] * log_cpm)
        with showing_progress():
            result = osv.signature(
                study.features(),
                study.y,
                study.network,
                family=family,
                rng=run.seed,
                n_jobs=run.jobs,
                **study.design,
            )
        # predict must put a new cohort's outcome on the same scale.
        result.options.update(log_outcome=traits.log_outcome, log_offset=traits.log_offset)
        tables = {
            "signature": result.table,
            "performance": result.performance,
            "predictions": result.held_out.rename_axis("sample"),
        }
        return folder.write(result, tables)


def _stored_signature(folder: Path) -> "osv.Signature":
    model = osv.load(folder)
    if not isinstance(model, osv.Signature):
        raise ValueError(f"{folder} holds no signature; omicsieve signature makes one")
    return model


def _covariates(model: "osv.Signature", table: "pd.DataFrame | None") -> "pd.DataFrame | None":
    """The columns that the signature was built with, each of the kind that it had."""
    from omicsieve.cli.columns import column

    known = model.inputs
    if not known.covariate_names:
        return None
    if table is None:
        names = ", ".join(known.covariates)
        raise ValueError(f"the signature uses covariates ({names}): give PHENOTYPES with them")
    found = table[[]].copy()
    for position, name in enumerate(known.covariates):
        values = column(table, name, "the signature's covariates")
        found[name] = values.astype("category") if position in known.levels else values
    return found


def _outcome(model: "osv.Signature", table: "pd.DataFrame", name: str, event: str | None) -> Any:
    from omicsieve.cli import columns

    if (event is None) == (model.family == "survival"):
        need = "needs" if event is None else "takes no"
        raise ValueError(f"the signature is for a {model.family} outcome, which {need} --event")
    log, offset = model.options.get("log_outcome", False), model.options.get("log_offset", 0.0)
    y = columns.outcome(table, name, log, offset)
    return y if event is None else (y, columns.column(table, event, "--event"))


def predict(
    model: Annotated[
        Path, Argument(metavar="SIGNATURE", help="The folder that omicsieve signature wrote.")
    ],
    expression: Expression,
    phenotypes: Annotated[
        Path | None,
        Argument(metavar="[PHENOTYPES]", help="The new samples' covariates, or their outcome."),
    ] = None,
    *,
    outcome: Annotated[
        str | None, Option(metavar="COL", help="Validate the predictions against this column.")
    ] = None,
    event: Annotated[
        str | None, Option(metavar="COL", help="The column of events, for a survival time.")
    ] = None,
    case: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="The value of the cases or events, if not as in training."),
    ] = None,
    subject: Annotated[
        str | None, Option(metavar="COL", help="The column that says whose each sample is.")
    ] = None,
    platform: Annotated[
        Literal["auto", "same", "other"],
        Option(help="Whether the genes are on the training scale, or must be rescaled."),
    ] = "auto",
    outcome_mean: Annotated[
        float | None,
        Option(metavar="X", help="On another platform, the share of cases or mean to expect."),
    ] = None,
    id_column: Annotated[
        str | None, Option(metavar="COL", help="The phenotypes' column of sample ids.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The phenotypes' sheet of a workbook.")
    ] = None,
    log_cpm: LogCpm = False,
    reading: shared.Reading,
    out: shared.Out,
    report: Annotated[bool, Option(help="With --outcome, write report.html.")] = True,
    excel: Annotated[bool, Option("--excel", help="Write each table as .xlsx too.")] = False,
    overwrite: shared.Overwrite = False,
) -> None:
    """Apply a signature to new samples and, given their outcome, validate it."""
    options = dict(locals(), seed=None, report=report and outcome is not None)
    from omicsieve.cli import columns, inputs
    from omicsieve.cli.run_folder import RunFolder
    from omicsieve.messages import count
    from omicsieve.storage import RESULT_FILE

    if phenotypes is None and outcome is not None:
        raise ValueError("--outcome needs PHENOTYPES, the table that has this column")
    if outcome is None and (event or case or subject):
        raise ValueError("--event, --case and --subject need --outcome")
    if reading.most_variable is not None:
        raise ValueError("--most-variable does not apply: the signature has chosen its genes")
    stored = _stored_signature(model)
    with RunFolder("predict", options, [model / RESULT_FILE, expression, phenotypes]) as folder:
        if folder.finished:
            return print(f"{out} already holds this run, and was left as it is.")
        files = inputs.open_layers([inputs.Source(expression)], reading)
        table = samples = None
        if phenotypes is not None:
            table = osv.read_phenotypes(
                phenotypes,
                samples=files[0].possible_samples(sure=phenotypes == expression),
                id_column=id_column,
                decimal=reading.decimal,
                sheet=sheet,
            )
            samples = table.index
        (layer,) = inputs.finish_layers(files, reading, samples, stored.inputs.genes, [1] * log_cpm)
        cohort: dict[str, Any] = {"platform": platform, "outcome_mean": outcome_mean}
        cohort["covariates"] = _covariates(stored, table)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # The notes say the same.
            predicted = stored.predict(layer.data, **cohort)
            tables = {"predictions": predicted.rename_axis("sample").to_frame()}
            parts: dict[str, Any] = {}
            notes, listing = predicted.attrs["notes"], []
            if table is not None and outcome is not None:
                subjects = None if subject is None else columns.column(table, subject, "--subject")
                y = _outcome(stored, table, outcome, event)
                found = stored.validate(
                    layer.data, y, case=case or None, subjects=subjects, **cohort
                )
                tables["validation"] = parts["validation"] = found
                notes = found.attrs["notes"]
                listing = ["", found.to_string(float_format="{:.3g}".format, index_names=False)]
        lines = [f"Predicted {count(int(predicted.count()), 'sample')}.", *notes, *listing]
        return folder.write(stored, tables, notes=notes, shown="\n".join(lines), **parts)
