// SPDX-License-Identifier: GPL-2.0
#include <zstd.h>

#include "trace/compress.h"
#include "util/alloc.h"

/* The strategies of the other levels are not linked; see zstd-trim.c. */
#define LEVEL	1

/* The buffers have room for the largest chunk, and are touched only as far as they are used. */
struct compressor {
	ZSTD_CCtx *packer;
	ZSTD_DCtx *unpacker;
	u8 *result;
};

struct compressor *compressor__new(void)
{
	struct compressor *compressor = zalloc(1, sizeof(*compressor));

	compressor->result = resize(NULL, CHUNK_MAX_SIZE, 1);
	return compressor;
}

void compressor__free(struct compressor *compressor)
{
	if (!compressor)
		return;
	ZSTD_freeCCtx(compressor->packer);
	ZSTD_freeDCtx(compressor->unpacker);
	free(compressor->result);
	free(compressor);
}

/* Adds a frame at @used in the result, unless that would pass @limit. */
static bool add_frame(struct compressor *compressor, const void *data, size_t size, size_t *used,
		      size_t limit)
{
	size_t packed;

	compressor->packer = compressor->packer ?: ZSTD_createCCtx();
	if (!compressor->packer)
		out_of_memory();
	packed = ZSTD_compressCCtx(compressor->packer, compressor->result + *used, limit - *used,
				   data, size, LEVEL);
	*used += packed;
	return !ZSTD_isError(packed);
}

/* Returns how many bytes the frames hold, or 0 if they are damaged or hold more than @room. */
static size_t read_frames(struct compressor *compressor, void *to, size_t room, const void *frames,
			  size_t size)
{
	compressor->unpacker = compressor->unpacker ?: ZSTD_createDCtx();
	if (!compressor->unpacker)
		out_of_memory();
	size = ZSTD_decompressDCtx(compressor->unpacker, to, room, frames, size);
	return ZSTD_isError(size) ? 0 : size;
}

const void *compressor__pack(struct compressor *compressor, u32 type __maybe_unused,
			     const void *data, size_t size, size_t *packed_size)
{
	*packed_size = 0;
	return add_frame(compressor, data, size, packed_size, size) ? compressor->result : NULL;
}

const void *compressor__unpack(struct compressor *compressor, u32 type __maybe_unused,
			       const void *payload, size_t size, size_t *unpacked_size)
{
	*unpacked_size = read_frames(compressor, compressor->result, CHUNK_MAX_SIZE, payload, size);
	return *unpacked_size ? compressor->result : NULL;
}
