"""Curves and boxes of samples, for a gene's values or for a prediction."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from omicsieve.report import style
from omicsieve.report.style import BLUE, DARK, PALETTE, RED

Values = NDArray[np.float64]
Groups = Mapping[str, NDArray[np.bool_]]

Z = NormalDist().inv_cdf(0.975)
_ORDERED = {1: [BLUE], 2: [BLUE, RED], 3: [BLUE, "#8C959F", RED]}
_GOLDEN = (5**0.5 - 1) / 2


def has_few_values(values: Values) -> bool:
    """Whether these look like a mutation or a genotype."""
    return len(np.unique(values)) <= 3


def thirds(values: Values) -> Groups:
    """Split samples into low, middle and high, or by value if there are no more than three."""
    levels = np.unique(values)
    if has_few_values(values):
        return {f"{level:.3g}": values == level for level in levels}
    first, second = np.quantile(values, [1 / 3, 2 / 3])
    low, high = values <= first, values > second
    if not high.any():
        high = values == levels[-1]
    groups = {"low": low & ~high, "middle": ~low & ~high, "high": high}
    return {name: members for name, members in groups.items() if members.any()}


def ordered_colors(groups: Groups) -> list[str]:
    """Colours for what `thirds` gives."""
    return _ORDERED[len(groups)]


def kaplan_meier(time: Values, event: Values) -> tuple[Values, Values]:
    """Each distinct time, and the share without an event just after it."""
    times, which, leaving = np.unique(time, return_inverse=True, return_counts=True)
    at_risk = leaving[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.bincount(which, event) / at_risk)


def share_interval(cases: Any, size: Any) -> tuple[Any, Any]:
    """Wilson's 95% interval, which holds for no cases and for all."""
    middle, reach = cases + Z**2 / 2, Z * np.sqrt(cases * (1 - cases / size) + Z**2 / 4)
    return (middle - reach) / (size + Z**2), (middle + reach) / (size + Z**2)


def roc_curve(score: Values, is_case: NDArray[np.bool_]) -> tuple[Values, Values, float]:
    """The false and true positive rates as the cut falls, and the area under them."""
    which = np.unique(-score, return_inverse=True)[1]
    false, true = (np.r_[0, np.bincount(which, part).cumsum()] for part in (~is_case, is_case))
    false, true = false / false[-1], true / true[-1]
    return false, true, float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


def draw_survival(ax: Axes, time: Values, event: Values, groups: Groups) -> None:
    """Kaplan-Meier curves with ticks at censored times, and the numbers at risk below."""
    colors = ordered_colors(groups)
    ax.set(xlim=(0, 1.02 * time.max()), ylim=(-0.06 - 0.075 * len(groups), 1.02))
    ax.locator_params(axis="x", nbins=6)
    marks = [mark for mark in ax.get_xticks() if 0 <= mark <= 0.97 * time.max()]
    legend = {}
    for row, ((name, members), color) in enumerate(zip(groups.items(), colors, strict=True)):
        own_time, own_event = time[members], event[members]
        times, shares = kaplan_meier(own_time, own_event)
        ax.step(np.r_[0, times], np.r_[1, shares], where="post", color=color)
        censored = np.unique(times.searchsorted(own_time[own_event == 0]))
        censored = censored[:: 1 + len(censored) // 200]
        ax.plot(times[censored], shares[censored], "|", color=color, markersize=4)
        for mark in marks:
            at_risk, side = f"{(own_time >= mark).sum():,}", "center" if mark else "left"
            ax.text(mark, -0.1 - 0.075 * row, at_risk, color=color, ha=side, fontsize="small")
        legend[f"{name} ({own_event.sum():,.0f} events)"] = color
    ax.axhline(0, color=style.GREY, linewidth=0.6)
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
    ax.set_ylabel("Without the event")
    style.key(ax, legend)


def draw_roc(
    ax: Axes, scores: Mapping[str, tuple[Values, NDArray[np.bool_]]], areas: Sequence[float] = ()
) -> None:
    """A ROC curve for each name, labelled with its own area unless ``areas`` are given."""
    ax.plot([0, 1], [0, 1], **style.GUIDE)
    for row, (name, (score, is_case)) in enumerate(scores.items()):
        false, true, area = roc_curve(score, is_case)
        color = PALETTE[row % len(PALETTE)]
        ax.plot(false, true, color=color)
        label = f"{style.short(name, 30)}: AUC {areas[row] if areas else area:.2f}"
        height = 0.03 + 0.07 * (len(scores) - 1 - row)
        ax.text(0.99, height, label, color=color, ha="right", fontsize="small", parse_math=False)
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 − specificity", ylabel="Sensitivity")


def draw_shares(ax: Axes, values: Values, groups: Groups) -> None:
    """For a mutation or a genotype, whose boxes would be flat: each group's share at each value."""
    levels, below = thirds(values), np.zeros(len(groups))
    colors = dict(zip(levels, ordered_colors(levels), strict=True))
    for level in reversed(list(levels)):
        shares = np.array([100 * levels[level][members].mean() for members in groups.values()])
        ax.bar(range(len(groups)), shares, 0.64, below, color=colors[level])
        below += shares
    _name_groups(ax, groups)
    style.key(ax, colors)


def draw_boxes(ax: Axes, values: Values, groups: Groups, colors: list[str]) -> None:
    """A box of the median and quartiles for each group, over its samples."""
    lines: list[list[tuple[float, float]]] = []
    for place, (members, color) in enumerate(zip(groups.values(), colors, strict=True)):
        own = values[members]
        spread = 0.5 * (np.arange(len(own)) * _GOLDEN % 1 - 0.5)
        style.dots(ax, place + spread, own, f"{color}80", 3.5)
        low, median, high = np.quantile(own, [0.25, 0.5, 0.75])
        near = own[np.abs(own - (low + high) / 2) <= 2 * (high - low)]
        left, right = place - 0.32, place + 0.32
        lines += [
            [(left, median), (right, median)],
            [(left, low), (left, high), (right, high), (right, low), (left, low)],
            [(place, low), (place, near.min(initial=low))],
            [(place, high), (place, near.max(initial=high))],
        ]
    widths = [2, 1, 1, 1] * len(groups)
    ax.add_collection(LineCollection(lines, colors=DARK, linewidths=widths, zorder=3))
    _name_groups(ax, groups)


def _name_groups(ax: Axes, groups: Groups) -> None:
    room = max(54 // len(groups), 4)
    names = [f"{style.short(name, room)}\nn = {part.sum():,}" for name, part in groups.items()]
    ax.set_xticks(range(len(groups)), names, parse_math=False, fontsize="small")
    ax.set_xlim(-0.6, len(groups) - 0.4)
