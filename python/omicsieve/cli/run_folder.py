"""The folder that a command writes, and its record of the run."""

import json
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

import omicsieve
from omicsieve import io, runtime, storage
from omicsieve.cli.flags import in_flags
from omicsieve.io.genotypes import plink_files
from omicsieve.locking import LOCK_FILE, locked
from omicsieve.messages import examples, optional_module

RECORD = "run.json"
RECORD_FORMAT_VERSION = 2

# While the outputs change, the record of the run that they belong to has this name.
_UNFINISHED = ".unfinished.json"
_MANIFEST = "scan/manifest.json"
_TABLES = [
    *("genes", "markers", "enrichment"),
    *("signature", "performance", "predictions", "validation"),
    *("hits", "hits_by_gene", "components", "untestable"),
    *("signals", "interactions", "background", "fragile"),
]
_OUTPUTS = [
    storage.RESULT_FILE,
    "report.html",
    *(f"{table}.{kind}" for table in _TABLES for kind in ("tsv", "xlsx")),
]
# These change how a run is carried out, and nothing that it writes.
_INCIDENTAL = {"out", "overwrite", "jobs", "scheduler"}


def _files(path: Path) -> Iterator[Path]:
    """The files behind an input, which may be a folder, or a PLINK file or prefix."""
    plink = plink_files(path)
    if path.is_dir():
        yield from sorted(file for file in path.rglob("*") if file.is_file())
    elif (path in plink or not path.exists()) and all(file.exists() for file in plink):
        yield from plink
    elif path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file. Save it to one first")
    else:
        yield path


def _flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in options.items():
        flat |= vars(value) if is_dataclass(value) else {name: value}
    return flat


