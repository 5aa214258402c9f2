#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Symbols and DWARF in all the forms that build systems give them, and the names of Rust."""
import contextlib
import functools
import glob
import http.server
import lzma
import os
import random
import shutil
import subprocess
import sys
import threading
from typing import Iterator

sys.path.append("../elf")
from common import SLEDTRACE, Skip, build, listed, main, read, run, same, scratch  # noqa: E402
from recording import (attempt, by_build_id, calls, installed, objcopy, record, rows,  # noqa: E402
                       tree)

SOURCES = {
    "types.h": "typedef long count_t; struct pool { count_t used, size; struct pool *next; };",
    "main.c": '#include "types.h"\nstruct pool pool; count_t scale(count_t, double);\n'
              "__attribute__((noinline)) int twice(int n) { return 2 * n + pool.used; }\n"
              "int main(int argc, char **argv) { return scale(twice(argc + 4), 1.5) != 15; }",
    "scale.c": '#include "types.h"\nextern struct pool pool;\n\n'
               "count_t scale(count_t count, double factor) { return count * factor + pool.size; }",
}
# A package keeps job's type unit with only one of the two files. main.cc only declares queue.
TYPED_SOURCES = {
    "job.h": "#include <string>\nenum class state : short { idle, busy = -2 }; struct queue;\n"
             "namespace work { struct span { int from, to; }; }\n"
             "typedef struct job { work::span spans[2]; state now; std::string name;\n"
             "queue *in; } job_t;",
    "main.cc": '#include "job.h"\nextern queue all; int finish(const job_t *, work::span);\n'
               "int start(const job_t *job, work::span part) { return finish(job, part); }\n"
               'int main() { job_t job{{{1, 2}, {3, 4}}, state::busy, "mill", &all};\n'
               "return start(&job, {5, 6}) != 17; }",
    "finish.cc": '#include "job.h"\nstruct queue { long length; } all{7};\n'
                 "int finish(const job_t *job, work::span part)\n"
                 "{ return job->spans[1].to + job->in->length + part.to; }",
}
SEED, ROUNDS = int(os.environ.get("FUZZ_SEED", 1)), 20 * int(os.environ.get("FUZZ_SCALE", 1))


def compiled(command: str) -> str:
    """The program app, in a folder of its own that also has any .dwo files."""
    folder = tree({name: scratch(content=text) for name, text in SOURCES.items()})
    subprocess.run(f"{command} -O1 -g -c main.c scale.c && gcc main.o scale.o -o app", shell=True,
                   check=True, cwd=folder)
    return f"{folder}/app"


@functools.cache
def plain() -> str:
    return compiled("gcc")


def has_values_and_lines(program: str, *options: str) -> None:
    trace = record(program, "-f", "scale", "-f", "twice", "--args", "*", *options)
    shown = run(SLEDTRACE, "replay", "-i", trace)
    assert "scale(count=10, factor=1.5) = 15" in shown and "twice(n=5) = 10" in shown, shown
    same({name: (os.path.basename(row["file"]), row["line"])
          for name, row in rows(trace, "--lines", *options).items()},
         {"scale": ("scale.c", 4), "twice": ("main.c", 3)})


def lacks_values(program: str, cause: str, *options: str) -> None:
    done = attempt("record", "-o", scratch(), "-f", "scale", "--args", "scale", *options, "--",
                   program)
    assert done.returncode == 1 and cause in done.stderr, done


def with_mini_debug_info(packed: bytes) -> str:
    return objcopy(plain(), "-S", "--add-section", f".gnu_debugdata={scratch(content=packed)}")


def mini_debug_info_has_names() -> None:
    packed = lzma.compress(read(objcopy(objcopy(plain(), "--only-keep-debug"), "-S", "-K",
                                        "twice")))
    same(calls(record(with_mini_debug_info(packed), "-f", "twice")), {"twice": 1})
    done = attempt("list", with_mini_debug_info(packed[:-40]))
    assert not done.returncode and "MiniDebugInfo" in done.stderr, done
    assert "twice" not in done.stdout


def mini_debug_info_is_read(options: str) -> None:
    packed = subprocess.check_output(["xz", "-c", *options.split(), plain()])
    assert {"twice", "scale"} <= listed(with_mini_debug_info(packed)).keys()


