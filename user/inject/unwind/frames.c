// SPDX-License-Identifier: GPL-2.0
#include "arch/native.h"
#include "cfi/expression.h"
#include "elf/open.h"
#include "inject/unwind/frames.h"
#include "util/alloc.h"
#include "util/log.h"

/*
 * A pad takes no stack, so it has its caller's stack pointer. Yet libgcc tells frames apart by
 * their CFAs, LLVM aborts if the personality routine of a frame with the catcher's stack pointer
 * lets an exception pass, and libunwind8 takes the CFA for the stack pointer whatever rule there
 * is. So a pad is left in two steps, by way of a waypoint that has the personality routine:
 *
 *			CFA				stack pointer's rule
 *	pad		true + WAYPOINT_CFA_SKEW	true + WAYPOINT_SP_SKEW
 *	waypoint	sp - WAYPOINT_CFA_SKEW		sp - WAYPOINT_SP_SKEW
 *
 * An unwinder that obeys the rule ends with the true stack pointer and a CFA of its own. One
 * that does not ends with the true CFA. Less than a word off, it is never that of another frame.
 */
#define WAYPOINT_CFA_SKEW	1
#define WAYPOINT_SP_SKEW	3

/* Debuggers tell frames apart as libgcc does, and obey the rule. */
#define DEBUGGER_CFA_SKEW	2

/* What LLVM calls the program counter on every architecture: UNW_REG_IP. */
#define LLVM_PC			0xffffffffU

/* Below where a pointer's signature may start, and far above the size of the pads. */
#define UNSIGNED_BITS		((1ULL << 36) - 1)

extern const u8 runtime_notes[], runtime_notes_end[];

static void push_distance(struct bytes *expression, u32 reg, const struct runtime *runtime)
{
	expression__register(expression, reg, 0);
	expression__apply(expression, DW_OP_minus, runtime->pads);
	expression__apply(expression, DW_OP_and, (unsigned long)UNSIGNED_BITS);
}

/*
 * Replaces a return address by the position of its pad, found as pad_for() does, or by one past
 * all.
 */
static void search_returns(struct bytes *expression, const struct runtime *runtime)
{
	size_t probe, occupied, missing;

	expression__op(expression, DW_OP_dup);
	expression__apply(expression, DW_OP_shr, native.unwind->return_shift);
	expression__apply(expression, DW_OP_and, runtime->return_mask);
	expression__apply(expression, DW_OP_minus, 1);

	probe = expression->size;
	expression__apply(expression, DW_OP_plus, 1);
	expression__op(expression, DW_OP_over);
	expression__op(expression, DW_OP_over);
	expression__apply(expression, DW_OP_mul, sizeof(long));
	expression__apply(expression, DW_OP_plus, (unsigned long)runtime->returns);
	expression__op(expression, DW_OP_deref);
	expression__op(expression, DW_OP_dup);
	occupied = expression__skip_if(expression);
	expression__constant(expression, runtime->nr_pads);
	expression__constant(expression, 1);
	missing = expression__skip_if(expression);
	expression__label(expression, occupied);
	expression__op(expression, DW_OP_minus);
	expression__apply(expression, DW_OP_and, (unsigned long)UNSIGNED_BITS);
	expression__repeat_if(expression, probe);

	expression__label(expression, missing);
	expression__apply(expression, DW_OP_mul, native.stubs->pad_size);
	expression__apply(expression, DW_OP_plus, native.unwind->pad_return);
}

/* Pushes whether the position on top is that of a pad. The shift keeps the comparison unsigned. */
static void push_is_pad(struct bytes *expression, const struct runtime *runtime)
{
	expression__op(expression, DW_OP_dup);
	expression__apply(expression, DW_OP_shr, __builtin_ctz(native.stubs->pad_size));
	expression__apply(expression, DW_OP_lt, runtime->nr_pads);
}

/*
 * libgcc and libunwind8 read a register from the stack each time that it is named. The true return
 * address may have been put back there since they met the pad; see inject/recall.c.
 */
