#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""sledtrace list -p: it reads the files that are really mapped, or says why it cannot."""
import contextlib
import json
import os
import shutil
import subprocess

from common import (SLEDTRACE, Skip, build, folder, listed, main, read, refuses, same, scratch,
                    shape_names)

NOBODY = {"user": 65534, "group": 65534}


def copy_of(path, suffix=""):
    return shutil.copy(shutil.which(path), scratch(suffix))


def waiter(flags=""):
    return build("x86_64", "gcc", f"-D_GNU_SOURCE -pthread -fpatchable-function-entry=5 {flags}",
                 "programs/waiter.c")


def library(flags="-pg"):
    return build("x86_64", "gcc", f"-O2 -fPIC -shared {flags}")


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          **options) as process:
        yield str(process.pid), process.stdout.readline().decode().strip()


def files_of(pid, **options):
    done = subprocess.run([copy_of(SLEDTRACE), "list", "--json", "-p", pid], check=True,
                          capture_output=True, text=True, **options)
    return {file["path"]: file for file in json.loads(done.stdout)["files"]}, done.stderr


def sleds_in(file):
    return {function["name"] for function in file["functions"] if function["sled"]}


def identity(who):
    if os.getuid():
        raise Skip("needs root")
    os.chmod(folder.name, 0o755)
    return NOBODY if who == "nobody" else {}


def needs_ptrace_of_own_processes():
    yama = "/proc/sys/kernel/yama/ptrace_scope"
    if os.path.exists(yama) and int(read(yama)):
        raise Skip("Yama lets only root inspect a process")


def program_comes_first(flags):
    with running(waiter(flags), env={"LD_PRELOAD": library()}) as (pid, _):
        files, warnings = files_of(pid)
    same((next(iter(files)), warnings), (waiter(flags), ""))
    same(sleds_in(files[waiter(flags)]), {"main", "wait_for_end"})
    if "-static" not in flags:
        same(sleds_in(files[library()]), shape_names())


def thread_id_means_its_process():
    with running(waiter()) as (pid, tid):
        assert pid != tid
        refuses(f"in process {pid} matches", "-p", tid, "-f", "nope")


def main_thread_has_exited():
    with running(waiter(), "exit") as (pid, _):
        same(listed("-p", pid)["wait_for_end"]["sled"], "patchable")


def replaced_files_are_not_mistaken(who):
    options = identity(who)
    if options:
        needs_ptrace_of_own_processes()
    program, loaded = copy_of(waiter(), " odd\nname"), copy_of(library())
    with running(program, env={"LD_PRELOAD": loaded}, **options) as (pid, _):
        os.replace(copy_of(library()), program)
        os.replace(copy_of(library("")), loaded)
        files, warnings = files_of(pid, **options)
    same(sleds_in(files[program.replace("\n", "\\x0a")]), {"main", "wait_for_end"})
    assert any("libc.so" in path for path in files)
    # Only CAP_SYS_ADMIN can open a deleted library, and root in a container may lack it.
    if loaded in files:
        same((who, sleds_in(files[loaded])), ("root", shape_names()))
    else:
        assert f"skipping {loaded}: it was replaced" in warnings, warnings


def other_executable_mappings_are_skipped():
    data = scratch(content="text\n" * 100)
    with running(waiter(), "map", data) as (pid, _):
        files, warnings = files_of(pid)
    same((data in files, warnings), (False, ""))


def no_such_process():
    refuses("there is no process", "-p", read("/proc/sys/kernel/pid_max").decode().strip())


def zombie():
    with subprocess.Popen(["true"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        refuses("zombie", "-p", str(process.pid))


def no_permission():
    options = identity("nobody")
    with running(waiter()) as (pid, _):
        refuses("no permission", "-p", pid, executable=copy_of(SLEDTRACE), **options)


main(
    *[(program_comes_first, flags) for flags in
      ["-pie", "-no-pie", "-static", "-fuse-ld=lld -B/usr/lib/llvm-14/bin"]],
    thread_id_means_its_process,
    main_thread_has_exited,
    (replaced_files_are_not_mistaken, "root"),
    (replaced_files_are_not_mistaken, "nobody"),
    other_executable_mappings_are_skipped,
    no_such_process,
    zombie,
    no_permission,
)
