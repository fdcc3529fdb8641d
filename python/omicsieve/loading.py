"""Reopening a stored result of either half."""

from omicsieve import storage
from omicsieve.association.scan_result import ScanResult
from omicsieve.selection.result import KnockoffQuality, NetworkUse, Selection


def load(folder: storage.PathLike) -> Selection | ScanResult:
    """Reopen the result that a command, ``scan(..., out=folder)`` or ``save`` stored."""
    result: Selection | ScanResult = storage.read(
        folder, [Selection, KnockoffQuality, NetworkUse, ScanResult]
    )
    return result