static void push_returned_position(struct bytes *expression, const struct runtime *runtime)
{
	size_t is_pad;

	expression__register(expression, native.unwind->return_column, 0);
	expression__op(expression, DW_OP_dup);
	expression__apply(expression, DW_OP_minus, runtime->pads);
	expression__apply(expression, DW_OP_and, (unsigned long)UNSIGNED_BITS);
	push_is_pad(expression, runtime);
	is_pad = expression__skip_if(expression);
	expression__op(expression, DW_OP_drop);
	search_returns(expression, runtime);
	expression__label(expression, is_pad);
}

/* LLVM alone compares without a sign. */
static void push_is_not_llvm(struct bytes *expression)
{
	expression__constant(expression, ~0ULL);
	expression__apply(expression, DW_OP_lt, 0);
}

/*
 * Pushes how far the frame's program counter is from the first pad. Where it is no return
 * column, libgcc and LLVM have it in different ones, and each aborts at the other's.
 */
static void push_position(struct bytes *expression, const struct cfi *cfi,
			  const struct runtime *runtime)
{
	const struct unwind_ops *ops = native.unwind;
	size_t not_llvm, from_llvm, from_link, from_pc;

	if (cfi->format != CFI_EH_FRAME) {
		push_distance(expression, ops->pc, runtime);
		return;
	}
	/*
	 * libunwind8 has a stale program counter after most frames, but never that of an inner
	 * pad.
	 */
	if (ops->ehabi) {
		push_distance(expression, ops->pc, runtime);
		push_is_pad(expression, runtime);
		from_pc = expression__skip_if(expression);
		expression__op(expression, DW_OP_drop);
		push_returned_position(expression, runtime);
		expression__label(expression, from_pc);
		return;
	}
	if (!ops->signal_pc) {
		push_returned_position(expression, runtime);
		return;
	}

	/* LLVM never updates the link register. */
	push_is_not_llvm(expression);
	not_llvm = expression__skip_if(expression);
	push_distance(expression, LLVM_PC, runtime);
	expression__constant(expression, 1);
	from_llvm = expression__skip_if(expression);
	expression__label(expression, not_llvm);

	/*
	 * The link register is in the pad once its function has returned, though it may
	 * not be the program counter. On the way in it is elsewhere; only a signal sees that.
	 * libunwind8 gives the program counter for the link register.
	 */
	push_returned_position(expression, runtime);
	push_is_pad(expression, runtime);
	from_link = expression__skip_if(expression);
	expression__op(expression, DW_OP_drop);
	push_distance(expression, ops->signal_pc, runtime);
	expression__label(expression, from_link);
	expression__label(expression, from_llvm);
}

static void push_offset_in_pad(struct bytes *expression, const struct cfi *cfi,
			       const struct runtime *runtime)
{
	push_position(expression, cfi, runtime);
	expression__apply(expression, DW_OP_and, native.stubs->pad_size - 1);
}

/* Each row adds its difference from the next, for as long as that has not begun. */
static void describe_pad_cfa(struct cfi *cfi, const struct runtime *runtime, u32 skew)
{
	const struct pad_row *rows = native.unwind->pad_rows;
	struct bytes expression = {};
	unsigned int last = 0;

	while (last + 1 < MAX_PAD_ROWS && rows[last + 1].offset)
		last++;
	push_offset_in_pad(&expression, cfi, runtime);
	expression__register(&expression, native.unwind->sp, rows[last].depth + skew);
	for (unsigned int i = 0; i < last; i++) {
		int difference = rows[i].depth - rows[i + 1].depth;

		expression__op(&expression, DW_OP_over);
		expression__apply(&expression, DW_OP_lt, rows[i + 1].offset);
		expression__apply(&expression, DW_OP_mul, abs(difference));
		expression__op(&expression, difference < 0 ? DW_OP_minus : DW_OP_plus);
	}
	cfi__def_cfa_expression(cfi, &expression);
}

