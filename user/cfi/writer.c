// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cfi/expression.h"
#include "cfi/writer.h"

#define DWARF64_ESCAPE 0xffffffff

static void put(struct cfi *cfi, u8 byte)
{
	bytes__number(&cfi->bytes, byte, 1);
}

static unsigned int offset_size(const struct cfi *cfi)
{
	return cfi->format == CFI_DEBUG_FRAME_64 ? 8 : 4;
}

static size_t length_offset(const struct cfi *cfi)
{
	return cfi->entry_offset + (cfi->format == CFI_DEBUG_FRAME_64 ? 4 : 0);
}

static void begin_entry(struct cfi *cfi)
{
	cfi->entry_offset = cfi->bytes.size;
	if (cfi->format == CFI_DEBUG_FRAME_64)
		bytes__number(&cfi->bytes, DWARF64_ESCAPE, 4);
	bytes__number(&cfi->bytes, 0, offset_size(cfi));
}

void cfi__end(struct cfi *cfi)
{
	size_t length = length_offset(cfi);

	while ((cfi->bytes.size - cfi->entry_offset) % cfi->address_size)
		put(cfi, DW_CFA_nop);
	bytes__set(&cfi->bytes, length, cfi->bytes.size - length - offset_size(cfi),
		   offset_size(cfi));
}

/* With no "R", addresses are absolute. */
static void put_augmentation(struct cfi *cfi)
{
	if (cfi->cie.augmented)
		put(cfi, 'z');
	if (cfi->cie.personality)
		put(cfi, 'P');
	if (cfi->cie.signal_frame)
		put(cfi, 'S');
	put(cfi, 0);
}

void cfi__begin_cie(struct cfi *cfi, const struct cfi_cie *cie)
{
	bool eh_frame = cfi->format == CFI_EH_FRAME;

	begin_entry(cfi);
	cfi->cie_offset = cfi->entry_offset;
	cfi->cie = *cie;
	if (!eh_frame)
		cfi->cie.personality = 0;
	cfi->cie.augmented = eh_frame && (cie->augmented || cie->personality);

	bytes__number(&cfi->bytes, eh_frame ? 0 : ~0ULL, offset_size(cfi));
	/* 64-bit DWARF came with version 3, which changes nothing else here but one encoding. */
	put(cfi, cfi->format == CFI_DEBUG_FRAME_64 ? 3 : 1);
	put_augmentation(cfi);
	bytes__uleb(&cfi->bytes, cie->code_factor);
	bytes__sleb(&cfi->bytes, cie->data_factor);
	if (cfi->format == CFI_DEBUG_FRAME_64)
		bytes__uleb(&cfi->bytes, cie->return_column);
	else
		put(cfi, cie->return_column);

	if (cfi->cie.personality) {
		bytes__uleb(&cfi->bytes, 1 + cfi->address_size);
		put(cfi, DW_EH_PE_absptr);
		bytes__number(&cfi->bytes, cie->personality, cfi->address_size);
	} else if (cfi->cie.augmented) {
		bytes__uleb(&cfi->bytes, 0);
	}
}

void cfi__begin_fde(struct cfi *cfi, u64 start, u64 size)
{
	begin_entry(cfi);
	bytes__number(&cfi->bytes, cfi->format == CFI_EH_FRAME ? cfi->bytes.size - cfi->cie_offset :
								  cfi->cie_offset, offset_size(cfi));
	bytes__number(&cfi->bytes, start, cfi->address_size);
	bytes__number(&cfi->bytes, size, cfi->address_size);
	if (cfi->cie.augmented)
		bytes__uleb(&cfi->bytes, 0);
	cfi->location = start;
}

void cfi__advance_to(struct cfi *cfi, u64 address)
{
	u64 delta = (address - cfi->location) / cfi->cie.code_factor;

	cfi->location = address;
	if (delta > 0xffff) {
		put(cfi, DW_CFA_advance_loc4);
		bytes__number(&cfi->bytes, delta, 4);
	} else if (delta > 0xff) {
		put(cfi, DW_CFA_advance_loc2);
		bytes__number(&cfi->bytes, delta, 2);
	} else if (delta > DW_CFA_OPERAND_MASK) {
		put(cfi, DW_CFA_advance_loc1);
		put(cfi, delta);
	} else if (delta) {
		put(cfi, DW_CFA_advance_loc | delta);
	}
}

