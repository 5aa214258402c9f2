#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What was recorded as an address gets its name afterwards, from the right build alone."""
import functools
import json
import os
import re
import subprocess
import sys

sys.path.append("../elf")
from common import SLEDTRACE, build, listed, main, read, run, same, scratch  # noqa: E402
from recording import (attempt, by_build_id, calls, installed, objcopy, record, rows,  # noqa: E402
                       tree)

TRAPS = "programs/traps.c"
CLONES = "../selection/programs/clones.c"
NO_ID = "-O2 -g -Wl,--build-id=none"


def full(flags: str = "-O2 -g", source: str = TRAPS) -> str:
    return str(build("x86_64", "gcc", flags, source))


@functools.cache
def nameless(program: str) -> str:
    return record(installed(program))


def counts_are_as_with_symbols(flags: str, source: str) -> None:
    program = full(flags, source)
    named = calls(nameless(program), "--sysroot", tree({"app": program}))
    expected = calls(record(program))
    assert all("+0x" in name for name in calls(nameless(program)))
    same(named, {name: expected.get(name) for name in named})
    missed = expected.keys() - named.keys()
    same({name for name in missed if not re.search("^_|tm_clones|frame_", name)}, set())


def every_view_has_the_names(view: str) -> None:
    shown = run(SLEDTRACE, *view.split(), "-i", nameless(full()), "--sysroot",
                tree({"app": full()}))
    assert "real_callback" in shown and "app+0x" not in shown, shown


def comparison_names_both_traces() -> None:
    shown = run(SLEDTRACE, "report", "-i", nameless(full()), "--compare", record(installed(full())),
                "--sysroot", tree({"app": full()}))
    assert "real_callback" in shown and "app+0x" not in shown, shown


def twin_is_found(flags: str, place: str) -> None:
    program = full(flags)
    is_debug = place.endswith(".debug")
    twin = objcopy(program, "--only-keep-debug") if is_debug else program
    root = tree({by_build_id(program) if place == "ID.debug" else place: twin})
    found = rows(nameless(program), "--sysroot", root, "--lines")
    same(found["real_in_table"]["calls"], 1)
    assert found["real_in_table"]["file"].endswith("traps.c")


def changed(flags: str) -> str:
    """A build that has every function at the same address."""
    return full(flags, scratch(".c", read(TRAPS).replace(b"sink ^ 9", b"sink ^ 8")))


def another_build_is_refused(flags: str) -> None:
    done = attempt("report", "-i", nameless(full(flags)), "--sysroot",
                   tree({"app": changed(flags)}))
    assert done.returncode == 1 and "another build" in done.stderr, done
    assert "real_" not in done.stdout


def missing_twin_is_a_warning() -> None:
    done = attempt("report", "-i", nameless(full()), "--sysroot", tree({}))
    assert not done.returncode and "no names for" in done.stderr and "app+0x" in done.stdout, done


def sleds_are_named() -> None:
    program = full("-O2 -fpatchable-function-entry=5")
    trace = record(tree({"app": objcopy(program, "--strip-all")}) + "/app")
    same(calls(trace, "--sysroot", tree({"app": program})), calls(record(program)))


def folded_functions_have_all_their_names() -> None:
    source = scratch(".c", "volatile int sink;\n" + "".join(
        f"__attribute__((noipa)) void {name}(void) {{ sink += 7; }}\n" for name in ("one", "two")) +
        "int main(void) { one(); two(); }")
    program = full("-O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all", source)
    root = tree({"app": program})
    same(calls(nameless(program), "--sysroot", root)["one or two"], 2)
    assert "counted together" in run(SLEDTRACE, "info", "-i", nameless(program), "--sysroot", root)


def function_that_lacks_a_clone_is_marked() -> None:
    program = full("-O2", CLONES)
    address = listed(program)["split.part.0"]["address"]
    found = rows(record(installed(program), "-x", f"app+{address}"), "--sysroot",
                 tree({"app": program}))
    same((found["split"]["calls_exact"], found["main"]["calls_exact"]), (False, True))