static void describe_pad_pops(struct cfi *cfi, const struct runtime *runtime)
{
	u32 pops = native.unwind->pad_pops;

	for (u32 reg = 0, slot = 0; reg < 32; reg++) {
		struct bytes expression = {};
		size_t popped;

		if (!(pops & BIT(reg)))
			continue;
		expression__register(&expression, reg, 0);
		push_offset_in_pad(&expression, cfi, runtime);
		popped = expression__skip_if(&expression);
		expression__register(&expression, native.unwind->sp, slot++ * sizeof(long));
		expression__op(&expression, DW_OP_deref);
		expression__label(&expression, popped);
		cfi__val_expression(cfi, reg, &expression);
	}
}

/* Being augmented keeps it out of a symfile, which describes the pads in its own way. */
static void begin_pad_cie(struct cfi *cfi, u64 personality)
{
	cfi__begin_cie(cfi, &(struct cfi_cie){ 1, 1, native.unwind->return_column, false, true, personality });
	cfi__def_cfa(cfi, native.unwind->sp, 0);
	cfi__end(cfi);
}

/* Pushes where the table has the pad's return address. */
static void push_entry(struct bytes *entry, const struct cfi *cfi, const struct runtime *runtime)
{
	push_position(entry, cfi, runtime);
	expression__apply(entry, DW_OP_shr, __builtin_ctz(native.stubs->pad_size));
	expression__apply(entry, DW_OP_mul, sizeof(long));
	expression__apply(entry, DW_OP_plus, (unsigned long)runtime->returns);
}

/* Leaves that expression in @entry. */
static void begin_pads(struct cfi *cfi, const struct runtime *runtime, u32 skew, struct bytes *entry)
{
	begin_pad_cie(cfi, 0);
	/* Unwinders look up the byte before a return address, which may start a pad. */
	cfi__begin_fde(cfi, runtime->pads - 1, runtime->nr_pads * native.stubs->pad_size + 1);
	describe_pad_cfa(cfi, runtime, skew);
	push_entry(entry, cfi, runtime);
}

void describe_pads_for_debugger(struct cfi *cfi, const struct runtime *runtime)
{
	struct bytes entry = {};

	begin_pads(cfi, runtime, DEBUGGER_CFA_SKEW, &entry);
	cfi__val_offset(cfi, native.unwind->sp, -DEBUGGER_CFA_SKEW);
	describe_pad_pops(cfi, runtime);
	expression__op(&entry, DW_OP_deref);
	cfi__val_expression(cfi, native.unwind->return_column, &entry);
	cfi__end(cfi);
}

/* In the table, unless runtime_dwarf_personality() has put it back on the stack. */
static void describe_pushed_return(struct cfi *cfi)
{
	const struct unwind_ops *ops = native.unwind;
	struct bytes place = {};
	size_t restored;

	expression__register(&place, ops->sp, -(s64)native.return_pops);
	expression__apply(&place, DW_OP_and, ~SKEW_BITS);
	expression__op(&place, DW_OP_dup);
	expression__op(&place, DW_OP_deref);
	expression__register(&place, ops->scratch, 0);
	expression__op(&place, DW_OP_deref);
	expression__op(&place, DW_OP_eq);
	restored = expression__skip_if(&place);
	expression__register(&place, ops->scratch, 0);
	expression__label(&place, restored);
	cfi__expression(cfi, ops->return_column, &place);
}

/*
 * The code that a signal handler returns to may have no tables. libgcc then knows it by its bytes,
 * and takes the CFA for the address of the signal frame, so that must be the true one. Nothing
 * catches there. Each byte is read only if those before it match, and only by libgcc, which reads
 * any return address that has no tables. libunwind8 comes here with no skew.
 */
