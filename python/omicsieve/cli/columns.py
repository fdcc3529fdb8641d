"""Finding the columns of the phenotypes that options name."""

from collections.abc import Hashable
from difflib import get_close_matches
from fnmatch import fnmatchcase

import pandas as pd

from omicsieve import io
from omicsieve.messages import examples


def column(table: pd.DataFrame, name: str, option: str) -> pd.Series:
    """The column of this name or, failing that, the only one that differs just in case."""
    if name in table:
        return table[name]
    if name == table.index.name:
        return table.index.to_series()
    titles = [str(title) for title in table]
    alike = [title for title in titles if title.casefold() == name.casefold()]
    if len(alike) == 1:
        return table[alike[0]]
    close = alike or get_close_matches(name, titles)
    hint = f"Did you mean {examples(close)}?" if close else f"They have {examples(titles, 12)}"
    raise ValueError(f"{option}: the phenotypes have no column {name!r}. {hint}")


def outcome(table: pd.DataFrame, name: str, log: bool, offset: float) -> pd.Series:
    values = column(table, name, "--outcome")
    if offset and not log:
        raise ValueError("--log-offset needs --log-outcome")
    return io.log_outcome(values, offset=offset) if log else values


def _matching(table: pd.DataFrame, pattern: str) -> list[Hashable]:
    """The columns that fit a wildcard or, failing that, those that fit it in another case."""
    exact = [title for title in table if fnmatchcase(str(title), pattern)]
    return exact or [title for title in table if fnmatchcase(str(title).lower(), pattern.lower())]


def _titles(table: pd.DataFrame, lists: list[str] | None, option: str) -> list[object]:
    titles: list[object] = []
    for text in lists or []:
        for name in [text] if text in table else filter(None, map(str.strip, text.split(","))):
            matches = _matching(table, name) if name not in table and set(name) & set("*?[") else []
            titles += matches or [column(table, name, option).name]
    return titles


def covariates(
    table: pd.DataFrame, plain: list[str] | None, categorical: list[str] | None
) -> pd.DataFrame | None:
    categories = dict.fromkeys(_titles(table, categorical, "--categorical"), "category")
    titles = dict.fromkeys([*_titles(table, plain, "--covariates"), *categories])
    if table.index.name in titles:
        raise ValueError(f"{table.index.name!r} holds the sample ids, and cannot be a covariate")
    return table[list(titles)].astype(categories) if titles else None