def damaged_mini_debug_info_does_no_harm() -> None:
    packed, chance = lzma.compress(read(plain())), random.Random(SEED)
    for _ in range(ROUNDS):
        at = chance.randrange(chance.choice((40, len(packed))))
        mutant = packed[:at] + chance.randbytes(1) + packed[at + 1:]
        assert attempt("list", "-f", "main", with_mini_debug_info(mutant)).returncode in (0, 1)


def zstd_sections_are_read() -> None:
    has_values_and_lines(objcopy(plain(), "--compress-debug-sections=zstd"))


def take_dwo_files(program: str) -> list[str]:
    """Moves them away, and gives their new paths."""
    folder = tree({})
    return [shutil.move(path, folder) for path in glob.glob(f"{os.path.dirname(program)}/*.dwo")]


def dwo_files_are_read(compiler: str) -> None:
    program = compiled(f"{compiler} -gsplit-dwarf")
    has_values_and_lines(program)
    moved = take_dwo_files(program)
    lacks_values(program, "split DWARF")
    has_values_and_lines(program, "--sysroot", tree({
        os.path.basename(path): objcopy(path, "--compress-debug-sections=zstd") for path in moved}))


def packaged(compiler: str, packager: str) -> str:
    program = compiled(f"{compiler} -gsplit-dwarf")
    run(packager, "-o", f"{program}.dwp", *take_dwo_files(program))
    return program


def dwp_file_is_read(compiler: str, packager: str) -> None:
    program = packaged(compiler, packager)
    has_values_and_lines(program)
    has_values_and_lines(installed(program), "--sysroot", os.path.dirname(program))


def with_type_units(compiler: str, packager: str) -> str:
    folder = tree({name: scratch(content=text) for name, text in TYPED_SOURCES.items()})
    subprocess.run(f"{compiler} -g -gsplit-dwarf -fdebug-types-section -c main.cc finish.cc && "
                   "g++ main.o finish.o -o app", shell=True, check=True, cwd=folder)
    if packager:
        run(packager, "-o", f"{folder}/app.dwp", *take_dwo_files(f"{folder}/app"))
    return f"{folder}/app"


TYPED_OPTIONS = ("-f", "start", "-f", "finish", "--args",
                 "*@job->spans[1].to,job->now,job->name,job->in->length,part")


def type_units_are_read(compiler: str, packager: str) -> None:
    trace = record(with_type_units(compiler, packager), *TYPED_OPTIONS)
    shown = run(SLEDTRACE, "replay", "-i", trace)
    assert shown.count('(job->spans[1].to=4, job->now=busy, job->name="mill", job->in->length=7, '
                       "part.from=5, part.to=6)") == 2, shown


def damaged_type_units_do_no_harm() -> None:
    program, chance = with_type_units("clang++", "llvm-dwp"), random.Random(SEED)
    original = read(f"{program}.dwp")
    index = original.index(read(objcopy(f"{program}.dwp", "-O", "binary", "-j", ".debug_tu_index",
                                        "--set-section-flags", ".debug_tu_index=alloc")))
    for _ in range(ROUNDS):
        mutant = bytearray(original)
        for _ in range(8):
            at = chance.randrange(chance.choice((0, index)), len(mutant))
            mutant[at] = chance.choice((0, 255, chance.randrange(256)))
        shutil.move(scratch(content=mutant), f"{program}.dwp")
        done = attempt("list", "--hooks", "-f", "start", "-f", "finish", program)
        assert done.returncode in (0, 1), done


def damaged_package_does_no_harm() -> None:
    program, chance = packaged("clang", "llvm-dwp"), random.Random(SEED)
    original, trace = read(f"{program}.dwp"), record(program, "-f", "scale")
    for _ in range(ROUNDS):
        mutant = bytearray(original)
        for _ in range(8):
            mutant[chance.randrange(len(mutant))] = chance.choice((0, 255, chance.randrange(256)))
        shutil.move(scratch(content=mutant), f"{program}.dwp")
        same(attempt("report", "--lines", "-i", trace).returncode, 0)