static void unskew_for_signal_return(struct bytes *cfa)
{
	const struct instructions *code = &native.unwind->signal_return;
	size_t *skips = zalloc(code->size + 1, sizeof(*skips));

	expression__op(cfa, DW_OP_dup);
	expression__apply(cfa, DW_OP_and, SKEW_BITS);
	push_is_not_llvm(cfa);
	expression__op(cfa, DW_OP_mul);
	expression__apply(cfa, DW_OP_eq, 0);
	skips[code->size] = expression__skip_if(cfa);
	for (size_t i = 0; i < code->size; i++) {
		expression__register(cfa, native.unwind->scratch, 0);
		if (native.return_pops)
			expression__op(cfa, DW_OP_deref);
		expression__apply(cfa, DW_OP_plus, i);
		expression__op(cfa, DW_OP_deref_size);
		bytes__number(cfa, 1, 1);
		expression__apply(cfa, DW_OP_minus, ((const u8 *)code->bytes)[i]);
		skips[i] = expression__skip_if(cfa);
	}
	expression__apply(cfa, DW_OP_and, ~SKEW_BITS);
	for (size_t i = 0; i <= code->size; i++)
		expression__label(cfa, skips[i]);
	free(skips);
}

static void describe_waypoint(struct cfi *cfi, const struct guide *guide)
{
	const struct unwind_ops *ops = native.unwind;
	struct bytes cfa = {}, sp = {};

	begin_pad_cie(cfi, guide->landmark.address + offsetof(struct guide, personality));
	/* Up to LLVM 14, an FDE does not cover its first byte. */
	cfi__begin_fde(cfi, guide->waypoint - 2, 3);
	expression__register(&cfa, ops->sp, -WAYPOINT_CFA_SKEW);
	if (ops->signal_return.size)
		unskew_for_signal_return(&cfa);
	cfi__def_cfa_expression(cfi, &cfa);
	expression__register(&sp, ops->sp, -WAYPOINT_SP_SKEW);
	cfi__val_expression(cfi, ops->sp, &sp);
	if (native.return_pops)
		describe_pushed_return(cfi);
	else
		cfi__register(cfi, ops->return_column, ops->scratch);
	cfi__end(cfi);
}

static void describe_return_or_waypoint(struct cfi *cfi, u32 reg, const struct runtime *runtime,
					const struct guide *guide)
{
	struct bytes place = {};
	size_t popped;

	push_entry(&place, cfi, runtime);
	push_offset_in_pad(&place, cfi, runtime);
	popped = expression__skip_if(&place);
	expression__constant(&place, guide->landmark.address + offsetof(struct guide, waypoint));
	expression__label(&place, popped);
	cfi__expression(cfi, reg, &place);
}

/*
 * On ARM only libunwind8 reads this. No rule can give a register either a place or none, so the
 * waypoint has those that a pad's first instruction has yet to pop.
 */
static void describe_ehabi_pads(struct cfi *cfi, const struct runtime *runtime,
				const struct guide *guide)
{
	const struct unwind_ops *ops = native.unwind;
	struct bytes entry = {};
	s32 slot = -ops->pad_rows[0].depth;

	begin_pads(cfi, runtime, 0, &entry);
	cfi__expression(cfi, ops->scratch, &entry);
	describe_return_or_waypoint(cfi, ops->return_column, runtime, guide);
	describe_return_or_waypoint(cfi, ops->pc, runtime, guide);
	cfi__end(cfi);

	cfi__begin_fde(cfi, guide->waypoint - 2, 3);
	for (u32 left = ops->pad_pops; left; left &= left - 1, slot += sizeof(long))
		cfi__offset(cfi, __builtin_ctz(left), slot);
	cfi__register(cfi, ops->return_column, ops->scratch);
	cfi__register(cfi, ops->pc, ops->scratch);
	cfi__end(cfi);
}

/* Except on x86-64, libunwind8 loses a register whose rule gives a value and not a place. */
void describe_pads(struct cfi *cfi, const struct runtime *runtime, const struct guide *guide)
{
	const struct unwind_ops *ops = native.unwind;
	struct bytes entry = {}, waypoint = {};

	if (ops->ehabi) {
		describe_ehabi_pads(cfi, runtime, guide);
		return;
	}
	begin_pads(cfi, runtime, WAYPOINT_CFA_SKEW, &entry);
	cfi__val_offset(cfi, ops->sp, WAYPOINT_SP_SKEW - WAYPOINT_CFA_SKEW);
	if (native.return_pops)
		cfi__val_expression(cfi, ops->scratch, &entry);
	else
		cfi__expression(cfi, ops->scratch, &entry);
	expression__constant(&waypoint, guide->landmark.address + offsetof(struct guide, waypoint));
	cfi__expression(cfi, ops->return_column, &waypoint);
	cfi__end(cfi);
	describe_waypoint(cfi, guide);
}

