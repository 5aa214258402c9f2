#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
from compare import (CALL, CALL_SLOT, ENTRY, ENTRY_FRAMED, ENTRY_ONLY, ENTRY_PAIRED, EXIT, MOVED,
                     RETURN, main)

SITE = dict(site=0x42400000, next=0x42400005, size=5, call=0x1234, hook=0x7f00b0001040,
            at=0x3f00fc45)
PG = SITE | dict(role=ENTRY_FRAMED, resume=CALL, callee=0x42401000)
ENTER = "lea -128(%rsp), %rsp; push %rsi\n"
LEAVE = "pop %rsi; lea 128(%rsp), %rsp\n"
DWARF = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split()


def called(name, fields, stack_pointer, resume):
    return name, "stub", fields, f"""{ENTER}
        lea {stack_pointer}, %rsi; push $CALL; call *1f(%rip); pop %rsi; {LEAVE} {resume}
    1:  .quad HOOK"""


CASES = [
    ("entry", "stub", SITE | dict(role=ENTRY), f"""{ENTER}
        lea 1f(%rip), %rsi; jmp *(%rsi)
    1:  .quad HOOK; .long CALL; {LEAVE} jmp NEXT"""),
    called("entry-only", SITE | dict(role=ENTRY_ONLY), "136(%rsp)", "jmp NEXT"),
    called("XRay entry", SITE | dict(role=ENTRY_PAIRED), "136(%rsp)", "jmp NEXT"),
    called("XRay exit", SITE | dict(role=EXIT, resume=RETURN), "136(%rsp)", "ret"),
    called("__fentry__", PG | dict(role=ENTRY, base=7), "144(%rsp)", "jmp CALLEE"),
    called("mcount through the GOT", PG | dict(resume=CALL_SLOT, base=7, entry_sp=40), "184(%rsp)",
           "jmp *CALLEE(%rip)"),
    called("moved jrcxz and jne",
           SITE | dict(role=ENTRY_ONLY, resume=MOVED, bytes=0x50_2075_10e3), "136(%rsp)",
           "jrcxz 2f; jmp 3f; 2: jmp SITE + 0x12; 3: jne SITE + 0x24; push %rax; jmp NEXT"),
    ("pad", "pad", dict(at=0x70002000, hook=0x70000200, destination=0x6f000008), """
    1:  pop %rsi; lea 136(%rsp), %rsp; notrack call *-8(%rsp)
        push DESTINATION(%rip); jmp HOOK; .fill 32 - (. - 1b), 1, 0xcc"""),
    ("jmp back", "branch", SITE, "jmp AT"),
    ("jmp forwards", "branch", SITE | dict(at=0x7f000000), "jmp AT"),
    ("call", "branch", PG, "call AT"),
    ("six-byte call", "branch", PG | dict(size=6, next=SITE["site"] + 6), ".byte 0x67; call AT"),
]
for number, register in enumerate(DWARF):
    for offset in (0, 8, 0x1008) if register != "rsp" else ():
        CASES.append(called(f"mcount, frame at {offset}(%{register})",
                            PG | dict(base=number, entry_sp=offset), f"{offset}(%{register})",
                            "jmp CALLEE"))

main("x86_64", "x86_64-linux-gnu-", CASES)