def code_stands_in_for_a_build_id() -> None:
    program, other = installed(full(NO_ID)), installed(changed(NO_ID))
    root = tree({"app": full(NO_ID)})
    hooks = scratch(content=run(SLEDTRACE, "list", "--hooks", "-f", "real_switch", f"{root}/app"))
    for options in ("--hooks", hooks), ("--sysroot", root, "-f", "real_switch"):
        same(calls(record(program, *options)), {"real_switch": 1})
        done = attempt("record", "-o", scratch(), *options, "--", other)
        assert done.returncode == 1 and "another build" in done.stderr, done


def changed_search_path_is_the_same_build() -> None:
    program = build("arm", "gcc", f"{NO_ID} -Wl,-rpath,/built/here", TRAPS)
    content = read(installed(program)).replace(b"/built/here", bytes(11))
    board = tree({"app": scratch(content=content)})
    assert "real_switch" in listed(f"{board}/app", "--sysroot", tree({"app": program}))


def object_keeps_to_its_files() -> None:
    program = installed(full())
    for options, file in (("-f", "*", "--object", "app"), "app"), (("--object", "a*"), "app"), \
            (("--object", os.path.relpath(program)), "app"), \
            (("-f", "qsort", "-f", "puts", "--object", "libc.so*"), "libc.so.6"):
        found = rows(record(program, *options)).values()
        same({row["object"].split("/")[-1] for row in found}, {file})
    done = attempt("record", "-o", scratch(), "--object", "absent", "--", program)
    assert done.returncode == 1 and "--object: no file" in done.stderr, done
    done = attempt("record", "-o", scratch(), "--object", "app", "-f", "puts", "--", program)
    assert done.returncode == 1 and "only the files of --object" in done.stderr, done
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as cat:
        shown = run(SLEDTRACE, "list", "--json", "-p", str(cat.pid), "--object", "cat")
    same([file["path"].split("/")[-1] for file in json.loads(shown)["files"]], ["cat"])


def coroutine_returns_to_its_link() -> None:
    """It returns to a nameless part of glibc, which finds the link at the top of its stack."""
    program = full("-O2 -static", scratch(".c", """#include <ucontext.h>
        static ucontext_t outer, inner; static char stack[65536]; static volatile int sink;
        static void work(void) { sink += 7; }
        int main(void) {
            getcontext(&inner);
            inner.uc_stack = (stack_t){ stack, 0, sizeof(stack) };
            inner.uc_link = &outer;
            makecontext(&inner, work, 0);
            return swapcontext(&outer, &inner) || sink != 7;
        }"""))
    trace = record(tree({"app": objcopy(program, "--strip-all")}) + "/app", "-f", "*")
    shown = run(SLEDTRACE, "info", "-i", trace)
    assert "exited with status 0" in shown, shown
    same(calls(trace, "--sysroot", tree({"app": program}))["work"], 1)


main(
    (counts_are_as_with_symbols, "-O2 -g", TRAPS),
    (counts_are_as_with_symbols, "-O2", CLONES),
    *[(every_view_has_the_names, view) for view in (
        "report", "report --callers real_split", "report --histogram real_call*", "replay",
        *[f"export --format {name}" for name in ("chrome", "flamegraph", "folded", "jsonl")])],
    comparison_names_both_traces,
    (twin_is_found, "-O2 -g", "ID.debug"),
    (twin_is_found, "-O2 -g", "app_unstripped"),
    (twin_is_found, NO_ID, "app"),
    (twin_is_found, NO_ID, "app_unstripped"),
    (another_build_is_refused, "-O2 -g"),
    (another_build_is_refused, NO_ID),
    missing_twin_is_a_warning,
    sleds_are_named,
    folded_functions_have_all_their_names,
    function_that_lacks_a_clone_is_marked,
    code_stands_in_for_a_build_id,
    changed_search_path_is_the_same_build,
    object_keeps_to_its_files,
    coroutine_returns_to_its_link,
)
