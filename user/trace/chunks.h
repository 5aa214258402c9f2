/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the chunks of a trace file in order, never seeking, and checks each one. */
#ifndef TRACE_CHUNKS_H
#define TRACE_CHUNKS_H

#include "trace/format.h"

struct chunks;

struct chunk {
	u32 type;
	u32 stream;
	u32 size;
	const void *payload;	/* aligned to a word; valid until the next chunk is read */
	u64 offset;		/* of its header, in the file */
};

enum chunk_status {
	CHUNK_WHOLE,
	CHUNK_NO_MORE,		/* the file ends before this chunk or inside it */
	CHUNK_DAMAGED,
	CHUNK_UNREADABLE,	/* errno says why */
};

/* A descriptor, or an error that it has reported. "-" is standard input. @name is for messages. */
int open_trace_file(const char *path, const char **name);

/* Opens @path in that way. Reports a file that is not a trace of a known version. */
int chunks__open(const char *path, struct chunks **chunks);
int chunks__open_fd(int fd, const char *name, struct chunks **chunks);
void chunks__close(struct chunks *chunks);

/* The file's name, for messages. */
const char *chunks__name(const struct chunks *chunks);
u32 chunks__version(const struct chunks *chunks);

/* Either function may be NULL. */
struct read_hooks {
	/* Runs before each read(), between chunks. @size is 0 unless the file is a regular one. */
	void (*before_read)(void *context, u64 offset, u64 size);
	/* Runs after the last chunk, before any warning about the file's end. */
	void (*done)(void *context);
	void *context;
	/* Or NULL. Once this is true, the file seems to be cut off at the next read(). */
	const bool *cancelled;
};

void chunks__set_hooks(struct chunks *chunks, const struct read_hooks *hooks);
void chunks__done(struct chunks *chunks);

/* Undoes any compression. Reports nothing, and always sets @chunk->offset. */
enum chunk_status chunks__next(struct chunks *chunks, struct chunk *chunk);

/* Whether nothing more has come yet. */
bool chunks__would_wait(const struct chunks *chunks);

/* Where the next chunk is. In a bundle, that is where the bundle is. */
u64 chunks__offset(const struct chunks *chunks);

/* The last index chunk. Its offset is 0 if there is none, or if the file cannot seek. */
struct chunk_place chunks__find_index(struct chunks *chunks);

/* These two are for such a file. The first never goes back, nor leaves a bundle unfinished. */
void chunks__skip_to(struct chunks *chunks, struct chunk_place place);

/* The payload of a sound chunk of @type, to be freed; or NULL. Reading goes on where it was. */
void *chunks__fetch(struct chunks *chunks, struct chunk_place place, u32 type, size_t *size);

/* After the end chunk: reports whatever follows it. Another trace is an error. */
int chunks__expect_no_more(struct chunks *chunks);

/* Takes fields from the front of a payload. Past its end they read as zero and set @overrun. */
struct fields {
	const u8 *next;
	size_t left;
	bool overrun;
};

struct fields fields__take(struct fields *fields, size_t size);
u32 fields__u32(struct fields *fields);
u64 fields__u64(struct fields *fields);

/* A copy, followed by a NUL, to be freed. @size may be NULL. */
char *fields__string(struct fields *fields, u32 *size);

#endif