static void put_with_operand(struct cfi *cfi, u8 instruction, u64 operand)
{
	put(cfi, instruction);
	bytes__uleb(&cfi->bytes, operand);
}

void cfi__def_cfa(struct cfi *cfi, u32 reg, u32 offset)
{
	put_with_operand(cfi, DW_CFA_def_cfa, reg);
	bytes__uleb(&cfi->bytes, offset);
}

void cfi__def_cfa_offset(struct cfi *cfi, u32 offset)
{
	put_with_operand(cfi, DW_CFA_def_cfa_offset, offset);
}

void cfi__offset(struct cfi *cfi, u32 reg, s64 offset)
{
	s64 factored = offset / cfi->cie.data_factor;

	if (reg <= DW_CFA_OPERAND_MASK && factored >= 0) {
		put_with_operand(cfi, DW_CFA_offset | reg, factored);
		return;
	}
	put_with_operand(cfi, DW_CFA_offset_extended_sf, reg);
	bytes__sleb(&cfi->bytes, factored);
}

void cfi__register(struct cfi *cfi, u32 reg, u32 other)
{
	put_with_operand(cfi, DW_CFA_register, reg);
	bytes__uleb(&cfi->bytes, other);
}

void cfi__restore(struct cfi *cfi, u32 reg)
{
	if (reg <= DW_CFA_OPERAND_MASK)
		put(cfi, DW_CFA_restore | reg);
	else
		put_with_operand(cfi, DW_CFA_restore_extended, reg);
}

void cfi__remember_state(struct cfi *cfi)
{
	put(cfi, DW_CFA_remember_state);
}

void cfi__restore_state(struct cfi *cfi)
{
	put(cfi, DW_CFA_restore_state);
}

static void put_expression(struct cfi *cfi, struct bytes *expression)
{
	bytes__uleb(&cfi->bytes, expression->size);
	bytes__add(&cfi->bytes, expression->data, expression->size);
	bytes__free(expression);
}

void cfi__def_cfa_expression(struct cfi *cfi, struct bytes *expression)
{
	put(cfi, DW_CFA_def_cfa_expression);
	put_expression(cfi, expression);
}

void cfi__expression(struct cfi *cfi, u32 reg, struct bytes *expression)
{
	put_with_operand(cfi, DW_CFA_expression, reg);
	put_expression(cfi, expression);
}

void cfi__val_expression(struct cfi *cfi, u32 reg, struct bytes *expression)
{
	put_with_operand(cfi, DW_CFA_val_expression, reg);
	put_expression(cfi, expression);
}

/* Not DW_CFA_val_offset, which is bound to the data factor and which LLVM's libunwind lacks. */
void cfi__val_offset(struct cfi *cfi, u32 reg, s32 offset)
{
	struct bytes expression = {};

	expression__apply(&expression, offset < 0 ? DW_OP_minus : DW_OP_plus, llabs(offset));
	cfi__val_expression(cfi, reg, &expression);
}

/* The expression holds @value, skips it, and gives its address. */
static void place_constant(struct cfi *cfi, u32 reg, u64 value)
{
	size_t place;

	put_with_operand(cfi, DW_CFA_expression, reg);
	put(cfi, 4 + 2 * cfi->address_size);
	put(cfi, DW_OP_skip);
	bytes__number(&cfi->bytes, cfi->address_size, 2);
	place = bytes__number(&cfi->bytes, value, cfi->address_size);
	put(cfi, DW_OP_addr);
	bytes__number(&cfi->bytes, cfi->address + place, cfi->address_size);
}

void cfi__val_constant(struct cfi *cfi, u32 reg, u64 value)
{
	struct bytes expression = {};

	if (cfi->address) {
		place_constant(cfi, reg, value);
		return;
	}
	expression__constant(&expression, value);
	cfi__val_expression(cfi, reg, &expression);
}
