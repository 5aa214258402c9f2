// SPDX-License-Identifier: GPL-2.0
/* Reads 32-bit entries with absolute addresses, as an assembler or our own writer leaves them. */
#include "cfi/cursor.h"
#include "cfi/writer.h"

struct import {
	struct cfi *cfi;
	struct cursor section;
	const u8 *copied_cie;
};

static struct cursor take_entry(struct cursor *cursor)
{
	return cursor__take(cursor, cursor__number(cursor, 4));
}

static int copy_instructions(struct cfi *cfi, struct cursor *entry)
{
	bytes__add(&cfi->bytes, entry->next, cursor__left(entry));
	cfi__end(cfi);
	return entry->overrun ? -EINVAL : 0;
}

/* Returns -EOPNOTSUPP for one that has augmentation data. */
static int copy_cie(struct import *import, size_t offset)
{
	struct cursor section = import->section, entry;
	struct cfi_cie cie = {};
	u8 version, letter;

	cursor__take(&section, offset);
	if (section.next == import->copied_cie)
		return 0;

	entry = take_entry(&section);
	cursor__take(&entry, 4);
	version = cursor__byte(&entry);
	while ((letter = cursor__byte(&entry))) {
		if (letter != 'S')
			return -EOPNOTSUPP;
		cie.signal_frame = true;
	}
	if (version >= 4)
		cursor__take(&entry, 2);
	cie.code_factor = cursor__uleb(&entry);
	cie.data_factor = (s32)cursor__sleb(&entry);
	cie.return_column = version == 1 ? cursor__byte(&entry) : cursor__uleb(&entry);

	import->copied_cie = import->section.next + offset;
	cfi__begin_cie(import->cfi, &cie);
	return copy_instructions(import->cfi, &entry);
}

int cfi__import(struct cfi *cfi, const u8 *data, size_t size, enum cfi_format format, u64 bias)
{
	struct import import = { cfi, { data, data + size, false }, NULL };
	struct cursor rest = import.section;
	int err = format == CFI_DEBUG_FRAME_64 ? -EINVAL : 0;

	while (!err && cursor__left(&rest)) {
		struct cursor entry = take_entry(&rest);
		size_t here = entry.next - data;
		u32 cie = cursor__number(&entry, 4);
		u64 start;

		if (cie == (format == CFI_EH_FRAME ? 0 : ~0U))
			continue;
		err = copy_cie(&import, format == CFI_EH_FRAME ? here - cie : cie);
		if (err) {
			err = err == -EOPNOTSUPP ? 0 : err;
			continue;
		}
		start = cursor__number(&entry, cfi->address_size) + bias;
		cfi__begin_fde(cfi, start, cursor__number(&entry, cfi->address_size));
		err = copy_instructions(cfi, &entry);
	}
	return err ?: rest.overrun ? -EINVAL : 0;
}
