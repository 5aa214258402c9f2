// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "arch/unwind.h"
#include "arch/x86_64/encode.h"
#include "arch/x86_64/flow.h"
#include "arch/x86_64/machine.h"
#include "arch/x86_64/move.h"
#include "arch/x86_64/parts.h"

#define DWARF_RSP		7
#define DWARF_R11		11
#define DWARF_RIP		16

#define X86_REX_W		0x48
#define X86_GROUP_5		0xff
#define X86_MOVABS		0xb8
#define X86_ENDBR64		0xfa1e0ff3

/* The lengths of a stub's first instruction, and of its call of the hook. */
#define SKIP_RED_ZONE_BYTES	5
#define CALL_HOOK_BYTES		6

static void x86_movabs(struct emitter *out, u32 reg, u64 value)
{
	x86_byte(out, X86_REX_W);
	x86_byte(out, X86_MOVABS + reg);
	emit(out, value, sizeof(value));
}

static void x86_64_thunk(unsigned int argument, u64 value, u64 function, u8 *code)
{
	static const u8 arguments[] = { X86_RDI, X86_RSI, X86_RDX, X86_RCX };
	struct emitter out = { code, 0 };

	emit32(&out, X86_ENDBR64);
	x86_movabs(&out, arguments[argument], value);
	x86_movabs(&out, X86_RAX, function);
	x86_byte(&out, X86_NOTRACK);
	x86_byte(&out, X86_GROUP_5);
	x86_byte(&out, 0xc0 | X86_JMP << 3 | X86_RAX);
}

static void depth_from(struct cfi *cfi, u64 address, u32 depth)
{
	cfi__advance_to(cfi, address);
	cfi__def_cfa_offset(cfi, depth);
}

/* Where the stub in @code takes back %rsi and the red zone. */
static struct code find_leaving(struct code code)
{
	u8 leave[16];
	struct emitter out = { leave, 0 };

	x86_pop(&out, X86_RSI);
	x86_lea(&out, X86_RSP, X86_RSP, RED_ZONE);
	code = code__skip(code,
			  (const u8 *)memmem(code.bytes, code.size, leave, out.here) - code.bytes);
	code.size = out.here;
	return code;
}

static void x86_64_find_moved(const struct site *site, struct code code, struct moved_code *moved)
{
	struct code leaving = find_leaving(code);
	u8 unused[STUB_MAX_BYTES];

	*moved = (struct moved_code){ .out = { unused, code.address } };
	if (site__ends_with_moves(site))
		moved->out.here = leaving.address + leaving.size +
				  (site->role == SITE_ENTRY ? X86_JUMP_BYTES : 0);
	x86_64_emit_moved(moved, site);
	moved->out.next = NULL;
}

/*
 * Once the function has begun, its own tables know its frame, so the moved code poses as its
 * callee. Unwinders look up the byte before a return address. Returns the size of that code.
 */
static size_t describe_moved(struct cfi *cfi, const struct site *site, struct code code)
{
	struct moved_code moved;

	x86_64_find_moved(site, code, &moved);
	for_each_moved_row(row, &moved) {
		bool begun = row->original != site->address || site__is_at_syscall(site);

		depth_from(cfi, row->address, row->borrowed + (begun ? 0 : 8));
		if (begun)
			cfi__val_constant(cfi, DWARF_RIP, row->original + 1);
	}
	return moved.out.here - code.address;
}

static void x86_64_describe_stub(struct cfi *cfi, const struct site *site, struct code code)
{
	bool returns = site__is_call(site) ||
		       (!site__has_frame(site, DWARF_RSP) && !site__is_at_syscall(site));
	u32 base = returns ? 8 : 0, saved = base + RED_ZONE + 8;
	struct code leaving = find_leaving(code);
	u64 pop = leaving.address;

	if (site->role == SITE_BEFORE_SYSCALL)
		code = code__skip(code, describe_moved(cfi, site, code));
	if (returns)
		cfi__offset(cfi, DWARF_RIP, -8);
	else
		cfi__val_constant(cfi, DWARF_RIP,
				  site->role == SITE_AFTER_SYSCALL ? site->address : site->next);
	cfi__def_cfa_offset(cfi, base);
	if (site->resume == RESUME_CHECK_FIRST)
		code = code__skip(code, X86_CHECK_BYTES + X86_JCC_BYTES);
	depth_from(cfi, code.address + SKIP_RED_ZONE_BYTES, saved - 8);
	depth_from(cfi, code.address + SKIP_RED_ZONE_BYTES + 1, saved);
	if (site->role != SITE_ENTRY || site__is_call(site)) {
		depth_from(cfi, pop - 1 - CALL_HOOK_BYTES, saved + 8);
		depth_from(cfi, pop, saved);
	}
	depth_from(cfi, pop + 1, saved - 8);
	depth_from(cfi, pop + leaving.size, base);
	if (site__ends_with_moves(site))
		describe_moved(cfi, site, code);
}

static u64 x86_64_callee(struct code code)
{
	struct insn_flow flow = x86_64_far_flow(code, 0, code__u8(code, 0));

	return flow.kind == INSN_CALL ? flow.target : 0;
}

static size_t x86_64_redirect(struct code code, u64 target, u8 *bytes)
{
	struct emitter out = { bytes, code.address };

	x86_call(&out, target);
	return out.next - bytes;
}

const struct unwind_ops x86_64_unwind_ops = {
	.sp = DWARF_RSP,
	.return_column = DWARF_RIP,
	.pc = DWARF_RIP,
	.scratch = DWARF_R11,
	.contexts = { [UNWINDER_NONGNU] = { 2, 3 }, [UNWINDER_LLVM] = { 9, 18 }, [UNWINDER_GCC] = { 18, 19 } },
	.signal = { .info = 312, .context = 8, .sp = 160, .pc = 168 },
	/* mov %rax, (%rdi); mov %rbx, 8(%rdi); mov %rcx, 16(%rdi) */
	.llvm_getcontext = INSTRUCTIONS(u8, 0x48, 0x89, 0x07, 0x48, 0x89, 0x5f, 0x08, 0x48, 0x89,
					0x4f, 0x10),
	.exception_private = 16,
	.header_mark = INSTRUCTIONS(u32, 0x6474e550),
	.pad_return = PAD_RETURN,
	.return_shift = RETURN_SHIFT,
	/* mov $__NR_rt_sigreturn, %rax; syscall */
	.signal_return = INSTRUCTIONS(u8, 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05),
	.call_reach = 2047U << 20,
	.pad_rows = { { 0, RED_ZONE + 16 }, { 1, RED_ZONE + 8 }, { 9, 0 }, { PAD_RETURN + 6, 8 } },
	.thunk = x86_64_thunk,
	.describe_stub = x86_64_describe_stub,
	.find_moved = x86_64_find_moved,
	.callee = x86_64_callee,
	.redirect = x86_64_redirect,
};
