#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""busybox and dropbear, with no symbols and no section headers, work with every function hooked."""
import functools
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.append("../elf")
from common import SLEDTRACE, Skip, build, listed, main, read, run, same  # noqa: E402
from recording import rows, tree  # noqa: E402
from truth import Elf, judge  # noqa: E402

SOURCE = os.environ.get("SLEDTRACE_SOURCE")
ARCHES = os.environ.get("FIRMWARE_ARCHES", "x86_64 arm").split()
PROGRAMS = ("busybox", "dropbearmulti")
WORK = {**dict.fromkeys(("awk", "ash", "sed", "bzip2"), "busybox"),
        **dict.fromkeys(("dropbearkey", "dropbearconvert"), "dropbearmulti")}


@functools.cache
def prepared(arch: str) -> str:
    if not SOURCE:
        raise Skip("SLEDTRACE_SOURCE does not name the source tree")
    built = run(f"{SOURCE}/scripts/firmware-programs", arch).strip()
    folder = tree({
        **{f"{kind}/{name}": f"{built}/{name}" for name in PROGRAMS for kind in ("full", "bare")},
        "work/run.sh": "work/run.sh",
        "pair": build(arch, "gcc", "-O2", "programs/pair.c"),
        "steady.so": build(arch, "gcc", "-D_GNU_SOURCE -O2 -fPIC -shared", "programs/steady.c"),
    })
    for name in PROGRAMS:
        Elf(Path(f"{built}/{name}")).write_sectionless(Path(f"{folder}/bare/{name}"))
    chance = random.Random(1)
    Path(f"{folder}/work/input").write_text(
        "".join(f"{chance.randrange(3000)} {chance.randrange(3000)}\n" for _ in range(200)))
    os.mkdir(f"{folder}/out")
    return folder


@functools.cache
def session(arch: str) -> subprocess.CompletedProcess[str]:
    puts = "--put full --put bare --put work --put pair --put steady.so".split()
    command = ["work/run.sh"] if arch == "x86_64" else [
        f"{SOURCE}/scripts/board", arch, *puts, "--get", "out", "--", "work/run.sh"]
    return subprocess.run(command, cwd=prepared(arch), capture_output=True, text=True,
                          env={**os.environ, "SLEDTRACE": shutil.which(SLEDTRACE) or SLEDTRACE})


def result(arch: str, name: str) -> str:
    assert session(arch).returncode == 0, session(arch).stderr[-3000:]
    return f"{prepared(arch)}/out/{name}"


def no_entry_is_false(arch: str, name: str) -> None:
    verdict = judge("./discover", Path(f"{prepared(arch)}/bare/{name}"),
                    Path(f"{prepared(arch)}/full/{name}"))
    total = len(verdict.found) + len(verdict.missed)
    print(f"# found {len(verdict.found)} of {total} functions")
    same(verdict.false, [])
    assert len(verdict.found) >= 0.8 * total


def output_is_identical(arch: str, work: str) -> None:
    assert len(read(result(arch, f"{work}.alone"))) > 30
    same(read(result(arch, f"{work}.bare")), read(result(arch, f"{work}.alone")))
    assert len(rows(result(arch, f"{work}.bare.trace"))) > 20


def own_rows(arch: str, trace: str, program: str) -> dict[tuple[str, str], Any]:
    report = run(SLEDTRACE, "report", "--json", "-i", result(arch, trace),
                 "--sysroot", f"{prepared(arch)}/full")
    return {(row["address"], row["name"]): row for row in json.loads(report)["functions"]
            if row["object"].endswith(program)}


def counts_are_as_with_symbols(arch: str, work: str) -> None:
    bare, full = (own_rows(arch, f"{work}.{kind}.trace", WORK[work]) for kind in ("bare", "full"))
    hooked = {row["address"] for row in listed(f"{prepared(arch)}/bare/{WORK[work]}").values()
              if row["method"] == "moved"}
    seen, made = (sum(row["calls"] for row in each.values()) for each in (bare, full))
    print(f"# {len(bare)} of the {len(full)} functions that ran, and {seen} of {made} calls")
    counts = {key: tuple(each.get(key, {}).get("calls") for each in (bare, full))
              for key in {*bare, *(key for key in full if key[0] in hooked)}}
    same({key: pair for key, pair in counts.items() if pair[0] != pair[1]}, {})
    assert len(bare) >= 0.8 * len(full)


main(*[test for arch in ARCHES for test in (
    *[(no_entry_is_false, arch, name) for name in PROGRAMS],
    *[(output_is_identical, arch, work) for work in (*WORK, "server")],
    *[(counts_are_as_with_symbols, arch, work) for work in WORK],
)])
