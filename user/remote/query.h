/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the recorder asks of the client. The agent only passes it on: each packet of the recorder's
 * socket is the payload of one frame. The recorder waits for the reply to each query.
 */
#ifndef REMOTE_QUERY_H
#define REMOTE_QUERY_H

#include "remote/link.h"

/* In the recorder's environment: the bits below, as a decimal number. */
#define PC_VARIABLE		"SLEDTRACE_PC"
#define PC_HAS_SYSROOT		BIT(0)
#define PC_HAS_FOLDER		BIT(1)	/* its output is a file, beside which there can be others */

/* The recorder's further descriptors. */
#define PC_COMMAND_FD		3
#define PC_QUERY_FD		4

enum query_kind {
	QUERY_SYMBOLS,	/* of a stripped file, as an ELF file */
	QUERY_TYPES,	/* of the same file's functions, as a hook list */
	QUERY_CODE,	/* @number more bytes of that file, in @data. It gets no reply. */
	QUERY_HOOKS,	/* the file of --hooks */
	QUERY_TOOL,	/* the build for the ELF machine @number */
	QUERY_OUTPUT,	/* the trace that follows is the snapshot @number; 0 ends that */
};

/* For QUERY_SYMBOLS, @data is the build ID, and then the path and the debug link with NULs. */
struct query {
	u64 checksum;
	u32 link_crc;
	u32 id_size;
	u32 kind;
	u32 number;
	char data[LINK_MAX_PAYLOAD - 24];
};

_Static_assert(sizeof(struct query) == LINK_MAX_PAYLOAD, "it is alike on every architecture");

/* The first byte of each packet of a reply. Any but the first of these ends the reply. */
enum reply_kind {
	REPLY_DATA,
	REPLY_DONE,		/* with no data before it, there is no such thing */
	REPLY_FAILED,		/* the client has reported that */
	REPLY_NEEDS_CODE,	/* send the file, and ask again */
};

#endif
