# SPDX-License-Identifier: GPL-2.0
"""Compares the frames that sledtrace decodes with the compiler's call-frame information."""
import bisect
import re

from common import run, same, tool

STACK_POINTERS = {"arm": 13, "armel": 13, "arm64": 31, "x86_64": 7}
NUMBERS = {"sp": 31, "rbp": 6, "rsp": 7}


def read_rows(arch, path):
    """Sorted (address, CFA rule, return address rule), as readelf interprets them."""
    rows = {}
    text = run(tool(arch, "readelf"), "--debug-dump=frames-interp", path)
    for block in text.split("\n\n"):
        start = re.search(r" FDE .*pc=(\w+)\.\.", block)
        if not start:
            continue
        rows[int(start[1], 16)] = {"x86_64": ("rsp+8", "c-8"), "arm64": ("sp+0", "u")}.get(
            arch, ("r13+0", "u"))
        lines = [re.sub(r" \(\w+\)", "", line).split() for line in block.strip().splitlines()[1:]]
        for line in lines[1:]:
            row = dict(zip(lines[0], line))
            rows[int(row["LOC"], 16)] = row["CFA"], row.get("ra", "u")
    return sorted((address, *rules) for address, rules in rows.items())


def row_at(rows, address):
    return rows[bisect.bisect(rows, (address + 1,)) - 1][1:]


def cfa_rule(cfa):
    name, offset = re.fullmatch(r"(\w+)([+-]\d+)", cfa).groups()
    return NUMBERS[name] if name in NUMBERS else int(name[1:]), int(offset)


def check(arch, rows, site):
    cfa, saved = row_at(rows, site.address)
    # The CFA is the entry SP, except that x86 counts it from before the call's push.
    bias = 8 if arch == "x86_64" else 0
    # No compiler describes the 'push {lr}' before __gnu_mcount_nc.
    pushed = 4 if site.resume == "call-pushed" else 0

    if saved == "u" and pushed:
        same((site.function, site.base, site.return_slot), (site.function, 13, 0))
    else:
        same((site.function, f"c{site.return_slot - site.entry_sp - bias:+}"),
             (site.function, saved))
    if cfa != "exp" and cfa_rule(cfa)[0] == site.base:
        extra = pushed if site.base == STACK_POINTERS[arch] else 0
        same((site.function, site.entry_sp + bias), (site.function, cfa_rule(cfa)[1] + extra))
