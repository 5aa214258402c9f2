# SPDX-License-Identifier: GPL-2.0
"""Makes files and recordings for the tests that trace on the host."""
import json
import os
import shutil
import subprocess
from typing import Any

from common import SLEDTRACE, run, scratch

# No test may ask a server that the user has set.
os.environ.pop("DEBUGINFOD_URLS", None)


def tree(files: dict[str, str]) -> str:
    """A new folder that has a copy of each file under the given name."""
    root = scratch()
    os.mkdir(root)
    for name, source in files.items():
        os.makedirs(os.path.dirname(f"{root}/{name}"), exist_ok=True)
        shutil.copy(source, f"{root}/{name}")
    return root


def objcopy(path: str, *options: str) -> str:
    copy = scratch()
    run("objcopy", *options, path, copy)
    return copy


def installed(path: str) -> str:
    """As a board has it: called app, with neither symbols nor section headers."""
    copy = f"{tree({})}/app"
    run("llvm-objcopy", "--strip-sections", path, copy)
    return copy


def by_build_id(path: str) -> str:
    file, = json.loads(run(SLEDTRACE, "list", "--json", "-f", "main", path))["files"]
    build_id = file["build_id"]
    return f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def attempt(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([SLEDTRACE, *arguments], capture_output=True, text=True)


def record(program: str, *options: str) -> str:
    trace = scratch()
    run(SLEDTRACE, "record", "-o", trace, *options, "--", program)
    return trace


def rows(trace: str, *options: str) -> dict[str, Any]:
    report = json.loads(run(SLEDTRACE, "report", "--json", "-i", trace, *options))
    return {row["name"]: row for row in report["functions"]}


def calls(trace: str, *options: str) -> dict[str, int]:
    return {name: row["calls"] for name, row in rows(trace, *options).items()}
