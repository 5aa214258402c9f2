/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of DWARF 5, sections 7.7.1 and 7.24, that we use. The runtime includes this too. */
#ifndef CFI_DWARF_H
#define CFI_DWARF_H

/* The first three carry an operand in their low bits. */
#define DW_CFA_OPERAND_MASK	0x3f

enum {
	DW_CFA_advance_loc		= 0x40,
	DW_CFA_offset			= 0x80,
	DW_CFA_restore			= 0xc0,
	DW_CFA_nop			= 0x00,
	DW_CFA_advance_loc1		= 0x02,
	DW_CFA_advance_loc2		= 0x03,
	DW_CFA_advance_loc4		= 0x04,
	DW_CFA_offset_extended		= 0x05,
	DW_CFA_restore_extended		= 0x06,
	DW_CFA_undefined		= 0x07,
	DW_CFA_same_value		= 0x08,
	DW_CFA_register			= 0x09,
	DW_CFA_remember_state		= 0x0a,
	DW_CFA_restore_state		= 0x0b,
	DW_CFA_def_cfa			= 0x0c,
	DW_CFA_def_cfa_register		= 0x0d,
	DW_CFA_def_cfa_offset		= 0x0e,
	DW_CFA_def_cfa_expression	= 0x0f,
	DW_CFA_expression		= 0x10,
	DW_CFA_offset_extended_sf	= 0x11,
	DW_CFA_def_cfa_sf		= 0x12,
	DW_CFA_def_cfa_offset_sf	= 0x13,
	DW_CFA_val_offset		= 0x14,
	DW_CFA_val_offset_sf		= 0x15,
	DW_CFA_val_expression		= 0x16,
	DW_CFA_AARCH64_negate_ra_state	= 0x2d,
	DW_CFA_GNU_args_size		= 0x2e,
};

enum {
	DW_OP_addr			= 0x03,
	DW_OP_deref			= 0x06,
	DW_OP_constu			= 0x10,
	DW_OP_dup			= 0x12,
	DW_OP_drop			= 0x13,
	DW_OP_over			= 0x14,
	DW_OP_and			= 0x1a,
	DW_OP_minus			= 0x1c,
	DW_OP_mul			= 0x1e,
	DW_OP_or			= 0x21,
	DW_OP_plus			= 0x22,
	DW_OP_shr			= 0x25,
	DW_OP_bra			= 0x28,
	DW_OP_eq			= 0x29,
	DW_OP_lt			= 0x2d,
	DW_OP_skip			= 0x2f,
	DW_OP_lit0			= 0x30,
	DW_OP_breg0			= 0x70,
	DW_OP_bregx			= 0x92,
	DW_OP_deref_size		= 0x94,
	DW_OP_nop			= 0x96,
};

/* Pointer encodings of .eh_frame, from the Linux Standard Base. */
#define DW_EH_PE_absptr		0x00
#define DW_EH_PE_omit		0xff

#endif
