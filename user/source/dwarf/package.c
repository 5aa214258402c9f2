// SPDX-License-Identifier: GPL-2.0
/*
 * Section 7.3.5 of DWARF 5 has the format. Version 2 is that of the GNU extension to DWARF 4.
 *
 * A type unit needs the abbreviations and the strings of the .dwo file that it came from. So it is
 * extracted with the compilation unit that has the same abbreviations.
 */
#include "elf/code.h"
#include "source/dwarf/package.h"
#include "util/alloc.h"

#define HEADER_BYTES	16
#define MAX_COLUMNS	8

/* Kinds of columns. Those up to the first have units. */
#define SECTION_TYPES	2
#define SECTION_ABBREV	3

#define NO_OFFSET	(~0ULL)

struct package_index {
	struct code table;
	u32 version, nr_columns, nr_units, nr_slots;
};

static const char *column_name(const struct package_index *index, u32 kind)
{
	static const char *const names[] = {
		[1] = ".debug_info.dwo", [2] = ".debug_types.dwo", [3] = ".debug_abbrev.dwo",
		[4] = ".debug_line.dwo", [5] = ".debug_loclists.dwo",
		[6] = ".debug_str_offsets.dwo",
		[8] = ".debug_rnglists.dwo",
	};

	if (index->version == 2 && kind >= 5 && kind != 6)
		return kind == 5 ? ".debug_loc.dwo" : NULL;
	return kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

static bool read_index(struct package_index *index, const struct debug_sections *package,
		       const char *name)
{
	const struct debug_section *section = debug_sections__find(package, name);
	struct code table = { .bytes = section->data, .size = section->size };

	*index = (struct package_index){
		table, code__u16(table, 0), code__u32(table, 4), code__u32(table, 8),
		code__u32(table, 12)
	};
	return (index->version == 2 || index->version == 5) && index->nr_columns <= MAX_COLUMNS &&
	       HEADER_BYTES + 12ULL * index->nr_slots +
	       (8ULL * index->nr_units + 4) * index->nr_columns <= table.size;
}

/* From 1 on, or 0 if the slot is empty. */
static u32 row_in_slot(const struct package_index *index, size_t slot)
{
	u32 row = code__u32(index->table, HEADER_BYTES + 8 * (size_t)index->nr_slots + 4 * slot);

	return row <= index->nr_units ? row : 0;
}

static u64 id_in_slot(const struct package_index *index, size_t slot)
{
	return code__u64(index->table, HEADER_BYTES + 8 * slot);
}

/* 0 if there is no such unit. */
static u32 row_of(const struct package_index *index, u64 id)
{
	for (size_t slot = 0; slot < index->nr_slots; slot++) {
		if (id_in_slot(index, slot) == id && row_in_slot(index, slot))
			return row_in_slot(index, slot);
	}
	return 0;
}

/* Row 0 has the kinds of the columns. The rows of offsets follow, and then those of sizes. */
static u32 cell(const struct package_index *index, size_t row, size_t column)
{
	return code__u32(index->table, HEADER_BYTES + 12 * (size_t)index->nr_slots +
				       4 * (row * index->nr_columns + column));
}

static u64 abbreviations_of(const struct package_index *index, u32 row)
{
	for (size_t i = 0; row && i < index->nr_columns; i++) {
		if (cell(index, 0, i) == SECTION_ABBREV)
			return cell(index, row, i);
	}
	return NO_OFFSET;
}

/* Adds to @unit what @row has in the columns whose kinds are at most @last_kind. */
static void add_row(struct debug_sections *unit, const struct debug_sections *package,
		    const struct package_index *index, u32 row, u32 last_kind)
{
	for (size_t i = 0; i < index->nr_columns; i++) {
		u32 kind = cell(index, 0, i), offset = cell(index, row, i);
		u32 length = cell(index, index->nr_units + row, i);
		const struct debug_section *whole =
			debug_sections__find(package, column_name(index, kind) ?: "");

		/* A damaged index could name the same bytes any number of times. */
		if (kind <= last_kind && length && offset <= whole->size &&
		    length <= whole->size - offset &&
		    debug_sections__find(unit, whole->name)->size <= whole->size - length)
			debug_sections__add(unit, whole->name, whole->data + offset, length);
	}
}

u8 *package__extract(const struct debug_sections *package, u64 id, size_t *size)
{
	const struct debug_section *strings = debug_sections__find(package, ".debug_str.dwo");
	struct debug_sections unit = {};
	struct package_index units, types;
	u32 row = read_index(&units, package, ".debug_cu_index") ? row_of(&units, id) : 0;
	bool has_types = read_index(&types, package, ".debug_tu_index");
	u8 *file;

	if (!row)
		return NULL;
	if (strings->name)
		debug_sections__add(&unit, strings->name, strings->data, strings->size);
	add_row(&unit, package, &units, row, ~0U);
	for (u32 type = 1; has_types && types.nr_columns && type <= types.nr_units; type++) {
		if (abbreviations_of(&types, type) == abbreviations_of(&units, row))
			add_row(&unit, package, &types, type, SECTION_TYPES);
	}
	file = debug_sections__to_elf(&unit, size);
	debug_sections__free(&unit);
	return file;
}

bool package__owner_of_type(const struct debug_sections *package, u64 signature, u64 *id)
{
	struct package_index units, types;
	u64 wanted;

	if (!read_index(&units, package, ".debug_cu_index") ||
	    !read_index(&types, package, ".debug_tu_index"))
		return false;
	wanted = abbreviations_of(&types, row_of(&types, signature));
	for (size_t slot = 0; slot < units.nr_slots && wanted != NO_OFFSET; slot++) {
		if (abbreviations_of(&units, row_in_slot(&units, slot)) == wanted) {
			*id = id_in_slot(&units, slot);
			return true;
		}
	}
	return false;
}
