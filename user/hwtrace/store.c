// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <string.h>

#include "hwtrace/binary.h"
#include "hwtrace/store.h"
#include "trace/format.h"

#define MAX_PIECE	(256U << 10)

int store_unit(struct trace_writer *writer, u32 cpu, const struct etm_registers *registers)
{
	const u32 words[] = {
		cpu, registers->protocol, registers->trace_id, registers->control, registers->id,
		registers->ccer, registers->idr0, registers->idr2, registers->idr8,
	};

	return trace_writer__chunk(writer, CHUNK_ETM_UNIT, words, sizeof(words), "", 0);
}

int store_mapping(struct trace_writer *writer, const struct stored_mapping *mapping)
{
	struct {
		u64 start, end, offset;
		u32 build_id_size;
		u8 build_id[MAX_BUILD_ID];
	} head = {
		mapping->start, mapping->end, mapping->offset,
		min(mapping->build_id_size, (u32)MAX_BUILD_ID), {}
	};

	if (head.build_id_size)
		memcpy(head.build_id, mapping->build_id, head.build_id_size);
	return trace_writer__chunk(writer, CHUNK_ETM_MAPPING, &head,
				   offsetof(typeof(head), build_id) + ALIGN(head.build_id_size, 4),
				   mapping->path, strnlen(mapping->path, PATH_MAX));
}

int store_code(struct trace_writer *writer, u64 address, const u8 *bytes, size_t size)
{
	int err = 0;

	for (size_t piece; size && !err; size -= piece, bytes += piece, address += piece) {
		piece = min(size, MAX_PIECE);
		err = trace_writer__chunk(writer, CHUNK_ETM_CODE, &address, sizeof(address), bytes,
					  piece);
	}
	return err;
}

int store_trace(struct trace_writer *writer, struct stored_buffer buffer, const u8 *bytes,
		size_t size)
{
	int err;

	do {
		size_t piece = min(size, MAX_PIECE);
		const u32 head[] = {
			buffer.tid, buffer.cpu,
			piece == size ? buffer.flags : buffer.flags & ~STORED_TRUNCATED,
		};

		err = trace_writer__chunk(writer, CHUNK_ETM_TRACE, head, sizeof(head), bytes, piece);
		buffer.flags &= ~STORED_FIRST;
		bytes += piece;
		size -= piece;
	} while (size && !err);
	return err;
}
