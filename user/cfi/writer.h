/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes DWARF call-frame information. Open a CIE or an FDE, add its instructions,
 * and close it with cfi__end(). An FDE belongs to the CIE before it.
 *
 * Addresses are absolute, so a section works wherever it is put, and two
 * .eh_frame sections may be joined. Offsets are given in bytes, never factored.
 */
#ifndef CFI_WRITER_H
#define CFI_WRITER_H

#include "cfi/bytes.h"

enum cfi_format {
	CFI_EH_FRAME,		/* for a program's own unwinder */
	CFI_DEBUG_FRAME,	/* for debuggers, in 32-bit DWARF */
	CFI_DEBUG_FRAME_64,
};

struct cfi_cie {
	u32 code_factor;
	s32 data_factor;
	u8 return_column;
	bool signal_frame;	/* the caller resumes at the return address; it has made no call */
	bool augmented;		/* its entries have augmentation data; only .eh_frame has room for that */
	u64 personality;	/* in that data, or 0 */
};

/* Set the first two, and perhaps @address, and zero the rest. */
struct cfi {
	enum cfi_format format;
	u8 address_size;
	u64 address;	/* of the section, if its unwinder needs each register to have a place */
	struct bytes bytes;
	struct cfi_cie cie;
	size_t cie_offset;
	size_t entry_offset;
	u64 location;
};

void cfi__begin_cie(struct cfi *cfi, const struct cfi_cie *cie);
void cfi__begin_fde(struct cfi *cfi, u64 start, u64 size);
void cfi__end(struct cfi *cfi);

/* What follows holds from @address on. */
void cfi__advance_to(struct cfi *cfi, u64 address);

void cfi__def_cfa(struct cfi *cfi, u32 reg, u32 offset);
void cfi__def_cfa_offset(struct cfi *cfi, u32 offset);

/* @reg is saved at the CFA plus @offset; is in @other; is as the CIE has it. */
void cfi__offset(struct cfi *cfi, u32 reg, s64 offset);
void cfi__register(struct cfi *cfi, u32 reg, u32 other);
void cfi__restore(struct cfi *cfi, u32 reg);

void cfi__remember_state(struct cfi *cfi);
void cfi__restore_state(struct cfi *cfi);

/* These free @expression. That for a register's address or value starts with the CFA on its stack. */
void cfi__def_cfa_expression(struct cfi *cfi, struct bytes *expression);
void cfi__expression(struct cfi *cfi, u32 reg, struct bytes *expression);
void cfi__val_expression(struct cfi *cfi, u32 reg, struct bytes *expression);

/* The value of @reg is the CFA plus @offset, or is @value. */
void cfi__val_offset(struct cfi *cfi, u32 reg, s32 offset);
void cfi__val_constant(struct cfi *cfi, u32 reg, u64 value);

/*
 * Appends the entries of a section in the given @format, which has this writer's
 * address size, moved by @bias. Those with augmentation data are left out.
 * Returns -EINVAL, unreported, if it is damaged or in 64-bit DWARF.
 */
int cfi__import(struct cfi *cfi, const u8 *data, size_t size, enum cfi_format format, u64 bias);

#endif
