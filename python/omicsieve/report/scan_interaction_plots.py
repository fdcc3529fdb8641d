"""Plots of a composite scan's interactions."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from omicsieve.association.scan.result import ScanResult
from omicsieve.report import scan_wording, style
from omicsieve.report.curves import Groups, Values, Z, ordered_colors, share_interval, thirds
from omicsieve.report.hits import SIGNIFICANCE, gene_columns
from omicsieve.report.style import BLUE, GREY, ORANGE, RED, SKY
from omicsieve.report.wording import outcome_name

_NOTHING = "There is no interaction to show."


def _halves(values: Values) -> Groups:
    """The most even split that keeps equal values together."""
    levels, sizes = np.unique(values, return_counts=True)
    if len(levels) <= 2:
        return thirds(values)
    last = int(np.abs(sizes.cumsum()[:-1] - len(values) / 2).argmin())
    low = values <= levels[last]
    if len(levels) > 3:
        return {"low": low, "high": ~low}
    return {
        f"{'≤ ' if last else ''}{levels[last]:.3g}": low,
        f"{'' if last else '≥ '}{levels[last + 1]:.3g}": ~low,
    }


def _strata(others: list[Values]) -> dict[str, tuple[Any, str]]:
    """The samples and the colour of each line."""
    if len(others) == 1:
        groups = thirds(others[0])
        colors = ordered_colors(groups)
    else:
        pairs = product(*(_halves(values).items() for values in others))
        groups = {f"{one}, {two}": in_one & in_two for (one, in_one), (two, in_two) in pairs}
        colors = [BLUE, SKY, ORANGE, RED]
    return dict(zip(groups, zip(groups.values(), colors, strict=False), strict=True))


def _mean(cell: pd.DataFrame, column: str) -> tuple[float, float, float]:
    from scipy.special import stdtrit

    mean, reach = cell[column].mean(), stdtrit(len(cell) - 1, 0.975) * cell[column].sem()
    return mean, mean - reach, mean + reach


def _share(cell: pd.DataFrame) -> tuple[float, float, float]:
    return cell["outcome"].mean(), *share_interval(cell["outcome"].sum(), len(cell))


def _rate(cell: pd.DataFrame, everyone: pd.DataFrame) -> tuple[float, float, float]:
    """Observed over expected events, as in the log-rank test, with Poisson's score interval."""
    which, leaving = np.unique(everyone["outcome"], return_inverse=True, return_counts=True)[1:]
    hazard = np.cumsum(np.bincount(which, everyone["event"]) / leaving[::-1].cumsum()[::-1])
    expected = hazard[which][everyone.index.get_indexer(cell.index)].sum()
    if expected == 0:
        return np.nan, np.nan, np.nan
    events = cell["event"].sum()
    middle, reach = events + Z**2 / 2, Z * np.sqrt(events + Z**2 / 4)
    return events / expected, (middle - reach) / expected, (middle + reach) / expected


def _measure(result: ScanResult, profile: pd.DataFrame, adjusted: bool) -> tuple[str, Any]:
    """The name of the y axis, and what gives a cell's value with its 95% interval."""
    family = result.options["family"]
    if adjusted:
        name = {"binary": "Cases", "survival": "Events"}.get(family, "Outcome")
        return f"{name} beyond expected", lambda cell: _mean(cell, "residual")
    if family == "binary":
        return f"Share of {scan_wording.case_name(result)}", _share
    if family == "survival":
        return "Event rate, relative to all", lambda cell: _rate(cell, profile)
    return f"Mean of {outcome_name(result)}", lambda cell: _mean(cell, "outcome")


def _chosen(result: ScanResult, hit: int | None, across: int | None) -> Any:
    explained = result.interactions
    if across is not None and across not in range(1, result.order + 1):
        raise ValueError(f"across must be a gene's place from 1 to {result.order}, not {across!r}")
    if hit is not None:
        explained = explained[explained["hit"] == hit]
        if explained.empty:
            rows = result.interactions["hit"].tolist()
            raise ValueError(f"hit must be one of interactions['hit'], {rows}, not {hit!r}")
    return next(explained.itertuples(), None)


def interaction(
    result: ScanResult,
    ax: Axes,
    *,
    hit: int | None = None,
    across: int | None = None,
    adjusted: bool = False,
) -> None:
    """The outcome against one gene's lead feature, with a line for each level of the others."""
    row = _chosen(result, hit, across)
    if row is None or not scan_wording.has_features(result, row):
        style.say_instead(ax, _NOTHING if row is None else "A precomputed kernel has no feature.")
        return
    profile = result.profiles[result.profiles["hit"] == row.hit]
    names = scan_wording.feature_names(result, row)
    values = [profile[f"value_{place + 1}"].to_numpy(float) for place in range(result.order)]
    # The other two of a triplet are cut in halves, so the finest feature gets the thirds.
    place = int(np.argmax([len(thirds(own)) for own in values])) if across is None else across - 1
    name, steps = names.pop(place), thirds(values.pop(place))
    label, measure = _measure(result, profile, adjusted)
    strata = {title: line for title, line in _strata(values).items() if line[0].any()}
    under: dict[str, Any] = {
        "ha": "center",
        "size": "x-small",
        "transform": ax.get_xaxis_transform(),
    }
    for number, (members, color) in enumerate(strata.values()):
        cells = [profile[members & step] for step in steps.values()]
        middle, low, high = np.array([measure(c) if len(c) else [np.nan] * 3 for c in cells]).T
        x = np.arange(len(steps)) + 0.5 / len(strata) * (number - (len(strata) - 1) / 2)
        ax.plot(x, middle, "o-", color=color, markersize=5)
        # The interval of a handful of samples would set the scale for all the others.
        is_few = np.array([len(cell) < 4 for cell in cells])
        ax.vlines(x[~is_few], low[~is_few], high[~is_few], color=color, linewidth=1)
        for at, cell in zip(x, cells, strict=True):
            ax.text(at, 0.01 + 0.045 * (number % 2), f"{len(cell):,}", color=color, **under)
    bottom, top = ax.get_ylim()
    ax.set(xlim=(-0.45, len(steps) - 0.55), ylim=(bottom - 0.1 * (top - bottom), top))
    if result.options["family"] != "continuous" and not adjusted:
        most = 1 if result.options["family"] == "binary" else top
        ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= min(most, top) + 1e-9])
    ax.set_xticks(range(len(steps)), list(steps))
    style.label_axes(ax, name, label)
    style.key(ax, {title: color for title, (_, color) in strata.items()})
    others = " and ".join(style.short(other, 48 // len(names)) for other in names)
    ax.set_title(f"At levels of {others}:", loc="left", pad=19, fontsize="small", parse_math=False)


def effects(result: ScanResult, ax: Axes, *, top: int = 12) -> None:
    """The size of each leading interaction, with its 95% interval."""
    rows = result.interactions.head(top)
    if rows.empty:
        style.say_instead(ax, _NOTHING)
        return
    names = rows[gene_columns(result)].map(lambda gene: style.short(gene, 14)).to_numpy()
    places = style.name_rows(ax, map(" × ".join, names), 48)
    passes = result.table["p_bh"].to_numpy()[rows["hit"]] <= SIGNIFICANCE
    colors = np.where(passes, BLUE, GREY).tolist()
    ax.hlines(places, rows["low"], rows["high"], colors=colors)
    ax.scatter(rows["effect"], places, color=colors, zorder=3)
    ax.axvline(0, **style.GUIDE)
    style.label_axes(ax, f"Change in {scan_wording.effect_scale(result)}")
    style.key(ax, {"significant": BLUE, "not significant": GREY})
