/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hardware trace from any input: an Arm snapshot folder, a sink dump, a
 * perf.data or one of our own captures. This layer does the I/O for user/etm/,
 * finds the code that ran, and shows what was decoded to a visitor.
 */
#ifndef HWTRACE_HWTRACE_H
#define HWTRACE_HWTRACE_H

#include "etm/decoder.h"
#include "etm/frames.h"
#include "hwtrace/memory.h"
#include "hwtrace/settings.h"
#include "trace/records.h"

#define NO_CPU			(~0U)
#define MAX_TIMESTAMP_HZ	(10 * NSEC_PER_SEC)

enum sink_format {
	SINK_FRAMES,
	SINK_PORT,
	SINK_RAW,
	SINK_DSTREAM,	/* a port, as Arm's DSTREAM probe stores it */
};

struct image_option {
	const char *path;
	u64 address;		/* the load bias of an ELF file, the start of a plain one */
	bool has_address;
	bool is_elf;
};

struct hwtrace_options {
	const char *sysroot;
	struct image_option *images;
	size_t nr_images;
	struct unit_settings settings;	/* these make the input a sink dump */
	enum sink_format format;
	u64 timestamp_hz;
	bool survey;		/* follow no code and give no warnings */
};

struct unit {
	struct etm_registers registers;
	char *name;
	u32 cpu;
	u32 index;		/* in hwtrace->units */
	u32 tid;		/* of the thread that it is tracing; 0 if unknown */
	u32 space;		/* and that thread's address space */

	/* Private to hwtrace.c. */
	struct hwtrace *hwtrace;
	struct etm_client client;
	struct etm_decoder *decoder;
	u32 default_tid, default_space;
	bool fed;
};

/* Any of the functions may be NULL. */
struct hwtrace_visitor {
	void (*range)(void *context, struct unit *unit, const struct etm_range *range);
	void (*event)(void *context, struct unit *unit, const struct etm_event *event);
	void (*packet)(void *context, struct unit *unit, const struct etm_packet *packet,
		       u64 offset, const u8 *bytes, size_t size);
	void (*buffer_end)(void *context, struct unit *unit);
	void *context;
};

struct task {
	u32 space;
	char *name;
};

struct hwtrace {
	const char *path;
	const struct hwtrace_options *options;
	struct unit **units;
	u32 nr_units;
	struct memory memory;
	struct map tasks;	/* by thread ID */
	u64 timestamp_hz;	/* 0 if unknown */
	u64 unclaimed_bytes;	/* in frames, from sources that are not among the units */
	bool linux_contexts;	/* context IDs hold thread IDs, as Linux writes them */
	bool only_known_tasks;	/* all other threads belong to other processes */
	bool tasks_confused;	/* they should be told apart, but context IDs hold no thread ID */
	struct map foreign_tasks;
	bool ring_per_cpu;	/* buffers are in order of time only within each CPU's ring */
	u32 buffer_cpu;		/* that Linux recorded the current buffer on */

	/* Of our own captures. The strings belong to this. */
	struct trace_info info;
	struct trace_end end;
	bool cut_off;

	/* Private to user/hwtrace/. */
	const struct input_kind *kind;
	void *input;
	struct hwtrace_visitor visitor;
	struct unit *routes[NR_TRACE_IDS];
	struct unit *raw_unit;
	enum sink_format format;
	size_t block_offset;	/* for SINK_DSTREAM */
	bool loss_pending;
	struct etm_frames_client frames_client;
	struct etm_frames frames;
	const struct etm_registers *any_unit;	/* for every trace ID that has no route */
};

/* Whether @path is a snapshot, a perf.data or a capture. Reports nothing. */
bool hwtrace__recognises(const char *path);

/* @path and @options must outlive @hwtrace. */
int hwtrace__open(const char *path, const struct hwtrace_options *options,
		  struct hwtrace **hwtrace);
void hwtrace__close(struct hwtrace *hwtrace);

/* Decodes all of it, once. After an error, what came before it has been shown. */
int hwtrace__run(struct hwtrace *hwtrace, const struct hwtrace_visitor *visitor);

/* Of @unit, or of all of them if that is NULL. */
struct etm_totals hwtrace__totals(const struct hwtrace *hwtrace, const struct unit *unit);

/* The name of thread @tid, or NULL. */
const char *hwtrace__task_name(const struct hwtrace *hwtrace, u32 tid);

#endif
