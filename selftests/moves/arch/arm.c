// SPDX-License-Identifier: GPL-2.0
#include "../isa.h"
/* NOLINTNEXTLINE(bugprone-suspicious-include): this is what unwinds stubs in a traced program. */
#include "runtime/ehabi.c"

#define THUMB_STATE	0x20
#define IT_STATE	0x0600fc00
#define VFP_HEADER	8

/* r7 points to data and r6 to code. Only r0-r3 and r12 change before they are pushed. */
static const struct class thumb_classes[] = {
	{ "push", "b410/01ef" },
	{ "push, and use of what it saved", "b510/00ef 4604/0018" },
	{ "push, and use of lr", "b510/00ef 4686/0018" },
	{ "push and pop", "b410 bc10" },
	{ "push and return", "b510 bd10" },
	{ "push.w", "e92d 4110/1eef" },
	{ "str to below sp", "f84d ed04" },
	{ "strd to below sp", "e96d 4502" },
	{ "vpush", "ed2d 8b02/0004" },
	{ "sub from sp", "b081/0007" },
	{ "sub.w from sp", "f5ad 7d00/007e" },
	{ "subw from sp", "f2ad 0d04/00f8" },
	{ "narrow arithmetic", "4000/03db" },
	{ "narrow immediates", "2000/1bff" },
	{ "cmp", "2800/0301" },
	{ "wide arithmetic", "eb00/0013 0000/73f3" },
	{ "movw and movt", "f240/048f 0000/73ff" },
	{ "load and store", "6038/0fc3" },
	{ "wide load and store", "f8c7/0010 0000/30fc" },
	{ "floating point", "ee30/0007 0b00/7007" },
	{ "ldr literal", "4800/03ff" },
	{ "ldr.w literal", "f85f/0080 0000/3ffc" },
	{ "ldrb, ldrh, ldrsb and ldrsh literal", "f81f/01a0 0000/3fff" },
	{ "ldrd literal", "e95f/0080 0100/22ff" },
	{ "vldr literal", "ed1f/00c0 0a00/71ff" },
	{ "pld literal", "f81f/0080 f000/0fff" },
	{ "ldr pc literal", "f85f/0080 f000/0ffc" },
	{ "adr", "a000/03ff" },
	{ "adr.w forwards", "f20f/0400 0000/73ff" },
	{ "adr.w backwards", "f2af/0400 0000/73ff" },
	{ "add of pc", "4478/0003" },
	{ "add of pc to a high register", "44fc" },
	{ "mov from pc", "4678/0003" },
	{ "cbz and cbnz", "b100/0afb" },
	{ "b<c>", "d000/0fff" },
	{ "b<c>.w", "f000/07ff 8000/2fff" },
	{ "b", "4608 e000/07ff" },
	{ "b.w", "f000/07ff 9000/2fff" },
	{ "bx", "4608 4730/0040" },
	{ "return and padding", "4770 bf00" },
	{ "bl", "f000/07ff d000/2fff" },
	{ "push and blx", "b510 f000/07ff c000/2ffe" },
	{ "blx of a register", "b510 47b0" },
	{ "it of anything", "bf08/0070" },
	{ "it of four", "bf01/00fe 2000/1bff 4000/03db 6038/0fc3" },
	{ "cmp and it", "2800/0301 bf04/00f8" },
	{ "it with a cmp", "bf02/007c 2800/0301 3001/03fe 1840/0003" },
	{ "it and return", "2800/0301 bf08/0070 4770" },
	{ "it and b", "bf08/0070 e000/07ff" },
	{ "it and bl", "b510 bf08/0070 f000/07ff d000/2fff" },
	{ "it of literals", "bf01/007e 4800/03ff 4478/0003 a000/03ff f8df 0000/3ffc" },
	{ "loop to the second instruction", "2003 3801 d1fd" },
	{ "loop to the entry", "0840 d1fd" },
	{ "loop after a push", "b510/00ef 3101 0840 d1fc" },
	{ "loop that is entered at its test", "2004 e001 1809 603a/0001 3801 d1fb" },
	{ "loop that leaves by cbz", "0840 b1a0/0058 3101 e7fb" },
	{ "loop that returns in a block", "b510 0840 bf08 bd10 e7fb" },
	{ "loop with literals", "2003 4900/00ff 4479 ed9f 1b10 3801 f47f aff9" },
	{ "loop of 32 bytes",
	  "2003 3101 3202 3303 f100 0c01 f10c 0c01 f10c 0c01 f10c 0c01 3101 3202 3801 d1f0" },
	{ "the longest stub", "4478 bf01/007e ed9f 1b10 ed9f 2b20 ed9f 3b30 f8df f100" },
	{}
};

