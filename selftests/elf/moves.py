#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What else in a file keeps a function's first instructions from moving."""
from common import build, listed, main, run, same, scratch

# A function of four instructions. Where one branch replaces two of them, label 1 is between.
BODIES = {
    "thumb": "push {r4, lr}; 1: subs r0, #1; 2: adds r1, r1, r0; %s; pop {r4, pc}",
    "arm": "push {r4, lr}; 1: subs r0, #1; 2: add r1, r1, r0; %s; pop {r4, pc}",
    "arm64": "sub x0, x0, #1; 1: add x1, x1, x0; 2: add x2, x2, x1; %s; ret",
    "nios2": "addi r4, r4, -1; 1: add r5, r5, r4; 2: add r6, r6, r5; %s; ret",
    "x86_64": "push %%rbx; 1: sub $1, %%rdi; 2: add %%rdi, %%rsi; %s; pop %%rbx; ret",
}


def function(isa, own="nop", other="nop", flags="-shared", before="", frame=True):
    """How 'list' hooks f, which ends with @own, and which is followed by @other."""
    head = {"thumb": ".syntax unified; .thumb", "arm": ".syntax unified; .arm"}.get(isa, "")
    body = BODIES[isa] if frame else BODIES[isa].partition(";")[2]
    text = "\n".join([head, ".text; .global f, g", ".type f, %function", "f: 0:", before,
                      body % own, ".size f, . - f", ".type g, %function", "g:", other, ""])
    if isa == "nios2":
        text = text.replace("%function", "@function").replace(";", "\n")
    path = build("arm" if isa == "thumb" else isa, "gcc", f"-nostdlib {flags}", scratch(".s", text))
    return listed(path, "--method", "patch")["f"]


def refused(isa, reason, own, other="nop", flags="-shared -s"):
    found = function(isa, own, other, flags)
    same(found["method"], "none")
    assert reason in found["problem"], found


def loop_is_refused(isa, own):
    found = function(isa, own, flags="-shared -s", frame=False)
    assert found["method"] == "none" and "loops back" in found["problem"], found


def moved(isa, own, other="nop"):
    found = function(isa, own, other, "-shared -s")
    same((found["method"], found["entry_only"]), ("moved", False))


def label_inside_is_refused(isa, first):
    found = function(isa, before=f"{first}; inner:")
    assert "another symbol" in found["problem"], found


def landing_pad_inside_is_refused(isa):
    table = ".byte 0xff, 0xff, 1, 4, 0, 1, 1b - f, 0"
    if isa == "thumb":
        found = function(isa, before=".fnstart", flags="-shared -s",
                         other=f".personality g; .handlerdata; {table}; .fnend")
    else:
        found = function(isa, before=".cfi_startproc; .cfi_lsda 0x1b, 3f", flags="-shared -s",
                         other=f"ret; .cfi_endproc; .section .gcc_except_table, \"a\"; 3: {table}")
    assert "exception lands" in found["problem"], found


def start_inside_a_frame_is_entry_only(isa):
    found = function(isa, before=".cfi_startproc; .cfi_def_cfa_offset 32", other=".cfi_endproc")
    same((found["method"], found["entry_only"]), ("moved", True))


def compiled(arch, flags, source, *options):
    return listed(build(arch, "gcc", flags, scratch(".c", source)), *options)


def tail_call_of_dlsym_is_entry_only(arch, flags):
    functions = compiled(arch, f"-O2 -fPIC -shared -s {flags}", """
        void *dlsym(void *, const char *); int puts(const char *);
        void *next(const char *name) { return dlsym((void *)-1, name); }
        void *outer(const char *name) { return next(name + 1000); }
        static __attribute__((noipa)) void *hidden(const char *name) { return dlsym(0, name); }
        void *stripped(const char *name) { return hidden(name + 1000); }
        int say(const char *text) { return puts(text + 1000); }""")
    same([functions[name]["entry_only"] for name in ("next", "outer", "stripped", "say")],
         [True, True, True, False])


