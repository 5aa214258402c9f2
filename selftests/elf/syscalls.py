#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""A system call is left alone just when its number is shown not to matter."""
from common import build, main, run, same, scratch

WANTED = "157"
HARMLESS = ""


def verdict(arch: str, code: str, flags: str = "") -> str:
    source = scratch(".s", f".globl _start\n{code}\n")
    path = build(arch, "gcc", f"-nostdlib -static {flags}", source)
    return run("./syscalls", path, WANTED).strip()


def after_test(code: str, expected: str) -> None:
    """The call is the target of a branch, so no watch fits."""
    same(verdict("x86_64", f""".type _start, @function
                 _start: mov (%rdi), %rax; {code}; ret
                 1: syscall; ret
                 .size _start, . - _start"""), expected)


def in_stripped_thumb(code: str, expected: str) -> None:
    """As in musl, the function has no unwind table, and no call leads to it."""
    same(verdict("arm", f""".syntax unified; .thumb; .thumb_func
                 _start: b _start; .balign 4; {code}""", "-s"), expected)


def from_outside(own: str, other: str, expected: str) -> None:
    """Another function, or a cold part of its own, jumps to where the number is taken."""
    same(verdict("x86_64", f""".type _start, @function; .type other, @function
                 _start: mov $39, %ebx; {own}
                 1: mov %ebx, %eax; mov $0, %edi; syscall; ret
                 .size _start, . - _start; .space 200, 0x90
                 other: {other}; jmp 1b
                 .size other, . - other"""), expected)


def call(number: str) -> str:
    return f"mov r3, r7; {number}; 1: svc 0; mov r7, r3; bx lr; .balign 4"


main(*[(after_test, *case) for case in [
    ("test %rax, %rax; je 1f", HARMLESS),
    ("adc $-1, %rax; mov %rax, 8(%rsp); je 1f", HARMLESS),
    ("test %eax, %eax; jne 2f; jmp 1f; 2:", HARMLESS),
    ("cmp $1, %eax; je 1f", HARMLESS),
    ("cmp $157, %eax; je 1f", "known unwatched"),
    ("test %rax, %rax; jne 1f", "any unwatched"),
    ("test %rax, %rax; jle 1f", "any unwatched"),
    ("test %rax, %rax; je 1f; jmp 1f", "any unwatched"),
    ("test %al, %al; je 1f", "any unwatched"),
    ("test %rdx, %rax; je 1f", "any unwatched"),
    ("cmp %rdx, %rax; je 1f", "any unwatched"),
    ("test %rdx, %rdx; je 1f", "any unwatched"),
    ("test %rax, %rax; inc %rdx; je 1f", "any unwatched"),
    ("test %rax, %rax; xchg %rax, (%rsi); je 1f", "any unwatched"),
    ("jc 2f; test %rax, %rax; 2: je 1f", "any unwatched"),
]], *[(from_outside, *case) for case in [
    ("", "mov $157, %ebx", "known watched"),
    ("", "mov $110, %ebx", HARMLESS),
    ("", "mov (%rdi), %ebx", "any watched"),
    ("", "nop", "any watched"),
    ("jc other", "nop", HARMLESS),
    ("mov $157, %ebp; jc other", "mov %ebp, %ebx", "known watched"),
]], *[(in_stripped_thumb, *case) for case in [
    (call("mov r7, r2"), "any watched"),
    (call("mov.w r7, #240"), HARMLESS),
    (call("mov.w r7, #157"), "known watched"),
    # A literal that reads as a branch to the call, from nearby and from afar.
    (f"ldr r0, 2f; {call('mov.w r7, #240')}; 2: bne.n 1b; .short 1", HARMLESS),
    (f"{call('mov.w r7, #157')}; .space 400; ldr r0, 2f; bx lr; 2: b.n 1b; .short 1",
     "known watched"),
    ("ldr r0, 2f; bx lr; 2: b.n 1f; .short 1; .space 40; push {r7}; movw r7, #157; 1: svc 0; bx lr",
     "known watched"),
    ("b.n 3f; 4: push {r7, lr}; mov r7, ip; 1: svc 0; pop {r7, pc}; 3: mov.w ip, #157; bl 4b; "
     "ldr r0, 2f; bx lr; .balign 4; 2: b.n 1b; .short 1", "any watched"),
    # One that reads as a load of the call.
    (f".short 0x4801, 0; {call('mov.w r7, #157')}", "known watched"),
    (".short 0x4802, 0; push {r7}; nop; mov.w r7, #157; svc 0; pop {r7}; bx lr", "known watched"),
    # A true literal that reads as a call.
    ("ldr r0, 2f; bx lr; 2: movs r7, #157; svc 0", HARMLESS),
    # A true branch to the call, with another number.
    (f"{call('mov.w r7, #240')}; mov r3, r7; mov r7, r2; b.n 1b", "any unwatched"),
]])
