// SPDX-License-Identifier: GPL-2.0
/* Section 7.3.5 of DWARF 5 has the format. Version 2 is that of the GNU extension to DWARF 4. */
#include "elf/code.h"
#include "source/dwarf/package.h"
#include "util/alloc.h"

#define HEADER_BYTES	16
#define MAX_COLUMNS	8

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

static bool read_index(struct package_index *index, const struct debug_section *section)
{
	struct code table = { .bytes = section->data, .size = section->size };

	*index = (struct package_index){
		table, code__u16(table, 0), code__u32(table, 4), code__u32(table, 8),
		code__u32(table, 12)
	};
	return (index->version == 2 || index->version == 5) && index->nr_columns <= MAX_COLUMNS &&
	       HEADER_BYTES + 12ULL * index->nr_slots +
	       (8ULL * index->nr_units + 4) * index->nr_columns <= table.size;
}

/* From 1 on, or 0 if there is no such unit. */
static u32 row_of(const struct package_index *index, u64 id)
{
	for (size_t slot = 0; slot < index->nr_slots; slot++) {
		u32 row = code__u32(index->table,
				    HEADER_BYTES + 8 * (size_t)index->nr_slots + 4 * slot);

		if (row && row <= index->nr_units &&
		    code__u64(index->table, HEADER_BYTES + 8 * slot) == id)
			return row;
	}
	return 0;
}

/* Row 0 has the kinds of the columns. The rows of offsets follow, and then those of sizes. */
static u32 cell(const struct package_index *index, size_t row, size_t column)
{
	return code__u32(index->table, HEADER_BYTES + 12 * (size_t)index->nr_slots +
				       4 * (row * index->nr_columns + column));
}

u8 *package__extract(const struct debug_sections *package, u64 id, size_t *size)
{
	struct debug_section parts[1 + MAX_COLUMNS] = { *debug_sections__find(package,
									      ".debug_str.dwo") };
	struct debug_sections unit = { parts, !!parts->name };
	struct package_index index;
	u32 row = read_index(&index, debug_sections__find(package, ".debug_cu_index")) ?
		  row_of(&index, id) : 0;

	for (size_t i = 0; row && i < index.nr_columns; i++) {
		const struct debug_section *whole =
			debug_sections__find(package, column_name(&index, cell(&index, 0, i)) ?:
					     "");
		u32 offset = cell(&index, row, i), length = cell(&index, index.nr_units + row, i);

		if (length && offset <= whole->size && length <= whole->size - offset)
			parts[unit.count++] =
				(struct debug_section){ whole->name, whole->data + offset, length };
	}
	return row ? debug_sections__to_elf(&unit, size) : NULL;
}
