#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What is found in a file with no section headers is an entry by the symbols that it had."""
import re
import sys
from pathlib import Path

sys.path.append("../elf")
from common import build, listed, main, read, same, scratch  # noqa: E402
from truth import Elf, Verdict, judge  # noqa: E402

TRAPS = "programs/traps.c"
REAL = set(re.findall(r"\breal_\w+", read(TRAPS).decode()))


def verdict_on(path: str, with_frames: bool = True) -> Verdict:
    elf = Elf(Path(path))
    if not with_frames:
        elf.forget_frames()
    verdict = judge("./discover", elf.write_sectionless(Path(scratch())), Path(path))
    print(f"# {len(verdict.found)} of {len(verdict.found) + len(verdict.missed)}")
    same(verdict.false, [])
    return verdict


def traps_are_avoided(arch: str, compiler: str, flags: str) -> None:
    verdict = verdict_on(build(arch, compiler, flags, TRAPS))
    same(REAL - set(verdict.found), set())
    assert "main" not in verdict.missed


def static_library_is_found(arch: str, with_frames: bool, percent: int) -> None:
    verdict = verdict_on(build(arch, "gcc", "-O2 -static", TRAPS), with_frames)
    assert 100 * len(verdict.found) >= percent * (len(verdict.found) + len(verdict.missed))


def only_a_pattern_for_addresses_matches_one() -> None:
    path = Elf(Path(build("arm", "gcc", "-O2", TRAPS))).write_sectionless(Path(scratch()))
    functions = listed(str(path))
    first = next(iter(functions))
    assert len(functions) >= len(REAL) and {f["symbol"] for f in functions.values()} == {None}
    same(listed(str(path), "-f", "*"), functions)
    same(listed(str(path), "-f", f"{path.name}+*", "-x", first).keys(), functions.keys() - {first})
    same(listed(str(path), "-f", first).keys(), {first})
    same(listed(str(path), "-x", f"{path.name[0]}*"), functions)


def jump_to_a_veneer_joins_no_functions() -> None:
    """As lld lays out Thumb code, the last function jumps over the veneer of the first."""
    def function(name: str, code: str) -> str:
        return f".globl {name}; .type {name}, %function; {name}: {code}; .size {name}, . - {name}\n"

    def veneer(label: str, name: str) -> str:
        return (f"{label}: movw ip, #:lower16:{name} - (1f + 4); "
                f"movt ip, #:upper16:{name} - (1f + 4); 1: add ip, pc; bx ip\n")

    source = (".syntax unified; .thumb\n" +
              function("main", "push {r4, lr}; bl first; bl last; bl far; pop {r4, pc}") +
              function("first", "adds r0, #1; b.w .Lone") +
              function("between", "adds r0, #2; adds r0, #3; bx lr") +
              function("last", "adds r0, #4; b.w .Ltwo") +
              veneer(".Lone", "far") + veneer(".Ltwo", "far") +
              function("far", "push {r4, lr}; bl between; pop {r4, pc}"))
    verdict = verdict_on(build("arm", "gcc", "", scratch(".s", source)))
    same({"first", "between", "last"} - set(verdict.found), set())


NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
main(
    *[(traps_are_avoided, *case) for case in [
        ("arm", "gcc", "-O2"),
        ("arm", "gcc", "-Os -fno-pie -no-pie -funwind-tables"),
        ("arm", "gcc", "-O2 -marm"),
        ("arm", "clang", "-O2 -mthumb"),
        ("armel", "gcc", "-Os -mthumb"),
        ("arm64", "gcc", "-O2 -freorder-blocks-and-partition"),
        ("arm64", "gcc", f"-O2 {NO_TABLES}"),
        ("nios2", "gcc", "-O2"),
        ("x86_64", "gcc", "-O2 -Wl,-z,pack-relative-relocs"),
        ("x86_64", "gcc", "-O2 -fno-pie -no-pie"),
        ("x86_64", "gcc", f"-O2 {NO_TABLES}"),
        ("x86_64", "gcc", f"-O2 -fno-pie -no-pie {NO_TABLES}"),
    ]],
    (static_library_is_found, "arm", True, 80),
    (static_library_is_found, "armel", True, 80),
    (static_library_is_found, "arm64", True, 90),
    (static_library_is_found, "nios2", True, 50),
    (static_library_is_found, "x86_64", True, 90),
    (static_library_is_found, "x86_64", False, 50),
    only_a_pattern_for_addresses_matches_one,
    jump_to_a_veneer_joins_no_functions,
)
