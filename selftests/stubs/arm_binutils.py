#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
from compare import CALL, CALL_PUSHED, ENTRY, ENTRY_FRAMED, ENTRY_ONLY, EXIT, MOVED, main

ARM = ".syntax unified; .arch armv6; .arm\n"
THUMB = ".syntax unified; .arch armv7-a; .thumb\n"
SAVED = "{r0-r8, ip, lr}"
SITE = dict(site=0x2400000, next=0x2400004, size=4, condition=14, call=0x1234, hook=0xb0001040)
AT = 0x2300e04

PLAIN = f"""
    push {SAVED}; ldrd r0, r1, 1f; blx r1; pop {SAVED}; ldr pc, 2f
1:  .word CALL, HOOK
"""


def framed(base, slot, entry_sp):
    return ARM + f"""
        push {SAVED}; adr r0, 1f; ldm r0, {{r0-r4}}; mov r1, sp
        add r2, {base}, r2; add r3, {base}, r3; blx r4; pop {SAVED}; ldr pc, 2f
    1:  .word CALL, 0, {slot}, {entry_sp}, HOOK
    2:  .word CALLEE"""


def branch(name, source, distance, **fields):
    fields = SITE | fields
    return name, "branch", fields | dict(at=fields["site"] + distance), source


def moved(name, halves, source):
    """A Thumb entry whose moved instructions are `halves`."""
    code = sum(half << 16 * i for i, half in enumerate(halves))
    fields = SITE | dict(at=AT, role=ENTRY, thumb=1, resume=MOVED, bytes=code,
                         next=SITE["site"] + 2 * len(halves))
    return "moved " + name, "stub", fields, THUMB + f"""
        push.w {SAVED}; ldrd r0, r1, 2f; ldr.w pc, 1f
    1:  .word HOOK
    2:  .word CALL, 3f + 1
    3:  {source}"""


BACK = f"b.w 3b + {SITE['site'] - AT - 24}"
CASES = [
    moved("cbz and add of pc", [0xb132, 0x447b], f"""cbnz r2, 4f; {BACK} + 16
    4:  addw r3, r3, #6; add.w r3, r3, #0x2400000; {BACK} + 4"""),
    moved("conditional call", [0xbf18, 0x4798], f"""beq.n 4f; ldr.w lr, 5f; bx r3
    4:  {BACK} + 4
    5:  .word NEXT + 1"""),
    moved("b<c> and ldr pc", [0xd010, 0xf8df, 0xf020], f"""it eq; beq.w {BACK[4:]} + 36
        push {{r0, r1}}; ldr.w r0, 4f; ldr.w r0, [r0]; str r0, [sp, #4]; pop {{r0, pc}}
    4:  .word SITE + 36"""),
    ("ARM entry", "stub", SITE | dict(at=AT, role=ENTRY), ARM + f"""
        push {SAVED}; ldrd r0, r1, 1f; ldr pc, 2f
    1:  .word CALL, NEXT
    2:  .word HOOK"""),
    ("entry-only from Thumb", "stub", SITE | dict(at=AT, role=ENTRY_ONLY, thumb=1),
     THUMB + "bx pc; nop; .arm" + PLAIN + "2: .word NEXT + 1"),
    ("exit", "stub", SITE | dict(at=AT, role=EXIT), ARM + PLAIN + "2: .word NEXT"),
    ("__gnu_mcount_nc", "stub",
     SITE | dict(at=AT, role=ENTRY_FRAMED, resume=CALL_PUSHED, thumb=1, callee=0x10301, base=13,
                 return_slot=20, entry_sp=24), framed("sp", 64, 68)),
    ("old mcount", "stub",
     SITE | dict(at=AT, role=ENTRY_FRAMED, resume=CALL, callee=0x10300, base=11, return_slot=-4,
                 entry_sp=4), framed("fp", -4, 4)),
    ("pad", "pad", dict(at=0xb0002000, hook=0xb0000200),
     ARM + f"pop {SAVED}; blx lr; sub lr, pc, #8; b . - 12 - 0x1e00"),
    branch("conditional exit", ARM + "bne . + 0x1000", 0x1000, role=EXIT, condition=1),
]
for odd, start in (0, ""), (2, "nop;"):
    CASES.append((f"Thumb entry at +{odd}", "stub", SITE | dict(at=AT + odd, role=ENTRY, thumb=1),
                  THUMB + f"""
        {start} push.w {SAVED}; ldrd r0, r1, 2f; ldr.w pc, 1f
    1:  .word HOOK
    2:  .word CALL, NEXT + 1"""))
for distance in -0x1fffff8, -8, 0x2000004:
    CASES.append(branch(f"b {distance:#x}", ARM + f"b . + {distance}", distance))
    CASES.append(branch(f"bl {distance:#x}", ARM + f"bl . + {distance}", distance, resume=CALL))
for distance in -0xfffffc, -0x7ff000, -0x3ff1fc, 0xe04, 0x400004, 0x923456, 0x1000002:
    CASES.append(branch(f"b.w {distance:#x}", THUMB + f"b.w . + {distance}", distance, thumb=1))
for odd in 0, 2:
    CASES.append(branch(f"blx at +{odd}", THUMB + f"1: blx 1b - {odd} - 0x923454", -0x923454 - odd,
                        site=0x2400000 + odd, thumb=1, resume=CALL_PUSHED))

main("arm", "arm-linux-gnueabihf-", CASES)
