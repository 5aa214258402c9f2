/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the tool knows about the files of one architecture. Nothing outside arch/ tells one from
 * another but by these properties. They are portable C: every build reads files of every
 * architecture. What only recording needs is in native.h. See Documentation/internals/porting.rst.
 *
 * A "problem" is a constant string that gives the cause and the way out.
 */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/branches.h"
#include "arch/calling.h"
#include "arch/fingerprints.h"
#include "arch/flow.h"
#include "arch/golang.h"
#include "arch/moves.h"
#include "arch/probes.h"
#include "arch/site.h"
#include "elf/code.h"

struct effects_decoder;
struct image;
struct prologue;
struct syscall_decoder;

/* The numbers are those of xray_instr_map. */
enum xray_kind {
	XRAY_ENTRY,
	XRAY_EXIT,
	XRAY_TAIL,
	XRAY_ENTRY_WITH_ARGUMENT,
	XRAY_CUSTOM_EVENT,
	XRAY_TYPED_EVENT,
};

/* An instruction that does nothing but return, in the low bytes of @encoding. */
struct bare_return {
	u32 encoding;
	u8 size;
	bool thumb;
};

/**
 * struct arch - one architecture
 * @name: as in ARCH=
 * @machine: the ELF header's e_machine
 * @is_64bit: the ELF class that goes with it
 * @has_coresight: a CoreSight trace unit can trace its code
 *
 * @relative_reloc: the relocation type that adds the load address
 * @ifunc_reloc: the one that calls an IFUNC resolver, or 0
 * @call_reloc: that of the slots that the PLT loads imports from
 * @got_reloc: that of the slots that other code does
 *
 * @calling: where arguments and results are
 * @tls: where the thread pointer has the program's own thread-local data
 * @stack_pointer: its DWARF number
 * @frame_pointers: likewise, those that compilers use; 0 for the second if there is only one
 * @link_register: likewise; 0 if a call pushes the return address
 * @exception_register: likewise, of the one that passes an exception to a landing pad
 *
 * @alignment: of instructions other than Thumb's; see arch__alignment()
 * @branch_size: the bytes that a hook overwrites
 * @returns: the instructions that an empty function may consist of; unused ones have size 0
 * @trap_padding: a one-byte trap that linkers fill gaps with, or 0
 * @has_data_in_code: compilers put literals and the tables of switches among the instructions
 * @hides_switch_tables: position-independent code finds those tables in a way that is not followed
 * @profiles_before_frame: -pg makes its call before the prologue, with the return address set aside
 * @mcount_is_counter: the routine that it calls is given the caller, and does the counting itself
 *
 * @decode_flow: says whether the instruction at @code is a branch, and where it leads
 * @scan_branches: visits all that @code may lead to
 * @decode_move: says whether an instruction can move, and how
 * @effects: says what the same does to the registers
 * @step: unless there is a @fixed_pg_site, applies the instruction at @code to @prologue; its
 *	size, or 0 if it is unknown
 * @may_be_code: optional; whether a routine seems to start at @address, which has any Thumb bit
 *	and is in no function that is known
 * @syscalls: finds system calls
 * @fingerprints: of the C library's functions that the runtime watches
 * @start_marks: tell the C library of a static program that has no symbols
 * @go: optional; for the code of Go's compiler
 *
 * @nop_size: of the nop at @code, or 0 if something else is there
 * @landing_pad_size: optional; of the bti or endbr64 at @code, or 0
 * @short_sled_problem: for fewer nops than @branch_size
 * @thumb_problem: optional; why no Thumb code in this file can take a branch, or NULL
 * @xray_site: optional; completes @site for the sled at @code, false if it is not one
 * @xray_exits_complete: whether the function in @code leaves just when it passes one of @exits
 * @fixed_pg_site: where -pg is one fixed sequence, completes @site if @code starts with it
 * @move_entry: completes @site for the function that has no sled and is all of @code, by
 *	choosing the instructions to move. It may advance &site.address past a landing pad.
 *	Returns why they cannot be moved, or NULL. What branches to them is not its concern.
 * @move_fewer: optional; the same for a &site.size that is less than a branch's, whose other
 *	bytes are then the function's own. False if that cannot work.
 * @no_uprobes_problem: set if the kernel has no uprobes here
 * @plan_probes: if it has, amends @probing, which asks for a uretprobe, for the function in @code
 */
struct arch {
	const char *name;
	u16 machine;
	bool is_64bit;
	bool has_coresight;

	u32 relative_reloc;
	u32 ifunc_reloc;
	u32 call_reloc;
	u32 got_reloc;

	struct calling calling;
	struct tls_layout tls;
	u8 stack_pointer;
	u8 frame_pointers[2];
	u8 link_register;
	u8 exception_register;

	u8 alignment;
	u8 branch_size;
	struct bare_return returns[3];
	u8 trap_padding;
	bool has_data_in_code;
	bool hides_switch_tables;
	bool profiles_before_frame;
	bool mcount_is_counter;

	struct insn_flow (*decode_flow)(struct code code);
	void (*scan_branches)(struct code code, branch_visitor visit, void *context);
	move_decoder_t decode_move;
	const struct effects_decoder *effects;
	size_t (*step)(struct prologue *prologue, struct code code);
	bool (*may_be_code)(const struct image *image, u64 address);
	const struct syscall_decoder *syscalls;
	const struct fingerprint *fingerprints;
	const struct start_mark *start_marks;
	const struct go_decoder *go;

	size_t (*nop_size)(struct code code);
	size_t (*landing_pad_size)(struct code code);
	const char *short_sled_problem;
	const char *(*thumb_problem)(const struct image *image);
	bool (*xray_site)(struct code code, enum xray_kind kind, struct site *site);
	bool (*xray_exits_complete)(const struct image *image, struct code code,
				    const struct site *exits, size_t nr_exits);
	bool (*fixed_pg_site)(struct code code, struct site *site);
	const char *(*move_entry)(struct code code, struct site *site);
	bool (*move_fewer)(struct code code, bool fixed_address, struct site *site);
	const char *no_uprobes_problem;
	void (*plan_probes)(const struct image *image, struct code code, struct probing *probing);
};

#define ARCH(name) name##_arch
extern const struct arch
#include "arch/list.h"
;
#undef ARCH

/* That of the ELF header's e_machine, or NULL. */
const struct arch *arch_of_machine(u32 machine);

/* That of @image, or NULL if it is of none that is supported. */
const struct arch *image__arch(const struct image *image);

/* Reports such an image. */
int image__check_arch(const struct image *image);

static inline u8 arch__alignment(const struct arch *arch, bool thumb)
{
	return thumb ? 2 : arch->alignment;
}

/* The bytes that a call puts on the stack. */
static inline u8 arch__pushed_by_call(const struct arch *arch)
{
	return arch->link_register ? 0 : arch->is_64bit ? 8 : 4;
}

#endif
