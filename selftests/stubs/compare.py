# SPDX-License-Identifier: GPL-2.0
"""Compares generated code with what binutils makes of the same instructions."""
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# As in user/arch/site.h.
ENTRY, ENTRY_FRAMED, ENTRY_ONLY, ENTRY_PAIRED, EXIT = range(5)
SKIP, CALL, CALL_PUSHED, COPY, COPY_FIRST, CALL_SLOT, RETURN, MOVED = range(8)


def assemble(prefix, source, address, symbols):
    with tempfile.TemporaryDirectory() as folder:
        def run(tool, *arguments):
            subprocess.run([prefix + tool, *arguments], cwd=folder, check=True)
        Path(folder, "a.s").write_text(f".text\n{source}\nend_of_code:\n")
        run("as", "a.s", "-o", "a.o")
        run("ld", "a.o", "-e", "0", f"-Ttext={address:#x}", "-o", "a.elf",
            *(f'--defsym="{name}"={value:#x}' for name, value in symbols.items()))
        run("objcopy", "-O", "binary", "-j", ".text", "a.elf", "a.bin")
        return Path(folder, "a.bin").read_bytes()


def main(arch, prefix, cases):
    """Each case is (name, "stub" | "branch" | "pad", fields of ./generate, assembly).

    The assembly is linked at the site for a branch and at `at` otherwise. Each
    field is a symbol there, in capitals. Padding before and after it is ignored.
    """
    print("TAP version 13")
    if not shutil.which(prefix + "as"):
        print(f"1..1\nok 1 {arch} # SKIP there is no {prefix}as")
        sys.exit(4)
    print(f"1..{len(cases)}")
    failed = False
    for number, (name, what, fields, source) in enumerate(cases, 1):
        ours = subprocess.run(["./generate", arch, what, *(f"{k}={v}" for k, v in fields.items())],
                              check=True, capture_output=True).stdout
        address = fields["site" if what == "branch" else "at"]
        symbols = {k.upper(): v for k, v in fields.items() if v >= 0}
        skip = address % 16
        theirs = assemble(prefix, f".space {skip}\n{source}", address - skip, symbols)[skip:]
        same = ours == theirs[:len(ours)] and len(theirs) - len(ours) < 4
        if not same:
            print(f"# ours     {ours.hex(' ')}\n# binutils {theirs.hex(' ')}")
        print(f"{'ok' if same else 'not ok'} {number} {arch}: {name}")
        failed |= not same
    sys.exit(int(failed))
