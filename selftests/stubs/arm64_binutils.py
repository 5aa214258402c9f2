#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
from compare import CALL, CALL_SLOT, ENTRY, ENTRY_FRAMED, ENTRY_ONLY, EXIT, main

SITE = dict(site=0xaaaab2400000, next=0xaaaab2400004, size=4, call=0x80001234,
            hook=0xffff80001040, at=0xaaaab2300e08)
BL, BLR_X30 = 0x97fffff0, 0xd63f03c0
OPEN = "stp x0, x1, [sp, #-96]!; stp x16, x30, [sp, #16]\n"
CLOSE = "ldp x16, x30, [sp, #16]; ldp x0, x1, [sp], #96\n"


def framed(base, resume, constants):
    return OPEN + f"""
        add x16, {base}; ldr x1, 1f; ldr x0, 1f + 8; add x1, x16, x1; add x16, x16, x0
        ldr x0, 1f + 16; ldr x30, 1f + 24; blr x30
        {CLOSE} {resume}
    1:  .quad {constants}"""


def pg(**fields):
    return SITE | dict(role=ENTRY_FRAMED, resume=CALL, callee=0xaaaab2000400) | fields


CASES = [
    ("entry", "stub", SITE | dict(role=ENTRY), OPEN + f"""
        adr x30, 2f; ldp x0, x1, [x30, #8]; br x1; brk #0
        {CLOSE}
    2:  b NEXT; brk #0
    1:  .quad CALL, HOOK"""),
    ("-pg, from sp", "stub", pg(bytes=BL, base=31, return_slot=8, entry_sp=70000),
     framed("sp, #96", "b CALLEE; brk #0", "8, 70000, CALL, HOOK")),
    ("-pg, from x29, signed with key B", "stub",
     pg(bytes=BL, base=29, return_slot=-8, entry_sp=32, signing=2),
     framed("x29, #0", "b CALLEE; brk #0", "-8, 32, CALL + (2 << 32), HOOK")),
    ("-pg through a register", "stub", pg(bytes=BLR_X30, base=31, return_slot=8, entry_sp=16),
     framed("sp, #96", "ldr x16, 1f + 32; br x16", "8, 16, CALL, HOOK, CALLEE")),
    ("-pg through the GOT", "stub",
     pg(bytes=BLR_X30, resume=CALL_SLOT, base=31, return_slot=8, entry_sp=16),
     framed("sp, #96", "ldr x16, 1f + 32; ldr x16, [x16]; br x16; brk #0",
            "8, 16, CALL, HOOK, CALLEE")),
    ("pad", "pad", dict(at=0xffff80002000, hook=0xffff80000200),
     "1: ldp x0, x1, [sp], #96; blr x30; adr x30, .; b 1b - 0x1e00"),
]
for name, role in ("entry-only", ENTRY_ONLY), ("exit", EXIT):
    CASES.append((name, "stub", SITE | dict(role=role), OPEN + f"""
        ldr x0, 1f; ldr x30, 1f + 8; blr x30
        {CLOSE} b NEXT
    1:  .quad CALL, HOOK"""))
for distance in -0x8000000, -8, 0x7fffffc:
    for name, resume in ("b", 0), ("bl", CALL):
        CASES.append((f"{name} {distance:#x}", "branch",
                      SITE | dict(at=SITE["site"] + distance, resume=resume),
                      f"{name} . + {distance}"))

main("arm64", "aarch64-linux-gnu-", CASES)
