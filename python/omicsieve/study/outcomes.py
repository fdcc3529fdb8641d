"""The outcome of the kept samples: its family, its coding, and the words that describe both."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from omicsieve.messages import count, examples
from omicsieve.study.columns import Column, Vector
from omicsieve.study.constants import BLANK_EXCESS, MAX_CLASSES, MIN_GROUP
from omicsieve.study.labels import LEADING_CODE, evident_events, named_levels, usual_case

Family = Literal["continuous", "binary", "multiclass", "survival"]


@dataclass
class Outcome:
    """See ``Study`` for the fields. ``coding`` ends the sentence that summaries start with."""

    y: Vector
    event: Vector | None
    family: Family
    classes: list[str]
    coding: str
    counts: dict[str, int]


def _sides(levels: list[str], ones: list[int]) -> list[str]:
    """The labels coded 0 and those coded 1, each joined into one."""
    return [
        " or ".join(level for at, level in enumerate(levels) if (at in ones) == side)
        for side in (False, True)
    ]


def _group(number: int, noun: str, label: str) -> str:
    return count(number, noun) + (f" ({label})" if label else "")


def _binary(column: Column, case: Any) -> Outcome:
    codes, levels = column.categories()
    if len(levels) > (2 if case is None else MAX_CLASSES):
        raise ValueError(
            f"{column.name} has {len(levels):,} values ({examples(levels, 6)}), so it is not binary"
            + "; to compare one with the rest, name it with case=" * (len(levels) <= MAX_CLASSES)
        )
    ones = [usual_case(levels)] if case is None else named_levels(levels, case, column.name)
    y = np.isin(codes, ones).astype(np.float64)
    cases, controls = int(y.sum()), int(len(y) - y.sum())
    if min(cases, controls) < MIN_GROUP:
        raise ValueError(
            f"{column.name} has {count(cases, 'case')} and {count(controls, 'control')} among "
            f"{len(y):,} samples; each group needs at least {MIN_GROUP}"
        )
    classes = _sides(levels, ones)
    coding = (
        f"{column.name} has {_group(cases, 'case', classes[1])} "
        f"and {_group(controls, 'control', classes[0])}"
    )
    return Outcome(y, None, "binary", classes, coding, {"cases": cases})


def _multiclass(column: Column) -> Outcome:
    codes, levels = column.categories()
    _, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    if len(levels) > MAX_CLASSES:
        raise ValueError(
            f"{column.name} has {len(levels):,} categories ({examples(levels)}); "
            f"at most {MAX_CLASSES} classes can be compared"
        )
    if sizes.min() < MIN_GROUP:
        rare = examples((levels[at] for at in np.flatnonzero(sizes < MIN_GROUP)), 6)
        raise ValueError(
            f"{column.name} has {len(levels)} categories, and each needs at least {MIN_GROUP} "
            f"samples; correct, merge or blank the rare ones: {rare}"
        )
    order = np.lexsort((firsts, -sizes))  # not by name, so that renaming a class changes nothing
    listed = ", ".join(f"{sizes[at]:,} {levels[at]}" for at in order)
    coding = f"{column.name} has {len(levels)} classes ({listed})"
    y = np.argsort(order)[codes].astype(np.float64)
    return Outcome(y, None, "multiclass", [levels[at] for at in order], coding, {})


def _scale(column: Column) -> list[float] | None:
    """The number that each label stands for, if the labels say so or are declared a scale."""
    coded = [LEADING_CODE.fullmatch(level) for level in column.levels or ()]
    if all(coded):
        return [float(found[1]) for found in coded if found]
    return list(map(float, range(len(coded)))) if column.ordered else None


def _continuous(column: Column) -> Outcome:
    y, levels = column.values, column.levels
    if levels is None:
        coding = f"{column.name} is continuous, from {y.min():.4g} to {y.max():.4g}"
        return Outcome(y, None, "continuous", [], coding, {})
    scale = _scale(column)
    if scale is None and len(levels) == 2:
        scale = [float(at == usual_case(levels)) for at in range(2)]
    if scale is None:
        raise ValueError(
            f"{column.name} has {len(levels)} categories ({examples(levels, 6)}) in no known "
            "order, so it is not continuous; give numbers or an ordered categorical"
        )
    steps = ", ".join(f"{level} as {number:g}" for level, number in zip(levels, scale, strict=True))
    coding = f"{column.name} is a scale ({steps})"
    return Outcome(np.array(scale)[y.astype(np.intp)], None, "continuous", [], coding, {})


def code_outcome(column: Column, family: str, case: Any) -> Outcome:
    """Settle the family of a complete outcome, and code it."""
    y = column.values
    if y.min() == y.max():
        value = column.categories()[1][0]
        raise ValueError(
            f"{column.name} is constant: all {len(y):,} samples have the value {value}"
        )
    if case is not None and family in ("continuous", "multiclass"):
        raise ValueError(f"case= makes the outcome binary, so it cannot go with family={family!r}")
    has_two = ((y == y.min()) | (y == y.max())).all()
    if family == "binary" or case is not None or (has_two and family != "continuous"):
        return _binary(column, case)
    if family == "multiclass" or (family == "auto" and _scale(column) is None):
        return _multiclass(column)
    if family == "auto" and column.had_minus_nine and set(y) == {0, 1, 2}:
        raise ValueError(
            f"{column.name} holds -9, 0, 1 and 2, and to PLINK 0 is missing too; blank the missing "
            "values, or pass family='continuous' if 0 is a measurement"
        )
    return _continuous(column)


def _events(status: Column, case: Any) -> tuple[Vector, list[str]]:
    codes, levels = status.categories()
    if case is None:
        ones = evident_events(levels, status.title, status.name)
    else:
        ones = named_levels(levels, case, status.name)
    return np.isin(codes, ones).astype(np.float64), _sides(levels, ones)


def check_blank_times(time: Column, status: Column, case: Any) -> None:
    """Refuse a time that is blank for one status, as the time to death is for the living."""
    known = ~np.isnan(status.values)
    blank = np.isnan(time.values[known])
    if blank.sum() < MIN_GROUP or blank.all():
        return
    event, labels = _events(status.take(known), case)
    for side, kind in enumerate(("censored samples", "samples with an event")):
        own, other = blank[event == side], blank[event != side]
        if len(own) and len(other) and own.mean() - other.mean() > BLANK_EXCESS:
            raise ValueError(
                f"{time.name} is blank for {own.sum():,} of the {len(own):,} {kind} "
                f"({labels[side]}), and dropping them would bias the result. Give one time for "
                "all: to the event, or to the last follow-up where it is censored"
            )


def code_survival(time: Column, status: Column, case: Any) -> Outcome:
    """Check complete survival times, and code their events as 1."""
    y = time.values
    if time.levels is not None:
        raise ValueError(
            f"{time.name} must hold numbers, but has {examples(time.levels)}; the order is "
            "(time, event)"
        )
    if y.min() < 0:
        raise ValueError(f"{time.name} has a negative value: {y.min():g}")
    if y.min() == y.max():
        raise ValueError(f"{time.name} is constant: all samples have the value {y[0]:g}")
    if len(np.unique(y)) == 2 < len(np.unique(status.values)):
        raise ValueError(f"{time.name} has two values and {status.name} more: give (time, event)")
    event, classes = _events(status, case)
    events = int(event.sum())
    if events < MIN_GROUP:
        raise ValueError(
            f"{status.name} marks {count(events, 'event')} among {len(y):,} samples; at least "
            f"{MIN_GROUP} are needed"
        )
    marked = [f"{status.title} = {label}" if status.title and label else label for label in classes]
    coding = (
        f"{time.name} has {_group(events, 'event', marked[1])} "
        f"and {_group(len(y) - events, 'censored time', marked[0])}"
    )
    return Outcome(y, event, "survival", classes, coding, {"events": events})
