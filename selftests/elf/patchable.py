#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""-fpatchable-function-entry: sites agree with objdump, and doubtful ones are refused."""
import re
import struct

from common import (build, disassemble, listed, main, patched, run, same, scratch, section,
                    shape_names, sites, tool)

TABLE = "__patchable_function_entries"
NOP = r"(data16 |cs )*nop|xchg %ax,%ax"


def compile_with(arch, compiler, count, flags="", *sources):
    return build(arch, compiler, f"-O2 -fpatchable-function-entry={count} {flags}", *sources)


def stripped(arch, path):
    output = scratch()
    run(tool(arch, "strip"), path, "-o", output)
    return output


def sites_cover_the_nops(arch, compiler, count, flags):
    path = compile_with(arch, compiler, count, flags)
    found, code = sites(path), disassemble(arch, path)
    same(set(found), shape_names())
    for site, in found.values():
        padded = re.match("bti|endbr64", code[site.start])
        same((site.role, site.resume, site.address, len(site.bytes) // 2),
             ("entry", "skip", site.start + (4 if padded else 0), 5 if arch == "x86_64" else 4))
        same(site.thumb, arch == "arm" and "-marm" not in flags)
        assert all(re.match(NOP, code.get(at, "nop")) for at in range(site.address, site.next))
        assert not re.match(NOP, code[site.next])


def stripping_keeps_the_sites(arch, count, flags):
    path = compile_with(arch, "gcc", count, flags)
    before, after = ({(site.address, site.next, site.thumb) for site, in sites(file).values()}
                     for file in (path, stripped(arch, path)))
    same(after, before)
    same(len(after), len(shape_names()))


def stripped_prefix_nops_are_passed_over(arch, count, flags):
    """Every call runs through the hook, which is among the nops that follow the entry."""
    path = compile_with(arch, "gcc", count, flags)
    before, after = ({site.next: site for site, in sites(file).values()}
                     for file in (path, stripped(arch, path)))
    same(set(after), set(before))
    same(len(after), len(shape_names()))
    for end, site in after.items():
        assert before[end].address <= site.address <= end - len(site.bytes) // 2


def stripped_short_sleds_are_refused(arch, count):
    functions = [f for f in listed(stripped(arch, compile_with(arch, "gcc", count))).values()
                 if f["sled"]]
    same(len(functions), len(shape_names()))
    same({f["method"] for f in functions}, {"none"})


def refused(arch, count, flags, reason):
    path = compile_with(arch, "gcc", count, flags)
    same(sites(path), {})
    assert reason in listed(path)["shape_leaf"]["problem"]


def delay_loop_does_not_lengthen_a_sled(arch, count, nops):
    source = scratch(".c", f"""
        int plain(int x) {{ return x; }}
        void spin(void) {{ for (;;) asm("nop"); }}
        void delay(int n) {{ do asm(".rept {nops}; nop; .endr"); while (--n); }}""")
    same(sites(compile_with(arch, "gcc", count, "-Os -shared", source)), {})


def discarded_functions_are_ignored(flags):
    source = scratch(".c", "int main(void) { return 0; } int unused(int x) { return x; }")
    path = compile_with("arm", "gcc", 2, f"-ffunction-sections -Wl,--gc-sections {flags}", source)
    same(set(sites(path)) - {"unused"}, {"main"})


def damaged_entry(change, problem):
    path = compile_with("arm", "gcc", 2, "-fno-pie -no-pie")
    victim = listed(path)["shape_leaf"]
    address = change(int(victim["address"], 16))
    path = patched(path, section(path, TABLE)[1], struct.pack("<I", address))
    same(set(sites(path)), shape_names() - {"shape_leaf"})
    assert problem in listed(path, "--method", "uprobe")["shape_leaf"]["problem"]


def entry_inside_a_function_is_refused():
    damaged_entry(lambda address: address + 2, "damaged")


def stale_entries_are_ignored():
    for stale in 0, 8, 0xffffffff:
        damaged_entry(lambda _: stale, "Thumb code")


def return_address_users_are_entry_only():
    source = scratch(".c", "int dlsym(void) { return 1; } int plain(void) { return 2; }")
    found = sites(compile_with("arm", "gcc", 2, "-shared", source))
    same((found["dlsym"][0].role, found["plain"][0].role), ("entry-only", "entry"))


main(
    *[(sites_cover_the_nops, *case) for case in [
        ("arm", "gcc", 2, ""),
        ("arm", "gcc", 3, "-Os -static"),
        ("arm", "gcc", 2, "-fPIC -shared"),
        ("arm", "gcc", "5,3", "-fno-pie -no-pie"),
        ("arm", "gcc", 1, "-marm"),
        ("arm", "gcc", "2,1", "-marm"),
        ("armel", "gcc", 1, ""),
        ("nios2", "gcc", 1, ""),
        ("nios2", "gcc", 1, "-static"),
        ("nios2", "gcc", "3,1", "-fPIC -shared"),
        ("arm64", "gcc", 1, ""),
        ("arm64", "gcc", 2, "-mbranch-protection=standard"),
        ("arm64", "gcc", "4,2", "-mbranch-protection=standard"),
        ("arm64", "clang", 2, "-mbranch-protection=standard -fuse-ld=lld-14"),
        ("x86_64", "gcc", 5, ""),
        ("x86_64", "gcc", 5, "-fcf-protection -static"),
        ("x86_64", "gcc", "7,2", "-fcf-protection"),
        ("x86_64", "clang", 5, "-fcf-protection"),
        ("x86_64", "clang", 16, "-fuse-ld=lld-14"),
    ]],
    (stripping_keeps_the_sites, "arm", 2, ""),
    (stripping_keeps_the_sites, "arm", 1, "-marm -static"),
    (stripping_keeps_the_sites, "nios2", 1, ""),
    (stripping_keeps_the_sites, "arm64", 1, "-mbranch-protection=standard"),
    (stripping_keeps_the_sites, "x86_64", 5, "-fcf-protection"),
    *[(stripped_prefix_nops_are_passed_over, *case) for case in [
        ("arm", "3,1", ""),
        ("arm", "4,2", "-marm -fno-pie -no-pie"),
        ("arm64", "3,2", ""),
        ("arm64", "4,2", "-mbranch-protection=standard"),
        ("nios2", "3,1", ""),
        ("x86_64", "7,2", ""),
        ("x86_64", "7,2", "-fcf-protection"),
        ("x86_64", "16,9", "-fno-asynchronous-unwind-tables"),
    ]],
    (stripped_short_sleds_are_refused, "arm", "2,1"),
    (stripped_short_sleds_are_refused, "arm64", "2,2"),
    (stripped_short_sleds_are_refused, "x86_64", "5,2"),
    (refused, "arm", 1, "", "entry=2"),
    (refused, "arm", "3,2", "", "entry=2"),
    (refused, "armel", 2, "-mthumb", "Thumb-1"),
    (refused, "arm64", "1,1", "", "entry=1"),
    (refused, "x86_64", 4, "", "entry=5"),
    (delay_loop_does_not_lengthen_a_sled, "arm", 1, 2),
    (delay_loop_does_not_lengthen_a_sled, "arm", 1, 200),
    (delay_loop_does_not_lengthen_a_sled, "x86_64", 4, 2),
    (discarded_functions_are_ignored, "-pie"),
    (discarded_functions_are_ignored, "-static"),
    entry_inside_a_function_is_refused,
    stale_entries_are_ignored,
    return_address_users_are_entry_only,
)