def computed_goto_is_refused(flags):
    found = compiled("arm", f"-Os -s -rdynamic {flags}", """
        int run(const unsigned char *p) {
            static const int to[] = { &&end - &&end, &&one - &&end, &&two - &&end };
            int n = 0;
        one: n++; goto *(&&end + to[*p++]);
        two: n *= 3; goto *(&&end + to[*p++]);
        end: return n; }
        int main(void) { return 0; }""")["run"]
    assert found["method"] == "none" and "branches into" in found["problem"], found


def switch_that_loops_to_the_entry_is_refused(arch, flags):
    cases = "".join(f"case {i}: v[{i % 5}] = v[{i % 3}]; return {i * i};" for i in range(1, 14))
    found = compiled(arch, f"-O2 {flags}", f"""
        volatile int v[5];
        int run(const unsigned char *p) {{
            for (;;) switch (*p++) {{ case 0: continue; {cases} default: return 0; }} }}
        int main(void) {{ return 0; }}""")["run"]
    assert found["method"] == "none" and "loops back" in found["problem"], found


def jump_shares_the_bytes_that_something_branches_to():
    same(function("x86_64", before="mov %rdi, %rax; 4: cmp $32, %rdx", other="jmp 4b")["method"],
         "moved")


def word_in_fixed_code(gap, odd, method):
    found = function("thumb", other=f"bx lr; .space {gap}; .align 2; .word 1b + {odd}",
                     flags="-no-pie -e g")
    same(found["method"], method)


def short_function_gets_a_uprobe():
    source = scratch(".c", "int zero(void) { return 0; }")
    found = listed(build("x86_64", "gcc", "-O2 -shared -fcf-protection=none", source))["zero"]
    same((found["method"], found["entry_only"]), ("uprobe", False))
    assert "ends before" in found["problem"]


def short_function_takes_its_padding(after, method):
    text = f""".syntax unified; .thumb; .text; .global f; .type f, %function; .align 2
               f: bx lr; .size f, 2; {after}"""
    same(listed(build("arm", "gcc", "-nostdlib -shared -s", scratch(".s", text)))["f"]["method"],
         method)


def no_instruction_is_ruled_out(flags):
    """The mapping symbols of a static program say which of its halfwords start instructions."""
    source = scratch(".cc", "#include <iostream>\n#include <regex.h>\n"
                     "int main() { std::cout << 1.5; regcomp(0, 0, 0); }")
    path = build("arm", "g++", f"-O2 -static {flags}", source)
    counts = run("./readings", path).split()
    same(counts[0], "0")
    assert int(counts[1]) > 10000, counts


def sled_comes_first():
    functions = listed(build("arm", "gcc", "-O2 -fpatchable-function-entry=2"))
    same((functions["shape_leaf"]["method"], functions["_start"]["method"]), ("sled", "moved"))