/*
 * On ARM, libunwind8 looks up the byte before the program counter even above a signal frame. The
 * rows therefore start so much early, which is all the same for an address that starts an
 * instruction.
 */
static u64 row_lead(void)
{
	return native.unwind->ehabi;
}

/* The runtime's ELF file, less its code. libelf only reads it. */
static Elf *open_notes(void)
{
	return elf__open_memory(runtime_notes,
				(unsigned long)runtime_notes_end - (unsigned long)runtime_notes);
}

int describe_runtime(struct cfi *cfi, u64 address)
{
	Elf *elf = open_notes();
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(next_section_named(elf, NULL, ".debug_frame", &header), NULL);
	int err = data ? cfi__import(cfi, data->d_buf, data->d_size, CFI_DEBUG_FRAME,
				     address - row_lead()) :
			 -ENOENT;

	elf_end(elf);
	if (err)
		return log_error(-err, "this build's runtime has no usable .debug_frame\n"
				 "build sledtrace with GCC and GNU binutils");
	return 0;
}

struct runtime_symbol *runtime_symbols(size_t *count)
{
	Elf *elf = open_notes();
	struct runtime_symbol *symbols = NULL;
	GElf_Shdr header, strings = {};
	Elf_Data *data = elf_getdata(next_section_named(elf, NULL, ".symtab", &header), NULL);
	bool has_names = next_section_named(elf, NULL, ".strtab", &strings);
	GElf_Sym symbol;

	*count = 0;
	for (int i = 1; has_names && gelf_getsym(data, i, &symbol); i++) {
		const char *name = (const char *)runtime_notes + strings.sh_offset + symbol.st_name;

		/* The trampolines' labels have no type, like ARM's mapping symbols. */
		if (symbol.st_value && symbol.st_shndx != SHN_ABS && *name && *name != '$')
			*array_append(symbols, *count) = (struct runtime_symbol){
				name, symbol.st_value, symbol.st_size
			};
	}
	elf_end(elf);
	return symbols;
}

static void begin_stubs_with(struct cfi *cfi, u32 return_column)
{
	cfi__begin_cie(cfi, &(struct cfi_cie){
		.code_factor = 1,
		.data_factor = -4,
		.return_column = return_column,
	});
	cfi__def_cfa(cfi, native.unwind->sp, 0);
	cfi__end(cfi);
}

void begin_stubs(struct cfi *cfi)
{
	const struct unwind_ops *ops = native.unwind;

	begin_stubs_with(cfi, ops->ehabi ? ops->pc : ops->return_column);
}

struct code stub__code(const struct stub *stub, u8 *bytes)
{
	size_t size = native.stubs->stub(&stub->site, stub->address, stub->call, stub->hook, bytes);

	return (struct code){ .bytes = bytes, .size = size, .address = stub->address };
}

/* In the midst of a function the link register may be live, so another column leads back there. */
void describe_stub(struct cfi *cfi, const struct stub *stub)
{
	bool spares_link = site__is_at_syscall(&stub->site) && !native.unwind->ehabi &&
			   !native.return_pops;
	u8 bytes[STUB_MAX_BYTES];
	struct code code = stub__code(stub, bytes);

	if (spares_link)
		begin_stubs_with(cfi, native.unwind->scratch);
	cfi__begin_fde(cfi, code.address - row_lead(), code.size);
	cfi->location = code.address;
	native.unwind->describe_stub(cfi, &stub->site, code);
	cfi__end(cfi);
	if (spares_link)
		begin_stubs(cfi);
}
