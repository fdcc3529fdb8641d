"""Which samples come from one subject: as given, or as ids, columns and profiles show."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.identifiers import id_text
from omicsieve.io.missing import clean_text
from omicsieve.io.patients import patients_of
from omicsieve.messages import count, examples
from omicsieve.study import constants as k
from omicsieve.study.twins import Links, twin_links

Codes = NDArray[np.int64]

_PATIENT = re.compile(r"(TCGA|TARGET)[-._]\w\w[-._][A-Z\d]{4,6}(?=[-._])|GTEX[-._][A-Z\d]{4,5}\b")
_INDEPENDENT = "If they are independent, pass subjects=False."


def _links(labels: Iterable[Any]) -> Links:
    """Link each sample to the first with its label. A missing label links to nothing."""
    text = clean_text([label if pd.isna(label) else id_text(label) for label in labels])
    _, firsts, groups = np.unique(pd.factorize(text)[0], return_index=True, return_inverse=True)
    later = np.flatnonzero(text.notna().to_numpy() & (firsts[groups] < np.arange(len(text))))
    return np.column_stack([firsts[groups[later]], later])


def _joined(links: Links, size: int) -> Codes:
    """Number the connected groups of samples as they first appear."""
    firsts = np.arange(size)
    while (firsts[links[:, 0]] != firsts[links[:, 1]]).any():
        np.minimum.at(firsts, links, firsts[links].min(axis=1, keepdims=True))
        firsts = firsts[firsts]
    return np.unique(firsts, return_inverse=True)[1].astype(np.int64)


def _describe(links: Links, samples: pd.Index) -> str:
    codes = _joined(links, len(samples))
    sizes = np.bincount(codes)
    groups = np.flatnonzero(sizes > 1)
    shown = "; ".join(examples(samples[codes == group], 4) for group in groups[:3])
    return (
        f"{count(int(sizes[groups].sum()), 'sample')} from {count(len(groups), 'subject')} "
        f"({shown}{'; ...' * (len(groups) > 3)})"
    )


def given_subjects(labels: Iterable[Any], size: int) -> Codes | None:
    """Number the subjects as they first appear; None if none has two samples."""
    links = _links(labels)
    return _joined(links, size) if len(links) else None


def marked_patients(data: Any, ids: Iterable[Any]) -> dict[str, list[Any]]:
    """The patient of each id, by the patient column of the table that ``data`` comes from."""
    if hasattr(data, "obs_names"):
        mark = patients_of(data.obs)
    else:
        mark = getattr(data, "attrs", {}).get("patients")
    return {f"The column {mark['column']!r}": list(map(mark["of"].get, ids))} if mark else {}


def _twins(values: NDArray[np.float64], classes: NDArray[Any] | None, covariates: int) -> Links:
    """The links between profiles, less those that join a subtype, a batch or a condition."""
    needed = k.SHARED_COMPONENTS + 1 + covariates
    for is_loose, links in zip((True, False), twin_links(values), strict=True):
        if not len(links):
            break
        codes = _joined(links, len(values))
        sizes = np.bincount(codes)
        fills_study = (sizes > 1).sum() >= needed and sizes[sizes > 1].sum() > len(values) / 2
        if sizes.max() > k.FEW_REPEATS and not fills_study:
            if is_loose:
                continue
            links = links[sizes[codes[links[:, 0]]] <= k.FEW_REPEATS]
            codes = _joined(links, len(values))
        per_class = pd.Series(codes).groupby(np.zeros_like(codes) if classes is None else classes)
        if codes.max() + 1 >= needed and per_class.nunique().min() >= k.MIN_GROUP:
            return links
    return np.empty((0, 2), np.intp)


def _matters(links: Links, size: int) -> bool:
    sizes = np.bincount(_joined(links, size))
    repeats = (sizes * (sizes - 1)).sum() / size
    return bool((sizes > 1).sum() >= k.MIN_TWIN_GROUPS and repeats > k.NEGLIGIBLE_REPEATS)


def evident_subjects(
    samples: pd.Index,
    patients: Mapping[str, Iterable[Any]],
    profiles: Mapping[str, NDArray[np.float64]],
    classes: NDArray[Any] | None,
    covariates: int,
    notes: list[str],
) -> Codes | None:
    """The subjects that the inputs show; None if none has two samples.

    Args:
        samples: The ids.
        patients: A label a sample, from each column of patients.
        profiles: The tables in which to look for near-identical samples.
        classes: The outcome, if it is binary or has several classes.
        covariates: The number of covariate columns.
        notes: Gains a sentence for each finding.
    """
    size = len(samples)
    barcodes = [_PATIENT.match(str(sample).strip().upper()) for sample in samples.tolist()]
    if any(barcodes):
        named = [found and re.sub(r"\W|_", "", found[0]) for found in barcodes]
        patients = {**patients, "The patient in the barcodes": named}
    evidence = {source: _links(labels) for source, labels in patients.items()}
    if size > k.MAX_PROFILE_SAMPLES and profiles:
        notes.append(f"Above {k.MAX_PROFILE_SAMPLES:,} samples, repeats are not sought by profile.")
        profiles = {}
    for name, values in profiles.items():
        links = _twins(values, classes, covariates)
        which = f"profiles in {name}" if len(profiles) > 1 else "profiles"
        if len(links) and _matters(links, size):
            evidence[f"The likeness of the {which}"] = links
        elif len(links) and not any(map(len, evidence.values())):
            notes.append(
                f"The {which} suggest {_describe(links, samples)}. So few repeats "
                "hardly change a result, and they count as independent."
            )
    known, subjects = np.empty((0, 2), np.intp), size
    for source, links in evidence.items():
        known = np.vstack([known, links])
        before, subjects = subjects, _joined(known, size).max() + 1
        if subjects < before:
            notes.append(f"{source} shows {_describe(links, samples)}. {_INDEPENDENT}")
    return _joined(known, size) if len(known) else None
