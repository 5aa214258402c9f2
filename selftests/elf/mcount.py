#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""-pg: the call is found in every function, and so is the saved return address."""
import re
import struct
import subprocess

import frames
from common import (SHAPES, build, disassemble, listed, main, run, same, scratch, shape_names,
                    sites, tool)

LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os"]
HARDENED = "-fstack-protector-all -fstack-clash-protection"
LLD = "-fuse-ld=lld-14"


def check_call(code, site):
    insn = code[site.address]
    assert re.match(r"(addr32 )?(bl|call)", insn), insn
    same(site.next, min(address for address in range(site.address + 1, site.address + 16)
                        if address in code))
    target = re.search(r"([0-9a-f]+) <", insn)
    if target:
        same(site.callee & ~1 if insn.startswith("bl") else site.callee, int(target[1], 16))
    if site.thumb or site.base == 13:
        same(site.callee & 1, site.thumb ^ insn.startswith("blx"))


def every_shape_has_exits(arch, compiler, flags):
    path = build(arch, compiler, f"-g -pg {flags}")
    found, code, rows = sites(path), disassemble(arch, path), frames.read_rows(arch, path)
    same(set(found), shape_names())
    for site, in found.values():
        same((site.function, site.role),
             (site.function, "entry" if "-mfentry" in flags else "framed"))
        check_call(code, site)
        frames.check(arch, rows, site)
        if arch == "arm64" and "pac-ret" in flags:
            same(site.signing, 2 if "b-key" in flags else 1)
        else:
            same(site.signing, 0)


def stack_pointer_matches_a_run(arch, compiler, flags):
    """Call-frame information that counts from the frame pointer says nothing of the SP."""
    path = build(arch, compiler, f"-g -pg -fno-omit-frame-pointer {flags} | -static", SHAPES,
                 "programs/probe.S")
    emulator = {"arm": ["qemu-arm"], "arm64": ["qemu-aarch64"], "x86_64": []}[arch]
    output = subprocess.run([*emulator, path], stdout=subprocess.PIPE, check=True).stdout
    calls = {words[0] & ~1 if arch == "arm" else words[0]: words[1:]
             for words in struct.iter_unpack("<4I" if arch == "arm" else "<4Q", output)}
    rows, compared = frames.read_rows(arch, path), 0
    for site, in sites(path).values():
        sp, first, second = calls[site.next]
        cfa = frames.row_at(rows, site.address)[0]
        if cfa == "exp" or frames.cfa_rule(cfa)[0] == frames.STACK_POINTERS[arch]:
            continue
        base, offset = frames.cfa_rule(cfa)
        if site.base == frames.STACK_POINTERS[arch]:
            same((site.function, sp + site.entry_sp + (8 if arch == "x86_64" else 0)),
                 (site.function, (second if base == 11 else first) + offset))
            compared += 1
    assert compared >= 10, compared


def nios2_site_ends_the_sequence(flags):
    path = build("nios2", "gcc", f"-pg {flags}")
    found, code = sites(path), disassemble("nios2", path)
    same(set(found), shape_names())
    for site, in found.values():
        same((code[site.start], code[site.address], site.role, site.resume, site.next),
             ("mov r8,ra", "mov ra,r8", "entry", "copy-first", site.address + 4))
        assert code[site.address - 4].startswith("call")


def arm_function(prologue):
    source = scratch(".s", f"""
        .syntax unified; .thumb; .globl f; .type f, %function
        f: {prologue}; push {{lr}}; bl __gnu_mcount_nc; bx lr
        .size f, . - f""")
    return build("arm", "gcc", "-shared -nostdlib", source)


def unproven_frame_is_entry_only(prologue):
    function = listed(arm_function(prologue))["f"]
    same((function["sled"], function["entry_only"]), ("pg", True))
    assert "return address" in function["problem"]


def proven_frame(prologue, base, return_slot, entry_sp):
    site, = sites(arm_function(prologue))["f"]
    same((site.role, site.base, site.return_slot, site.entry_sp),
         ("framed", base, return_slot, entry_sp))


def short_call_is_refused():
    function = listed(build("arm", "clang", "-O2 -pg -mthumb -mlong-calls -fno-pic | -no-pie "
                            "-Wl,--defsym=mcount=__gnu_mcount_nc -static"))["shape_leaf"]
    same((function["sled"], function["method"]), ("pg", "moved"))
    assert "-mlong-calls" in function["problem"]


def shadow_call_stack_is_entry_only():
    path = build("arm64", "gcc", "-O2 -pg -fsanitize=shadow-call-stack -ffixed-x18 "
                 "-fno-exceptions |")
    same({site.role for site, in sites(path).values()}, {"entry-only"})


def far_call_through_a_veneer():
    gap = scratch(".s", '.text; .space 20 << 20; .section .note.GNU-stack, "", %progbits')
    path = build("arm", "gcc", "-O2 -pg -static", SHAPES, gap)
    assert re.search("mcount.*veneer", run(tool("arm", "nm"), path))
    same({name for name, (site,) in sites(path).items() if site.role == "framed"}, shape_names())