static const struct verdict thumb_verdicts[] = {
	{ "b510 4604 bd10", .length = 4, .inner = BIT(2) },
	{ "f001 b800", .length = 4 },
	{ "4770 bf00", .length = 4, .inner = BIT(2) },
	{ "b508 f001 f800", .length = 6, .inner = BIT(2), .final_call = true },
	{ "2800 bf01 f100 0001 f100 0001 f100 0001 f100 0001", .length = 20, .inner = BIT(2) },
	{ "4770", .problem = MOVE_SHORT_PROBLEM },
	{ "e010 2000 4770", .problem = MOVE_SHORT_PROBLEM },
	{ "2800 bf04 2001", .problem = MOVE_SHORT_PROBLEM },
	{ "4798 2000", .problem = MOVE_CALL_PROBLEM },
	{ "e8df f000", .problem = MOVE_UNKNOWN_PROBLEM },		/* tbb */
	{ "4487 bf00", .problem = MOVE_UNKNOWN_PROBLEM },		/* add pc, r0 */
	{ "4778 bf00", .problem = MOVE_UNKNOWN_PROBLEM },		/* bx pc */
	{ "4685 2000", .problem = MOVE_UNKNOWN_PROBLEM },		/* mov sp, r0 */
	{ "b510 47f0", .problem = MOVE_UNKNOWN_PROBLEM },		/* blx lr */
	{ "bf08 b410", .problem = MOVE_UNKNOWN_PROBLEM },		/* pusheq */
	{ "bf08 b110", .problem = MOVE_UNKNOWN_PROBLEM },		/* cbz in a block */
	{ "bf04 4770 2000", .problem = MOVE_UNKNOWN_PROBLEM },		/* leaves a block early */
	{ "f85f 0002", .problem = MOVE_UNKNOWN_PROBLEM },		/* reads itself */
	{ "3801 d1fd", .length = 4, .inner = BIT(2) },
	{ "4603 6818 3301 d1fc 4770", .length = 8, .inner = BIT(2) | BIT(4) | BIT(6) },
	{ "4603 6818 d1fd 3301 d1fc 4770", .length = 10, .inner = 0x154 },
	/* These loops cannot move: a call, a push, data, a jump into a block, and no room. */
	{ "b510 4604 4798 d1fc", .length = 4, .inner = BIT(2) },
	{ "4603 b410 d1fd", .length = 4, .inner = BIT(2) },
	{ "4603 6818 4770 d1fc", .length = 4, .inner = BIT(2) },
	{ "4603 6818 bf08 2001 d1fd d1fa", .length = 4, .inner = BIT(2) },
	{ "4603 4478 ed9f 1b10 ed9f 1b10 ed9f 1b10 ed9f 1b10 ed9f 1b10 ed9f 1b10 4478 d1f0",
	  .length = 4, .inner = BIT(2) },
	{ "d0ff 2000", .length = 4, .inner = BIT(2) },
	{ "d0ff f100 0001 d1fd", .problem = MOVE_LOOP_PROBLEM },	/* into an instruction */
	{ "2701 df00", .problem = MOVE_TRAP_PROBLEM },
	{ "de01 2000", .problem = MOVE_TRAP_PROBLEM },
	{ "be00 2000", .problem = MOVE_TRAP_PROBLEM },
	{ "e850 1f00", .problem = MOVE_TRAP_PROBLEM },
	{ "e8d0 1f4f", .problem = MOVE_TRAP_PROBLEM },
	{}
};

static const struct class arm_classes[] = {
	{ "push", "e92d0010/00005fef" },
	{ "str to below sp", "e52de004" },
	{ "strd to below sp", "e16d40f8" },
	{ "vpush", "ed2d8b02/00000004" },
	{ "sub from sp", "e24dd004/000000f8" },
	{ "sub of a rotated number from sp", "e24ddf41/0000003e" },
	{ "arithmetic", "00100000/71e33fe3" },
	{ "shift by a register", "e0100010/01e33363" },
	{ "multiply", "e0000090/00130303" },
	{ "load and store", "05870000/705030fc" },
	{ "adr", "028f0000/70003fff" },
	{ "pc as the first operand", "001f0000/70e03fe3" },
	{ "pc as the second operand", "0010000f/70e33fe0" },
	{ "pc as both", "e09f000f/00003000" },
	{ "add of pc to itself", "008f0000/70000000" },
	{ "mov from pc", "01a0000f/70103000" },
	{ "comparison with pc", "0110000f/70630000" },
	{ "ldr and ldrb literal", "051f0000/70c03ffc" },
	{ "ldrh literal", "015f00b0/70803f0e" },
	{ "ldrsb and ldrsh literal", "e15f00d0/00803f2e" },
	{ "ldrd literal", "014f00d0/70802f0c" },
	{ "vldr literal", "0d1f0a00/70c071ff" },
	{ "load from pc and a register", "e7df0000/00003003" },
	{ "pld literal", "f55ff000/00800fff" },
	{ "ldr pc literal", "051ff000/70800ffc" },
	{ "b", "ea000000/00ffffff" },
	{ "b<c>", "0a000000/70ffffff" },
	{ "bl", "eb000000/00ffffff" },
	{ "bl<c>", "0b000000/70ffffff" },
	{ "blx", "fa000000/01ffffff" },
	{ "blx of a register", "012fff36/f0000000" },
	{ "bx", "012fff16/f0000008" },
	{ "mov to pc", "01a0f00e/70000000" },
	{ "loop", "e1b000a0 e2811001 1afffffc" },
	{ "ldm to pc", "08978000/7000000f" },
	{}
};