INSIDE = "branches into"
FAR = ".rept 16; nop; .endr"
# ARM's blx to label 1, and also two Thumb instructions: a wide one starts just before it.
ARM_CALL_AS_THUMB = "nop; .inst.n 0xfa00; 3: .word 0xfb000000 | ((1b - 3b - 10) >> 2 & 0xffffff)"
main(
    (moved, "thumb", "bne 2b", "b.w f"),
    (moved, "thumb", "bl f"),
    (moved, "thumb", "pop {r4, lr}; b 0b"),
    (moved, "arm", "bne 1b", "b f"),
    (moved, "arm64", "cbnz x0, 1b"),
    (moved, "nios2", "bne r4, zero, 1b"),
    (moved, "x86_64", "jne 2b", "jmp 0b"),
    (moved, "thumb", "bne 1b"),
    (moved, "thumb", "bne.w 1b"),
    # What only reads as a branch inside: a literal, a second half, and Thumb taken for ARM.
    (moved, "thumb", "bl g; ldr r0, 3f; pop {r4, pc}; .align 2; 3: b 1b"),
    (moved, "thumb", "bl g; .inst.n 0xf8dd; b 1b"),
    (moved, "thumb", "nop", f"nop; .align 2; {ARM_CALL_AS_THUMB}"),
    (refused, "thumb", INSIDE, "nop", f"bx lr; .align 2; {ARM_CALL_AS_THUMB}"),
    (refused, "thumb", INSIDE, "bl g; ldr r0, 3f; beq 3f; pop {r4, pc}; .align 2; 3: b 1b"),
    (refused, "thumb", INSIDE, "bl g; pop {r4, pc}; b 1b"),
    (refused, "thumb", INSIDE, "bl g; bne 1b"),
    (refused, "thumb", INSIDE, f"{FAR}; bne 1b"),
    (refused, "thumb", INSIDE, "bne 1b; bl g; bne 2b"),
    (refused, "thumb", INSIDE, "bne 1b", "b 2b"),
    (refused, "thumb", INSIDE, "nop", "b 1b"),
    (refused, "thumb", INSIDE, "nop", ".space 9000; b.w 1b"),
    (refused, "thumb", INSIDE, "nop", "nop; .data; .word 1b + 1"),
    (refused, "thumb", INSIDE, "nop", "nop; .data; .word 1b"),
    (refused, "thumb", INSIDE, "adr r2, 3f; bx r2; .align 2; 3: .word 1b + 1 - 3b"),
    (refused, "x86_64", INSIDE, "jne 1b"),
    (refused, "x86_64", INSIDE, "nop", ".fill 900, 1, 0x90; jmp 1b"),
    (refused, "x86_64", INSIDE, "lea 1b(%rip), %rax"),
    (refused, "x86_64", INSIDE, "nop", "lea 1b(%rip), %rax"),
    (refused, "x86_64", INSIDE, "lea 2b(%rip), %rax; add %rsi, %rax; jmp *%rax"),
    (refused, "x86_64", INSIDE, "nop", "nop; .data; .quad 1b"),
    (refused, "x86_64", INSIDE, "nop", "nop; .section .rodata; .align 8; .quad 1b", "-no-pie -e g"),
    (refused, "x86_64", INSIDE, "lea 3f(%rip), %rax",
     "nop; .section .rodata; .align 4; 3: .long 2b - 3b, 1b - 3b"),
    (loop_is_refused, "thumb", f"{FAR}; bne 0b"),
    (loop_is_refused, "arm", f"{FAR}; bne 0b"),
    (loop_is_refused, "arm64", "tbnz x0, 3, 0b"),
    (loop_is_refused, "nios2", "bltu r4, r5, 0b"),
    (loop_is_refused, "x86_64", "jne 0b"),
    (label_inside_is_refused, "thumb", "movs r3, #0"),
    (label_inside_is_refused, "x86_64", "xor %eax, %eax"),
    (landing_pad_inside_is_refused, "thumb"),
    (landing_pad_inside_is_refused, "x86_64"),
    (start_inside_a_frame_is_entry_only, "x86_64"),
    (start_inside_a_frame_is_entry_only, "arm64"),
    (tail_call_of_dlsym_is_entry_only, "arm", "-mthumb"),
    (tail_call_of_dlsym_is_entry_only, "arm", "-marm"),
    (tail_call_of_dlsym_is_entry_only, "arm64", ""),
    (tail_call_of_dlsym_is_entry_only, "x86_64", ""),
    (tail_call_of_dlsym_is_entry_only, "x86_64", "-fno-plt"),
    (tail_call_of_dlsym_is_entry_only, "x86_64", "-fpatchable-function-entry=5"),
    (computed_goto_is_refused, "-fPIE -pie"),
    (computed_goto_is_refused, "-fno-pie -no-pie"),
    (switch_that_loops_to_the_entry_is_refused, "x86_64", "-fno-pie -no-pie -fcf-protection=none"),
    (switch_that_loops_to_the_entry_is_refused, "arm64", "-fno-pie -no-pie"),
    jump_shares_the_bytes_that_something_branches_to,
    (word_in_fixed_code, 100, 0, "none"),
    (word_in_fixed_code, 9000, 1, "none"),
    (word_in_fixed_code, 9000, 0, "moved"),
    short_function_gets_a_uprobe,
    sled_comes_first,
    (short_function_takes_its_padding, "nop; nop", "moved"),
    (short_function_takes_its_padding, "movs r0, #1; bx lr", "none"),
    (short_function_takes_its_padding, "1: nop; bx lr; .data; .word 1b + 1", "none"),
    (short_function_takes_its_padding, ".global g; .type g, %function; g: nop; bx lr", "none"),
    (no_instruction_is_ruled_out, ""),
)
