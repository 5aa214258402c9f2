#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""XRay: entries are paired with exits only where every way out has a sled."""
import re
import struct

from common import (build, disassemble, listed, main, patched, read, run, same, scratch, section,
                    shape_names, sites, tool)

XRAY = "-fxray-instrument -fxray-instruction-threshold=1"
CONDITIONS = "eq ne cs cc mi pl vs vc hi ls ge lt gt le".split()
SLED_BYTES = {"arm": 28, "arm64": 32, "x86_64": 11}


def check_arm_exit(site, insn):
    condition = re.match(r"(?:bx|b|pop)(\w*) ", insn)[1]
    same(site.condition, CONDITIONS.index(condition) if condition else 14)
    same(site.entry_sp, 4 * (insn.count(",") + 1) if insn.startswith("pop") else 0)


def sleds_are_paired(arch, flags):
    path = build(arch, "clang", f"{XRAY} {flags}")
    found, code = sites(path), disassemble(arch, path)
    same(set(found), shape_names())
    for entry, *exits in found.values():
        same((entry.function, entry.role, {site.role for site in exits}),
             (entry.function, "paired", {"exit"}))
        for site in entry, *exits:
            same(site.next - site.address, SLED_BYTES[arch])
            same(site.resume, "return" if code[site.address] == "ret" else "skip")
        for site in exits if arch == "arm" else []:
            check_arm_exit(site, code[site.next])
    same(sum(map(len, found.values())),
         section(path, "xray_instr_map")[2] // (16 if arch == "arm" else 32))


def arm_program():
    return build("arm", "clang", f"{XRAY} -O2 -fno-pic | -no-pie")


def absolute_table_reads_the_same():
    address, offset, size = section(arm_program(), "xray_instr_map")
    table = b""
    for sled, function, kind in struct.iter_unpack("<iiB7x", read(arm_program())[offset:][:size]):
        here = address + len(table)
        table += struct.pack("<IIB7x", here + sled, here + 4 + function, kind)
    same(sites(patched(arm_program(), offset, table)), sites(arm_program()))


def stripping_keeps_the_entries():
    path = scratch()
    run(tool("arm", "strip"), arm_program(), "-o", path)
    same(*({entry.address for entry, *_ in sites(file).values()}
           for file in (path, arm_program())))


def first_function_is_refused(field, value, reason):
    path = patched(arm_program(), section(arm_program(), "xray_instr_map")[1] + field,
                   bytes([value]))
    same(set(sites(path)), shape_names() - {"shape_leaf"})
    assert reason in listed(path)["shape_leaf"]["problem"]


def return_without_a_sled_unpairs_the_entry():
    entry, *_ = sites(arm_program())["shape_early_return"]
    address, offset, _ = section(arm_program(), ".text")
    bxeq_lr = struct.pack("<I", 0x012fff1e)
    found = sites(patched(arm_program(), entry.next - address + offset, bxeq_lr))
    same([site.role for site in found["shape_early_return"]], ["entry"])


def entry_sleds_alone_are_plain(arch):
    path = build(arch, "clang", f"{XRAY} -O2 -fxray-instrumentation-bundle=function-entry |")
    same([[site.role for site in found] for found in sites(path).values()],
         [["entry"]] * len(shape_names()))


def conditional_tail_call_is_not_an_exit():
    path = build("x86_64", "clang", f"{XRAY} -Os |")
    assert any(re.match(r"j(?!mp)\w+ \w+ <shape_tail>", insn)
               for insn in disassemble("x86_64", path).values())
    same([site.role for site in sites(path)["shape_conditional_tail"]], ["entry"])


main(
    *[(sleds_are_paired, *case) for case in [
        ("arm", "-O0 |"),
        ("arm", "-O2 -fno-pic | -static"),
        ("arm", "-Os -fPIC | -shared"),
        ("arm64", "-O0 |"),
        ("arm64", "-O2 -mbranch-protection=standard |"),
        ("x86_64", "-O0 |"),
        ("x86_64", "-O2 -fcf-protection -fPIC | -shared"),
    ]],
    absolute_table_reads_the_same,
    stripping_keeps_the_entries,
    (first_function_is_refused, 10, 3, "unknown version"),
    (first_function_is_refused, 16 + 10, 3, "unknown version"),
    (first_function_is_refused, 8, 1, "damaged"),
    (first_function_is_refused, 16 + 8, 9, "damaged"),
    (first_function_is_refused, 16 + 3, 0x40, "damaged"),
    return_without_a_sled_unpairs_the_entry,
    *[(entry_sleds_alone_are_plain, arch) for arch in SLED_BYTES],
    conditional_tail_call_is_not_an_exit,
)
