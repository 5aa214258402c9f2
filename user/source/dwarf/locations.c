// SPDX-License-Identifier: GPL-2.0
/* Reads as much of a DWARF location as can confirm or refute a calling convention. */
#include <dwarf.h>

#include "source/convention.h"
#include "source/dwarf/locations.h"

/* Above the DWARF number of any register that passes a value. */
#define MAX_REGISTERS	512

static int register_of(const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return op->atom - DW_OP_reg0;
	return op->atom == DW_OP_regx && op->number < MAX_REGISTERS ? (int)op->number : NO_REGISTER;
}

/* The register that an expression starts from. */
static int base_of(Dwarf_Attribute *attribute, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return op->atom - DW_OP_breg0;
	if ((op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) &&
	    !dwarf_getlocation_attr(attribute, op, &inner) &&
	    !dwarf_getlocation(&inner, &ops, &count) && count == 1)
		return register_of(ops);
	return NO_REGISTER;
}

/* A register that is a pair of others goes by the number of the first of those. */
static int first_word_of(const struct calling *calling, int number)
{
	if (!calling->first_double || number < calling->first_double)
		return number;
	return calling->first_float + 2 * (number - calling->first_double);
}

/* One register, or a piece for each of two words, of which either may be missing. */
static bool read_registers(const struct calling *calling, const Dwarf_Op *ops, size_t count,
			   struct location *location)
{
	size_t word = 0;

	for (size_t i = 0; i < count; i++) {
		int number = register_of(&ops[i]);

		if (word == ARRAY_SIZE(location->registers))
			return false;
		if (number != NO_REGISTER)
			location->registers[word] = first_word_of(calling, number);
		else if (ops[i].atom == DW_OP_piece)
			word++;
		else if (ops[i].atom == DW_OP_bit_piece && ops[i].number == 32 &&
			 calling->first_double &&
			 location->registers[word] >= calling->first_float)
			location->registers[word++] += ops[i].number2 == 32;
		else
			return false;
	}
	return location->registers[0] != NO_REGISTER || location->registers[1] != NO_REGISTER;
}

static struct location read_expression(Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count,
				       const struct entry_point *entry)
{
	struct location location = { LOCATION_REGISTERS, { NO_REGISTER, NO_REGISTER }, 0 };
	bool is_value = false;

	for (size_t i = 0; i < count; i++) {
		int number = max(register_of(&ops[i]), base_of(attribute, &ops[i]));

		location.sources |= BIT(convention__source_of(entry->calling,
							      first_word_of(entry->calling,
									    number)));
	}
	if (read_registers(entry->calling, ops, count, &location))
		return location;
	for (size_t i = 0; i < count; i++)
		is_value |= ops[i].atom == DW_OP_stack_value || ops[i].atom == DW_OP_implicit_value ||
			    ops[i].atom == DW_OP_implicit_pointer ||
			    ops[i].atom == DW_OP_GNU_implicit_pointer;
	if (!count)
		location.kind = LOCATION_NONE;
	else if (is_value)
		location.kind = LOCATION_COMPUTED;
	else if (ops->atom == DW_OP_fbreg && entry->frame_base_is_cfa && (s64)ops->number >= 0)
		location.kind = LOCATION_CALLERS_FRAME;
	else
		location.kind = LOCATION_MEMORY;
	location.registers[0] = is_value ? base_of(attribute, ops) : NO_REGISTER;
	return location;
}

/* The first that applies: GCC keeps an empty range for a value that is at once replaced. */
struct location location_at_entry(Dwarf_Die *die, const struct entry_point *entry)
{
	struct location location = { LOCATION_NONE, { NO_REGISTER, NO_REGISTER }, 0 };
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	ptrdiff_t next = 0;
	Dwarf_Op *ops;
	size_t count;

	if (die && dwarf_hasattr(die, DW_AT_const_value))
		location.kind = LOCATION_COMPUTED;
	if (!die || !dwarf_attr(die, DW_AT_location, &attribute))
		return location;
	while ((next = dwarf_getlocations(&attribute, next, &base, &start, &end, &ops, &count)) > 0) {
		if (start <= entry->last && (end > entry->first || start == entry->first))
			return read_expression(&attribute, ops, count, entry);
		location.kind = LOCATION_LATER;
	}
	return location;
}
