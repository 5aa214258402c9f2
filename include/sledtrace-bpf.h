/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Decodes the batches of the raw tracepoint sledtrace_events, for a BPF program of your own. It
 * needs no BTF, and nothing that the 32-bit ARM JIT lacks. It compiles in user space too.
 * Documentation/bpf.rst has an example.
 */
#ifndef SLEDTRACE_BPF_H
#define SLEDTRACE_BPF_H

#include <linux/types.h>

#ifdef __bpf__
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#endif

#define SLEDTRACE_INLINE	__attribute__((__always_inline__, __unused__))

#define SLEDTRACE_BLOCK_BYTES	16384
#define SLEDTRACE_SCALE_SHIFT	24
#define SLEDTRACE_FRAMES	256

/* Take this many steps in each round, with the decoder of the batch's slot. */
#define SLEDTRACE_STEPS		16
#define SLEDTRACE_SLOTS		16

/**
 * struct sledtrace_events - the tracepoint's arguments, and so your program's context
 * @block: the kernel address of a block of one thread's ring, which can be decoded from its start
 * @start: the offset in it of the first byte that no earlier batch has had
 * @end: and that of the byte after the last
 * @pid: the traced process, in the recorder's PID namespace
 * @session: tells this recording of that process from all others
 * @ring: tells the ring from others of the session
 * @scale: the nanoseconds in 1 << SLEDTRACE_SCALE_SHIFT ticks of the hooks' clock, or 0 if a
 *	reading is seconds << 30 | nanoseconds
 * @slot: less than SLEDTRACE_SLOTS; no other batch has it until this one's last round is over
 * @round: counts from 0
 *
 * A block has more records than the verifier lets a loop go through. So the tracepoint is raised
 * for each batch in as many rounds as SLEDTRACE_STEPS steps at a time may need.
 *
 * Later versions may add arguments at the end, and change none of these.
 */
struct sledtrace_events {
	__u64 block;
	__u64 start;
	__u64 end;
	__u64 pid;
	__u64 session;
	__u64 ring;
	__u64 scale;
	__u64 slot;
	__u64 round;
};

enum sledtrace_step {
	SLEDTRACE_STEP_DONE,		/* the batch has no more */
	SLEDTRACE_STEP_NOTHING,
	SLEDTRACE_STEP_ENTERED,
	SLEDTRACE_STEP_RETURNED,	/* the only step with a duration */
	SLEDTRACE_STEP_UNTIMED,		/* a call was left by a jump, or its entry is too far up */
	SLEDTRACE_STEP_GAP,		/* the ring was full, and &sledtrace_decoder.lost has grown */
};

/**
 * struct sledtrace_event - the call that a step is about
 * @start_ns: by the hooks' clock, whose origin is arbitrary
 * @duration_ns: as measured, with the hooks' own time in it
 * @function: its ID, as in "sledtrace info --json"
 * @depth: how many recorded calls enclose it
 * @pid: as in &struct sledtrace_events
 * @tid: in the process's own PID namespace
 */
struct sledtrace_event {
	__u64 start_ns;
	__u64 duration_ns;
	__u32 function;
	__u32 depth;
	__u32 pid;
	__u32 tid;
};

/*
 * It is too large for BPF's stack, so keep an array of SLEDTRACE_SLOTS. Only @event and @lost,
 * which counts all the calls that the ring has lost so far, are yours to read.
 */
struct sledtrace_decoder {
	struct sledtrace_event event;
	__u64 lost;

	__u64 scale, epoch;
	__u32 next, start, end;		/* in halfwords */
	__u32 sync_calls, sync_end;	/* what is left of the list of open calls */
	__u32 depth, known;		/* the innermost @known calls are in @frames */
	struct {
		__u64 reading;
		__u32 function;
	} frames[SLEDTRACE_FRAMES];
	__u16 data[SLEDTRACE_BLOCK_BYTES / 2 + 32];
};

/* For user space, which then copies the block to @decoder->data itself. */
static inline SLEDTRACE_INLINE
void sledtrace_reset(struct sledtrace_decoder *decoder, const struct sledtrace_events *batch)
{
	decoder->event.pid = batch->pid;
	decoder->scale = batch->scale;
	decoder->next = 0;
	decoder->start = batch->start / 2;
	decoder->end = batch->end / 2;
	decoder->sync_calls = 0;
	decoder->depth = 0;
	decoder->known = 0;
}

#ifdef __bpf__
/* Begins a round. The first copies the block. */
static inline SLEDTRACE_INLINE
void sledtrace_begin(struct sledtrace_decoder *decoder, const struct sledtrace_events *batch)
{
	__u64 size = batch->end;

	if (batch->round)
		return;
	sledtrace_reset(decoder, batch);
	if (size > SLEDTRACE_BLOCK_BYTES ||
	    bpf_probe_read_kernel(decoder->data, size, (const void *)batch->block))
		decoder->end = 0;
}
#endif

/* From here to sledtrace_step(), all is private. The trace format's manual has the records. */

static inline SLEDTRACE_INLINE
__u32 sledtrace_u32(const __u16 *at)
{
	return (__u32)at[1] << 16 | at[0];
}

static inline SLEDTRACE_INLINE
__u64 sledtrace_u64(const __u16 *at)
{
	return (__u64)sledtrace_u32(at + 2) << 32 | sledtrace_u32(at);
}

static inline SLEDTRACE_INLINE
__u64 sledtrace_ns(__u64 scale, __u64 reading)
{
	if (!scale)
		return (reading >> 30) * 1000000000 + reading % (1 << 30);
	return (reading >> SLEDTRACE_SCALE_SHIFT) * scale +
	       (reading % (1 << SLEDTRACE_SCALE_SHIFT) * scale >> SLEDTRACE_SCALE_SHIFT);
}

