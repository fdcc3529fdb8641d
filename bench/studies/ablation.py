"""Runs a study in a copy of the package whose C++ constants can be changed as it runs.

The copy's headers are rewritten to read them from the environment, so the product needs no
switches. The environment's CMAKE_ARGS go to CMake.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from unittest import mock

import omicsieve as osv
from bench.studies.common import parser

SOURCE = Path(__file__).parents[2]


def parse_options(description: str | None, names: Sequence[str], runs: int) -> argparse.Namespace:
    """The command line of an ablation of these constants."""
    options = parser(description)
    options.add_argument("--runs", type=int, default=runs)
    options.add_argument("--constants", nargs="+", choices=names, default=names)
    options.add_argument("--build", type=Path, default=SOURCE / "build/ablation")
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    return arguments


def _variable(name: str) -> str:
    return f'std::getenv("OMICSIEVE_{name}")'


def switch(name: str, value: str) -> str:
    """C++ for ``value``, unless `changed` has set ``name``."""
    found = _variable(name)
    return f"({found} ? std::atof({found}) : {value})"


def with_switches(header: str, names: Iterable[str]) -> str:
    """The text of a header under cpp/src, with each ``constexpr Type name = value;`` as a macro."""
    text = (SOURCE / "cpp/src" / header).read_text()
    macro = r"#define \2 static_cast<\1>" + switch(r"\2", r"\3")
    text = re.sub(rf"constexpr (\w+) ({'|'.join(names)}) = (.*);", macro, text)
    return text.replace("#pragma once\n", "#pragma once\n#include <cstdlib>\n")


def switched_sources(headers: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """The headers with switches, and the files whose uses of those lose their namespace."""
    files = {header: with_switches(header, names) for header in headers}
    root = SOURCE / "cpp/src"
    for path in root.rglob("*.cpp"):
        text, uses = re.subn(rf"\w+::({'|'.join(names)})\b", r"\1", path.read_text())
        if uses:
            files[str(path.relative_to(root))] = text
    return files


def changed(name: str, value: float) -> AbstractContextManager[object]:
    """Gives a constant another value, in the copy."""
    return mock.patch.dict(os.environ, {f"OMICSIEVE_{name}": str(value)})


def _build(folder: Path, files: Mapping[str, str]) -> None:
    for part in "cpp", "cmake", "python":
        shutil.copytree(SOURCE / part, folder / part, dirs_exist_ok=True)
    for part in "CMakeLists.txt", "pyproject.toml":
        shutil.copy2(SOURCE / part, folder)
    for name, text in files.items():
        (folder / "cpp/src" / name).write_text(text)
    settings = [
        "-DOMICSIEVE_PYTHON=ON",
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-DCMAKE_INSTALL_PREFIX={folder}/python/omicsieve",
        *shlex.split(os.environ.get("CMAKE_ARGS", "")),
    ]
    for step in ["-S.", "-Bbuild", *settings], ["--build", "build"], ["--install", "build"]:
        subprocess.run(["cmake", *step], cwd=folder, check=True, stdout=sys.stderr)


def enter_copy(folder: Path, files: Mapping[str, str], names: Iterable[str]) -> None:
    """Build the copy with these texts for files under cpp/src, and restart this command in it.

    It returns only in the copy. Each name needs a switch, or its rows would show no effect.
    """
    sources = "".join(files.values())
    if missing := [name for name in names if _variable(name) not in sources]:
        raise SystemExit(f"The source has no constant to switch for {', '.join(missing)}.")
    package = folder.resolve() / "python"
    if Path(osv.__file__).is_relative_to(package):
        return
    if os.environ.get("PYTHONPATH") == str(package):
        raise SystemExit("An editable install of omicsieve hides the copy. Use a plain install.")
    _build(package.parent, files)
    command = [sys.executable, *sys.orig_argv[1:]]
    os.execve(sys.executable, command, os.environ | {"PYTHONPATH": str(package)})