def best_sled_wins(flags, expected):
    same(listed(build("arm", "gcc", f"-O2 -pg {flags}"))["shape_leaf"]["sled"], expected)


main(
    *[(every_shape_has_exits, "arm", "gcc", f"{level} {isa}")
      for level in LEVELS for isa in ["-mthumb", "-marm"]],
    *[(every_shape_has_exits, arch, compiler, level) for level in ["-O0", "-O2", "-Os"]
      for arch in ["arm64", "x86_64"] for compiler in ["gcc", "clang"]],
    *[(every_shape_has_exits, *case) for case in [
        ("arm", "gcc", "-O2 -static"),
        ("arm", "gcc", "-O2 -marm -static"),
        ("arm", "gcc", "-O2 -fno-pie -no-pie -mlong-calls -fno-plt -Wl,--long-plt"),
        ("arm", "gcc", "-O2 -fPIC -shared -fno-omit-frame-pointer"),
        ("arm", "gcc", f"-O2 {HARDENED}"),
        ("arm", "gcc", f"-O2 -marm {HARDENED}"),
        ("arm", "gcc", "-O2 -mcpu=cortex-a15 -mfpu=neon"),
        ("arm", "gcc", "-O2 -marm -mcpu=cortex-a15"),
        ("arm", "gcc", "-O2 -marm -mapcs-frame"),
        ("armel", "gcc", "-O2"),
        ("armel", "gcc", "-Os -march=armv7-a -mthumb"),
        ("arm", "clang", "-O0 -fPIC -shared"),
        ("arm", "clang", "-O2 -fPIC -shared"),
        ("arm", "clang", "-O0 -mthumb -meabi gnu"),
        ("arm", "clang", f"-O2 -mthumb -meabi gnu {LLD}"),
        ("arm64", "gcc", "-O2 -static"),
        ("arm64", "gcc", "-O2 -fno-plt -fPIC -shared"),
        ("arm64", "gcc", f"-O2 {HARDENED} -mbranch-protection=pac-ret+bti"),
        ("arm64", "gcc", "-O2 -mbranch-protection=pac-ret+b-key"),
        ("arm64", "clang", f"-O2 -mbranch-protection=pac-ret+bti {LLD}"),
        ("x86_64", "gcc", "-O2 -static"),
        ("x86_64", "gcc", "-O2 -fno-pie -no-pie -fcf-protection -Wl,-z,ibtplt"),
        ("x86_64", "gcc", f"-O2 {HARDENED} -mavx512f"),
        ("x86_64", "gcc", "-O2 -mfentry -fcf-protection"),
        ("x86_64", "clang", "-O2 -mfentry"),
        ("x86_64", "clang", f"-O2 -mavx2 -fPIC -shared {LLD}"),
    ]],
    *[(stack_pointer_matches_a_run, *case) for case in [
        ("arm", "gcc", "-O2 -marm"),
        ("arm", "clang", "-O2"),
        ("arm", "clang", "-O2 -mthumb -meabi gnu"),
        ("arm64", "clang", "-O2"),
        ("x86_64", "gcc", "-O2"),
        ("x86_64", "clang", "-O0"),
    ]],
    *[(nios2_site_ends_the_sequence, flags)
      for flags in ["-O0", "-O2 -static", "-O2 -fpic -shared", "-Os -fPIC -shared"]],
    *[(unproven_frame_is_entry_only, prologue) for prologue in [
        "push {r4, lr}; sub sp, sp, r0",
        "push {r4, lr}; cmp r0, #0; it eq; subeq sp, #8",
        "push {r4, lr}; 1: sub sp, #8; subs r0, #1; bne 1b",
        "push {r4, lr}; cmp r0, #0; beq 1f; sub sp, #8; 1: nop",
        "cmp r0, #0; beq 1f; str lr, [sp, #-8]; 1: nop",
        "push {r4, lr}; itt eq; movweq r4, #999; subeq sp, #8",
        "str lr, [r0]",
        "mov r4, lr; mov lr, r0",
        "push {r4, lr}; str r0, [sp, #4]",
    ]],
    (proven_frame, "push {r4, lr}; 1: subs r0, #1; bne.w 1b", 13, 8, 12),
    (proven_frame, "push {r4, lr}; ite eq; moveq r4, #1; movwne r4, #999; sub sp, #8", 13, 16, 20),
    (proven_frame, "nop", 13, 0, 4),
    (proven_frame, "strd r4, lr, [sp, #-16]!; vpush {d8-d9}", 13, 24, 36),
    (proven_frame, "push {r7, lr}; movw r3, #4; movt r3, #1; sub sp, sp, r3", 13, 65548, 65552),
    (proven_frame, "push {r7, lr}; mov r7, sp; sub sp, sp, r0", 7, 4, 8),
    short_call_is_refused,
    shadow_call_stack_is_entry_only,
    far_call_through_a_veneer,
    (best_sled_wins, "-fpatchable-function-entry=2", "patchable"),
    (best_sled_wins, "-fpatchable-function-entry=1", "pg"),
)