def dwz_file_is_found(link: str) -> None:
    program, other, shared = compiled("gcc"), compiled("gcc -fno-plt"), scratch()
    run("dwz", "-m", shared, "-M", link, program, other)
    files = {by_build_id(program): objcopy(program, "--only-keep-debug")}
    lacks_values(installed(program), "from dwz", "--sysroot", tree(files))
    has_values_and_lines(installed(program), "--sysroot",
                         tree({**files, "usr/lib/debug/.dwz/shared.debug": shared}))


@contextlib.contextmanager
def debuginfod(program: str, debug_file: str) -> Iterator[list[str]]:
    """A server on loopback that has one debug file. Yields the list of what it is asked for."""
    build_id, asked = "".join(by_build_id(program).removesuffix(".debug").split("/")[-2:]), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.append(self.path)
            content = read(debug_file) if self.path == f"/buildid/{build_id}/debuginfo" else b""
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_: object) -> None:
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        os.environ.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}",
                          DEBUGINFOD_CACHE_PATH=scratch(), no_proxy="127.0.0.1")
        try:
            yield asked
        finally:
            del os.environ["DEBUGINFOD_URLS"]
            server.shutdown()


def debuginfod_is_asked() -> None:
    program = installed(plain())
    trace = record(program)
    with debuginfod(plain(), objcopy(plain(), "--only-keep-debug")) as asked:
        same(calls(trace)["scale"], 1)
        has_values_and_lines(program)
        same(len(asked), 1)


def debuginfod_is_not_believed() -> None:
    trace = record(installed(plain()))
    with debuginfod(plain(), compiled("gcc -fno-inline -fcf-protection")) as asked:
        assert "scale" not in calls(trace) and asked


RUST = {
    "_ZN4shop5price17h9a1c0de5b2f47368E": "shop::price",
    "_ZN42_$LT$shop..Cart$u20$as$u20$shop..Total$GT$5total17h0f6b83d2c47e1a95E.llvm.123":
        "<shop::Cart as shop::Total>::total",
    "_RNvCs1234_4shop3tax": "shop::tax",
    "_RNvXCs1234_4shopNtCs1234_4shop4CartNtCs1234_4shop5Count5count":
        "<shop::Cart as shop::Count>::count",
}


def rust_names_are_read() -> None:
    source = "".join(f'int f{i}(int) asm("\\"{symbol}\\""); int f{i}(int n) {{ return n + {i}; }}\n'
                     for i, symbol in enumerate(RUST))
    program = build("x86_64", "gcc", "",
                    scratch(".c", source + "int main() { return f0(f1(f2(f3(-6)))); }"))
    for name in RUST.values():
        same(list(listed(program, "-f", name)), [name])
    same(calls(record(program, "-f", "*shop::*")), dict.fromkeys(RUST.values(), 1))


def rust_program_is_traced() -> None:
    program = scratch()
    source = scratch(".rs",
                     "#[inline(never)] fn price(n: u32) -> u32 { n * 3 } fn main() { price(2); }")
    if not shutil.which("rustc") or subprocess.run(["rustc", "-V"], capture_output=True).returncode:
        raise Skip("rustc is not installed")
    run("rustc", "--crate-name", "shop", source, "-o", program)
    same(calls(record(program, "-f", "shop::price")), {"shop::price": 1})


main(
    mini_debug_info_has_names,
    *[(mini_debug_info_is_read, options)
      for options in ("-9 -C sha256", "-C none", "-T2 --block-size=3000 -C crc32")],
    damaged_mini_debug_info_does_no_harm,
    zstd_sections_are_read,
    *[(dwo_files_are_read, compiler) for compiler in ("gcc", "gcc -gdwarf-4", "clang")],
    (dwp_file_is_read, "gcc -gdwarf-4", "dwp"),
    (dwp_file_is_read, "clang", "llvm-dwp"),
    *[(type_units_are_read, *way) for way in (("g++", ""), ("g++ -gdwarf-4", "dwp"),
                                              ("clang++", ""), ("clang++", "llvm-dwp"))],
    damaged_package_does_no_harm,
    damaged_type_units_do_no_harm,
    (dwz_file_is_found, "/usr/lib/debug/.dwz/shared.debug"),
    (dwz_file_is_found, "../../.dwz/shared.debug"),
    debuginfod_is_asked,
    debuginfod_is_not_believed,
    rust_names_are_read,
    rust_program_is_traced,
)
