// SPDX-License-Identifier: GPL-2.0
/*
 * With no symbols, crtbegin is known by its place. The linker puts its code right after the entry
 * point, and there its finaliser comes just before its initialiser.
 */
#include <endian.h>

#include "elf/file.h"
#include "elf/linkage.h"
#include "elf/startup.h"
#include "util/alloc.h"

/* A made-up section has only the first word. The rest follow, and then the finalisers. */
static u64 size_with_finalisers(const struct image *image, const GElf_Shdr *header, size_t width)
{
	struct code words = {};
	size_t size = 0;

	words.bytes = image__bytes(image, header->sh_addr, &words.size);
	while (size + width <= words.size &&
	       image__code(image, image->is_64bit ? code__u64(words, size) : code__u32(words, size),
			   false).size)
		size += width;
	return size;
}

/* Of the functions in the array, the nearest above @after; or 0. */
static u64 next_in_code(const struct image *image, const GElf_Shdr *header, u64 after)
{
	size_t width = image->is_64bit ? 8 : 4;
	u8 *array = image__relocated_copy(image, header);
	u64 next = 0;

	for (size_t at = 0; at + width <= header->sh_size; at += width) {
		u64 function = 0;

		memcpy(&function, array + at, width);
		function = le64toh(function);
		if (function > after && (!next || function < next))
			next = function;
	}
	free(array);
	return next;
}

u64 image__crt_initialiser(const struct image *image)
{
	const struct function *named = image__function_named(image, "frame_dummy");
	u64 after = image->entry, found;
	GElf_Shdr header;

	if (named || !image__next_named(image, NULL, ".init_array", &header))
		return named ? named->address : 0;
	if (image->file->rebuilt && !image__segment(image, PT_DYNAMIC).size) {
		header.sh_size = size_with_finalisers(image, &header, image->is_64bit ? 8 : 4);
		after = next_in_code(image, &header, after);
	}
	found = next_in_code(image, &header, after);
	return found - image->entry <= MAX_BYTES_TO_CRT ? found : 0;
}
