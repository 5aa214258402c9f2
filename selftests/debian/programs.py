#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Debian's own stripped programs do real work with every function hooked."""
import collections
import functools
import glob
import json
import os
import random
import re
import shutil
import subprocess
import sys

sys.path.append("../elf")
from common import SLEDTRACE, Skip, listed, main, read, run, same, scratch  # noqa: E402

SOURCE = os.environ.get("SLEDTRACE_SOURCE")
EMULATORS = {"arm": "qemu-arm", "arm64": "qemu-aarch64", "x86_64": "qemu-x86_64"}

# Each program's arguments, the file that does its work, and how many functions it calls at least.
PROGRAMS = {
    "sqlite3": (["-init", "/dev/null"], "lib/libsqlite3.so.0", 400),
    "lua5.4": (["-"], "bin/lua5.4", 50),
    "xz": (["-T1", "-2"], "lib/liblzma.so.5", 10),
}


@functools.cache
def fetched(arch):
    if not SOURCE:
        raise Skip("SLEDTRACE_SOURCE does not name the source tree")
    return run(f"{SOURCE}/scripts/debian-programs", arch).strip()


@functools.cache
def session(arch):
    """The folder in which work/run.sh has run, and how that went."""
    folder = scratch()
    shutil.copytree(fetched(arch), f"{folder}/programs", ignore=lambda *_: ["system"])
    shutil.copytree("work", f"{folder}/work")
    os.mkdir(f"{folder}/out")
    with open(f"{folder}/work/xz.input", "w") as text:
        print(*random.Random(1).choices(range(3000), k=4000), file=text)
    command = ["work/run.sh"] if arch == "x86_64" else [
        f"{SOURCE}/scripts/board", arch, "--put", "programs", "--put", "work", "--get", "out",
        "--", "work/run.sh"]
    environment = {**os.environ, "SLEDTRACE": shutil.which(SLEDTRACE), "LC_ALL": "C"}
    return folder, subprocess.run(command, cwd=folder, capture_output=True, text=True,
                                  env=environment)


def results(arch):
    folder, done = session(arch)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


def report(arch, name, how):
    path = f"{results(arch)}/out/{name}.{how}.trace"
    return json.loads(run(SLEDTRACE, "report", "--json", "-i", path))


def output_is_identical(arch, name):
    alone = read(f"{results(arch)}/out/{name}.alone")
    assert len(alone) > 50
    for how in "launched", "attached":
        assert read(f"{results(arch)}/out/{name}.{how}") == alone, how
        traced = report(arch, name, how)
        same(traced["lost"], 0)
        assert len([f for f in traced["functions"] if f["calls"] and f["method"] == "moved"]) > 8


def a_compressed_trace_is_small_and_whole(arch: str) -> None:
    traced = report(arch, "sqlite3", "compressed")
    size = os.path.getsize(f"{results(arch)}/out/sqlite3.compressed.trace")
    print(f"# {size / traced['calls']:.2f} bytes a call, of {traced['calls']}")
    same((traced["lost"], traced["complete"]), (0, True))
    # An emulator's times jitter with the load of its host, and noise does not compress.
    assert size <= (2 if arch == "x86_64" else 3.5) * traced["calls"]


def a_condition_finds_the_failed_open(arch: str) -> None:
    path = f"{results(arch)}/out/opens.attached.trace"
    lines = map(json.loads, run(SLEDTRACE, "export", "--format", "jsonl", "-i", path).splitlines())
    same([(line["args"]["#1"], line["ret"], line["errno"]) for line in lines if "name" in line],
         [("/no/such/file", -1, "ENOENT")])


def blocks_run(arch, name):
    """How often QEMU's user-mode emulator, with no tracer, arrives at each address of the file."""
    arguments, file, _ = PROGRAMS[name]
    root, log = fetched(arch), scratch()
    loader, = glob.glob(f"{root}/system/ld-linux*")
    with open(f"{results(arch)}/work/{name}.input") as source:
        done = subprocess.run(
            [shutil.which(EMULATORS[arch]), "-d", "exec,nochain", "-D", log, "-E", "LD_DEBUG=files",
             loader, "--library-path", f"{root}/lib:{root}/system", f"{root}/bin/{name}",
             *arguments], stdin=source, capture_output=True, check=True, env={})
    base = int(re.search(rf"{os.path.basename(file)} \[0\];  generating link map\n.*? base: (\w+)",
                         done.stderr.decode())[1], 16)
    with open(log) as lines:
        counts = collections.Counter(line.split("/", 2)[1] for line in lines if "/" in line)
    os.remove(log)
    return {int(address, 16) - base: count for address, count in counts.items()}


def counts_agree_with_the_emulator(arch, name):
    _, file, least = PROGRAMS[name]
    arrivals = blocks_run(arch, name)
    expected = {function: arrivals.get(int(row["address"], 16), 0)
                for function, row in listed(f"{fetched(arch)}/{file}").items()
                if row["method"] == "moved" and function != "_start"}
    calls = {f["name"]: f["calls"] for f in report(arch, name, "launched")["functions"]}
    assert sum(map(bool, expected.values())) >= least
    wrong = {f: (calls.get(f, 0), count) for f, count in expected.items()
             if calls.get(f, 0) != count}
    nameless = [counts for f, counts in wrong.items() if "+0x" in f]
    same({f: counts for f, counts in wrong.items() if "+0x" not in f}, {})
    # Lua seeds its hashes with addresses and the time, so its inner work differs from run to run.
    # A library's constructors, which are four functions at most, run before a command is hooked.
    if name == "lua5.4":
        assert len(nameless) < 20, wrong
    else:
        assert set(nameless) <= {(0, 1)} and len(nameless) <= 4, wrong


def armhf_exports_can_be_hooked(file):
    summary = json.loads(run(SLEDTRACE, "list", "--json", "-f", "*", "-x", "*+0x*",
                             f"{fetched('arm')}/{file}"))["summary"]
    print(f"# {summary}")
    assert summary["functions"] > 1000 and summary["moved"] >= 0.993 * summary["functions"]


main(*[(armhf_exports_can_be_hooked, file)
       for file in ("system/libc.so.6", "lib/libsqlite3.so.0", "system/libstdc++.so.6")],
     *[(a_compressed_trace_is_small_and_whole, arch) for arch in EMULATORS],
     *[(a_condition_finds_the_failed_open, arch) for arch in EMULATORS],
     *[(test, arch, name) for arch in EMULATORS for name in PROGRAMS
       for test in (output_is_identical, counts_agree_with_the_emulator)])
