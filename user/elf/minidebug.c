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
/* Returns what went wrong, or NULL. */
static const char *unpack(const u8 *packed, size_t packed_size, void **data, size_t *size)
{
	const size_t limit = (size_t)MAX_UNPACKED_MIB << 20;
	lzma_stream stream = { .next_in = packed, .avail_in = packed_size };
	lzma_ret result = lzma_stream_decoder(&stream, limit, 0);

	while (result == LZMA_OK && stream.total_out < limit) {
		size_t room = min(2 * (size_t)stream.total_out + packed_size, limit);

		*data = resize(*data, room, 1);
		stream.next_out = (u8 *)*data + stream.total_out;
		stream.avail_out = room - stream.total_out;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	*size = stream.total_out;
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return NULL;
	return result == LZMA_OK || result == LZMA_MEMLIMIT_ERROR ? "it is too large" :
	       "it is damaged";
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