class RunFolder:
    """Guards another run's results, and writes this one's. Use it in a ``with`` statement.

    The folder is locked throughout. ``run.json`` is there only while the outputs are whole.

    Args:
        command: The command's name.
        options: Its arguments, with the group ``Run`` among them.
        inputs: Its files, with None for those that were not given.

    Attributes:
        finished: Whether the folder already holds this very run.
    """

    def __init__(
        self, command: str, options: Mapping[str, Any], inputs: Iterable[Path | None]
    ) -> None:
        self._options = _flattened(options)
        self.path: Path = self._options["out"]
        self.finished = False
        files = [file for path in inputs if path is not None for file in _files(path)]
        settings = {key: value for key, value in self._options.items() if key not in _INCIDENTAL}
        self._run = {
            "version": omicsieve.__version__,
            "command": command,
            "seed": self._options["seed"],
            "options": json.loads(json.dumps(settings, default=str)),
            "inputs": {str(file): {"sha256": storage.file_checksum(file)} for file in files},
        }
        if self._options["excel"]:
            optional_module("openpyxl", "excel", "--excel")
        self._check_destination(files)

    def __enter__(self) -> Self:
        is_new = not self.path.exists()
        with ExitStack() as stack:
            stack.enter_context(locked(self.path))
            if is_new:
                stack.callback(self._remove_if_unused)
            if not self._options["overwrite"]:
                self._look_at_contents()
            if not self.finished and (self.path / RECORD).exists():
                (self.path / RECORD).replace(self.path / _UNFINISHED)
                stack.callback(self._restore_if_untouched)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _check_destination(self, inputs: list[Path]) -> None:
        nearest = next(path for path in [self.path, *self.path.parents] if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise ValueError(f"--out: {nearest} is not a folder that can be written to")
        outputs = {(self.path / name).resolve() for name in [RECORD, *_OUTPUTS]}
        for file in inputs:
            if file.resolve() in outputs:
                raise ValueError(f"--out: the results would replace the input {file}")

    def _record(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _changed(self, record: dict[str, Any]) -> list[str]:
        """The outputs that are not as a record says. Format 1 only listed them."""
        sums = record.get("sha256", {})
        return [
            name
            for name in _OUTPUTS
            if name in record.get("outputs", ())
            and not (
                (self.path / name).is_file()
                and (name not in sums or sums[name] == storage.file_checksum(self.path / name))
            )
        ]

    def _look_at_contents(self) -> None:
        """Find this run finished, or in need of finishing; refuse any other."""
        has_record = (self.path / RECORD).exists()
        record = self._record(RECORD if has_record else _UNFINISHED)
        if all(record.get(key) == value for key, value in self._run.items()):
            changed = self._changed(record)
            self.finished = has_record and not changed
            if changed:
                self._set_aside(changed)
            return
        present = [name for name in [RECORD, *_OUTPUTS, _MANIFEST] if (self.path / name).exists()]
        # An interrupted scan checks its own manifest, and resumes if that fits.
        resumable = self._run["command"] == "scan" and _MANIFEST in present and not has_record
        if present and not resumable:
            raise ValueError(
                f"{self.path} holds another run ({present[0]}). Choose another --out, or add "
                "--overwrite to replace it"
            )

    def _set_aside(self, changed: list[str]) -> None:
        """Keep what may be the user's edits, before the run writes these files again."""
        edited = [name for name in changed if (self.path / name).is_file()]
        for name in edited:
            kept_as = self.path / f"{name}.changed"
            while kept_as.exists():
                kept_as = Path(f"{kept_as}.changed")
            (self.path / name).replace(kept_as)
        kept = ", and keeping what is there under the ending .changed" * bool(edited)
        print(
            f"{self.path} holds this run, but not {examples(changed)} as written. "
            f"Running it again{kept}.",
            file=sys.stderr,
        )

    def _restore_if_untouched(self) -> None:
        """A run that stopped before it replaced anything leaves the earlier one finished."""
        record = self._record(_UNFINISHED)
        if "outputs" in record and not self._changed(record):
            (self.path / _UNFINISHED).replace(self.path / RECORD)

    def _remove_if_unused(self) -> None:
        # On NFS the open lock file lingers under another name, and the folder then stays.
        with suppress(OSError):
            if [file.name for file in self.path.iterdir()] == [LOCK_FILE]:
                (self.path / LOCK_FILE).unlink()
                self.path.rmdir()

    def _clear_for(self, outputs: list[str]) -> None:
        """Remove what the earlier run wrote. Another file with an output's name is the user's."""
        earlier = self._record(_UNFINISHED)
        listed = [*earlier.get("outputs", ()), *earlier.get("writing", ()), *outputs]
        ours = [name for name in _OUTPUTS if name in listed and name != storage.RESULT_FILE]
        storage.write_text(self.path / _UNFINISHED, json.dumps(self._run | {"writing": ours}))
        for name in ours:
            (self.path / name).unlink(missing_ok=True)
        for name in [RECORD, _UNFINISHED, *_OUTPUTS]:
            for partial in self.path.glob(f".{name}.*.partial"):
                partial.unlink()

    def show_again(self) -> None:
        """Print the finished run's summary."""
        print(in_flags(str(omicsieve.load(self.path))))
        print(f"\n{self.path} already holds this run, and was left as it is.")

    def write(
        self,
        result: Any,
        tables: dict[str, pd.DataFrame],
        gene_sets: dict[str, list[str]] | None = None,
        *,
        notes: list[str] | None = None,
        shown: str | None = None,
        **report_parts: Any,
    ) -> None:
        """Print the result, and write it with its tables, report and record.

        A run that applies a stored result gives its own ``notes``, and the text to be ``shown``.
        """
        result.notes[:] = map(in_flags, result.notes)
        if gene_sets is not None:
            tables = tables | {"enrichment": omicsieve.report.enrichment(result, gene_sets)}
        kinds = ["tsv", "xlsx"] if self._options["excel"] else ["tsv"]
        files = {f"{name}.{kind}": table for name, table in tables.items() for kind in kinds}
        written = [storage.RESULT_FILE, *files, *["report.html"] * self._options["report"]]
        self._clear_for(written)
        storage.save(result, self.path)
        for name, table in files.items():
            io.write_table(table, self.path / name)
        command_line = shlex.join(["omicsieve", *sys.argv[1:]])
        if self._options["report"]:
            omicsieve.report.write_report(
                result,
                self.path / "report.html",
                gene_sets=tables.get("enrichment"),
                command=command_line,
                **report_parts,
            )
        record = {
            "format_version": RECORD_FORMAT_VERSION,
            **self._run,
            "command_line": command_line,
            "instruction_set": runtime.instruction_set(),
            "counts": result.counts,
            "notes": result.notes if notes is None else list(map(in_flags, notes)),
            "outputs": written,
            "sha256": {name: storage.file_checksum(self.path / name) for name in written},
        }
        storage.write_text(self.path / RECORD, json.dumps(record, indent=2, default=int) + "\n")
        (self.path / _UNFINISHED).unlink()
        # Last, so that a closed pipe, as under `| head`, costs no result.
        print(in_flags(shown or str(result)))
        print(f"\nWrote {', '.join([*written, RECORD])} to {self.path}")
