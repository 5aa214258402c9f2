# SPDX-License-Identifier: GPL-2.0
"""Builds the test programs, asks sledtrace and binutils about them, and prints TAP."""
import functools
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
import types

SLEDTRACE = os.environ.get("SLEDTRACE", "sledtrace")
SHAPES = "programs/shapes.c"
PREFIXES = {
    "arm": "arm-linux-gnueabihf",
    "armel": "arm-linux-gnueabi",
    "arm64": "aarch64-linux-gnu",
    "nios2": "nios2-linux-gnu",
    "x86_64": "x86_64-linux-gnu",
}

folder = tempfile.TemporaryDirectory()
numbers = itertools.count()


class Skip(Exception):
    pass


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(command)}: {done.returncode}\n{done.stderr[-2000:]}"
    return done.stdout


def scratch(suffix="", content=None):
    path = f"{folder.name}/f{next(numbers)}{suffix}"
    if content is not None:
        with open(path, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    return path


def read(path):
    with open(path, "rb") as file:
        return file.read()


def tool(arch, name):
    command = f"{PREFIXES[arch]}-{name}"
    if not shutil.which(command):
        raise Skip(f"{command} is not on PATH")
    return command


@functools.cache
def build(arch, compiler, flags, *sources):
    """Flags after a '|' are for linking alone, and then GCC links: no XRay runtime is needed."""
    gcc = tool(arch, "g++" if compiler == "g++" else "gcc")
    command = ["clang", f"--target={PREFIXES[arch]}"] if compiler == "clang" else [gcc]
    flags, separate, link_flags = flags.partition("|")
    sources = sources or [SHAPES]
    output = scratch()
    if separate:
        objects = [scratch(".o") for _ in sources]
        for source, name in zip(sources, objects):
            run(*command, *flags.split(), "-c", source, "-o", name)
        run(gcc, *objects, *link_flags.split(), "-o", output)
    else:
        run(*command, *sources, *flags.split(), "-o", output)
    return output


def shape_names():
    return {"main", *re.findall(r"^SHAPE .*?(shape_\w+)", read(SHAPES).decode(), re.M)}


def sites(path):
    """Each function's sites, by its name."""
    found = {}
    for line in run("./sites", path).splitlines():
        site = types.SimpleNamespace(**json.loads(line))
        found.setdefault(site.function, []).append(site)
    return found


def listed(*arguments):
    """Each function of the first file that 'list --json' shows, by its name."""
    files = json.loads(run(SLEDTRACE, "list", "--json", *arguments))["files"]
    return {function["name"]: function for function in files[0]["functions"]}


def refuses(pattern, *arguments, **options):
    done = subprocess.run([SLEDTRACE, "list", *arguments], capture_output=True, text=True,
                          **options)
    assert done.returncode > 0 and re.search(pattern, done.stderr), done


def disassemble(arch, path):
    """objdump's text for the instruction at each address, in order."""
    text = run(tool(arch, "objdump"), "-dz", "--no-show-raw-insn", path)
    return {int(address, 16): " ".join(insn.split())
            for address, insn in re.findall(r"^ *([0-9a-f]+):\t(.*)", text, re.M)}


def section(path, name):
    """Its address, file offset and size."""
    text = run("readelf", "-SW", path)
    return [int(n, 16) for n in re.search(rf" {name} +\w+ +(\w+) (\w+) (\w+)", text).groups()]


def patched(path, offset, data):
    content = bytearray(read(path))
    content[offset:offset + len(data)] = data
    return scratch(content=content)


def same(got, expected):
    assert got == expected, f"got {got}\nexpected {expected}"


def main(*tests):
    """Runs each test: a function, or a tuple of one and its arguments."""
    failed = skipped = 0
    print(f"TAP version 13\n1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        function, *arguments = test if isinstance(test, tuple) else (test,)
        name = " ".join([function.__name__.replace("_", " "), *map(str, arguments)])
        name = name.replace("#", "")
        try:
            function(*arguments)
            print(f"ok {number} {name}", flush=True)
        except Skip as reason:
            skipped += 1
            print(f"ok {number} {name} # SKIP {reason}")
        except Exception:
            failed += 1
            print(re.sub("^", "# ", traceback.format_exc().rstrip(), flags=re.M))
            print(f"not ok {number} {name}")
    sys.exit(1 if failed else 4 if skipped == len(tests) else 0)
