// SPDX-License-Identifier: GPL-2.0
/* MiniDebugInfo is an ELF file with the symbols of functions, compressed by xz into a section. */
#ifdef HAVE_LZMA
#include <lzma.h>
#endif

#include "elf/file.h"
#include "util/alloc.h"
#include "util/log.h"

#define MAX_UNPACKED_MIB 256

#ifdef HAVE_LZMA
/*
 * liblzma's own reader of .xz files brings three checksums with it, and would double what a static
 * build pays. So it gets only the data of each block. No other symbol table has a checksum.
 */
#define XZ_MAGIC		"\3757zXZ"
#define XZ_HEADER_BYTES		12
#define XZ_HAS_SIZES		0xc0
#define DAMAGED			"it is damaged"

/* The header of a block that has LZMA2 for its only filter gives the size of the dictionary. */
static u64 dictionary_size(struct code block)
{
	u8 flags = code__u8(block, 1), bits;
	size_t at = 2;

	for (int sizes = __builtin_popcount(flags & XZ_HAS_SIZES); sizes; at++)
		sizes -= code__u8(block, at) < 0x80;
	bits = code__u8(block, at + 2);
	if (flags & ~XZ_HAS_SIZES || code__u8(block, at) != LZMA_FILTER_LZMA2 || bits > 40)
		return 0;
	return (2ULL | (bits & 1)) << (bits / 2 + 11);
}

/* Adds to @data, and moves @rest to the end of the block's own. */
static const char *unpack_block(struct code *rest, void **data, size_t *size)
{
	const size_t limit = (size_t)MAX_UNPACKED_MIB << 20;
	lzma_options_lzma options = { .dict_size = min(dictionary_size(*rest), (u64)limit) };
	lzma_filter filters[] = { { LZMA_FILTER_LZMA2, &options }, { LZMA_VLI_UNKNOWN, NULL } };
	struct code block = code__skip(*rest, 4 * (code__u8(*rest, 0) + 1ULL));
	lzma_stream stream = { .next_in = block.bytes, .avail_in = block.size };
	lzma_ret result = options.dict_size ? lzma_raw_decoder(&stream, filters) : LZMA_DATA_ERROR;

	while (result == LZMA_OK && *size < limit) {
		size_t room = min(2 * *size + block.size + 1, limit);

		*data = resize(*data, room, 1);
		stream.next_out = (u8 *)*data + *size;
		stream.avail_out = room - *size;
		result = lzma_code(&stream, LZMA_FINISH);
		*size = room - stream.avail_out;
	}
	*rest = code__skip(block, ALIGN(stream.total_in, 4));
	lzma_end(&stream);
	return result == LZMA_STREAM_END ? NULL : result == LZMA_OK ? "it is too large" : DAMAGED;
}

/* Returns what went wrong, or NULL. */
static const char *unpack(const u8 *packed, size_t packed_size, void **data, size_t *size)
{
	struct code rest = { .bytes = packed, .size = packed_size };
	u8 check = code__u8(rest, sizeof(XZ_MAGIC) + 1) & 0xf;
	const char *problem = NULL;

	if (packed_size < XZ_HEADER_BYTES || memcmp(packed, XZ_MAGIC, sizeof(XZ_MAGIC)) != 0)
		return "it is not compressed with xz";
	/* The index, which follows the last block, starts with a zero. */
	for (rest = code__skip(rest, XZ_HEADER_BYTES); code__u8(rest, 0) && !problem;) {
		problem = unpack_block(&rest, data, size);
		rest = code__skip(rest, check ? 4 << (check - 1) / 3 : 0);
	}
	return problem ?: rest.size ? NULL : DAMAGED;
}
#else
static const char *unpack(const u8 *packed __maybe_unused, size_t packed_size __maybe_unused,
			  void **data __maybe_unused, size_t *size __maybe_unused)
{
	return "this sledtrace was built without liblzma";
}
#endif

Elf *image__mini_debug_info(struct image *image)
{
	struct image_file *file = image->file;
	size_t packed_size, size = 0;
	const u8 *packed = image__section(image, ".gnu_debugdata", &packed_size);
	const char *problem;

	if (!packed_size || file->mini_sought)
		return file->mini;
	file->mini_sought = true;
	problem = unpack(packed, packed_size, &file->mini_data, &size);
	file->mini = problem ? NULL : elf__open_memory(file->mini_data, size);
	if (!problem && !elf__has_symtab(file->mini))
		problem = "it has no symbols";
	if (problem)
		log_warn("cannot read the MiniDebugInfo of %s: %s\n"
			 "give its symbols with --sysroot or --hooks", image->path, problem);
	return file->mini;
}
