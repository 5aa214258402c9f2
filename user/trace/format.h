/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a trace file. Documentation/internals/trace-format.rst is the specification. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include "util/base.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are stored in host order");

#define TRACE_MAGIC		"SLEDTRC\n"
#define TRACE_VERSION		2

struct file_header {
	char magic[8];
	u32 version;
	u32 not_version;	/* tells a newer file from a damaged one */
};

enum chunk_type {
	CHUNK_INFO	= 1,
	CHUNK_OBJECT	= 2,
	CHUNK_FUNCTION	= 3,
	CHUNK_THREAD	= 4,
	CHUNK_EVENTS	= 5,
	CHUNK_PROBES	= 6,
	CHUNK_MARK	= 7,
	CHUNK_END	= 8,
	CHUNK_PROCESS	= 9,
	CHUNK_STREAM	= 10,
	CHUNK_EXIT	= 11,
	CHUNK_GONE	= 12,
	CHUNK_BUNDLE	= 13,
	CHUNK_PACKED_EVENTS = 14,
	CHUNK_ETM_UNIT	= 16,
	CHUNK_ETM_MAPPING = 17,
	CHUNK_ETM_CODE	= 18,
	CHUNK_ETM_TRACE	= 19,
	CHUNK_ETM_RUNS	= 20,
	CHUNK_ETM_FROZEN_UNIT = 21,
	CHUNK_INDEX	= 22,
	CHUNK_LOCATOR	= 23,
	CHUNK_WINDOW	= 24,
	CHUNK_SIGNATURE	= 32,
	CHUNK_SELECTION	= 33,
	CHUNK_SWITCHES	= 34,
	CHUNK_FLIGHT	= 35,
	CHUNK_CAVEAT	= 36,
	CHUNK_SOURCE	= 37,
	CHUNK_STALL	= 40,
	CHUNK_ALIVE	= 41,
	CHUNK_KERNEL_SOURCES = 42,
	CHUNK_ENUMERATORS = 46,
	CHUNK_COSTS	= 48,
	CHUNK_DROPPED	= 49,
	CHUNK_UNJUDGED	= 52,
	CHUNK_HEAP	= 56,
	CHUNK_HEAP_PLACE = 57,
	CHUNK_HEAP_STACK = 58,
	CHUNK_HEAP_PERIOD = 59,

	/* These are arrays of elements that start with a struct timed_element, as switches are. */
	CHUNK_FIRST_TIMED = 64,
	CHUNK_TURNS	= 64,
	CHUNK_KERNEL_EVENTS = 72,
	CHUNK_LAST_TIMED = 127,
};

/* In the flags that may end an info chunk. */
#define INFO_COUNTS_INSTRUCTIONS BIT(0)

#define CHUNK_MAX_SIZE		(1U << 20)

/* The sizes of array elements in version 1. Later writers may make them longer. */
#define PROBE_SIZE		24
#define LOSS_SIZE		16
#define SWITCH_SIZE		24
#define RUN_SIZE		28
#define END_HEAD_SIZE		24	/* of an end chunk, before its losses */
#define END_UNCOUNTED		BIT(0)
#define END_OVERWRITTEN		BIT(1)

/* The flags of a switch. */
#define SIGNATURE_HAS_ERRNO	BIT(0)

#define SWITCH_PREEMPTED	BIT(0)
#define SWITCH_AFTER_LOSS	BIT(1)
#define SWITCH_PID_SHIFT	8	/* the rest is the PID of the thread's process, or 0 */

struct checksum {
	u32 sum;
	u32 sum_of_sums;
};

/* Followed by @size bytes, and zeros up to a multiple of four. */
struct chunk_header {
	u32 type;
	u32 size;
	u32 stream;
	u32 check;		/* tells a file that was cut off from a damaged @size */
	struct checksum payload;
};

/* @index counts chunks from 0, so one that is missing, repeated or moved is noticed. */
static inline u32 chunk_header__check(const struct chunk_header *header, u32 index)
{
	return ~(header->type + 0x9e3779b1 * header->size + 0x85ebca6b * header->stream +
		 0xc2b2ae35 * index);
}

/* In a bundle, in place of a struct chunk_header. */
struct bundled_header {
	u32 type;
	u32 size;
	u32 stream;
};

/* Both ends are part of it. */
struct reading_span {
	u64 from, until;
} __packed __aligned(4);

struct timed_element {
	struct reading_span span;
	u32 tid;		/* 0 if it is about every thread */
};

static inline bool is_timed_chunk(u32 type)
{
	return type == CHUNK_SWITCHES || (type >= CHUNK_FIRST_TIMED && type <= CHUNK_LAST_TIMED);
}

/* The u32 that the payload of a timed chunk starts with, or 0 if that makes no sense. */
static inline u32 timed_chunk__element_size(u32 type, const u32 *payload, size_t size)
{
	u32 least = type == CHUNK_SWITCHES ? SWITCH_SIZE : sizeof(struct timed_element);

	return size >= 4 && *payload >= least && !((size - 4) % *payload) ? *payload : 0;
}

struct chunk_place {
	u64 offset;		/* of its header; 0 for none */
	u32 number;		/* the index that its header is checked by */
} __packed __aligned(4);

#define LOCATOR_SIZE	(sizeof(struct chunk_header) + sizeof(struct chunk_place))

/* Followed by the entries for the chunks between the @previous index chunk and this one. */
struct index_head {
	struct chunk_place previous;
	u32 entry_size;
};

enum index_kind {
	INDEX_TIMED,		/* chunks other than events */
	INDEX_EVENTS,
	INDEX_SYNC,		/* events that start with a sync note */
	INDEX_PROBES,		/* no chunk, but a time at which uprobe calls may be open */
};

/**
 * struct index_entry - one thing that a section of the file has
 * @place: where the section starts. It ends where the next does.
 * @kind: an enum index_kind
 * @stream: for events
 * @span: for INDEX_TIMED, all the readings to which the chunks matter. For INDEX_SYNC it ends at
 *	the note's reading. It starts at the entry of the outermost call that the note lists if
 *	there are more, and otherwise at 0. For INDEX_PROBES, a window that starts by its end must
 *	be read from its start.
 */
struct index_entry {
	struct chunk_place place;
	u32 kind;
	u32 stream;
	struct reading_span span;
};

/* @data must be aligned to a word, and need not be padded. */
struct checksum checksum(const void *data, size_t size);

#endif
