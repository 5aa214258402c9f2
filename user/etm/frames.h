/* SPDX-License-Identifier: GPL-2.0 */
/* Undoes the CoreSight formatter, which interleaves several sources in 16-byte frames. */
#ifndef ETM_FRAMES_H
#define ETM_FRAMES_H

#include "util/base.h"

#define ETM_FRAME_SIZE	16

/* IDs 1 to 0x6f name sources. */
#define NR_TRACE_IDS	0x70

/**
 * struct etm_frames_client - takes what was in the frames
 * @bytes: the next bytes of one source
 * @barrier: Linux marks a place where the sink lost trace, or wrapped
 */
struct etm_frames_client {
	void (*bytes)(struct etm_frames_client *client, u8 trace_id, const u8 *bytes, size_t size);
	void (*barrier)(struct etm_frames_client *client);
};

struct etm_frames {
	struct etm_frames_client *client;
	bool from_port;
	bool aligned;
	u8 trace_id;		/* 0 while it is unknown */
	u8 syncs;		/* frame syncs in a row */
	u32 recent;		/* the last four bytes, the newest on top */
	u8 frame[ETM_FRAME_SIZE];
	size_t filled;
	u8 run[1024];		/* bytes of @trace_id that the client has yet to see */
	size_t run_size;
};

/*
 * A sink's memory begins with a frame. What comes @from_port, a TPIU, begins
 * anywhere and is full of syncs, so four in a row are no barrier there.
 */
void etm_frames__init(struct etm_frames *frames, struct etm_frames_client *client, bool from_port);
void etm_frames__feed(struct etm_frames *frames, const u8 *bytes, size_t size);

#endif
