// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>

#include "arch/native.h"
#include "attach/unwind_frames.h"
#include "cfi/expression.h"
#include "util/alloc.h"
#include "util/log.h"

/*
 * libgcc tells frames apart by their CFAs, so a pad, which takes no stack, must
 * claim some. Less than a word, it is never the CFA of the caller either.
 */
#define PAD_CFA_SKEW		2

/* Below where a pointer's signature may start, and far above the size of the pads. */
#define UNSIGNED_BITS		((1ULL << 36) - 1)

extern const u8 runtime_notes[], runtime_notes_end[];

/* Pushes how far the frame's program counter is from the first pad. */
static void push_position(struct bytes *expression, const struct cfi *cfi,
			  const struct runtime *runtime)
{
	const struct unwind_ops *ops = native.unwind;
	bool in_process = cfi->format == CFI_EH_FRAME;
	size_t found;

	expression__register(expression, in_process ? ops->return_column : ops->pc, 0);
	expression__apply(expression, DW_OP_minus, runtime->pads);
	expression__apply(expression, DW_OP_and, (unsigned long)UNSIGNED_BITS);
	if (!in_process || !ops->signal_pc)
		return;

	/*
	 * The link register is in the pad once its function has returned, though it may
	 * not be the program counter. On the way in it is elsewhere; only a signal sees that.
	 */
	expression__apply(expression, DW_OP_or, ops->pad_rows[1].offset);
	expression__op(expression, DW_OP_dup);
	expression__apply(expression, DW_OP_lt, runtime->nr_pads * native.stubs->pad_size);
	found = expression__skip_if(expression);
	expression__op(expression, DW_OP_drop);
	expression__register(expression, ops->signal_pc, 0);
	expression__apply(expression, DW_OP_minus, runtime->pads);
	expression__label(expression, found);
}

static void push_offset_in_pad(struct bytes *expression, const struct cfi *cfi,
			       const struct runtime *runtime)
{
	push_position(expression, cfi, runtime);
	expression__apply(expression, DW_OP_and, native.stubs->pad_size - 1);
}

/* Each row adds its difference from the next, for as long as that has not begun. */
static void describe_pad_cfa(struct cfi *cfi, const struct runtime *runtime)
{
	const struct pad_row *rows = native.unwind->pad_rows;
	struct bytes expression = {};
	unsigned int last = 0;

	while (last + 1 < MAX_PAD_ROWS && rows[last + 1].offset)
		last++;
	push_offset_in_pad(&expression, cfi, runtime);
	expression__register(&expression, native.unwind->sp, rows[last].depth + PAD_CFA_SKEW);
	for (unsigned int i = 0; i < last; i++) {
		int difference = rows[i].depth - rows[i + 1].depth;

		expression__op(&expression, DW_OP_over);
		expression__apply(&expression, DW_OP_lt, rows[i + 1].offset);
		expression__apply(&expression, DW_OP_mul, abs(difference));
		expression__op(&expression, difference < 0 ? DW_OP_minus : DW_OP_plus);
	}
	cfi__def_cfa_expression(cfi, &expression);
	cfi__val_offset(cfi, native.unwind->sp, -PAD_CFA_SKEW);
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

void describe_pads(struct cfi *cfi, const struct runtime *runtime, u64 personality)
{
	const struct unwind_ops *ops = native.unwind;
	struct bytes destination = {};

	cfi__begin_cie(cfi, &(struct cfi_cie){ 1, 1, ops->return_column, false, personality });
	cfi__def_cfa(cfi, ops->sp, 0);
	cfi__end(cfi);

	/* Unwinders look up the byte before a return address, which may start a pad. */
	cfi__begin_fde(cfi, runtime->pads - 1, runtime->nr_pads * native.stubs->pad_size + 1);
	describe_pad_cfa(cfi, runtime);
	describe_pad_pops(cfi, runtime);
	push_position(&destination, cfi, runtime);
	expression__apply(&destination, DW_OP_shr, __builtin_ctz(native.stubs->pad_size));
	expression__apply(&destination, DW_OP_mul, sizeof(long));
	expression__apply(&destination, DW_OP_plus, (unsigned long)runtime->returns);
	expression__op(&destination, DW_OP_deref);
	cfi__val_expression(cfi, ops->return_column, &destination);
	cfi__end(cfi);
}

/* The runtime's ELF file, less its code. libelf only reads it. */
static Elf *open_notes(void)
{
	elf_version(EV_CURRENT);
	return elf_memory((char *)runtime_notes,
			  (unsigned long)runtime_notes_end - (unsigned long)runtime_notes);
}

static Elf_Data *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header)) {
		if (!strcmp(elf_strptr(elf, names, header->sh_name), name))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

int describe_runtime(struct cfi *cfi, u64 address)
{
	Elf *elf = open_notes();
	GElf_Shdr header;
	Elf_Data *data = section_named(elf, ".debug_frame", &header);
	int err = data ? cfi__import(cfi, data->d_buf, data->d_size, CFI_DEBUG_FRAME, address) :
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
	Elf_Data *data = section_named(elf, ".symtab", &header);
	bool has_names = section_named(elf, ".strtab", &strings);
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

void begin_stubs(struct cfi *cfi)
{
	const struct unwind_ops *ops = native.unwind;

	cfi__begin_cie(cfi, &(struct cfi_cie){
		.code_factor = 1,
		.data_factor = -4,
		.return_column = ops->ehabi ? ops->pc : ops->return_column,
	});
	cfi__def_cfa(cfi, ops->sp, 0);
	cfi__end(cfi);
}

void describe_stub(struct cfi *cfi, const struct stub *stub)
{
	u8 bytes[STUB_MAX_BYTES];
	struct code code = { .bytes = bytes, .address = stub->address };

	code.size = native.stubs->stub(&stub->site, stub->address, stub->call, stub->hook, bytes);
	cfi__begin_fde(cfi, code.address, code.size);
	native.unwind->describe_stub(cfi, &stub->site, code);
	cfi__end(cfi);
}
