#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Files that are not ELF, or are damaged, get an error and never a crash. So do hook lists.

FUZZ_SEED and FUZZ_SCALE make it another run, or a longer one.
"""
import os

from common import SLEDTRACE, build, folder, main, patched, read, refuses, run, scratch, tool

SEED, ROUNDS = os.environ.get("FUZZ_SEED", "1"), 1000 * int(os.environ.get("FUZZ_SCALE", 1))
XRAY = "-O2 -fxray-instrument -fxray-instruction-threshold=1 |"


def program():
    return build("arm", "gcc", "-O2")


def other_files_are_refused():
    fifo = scratch()
    os.mkfifo(fifo)
    refuses("cannot open .*No such file", scratch())
    refuses("not a regular file", folder.name)
    refuses("not a regular file", fifo)
    refuses("not an ELF file", scratch(content=""))
    refuses("not an ELF file", scratch(content="#!/bin/sh\n" * 20))
    refuses("not a program or shared library", build("arm", "gcc", "-c"))
    refuses("unsupported architecture", patched(program(), 18, b"\x08"))


def cut_files_are_refused():
    content = read(program())
    for size in 60, 400, len(content) // 2, len(content) - 1:
        refuses("damaged ELF file", scratch(content=content[:size]))


def survives_corruption(arch, compiler, flags):
    accepted = int(run("./mutate", SEED, str(ROUNDS), build(arch, compiler, flags)))
    assert ROUNDS / 5 < accepted < ROUNDS, accepted


TYPES = """
enum mode { OFF, ON };
struct pair { float x, y; };
struct node { struct node *next; char tag[5]; enum mode mode : 3; struct pair at[2]; char *name; };
int walk(struct node *node, struct node copy, struct pair pair, int n) { return n; }
char *main(struct node **list) { return (*list)->name; }
"""


def survives_corrupt_hook_lists(arch, flags):
    sources = [scratch(".c", content=TYPES)] if "-g" in flags.split() else []
    full, stripped = build(arch, "gcc", f"-O2 -Wl,--build-id {flags}", *sources), scratch()
    run(tool(arch, "objcopy"), "--strip-all", full, stripped)
    hooks = scratch(content=run(SLEDTRACE, "list", "--hooks", "-f", "*", full))
    accepted = int(run("./mutate", SEED, str(ROUNDS), stripped, hooks))
    assert ROUNDS / 10 < accepted < ROUNDS, accepted


main(
    other_files_are_refused,
    cut_files_are_refused,
    (survives_corrupt_hook_lists, "arm", ""),
    (survives_corrupt_hook_lists, "arm", "-pg"),
    (survives_corrupt_hook_lists, "arm", "-g -w -O0"),
    (survives_corrupt_hook_lists, "arm64", ""),
    (survives_corrupt_hook_lists, "x86_64", "-fpatchable-function-entry=5"),
    *[(survives_corruption, *case) for case in [
        ("arm", "gcc", "-O2 -fpatchable-function-entry=2"),
        ("arm", "gcc", "-O2 -fpatchable-function-entry=3,1 -s"),
        ("arm", "gcc", "-O2 -pg"),
        ("arm", "gcc", "-O2 -s -no-pie -Wl,--build-id=none"),
        ("arm", "clang", "-O2 -pg -fPIC -shared"),
        ("arm", "clang", XRAY),
        ("arm64", "gcc", "-O2 -pg -fpatchable-function-entry=1"),
        ("arm64", "clang", XRAY),
        ("nios2", "gcc", "-O2 -pg -fpatchable-function-entry=1"),
        ("x86_64", "clang", "-O2 -pg -fpatchable-function-entry=5"),
        ("x86_64", "clang", f"{XRAY} -s"),
    ]],
)