static const struct verdict arm_verdicts[] = {
	{ "e92d4010 e8bd8010", .length = 4 },
	{ "e12fff1e", .length = 4 },
	{ "e51ff004 00000000", .length = 4 },
	{ "eb001000", .length = 4, .final_call = true },
	{ "4010", .problem = MOVE_SHORT_PROBLEM },
	{ "e08ff100", .problem = MOVE_UNKNOWN_PROBLEM },		/* add pc, pc, r0, lsl #2 */
	{ "979ff100", .problem = MOVE_UNKNOWN_PROBLEM },		/* a table of jumps */
	{ "e92d8010", .problem = MOVE_UNKNOWN_PROBLEM },		/* push {r4, pc} */
	{ "e580f000", .problem = MOVE_UNKNOWN_PROBLEM },		/* str pc, [r0] */
	{ "e3cdd007", .problem = MOVE_UNKNOWN_PROBLEM },		/* bic sp, sp, #7 */
	{ "e51f0008", .problem = MOVE_UNKNOWN_PROBLEM },		/* reads itself */
	{ "e2500001 1afffffd", .length = 8, .inner = BIT(4) },
	{ "1bfffffe", .problem = MOVE_LOOP_PROBLEM },
	{ "ef000000", .problem = MOVE_TRAP_PROBLEM },
	{ "e7f001f0", .problem = MOVE_TRAP_PROBLEM },
	{ "e1901f9f", .problem = MOVE_TRAP_PROBLEM },
	{}
};

static size_t thumb_step(const u8 *code, unsigned long *end)
{
	const u16 *halves = (const u16 *)code;

	if (halves[0] == 0xf8df)
		*end = min(*end, ALIGN_DOWN((unsigned long)code + 4, 4) + (halves[1] & 0xfff));
	return halves[0] >= 0xe800 ? 4 : 2;
}

static size_t arm_step(const u8 *code, unsigned long *end)
{
	u32 insn = *(const u32 *)code;

	if (insn >> 16 == 0xe59f)
		*end = min(*end, (unsigned long)code + 8 + (insn & 0xfff));
	return 4;
}

/* The kernel has uses of its own for the lowest numbers of udf. */
#define THUMB_ISA(title, entry_skew) {		\
	.name = title,				\
	.decoder = &arm_arch,			\
	.classes = thumb_classes,		\
	.verdicts = thumb_verdicts,		\
	.trap = "de40/00bf",			\
	.thumb = true,				\
	.skew = entry_skew,			\
	.first_step = { 24, 36 },		\
	.step = thumb_step,			\
}

static const struct isa isas[] = {
	THUMB_ISA("Thumb", 0),
	THUMB_ISA("Thumb, unaligned", 2),
	{
		.name = "ARM",
		.decoder = &arm_arch,
		.classes = arm_classes,
		.verdicts = arm_verdicts,
		.trap = "e7f800f0/0007ff0d",
		.first_step = { 24, 32 },
		.step = arm_step,
	},
	{}
};

const struct processor processor = {
	.isas = isas,
	.nr_registers = 15,
	.data_register = 7,
	.code_register = 6,
	.link_register = LR,
	.saved_register = 4,
	.flags = 0xf80f0000,
	.vector_bytes = 128,
};

unsigned long *register_of(ucontext_t *context, unsigned int number)
{
	return (unsigned long *)((char *)&context->uc_mcontext + offsetof(mcontext_t, arm_r0)) + number;
}

unsigned long *flags_of(ucontext_t *context)
{
	return &context->uc_mcontext.arm_cpsr;
}

void *vectors_of(ucontext_t *context)
{
	return (char *)context->uc_regspace + VFP_HEADER;
}

void go_to(ucontext_t *context, unsigned long address)
{
	*flags_of(context) = (*flags_of(context) & ~(THUMB_STATE | IT_STATE)) |
			     (address & 1 ? THUMB_STATE : 0);
	context->uc_mcontext.arm_pc = address & ~1UL;
}

unsigned long leave_hook(ucontext_t *context, enum site_role role)
{
	mcontext_t *machine = &context->uc_mcontext;
	const unsigned long *stack = (const unsigned long *)machine->arm_sp;
	unsigned long return_address = stack[SAVED_BYTES / 4 - 1];

	go_to(context, role == SITE_ENTRY ? machine->arm_r1 : machine->arm_lr);
	for (unsigned int i = 0; role == SITE_ENTRY && i < NR_REGISTERS; i++) {
		if (SAVED_REGISTERS & BIT(i)) {
			*register_of(context, i) = *stack++;
			machine->arm_sp += 4;
		}
	}
	return return_address;
}

bool unwind_once(ucontext_t *context, void *eh_frame, struct caller *caller)
{
	u32 r[NR_REGISTERS];
	bool found;

	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		r[i] = *register_of(context, i);
	found = leave_described(&(struct guide){ .frames = eh_frame }, r);
	*caller = (struct caller){ r[PC], r[SP], r[processor.saved_register] };
	return found;
}