static inline SLEDTRACE_INLINE
void sledtrace_push(struct sledtrace_decoder *decoder, __u32 function, __u64 reading)
{
	__u32 slot = decoder->depth++ % SLEDTRACE_FRAMES;

	decoder->frames[slot].function = function;
	decoder->frames[slot].reading = reading;
	decoder->known += 1 - decoder->known / SLEDTRACE_FRAMES;
}

static inline SLEDTRACE_INLINE
enum sledtrace_step sledtrace_return(struct sledtrace_decoder *decoder, const __u16 *record)
{
	__u32 slot;

	if (!decoder->depth)
		return SLEDTRACE_STEP_NOTHING;
	decoder->event.depth = --decoder->depth;
	if (!decoder->known)
		return SLEDTRACE_STEP_UNTIMED;
	decoder->known--;
	if (*record >= 0x4000)
		return SLEDTRACE_STEP_UNTIMED;
	slot = decoder->depth % SLEDTRACE_FRAMES;
	decoder->event.function = decoder->frames[slot].function;
	decoder->event.start_ns = sledtrace_ns(decoder->scale, decoder->frames[slot].reading);
	decoder->event.duration_ns = sledtrace_ns(decoder->scale, decoder->epoch | *record) -
				     decoder->event.start_ns;
	/* The clock has gone back. */
	return decoder->event.duration_ns >> 63 ? SLEDTRACE_STEP_UNTIMED : SLEDTRACE_STEP_RETURNED;
}

/* @prefix is the halfword before a long entry, or 0. With its bit 8, no exit will follow. */
static inline SLEDTRACE_INLINE
enum sledtrace_step sledtrace_enter(struct sledtrace_decoder *decoder, __u32 prefix,
				    const __u16 *entry)
{
	__u64 reading = decoder->epoch | (entry[0] & 0x3fff);

	decoder->event.function = (prefix & 0xff) << 16 | entry[1];
	decoder->event.depth = decoder->depth;
	decoder->event.start_ns = sledtrace_ns(decoder->scale, reading);
	if (!(prefix & 0x100))
		sledtrace_push(decoder, decoder->event.function, reading);
	return SLEDTRACE_STEP_ENTERED;
}

static inline SLEDTRACE_INLINE
enum sledtrace_step sledtrace_note(struct sledtrace_decoder *decoder, const __u16 *note)
{
	__u32 end = decoder->next + 2 + note[1], exits;

	switch (*note & 0xfff) {
	case 0:		/* another thread */
		decoder->event.tid = sledtrace_u32(note + 2);
		decoder->depth = 0;
		decoder->known = 0;
		break;
	case 1:		/* an epoch */
		decoder->epoch = sledtrace_u64(note + 2) & ~0x3fffULL;
		break;
	case 2:		/* a gap */
		decoder->lost = sledtrace_u64(note + 2);
		exits = sledtrace_u32(note + 6);
		decoder->depth -= exits < decoder->depth ? exits : decoder->depth;
		decoder->known -= exits < decoder->known ? exits : decoder->known;
		decoder->next = end;
		return SLEDTRACE_STEP_GAP;
	case 4:		/* a sync note */
		decoder->event.tid = sledtrace_u32(note + 2);
		decoder->epoch = sledtrace_u64(note + 6) & ~0x3fffULL;
		decoder->lost = sledtrace_u64(note + 10);
		decoder->sync_calls = sledtrace_u32(note + 16);
		decoder->depth = sledtrace_u32(note + 14) - decoder->sync_calls;
		decoder->known = 0;
		decoder->sync_end = end;
		if (decoder->sync_calls)
			end = decoder->next + 18;
		break;
	}
	decoder->next = end;
	return SLEDTRACE_STEP_NOTHING;
}

static inline SLEDTRACE_INLINE
enum sledtrace_step sledtrace_record_at(struct sledtrace_decoder *decoder, const __u16 *record)
{
	__u32 first = *record;

	if (decoder->sync_calls) {
		sledtrace_push(decoder, sledtrace_u32(record) & 0xffffff,
			       sledtrace_u64(record + 2));
		decoder->next = --decoder->sync_calls ? decoder->next + 6 : decoder->sync_end;
		return SLEDTRACE_STEP_NOTHING;
	}
	if (first >= 0xf000)
		return sledtrace_note(decoder, record);
	if (first < 0x4000 || first >= 0xe000) {
		decoder->next += 1 + (first >> 15);
		return sledtrace_return(decoder, record);
	}
	decoder->next += 2;
	if (first < 0xc000)
		return sledtrace_enter(decoder, 0, record);
	if (first >= 0xd000) {
		decoder->next++;
		return sledtrace_enter(decoder, first, record + 1);
	}
	decoder->epoch = decoder->epoch >> 32 << 32 | (__u32)record[1] << 16 | (first & 3) << 14;
	return SLEDTRACE_STEP_NOTHING;
}

/*
 * Decodes one record, and sets @decoder->event for SLEDTRACE_STEP_ENTERED and _RETURNED. Over all
 * batches, each entry and each return is told once. The traced process can write anything into its
 * ring, which may give wrong events but makes this read nothing outside @decoder.
 */
static inline SLEDTRACE_INLINE
enum sledtrace_step sledtrace_step(struct sledtrace_decoder *decoder)
{
	__u64 at = decoder->next;
	enum sledtrace_step step;

	if (at >= decoder->end)
		return SLEDTRACE_STEP_DONE;
	step = sledtrace_record_at(decoder, &decoder->data[at % (SLEDTRACE_BLOCK_BYTES / 2)]);
	return at < decoder->start ? SLEDTRACE_STEP_NOTHING : step;
}

#endif
