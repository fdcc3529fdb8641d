"""Pairing ids between inputs that spell them differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omicsieve.messages import examples

Rows = NDArray[np.intp]

_PUNCTUATION = re.compile(r"\W")
_R_PREFIX = re.compile(r"^X(?=[\d_.])")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0)?")
_BARCODE = re.compile(r"(TCGA\.\w{2}\.\w{4})(?:\.(\d\d)([A-Z])?(\..*)?)?", re.IGNORECASE)


def id_text(label: Any) -> str:
    """Spell an id as a file would, so that 7, 7.0 and "7" are one sample or gene."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return unicodedata.normalize("NFC", str(label).strip())


def _as_r_name(text: str) -> str:
    """Reduce an id to what survives R's ``make.names``."""
    return _R_PREFIX.sub("", _PUNCTUATION.sub(".", text))


def _as_typed(text: str) -> str:
    """Also disregard letter case, and what a spreadsheet does to a number: 007, 7 and 7.0."""
    name = _as_r_name(text)
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1] if number else name.casefold()


def barcode(text: str) -> tuple[str, ...]:
    """Split a TCGA barcode into patient, sample type, vial and the rest, as far as it goes."""
    found = text[:4].upper() == "TCGA" and _BARCODE.fullmatch(_as_r_name(text))
    return tuple(part.upper() for part in found.groups() if part) if found else ()


def _patient(text: str) -> str:
    return (*barcode(text), text)[0]


def _same_lineage(left: str, right: str) -> bool:
    """Whether one barcode is the other or a shortening of it."""
    return all(a == b for a, b in zip(barcode(left), barcode(right), strict=False))


def _same_marks(left: str, right: str) -> bool:
    """Whether the punctuation agrees, but for R's dots: CD4+ may be CD4., and is never CD4-."""
    marks = zip(_PUNCTUATION.findall(left), _PUNCTUATION.findall(right), strict=False)
    return all(a == b or "." in (a, b) for a, b in marks)


def _may_match(left: str, right: str) -> bool:
    return left == right or (_same_marks(left, right) and _same_lineage(left, right))


# From strict to loose. Each rule sees only the ids that the rules before it left unmatched.
_RULES: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("", str),
    ("ignoring R's changes to names", _as_r_name),
    ("ignoring letter case and leading zeros", _as_typed),
    ("by TCGA barcode", _patient),
)


@lru_cache(maxsize=2**14)  # A run's files try the same samples against each other many times.
def _loosest(text: str) -> str:
    return _as_typed(_patient(text))


def loose_ids(labels: Iterable[Any]) -> list[str]:
    """Reduce ids so far that any two that could match are equal."""
    return [_loosest(id_text(label)) for label in labels]


@dataclass
class Pairing:
    """For each id on the left, its position on the right or -1."""

    positions: Rows
    ambiguous: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)


def pair_ids(left: list[str], right: list[str], *, shared: bool = False) -> Pairing:
    """Pair the ids that match unambiguously.

    With ``shared``, several ids on the left may take one on the right, as the samples of one
    patient take that patient's row.
    """
    pairing = Pairing(np.full(len(left), -1, dtype=np.intp))
    waiting, free = set(range(len(left))), set(range(len(right)))
    for rule, key in _RULES:
        if not waiting or not free:
            break
        candidates = defaultdict(list)
        for position in free:
            candidates[key(right[position])].append(position)
        claims = defaultdict(list)
        for row in sorted(waiting):
            options = candidates.get(key(left[row]), [])
            options = [at for at in options if _may_match(left[row], right[at])]
            if len(options) == 1:
                claims[options[0]].append(row)
            elif options:
                pairing.ambiguous.append(left[row])
                waiting.remove(row)
        for position, rows in claims.items():
            waiting.difference_update(rows)
            if len(rows) > 1 and not shared:
                pairing.ambiguous.extend(left[row] for row in rows)
                continue
            pairing.positions[rows] = position
            free.remove(position)
            if rule and rule not in pairing.rules:
                pairing.rules.append(rule)
    return pairing


def unmatched_error(
    left_name: str, left: list[str], right_name: str, right: list[str], pairing: Pairing
) -> ValueError:
    """Describe two inputs that have no sample in common."""
    cause = ". Some ids match several samples: keep one sample a patient" * bool(pairing.ambiguous)
    return ValueError(
        f"the sample ids of {left_name} ({examples(left)}) do not match those of "
        f"{right_name} ({examples(right)}){cause}"
    )
