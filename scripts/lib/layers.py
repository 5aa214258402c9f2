#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Checks the layers of user/, that only arch/ names an architecture, and that no two types
share a tag.

usage: layers.py FILE...    with paths from the top of the tree
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Iterator

# A folder includes only itself and the folders of earlier rows.
ROWS = [
    ["util"],
    ["abi", "cfi"],
    ["elf", "trace"],
    ["proc", "arch", "filter"],
    ["runtime", "sites", "etm", "clock"],
    ["ptrace", "source"],
    ["plan", "backend", "follow", "hwtrace"],
    ["inject", "view", "remote"],
    ["record"],
    ["lib"],
    ["cmd"],
]
ROW_OF = {folder: row for row, names in enumerate(ROWS) for folder in names}

# The commands include only their own headers, and this one. No layer beneath lib/ includes it.
PUBLIC_HEADER = "sledtrace.h"
# Beside user/ on the include path.
OTHER_FOLDERS = [Path("module"), Path("bpf")]

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
TAG = re.compile(r"(?:static |const )*(?:struct|union|enum) (\w+) \{")

# arch/ cannot serve elf/, which lies beneath it. So this has what the ELF format itself says.
ELF_SUPPLEMENT = Path("user/elf/machine.h")
# The ways to single out an architecture. An instruction set's flow.h is for hardware traces,
# which say themselves what set they are in.
BY_NAME = re.compile(r"""
      \bEM_(?!NONE\b)\w+ | \b(R|EF)_[A-Z0-9]+_\w+           # ELF's constants
    | machine\ [!=]=\ \d\w*
    | \b__(?i:arm|thumb|aarch64|nios2|x86_64|amd64|i386       # the compiler's macros
             |riscv|mips|powerpc|ppc|loongarch|s390|sparc)\w*
    | &\w*[^\W_]_arch\b | \bstr\w*cmp\(.*\barch\b.*->name
    | "arch/\w+/(?!flow\.h")[\w/.]+"
""", re.VERBOSE)


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yields each line, after its place as a compiler would print it."""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        yield f"{path}:{number}", line


def is_ours(name: Path) -> bool:
    return name.parts[0] in ROW_OF or name.name.endswith(".skel.h") or \
        any((folder / name).exists() for folder in OTHER_FOLDERS)


def may_include(own: str, name: Path) -> bool:
    if name == Path(PUBLIC_HEADER):
        return ROW_OF[own] >= ROW_OF["lib"]
    if name.parts[0] == own:
        return True
    if own == "cmd":
        return not is_ours(name)
    return len(name.parts) == 1 or ROW_OF.get(name.parts[0], -1) < ROW_OF[own]


def check_includes(path: Path) -> Iterator[str]:
    own = path.parts[1]
    if own not in ROW_OF:
        yield f"{path}: {own}/ has no row in {sys.argv[0]}"
        return
    for place, line in numbered_lines(path):
        match = INCLUDE.match(line)
        parts = Path(match[1]).parts if match else ()
        if ".." in parts:
            yield f"{place}: name a header by its path from user/"
        elif parts and not may_include(own, Path(*parts)):
            yield f"{place}: {own}/ may not include {'/'.join(parts)}"


def check_names(path: Path) -> Iterator[str]:
    if path.parts[1] == "arch" or path == ELF_SUPPLEMENT:
        return
    for place, line in numbered_lines(path):
        if match := BY_NAME.search(line):
            yield f"{place}: {match[0]} names an architecture; " \
                  "give struct arch, struct native or machine.h a property instead"


def check_tags(paths: list[Path]) -> Iterator[str]:
    places = defaultdict(list)
    for path in paths:
        for place, line in numbered_lines(path):
            if match := TAG.match(line):
                places[match[1]].append(place)
    for tag, found in places.items():
        for place in found[1:]:
            yield f"{place}: the tag '{tag}' is taken at {found[0]}"


def main() -> int:
    paths = [Path(name) for name in sys.argv[1:]]
    problems = [problem for path in paths for problem in check_includes(path)]
    problems += [problem for path in paths for problem in check_names(path)]
    problems += check_tags(paths)
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
