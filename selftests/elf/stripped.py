#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Debug files under --sysroot, and hook lists."""
import json
import os
import shutil
import subprocess

from common import (SLEDTRACE, build, listed, main, patched, read, refuses, run, same, scratch,
                    shape_names, tool)


def split(flags="-O2 -Wl,--build-id"):
    """A sysroot that has a stripped usr/bin/app, that file, and its debug file."""
    root, debug = scratch(), f"{scratch()}/app.debug"
    os.makedirs(f"{root}/usr/bin")
    os.mkdir(os.path.dirname(debug))
    full, objcopy = build("arm", "gcc", flags), tool("arm", "objcopy")
    run(objcopy, "--only-keep-debug", full, debug)
    run(objcopy, "--strip-all", f"--add-gnu-debuglink={debug}", full, f"{root}/usr/bin/app")
    return root, f"{root}/usr/bin/app", debug


def put(source, root, place, program):
    build_id = json.loads(run(SLEDTRACE, "list", "--json", program))["files"][0]["build_id"]
    path = f"{root}/{place}".replace("ID", f"{build_id[:2]}/{build_id[2:]}")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    shutil.copy(source, path)


def debug_file_is_found(place, flags="-O2 -Wl,--build-id"):
    root, program, debug = split(flags)
    same({f["symbol"] for f in listed(program, "--sysroot", root).values()}, {None})
    put(debug, root, place, program)
    same(listed(program, "--sysroot", root), listed(build("arm", "gcc", flags)))


def unstripped_copy_is_found():
    _, program, _ = split()
    root = scratch()
    put(build("arm", "gcc", "-O2 -Wl,--build-id"), root, "app", program)
    assert shape_names() <= set(listed(program, "--sysroot", root))


def debug_file_of_another_build_is_refused(place, build_id):
    root, program, _ = split(f"-O2 -Wl,--build-id={build_id}")
    put(split(f"-Os -Wl,--build-id={build_id}")[2], root, place, program)
    refuses("debug file .* is for another build", program, "--sysroot", root)


def damaged_debug_file_is_refused():
    root, program, debug = split()
    put(scratch(content=read(debug)[:900]), root, "usr/bin/app.debug", program)
    refuses("debug file .* is damaged", program, "--sysroot", root)


def missing_sysroot_is_refused():
    refuses("--sysroot: .* is not a folder", split()[1], "--sysroot", scratch())


def dry_run(text, program):
    return subprocess.run([SLEDTRACE, "record", "--dry-run", "--hooks", scratch(content=text), "--",
                           program], capture_output=True, text=True)


def native(flags=""):
    return build("x86_64", "gcc", f"-O0 -Wl,--build-id {flags}")


def odd_names_pass_through_a_hook_list():
    full = patched(native(), read(native()).rindex(b"shape_leaf"), b"a #\\x41\n\xffz")
    program = scratch()
    run("objcopy", "--strip-all", native(), program)
    done = dry_run(run(SLEDTRACE, "list", "--hooks", "-f", "a*z", full), program)
    assert done.stdout.count(" moved ") == 1 and " a #\\x41\\x0a\\xffz\n" in done.stdout, done


def entry_only_passes_through_a_hook_list():
    text = run(SLEDTRACE, "list", "--hooks", "-f", "main", "-f", "_start", native())
    assert "\nentry-only " in text
    assert dry_run(text.replace("function ", "entry-only "), native()).stdout.count(
        "moved entry-only") == 2


def bad_hook_list_is_refused(old, new, message):
    text = run(SLEDTRACE, "list", "--hooks", "-f", "main", native())
    assert old in text
    done = dry_run(text.replace(old, new), native())
    assert done.returncode == 1 and message in done.stderr, done


main(
    (debug_file_is_found, "usr/lib/debug/.build-id/ID.debug"),
    (debug_file_is_found, "usr/lib/debug/usr/bin/app.debug"),
    (debug_file_is_found, "usr/bin/.debug/app.debug"),
    (debug_file_is_found, "usr/bin/app.debug", "-O2 -Wl,--build-id=none"),
    unstripped_copy_is_found,
    (debug_file_of_another_build_is_refused, "usr/lib/debug/.build-id/ID.debug", "sha1"),
    (debug_file_of_another_build_is_refused, "usr/bin/app.debug", "sha1"),
    (debug_file_of_another_build_is_refused, "usr/bin/app.debug", "none"),
    damaged_debug_file_is_refused,
    missing_sysroot_is_refused,
    odd_names_pass_through_a_hook_list,
    entry_only_passes_through_a_hook_list,
    (bad_hook_list_is_refused, "hooks 2", "hooks 3", "reads only versions 1 and 2"),
    (bad_hook_list_is_refused, "sledtrace-hooks", "main", "line 1: a hook list starts with"),
    (bad_hook_list_is_refused, "file ", "file 00", "is for another build of"),
    (bad_hook_list_is_refused, "file ", "file xyz", "line 2: expected 'file BUILD-ID NAME'"),
    (bad_hook_list_is_refused, "file ", "# ", "line 3: a function must follow"),
    (bad_hook_list_is_refused, " main", "", "line 3: expected 'function ADDRESS"),
    (bad_hook_list_is_refused, " 0x", " 0x777", "outside the code"),
)
