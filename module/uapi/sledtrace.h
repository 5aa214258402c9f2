/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/sledtrace, and the layout of the rings that the target,
 * the module and the reader share. Documentation/internals/module-abi.rst explains both.
 *
 * Every structure is the same for 32-bit and 64-bit callers. Unknown flags and
 * non-zero reserved fields are refused, so that they can be given a meaning.
 */
#ifndef _UAPI_SLEDTRACE_H
#define _UAPI_SLEDTRACE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SLEDTRACE_DEVICE		"/dev/sledtrace"
#define SLEDTRACE_ABI_VERSION		3

/*
 * The ring protocol
 *
 * A ring has one writer, a thread of the target, and one consumer: the module
 * if it forwards to BPF, else the reader. @head and @tail count bytes and wrap
 * at 2^32; byte N of the stream is at N modulo the ring's size.
 *
 *   writer                               consumer
 *   load @tail, barrier (A)              load @session and @head, barrier (B)
 *   store data                           load data
 *   barrier (B), store @head             barrier (A), store @tail
 *
 * A thread that was inside a hook when one recording ended may finish that hook
 * during the next. So a ring counts only once its writer has reset it and then
 * stored the current recording's ID in @session.
 */
struct sledtrace_ring {
	__u32 head;
	__u32 session;
	__u64 lost_calls;
	__u32 lost_exits;	/* since the writer last got an event into the ring */
	__u32 damaged;		/* set by the consumer, once it has seen a @head that makes no sense */
	__u64 address;		/* where the writer asks the module to map the data */
	__u32 claimant;		/* its thread ID, while it asks */
	__u32 __writer_pad[7];
	__u32 tail;
	__u32 __consumer_pad[15];
};

/*
 * Notices
 *
 * A thread that has changed the list of libraries increments @posted, and waits until
 * @answered gets there. The reader copies @posted to @taken, brings its hooks up to
 * date, and copies @taken to @answered. In between it drains nothing, and yet counts
 * as making progress. The wait ends early if the reader is stopped or dead.
 */
struct sledtrace_notices {
	__u32 posted;
	__u32 taken;
	__u32 answered;
	__u32 missed;		/* how many were not answered when their thread went on */
	__u32 ignored;		/* a wait was in vain, so nobody waits until the next answer */
};

/* In waits of 10 ms: how long the reader may take to take a notice, and to answer one. */
#define SLEDTRACE_TAKE_PATIENCE		200
#define SLEDTRACE_ANSWER_PATIENCE	3000

/*
 * The header of the ring area. The data of ring N is at SLEDTRACE_RING_OFFSET(). The reader
 * maps the whole area. The target maps the header, and each ring that it uses apart from that.
 */
struct sledtrace_area {
	__u32 rings_used;	/* no ring from here on has a writer */
	__u32 lost_calls;	/* by threads that got no ring; wraps */
	struct sledtrace_notices notices;
	__u32 seal;		/* the reader's; it changes only if the target overwrites it */
	__u32 __pad[24];
	struct sledtrace_ring rings[];
};

/* At least the page size and the cache colouring (SHMLBA) of every supported machine. */
#define SLEDTRACE_AREA_ALIGN		0x10000U
#define SLEDTRACE_MAX_RING_SIZE		0x1000000U
#define SLEDTRACE_MAX_RINGS		16384U

/*
 * The counter
 *
 * Two read-only pages: this structure, and then the hardware's page. The low word of a reading is
 * the register * @sign + @offset. The whole reading is the one with that low word which is
 * nearest to
 * @coarse << SLEDTRACE_COUNTER_SHIFT. @generation changes several times in each wrap, and after a
 * suspend. Nothing else changes @offset, and no reader runs while that happens.
 */
struct sledtrace_counter {
	__u32 generation;
	__s32 sign;
	__u32 offset;
	__u32 coarse;
	__u32 position;		/* of the register, in bytes from here */
	__u32 hz;
	__u32 flags;		/* none is ever cleared */
	char name[36];
};

#define SLEDTRACE_COUNTER_SIZE		8192U
#define SLEDTRACE_COUNTER_SHIFT		24

#define SLEDTRACE_COUNTER_FAILED	1	/* it has not kept pace with the kernel's clock */
#define SLEDTRACE_COUNTER_REPLACED	2	/* the kernel has taken another clock source */

/*
 * Always more than a page, so that the doorbell can tell one page from all of it. Its end is
 * kept for the counter, so whatever stands in for a header that is gone stands in for the
 * counter too.
 */
#define SLEDTRACE_HEADER_SIZE(nr_rings)						\
	(((((nr_rings) * sizeof(struct sledtrace_ring) + SLEDTRACE_COUNTER_SIZE) /	\
	   SLEDTRACE_AREA_ALIGN ?: 1) + 1) * SLEDTRACE_AREA_ALIGN)
#define SLEDTRACE_COUNTER_OFFSET(nr_rings)					\
	(SLEDTRACE_HEADER_SIZE(nr_rings) - SLEDTRACE_COUNTER_SIZE)
#define SLEDTRACE_RING_OFFSET(nr_rings, ring_size, n)				\
	(SLEDTRACE_HEADER_SIZE(nr_rings) + (__u64)(n) * (ring_size))

/*
 * The doorbell is msync(data of a ring, length, MS_SYNC). With a length of 1 it has
 * the ring drained; with the ring's size it also waits for room. After a result of
 * 0 or less, the ring must not be touched again.
 *
 * On the header, a length of 1 maps the ring of which the thread is the @claimant.
 * With the header's size, it waits for the last notice to be answered, and
 * SLEDTRACE_BELL_FULL means that it was not.
 */
#define SLEDTRACE_BELL_OK		1
#define SLEDTRACE_BELL_FULL		2	/* no room, and no point in waiting */
#define SLEDTRACE_BELL_WAITED		4	/* with either: the thread has slept */

/*
 * msync(header + SLEDTRACE_PEEK_OFFSET, 1, MS_SYNC, to, from, size) copies the caller's own memory,
 * and returns how many bytes. It stops at a page that cannot be read, or that is a device's.
 * -EINVAL leaves the matter to process_vm_readv().
 */
#define SLEDTRACE_PEEK_OFFSET		SLEDTRACE_AREA_ALIGN
#define SLEDTRACE_MAX_PEEK		0x10000U

struct sledtrace_attach {
	__s32 pid;
	__u32 flags;
	__u32 session;		/* out: this recording's ID, never 0 */
	__u32 reserved;
};

#define SLEDTRACE_MAP_CODE		0	/* readable and executable */
#define SLEDTRACE_MAP_DATA		1	/* readable and writable */
#define SLEDTRACE_MAP_UNSHARED_DATA	2	/* the same, but a fork child sees zeros */
#define SLEDTRACE_MAP_RESERVED		3	/* inaccessible */
#define SLEDTRACE_MAP_REFILL		4	/* code that is mapped already */

struct sledtrace_mapping {
	__u64 address;
	__u64 size;
	__u64 data;		/* pointer to its first @data_size bytes; the rest are zero */
	__u32 data_size;
	__u32 kind;
};

#define SLEDTRACE_MAX_MAPPINGS		8
#define SLEDTRACE_MAX_DATA		0x4000000U

struct sledtrace_map {
	__u64 mappings;		/* pointer to @count of struct sledtrace_mapping */
	__u32 count;
	__u32 flags;
};

#define SLEDTRACE_RINGS_FORWARD		1	/* the module consumes, and feeds BPF */
#define SLEDTRACE_RINGS_NO_WAIT		2
#define SLEDTRACE_RINGS_COUNTER		4	/* the target gets the counter */

struct sledtrace_rings {
	__u64 address;		/* anonymous memory of the target, which the header replaces */
	__u32 nr_rings;
	__u32 ring_size;	/* a power of two, SLEDTRACE_AREA_ALIGN or more */
	__u32 flags;
	__u32 reserved;
};

#define SLEDTRACE_RELEASE_UNMAP		0
/* Private memory goes back to zeros, or code to what its file has. Locked memory is left alone. */
#define SLEDTRACE_RELEASE_DISCARD	1

/* @guard and @owner are addresses of words in the target, or 0. */
struct sledtrace_release {
	__u64 address;
	__u64 size;
	__u64 guard;		/* nothing is done unless this word is 0 */
	__u64 owner;		/* set to 0 once the memory is released */
	__u32 kind;
	__u32 word_size;	/* 4 or 8 */
};

#define SLEDTRACE_MAX_RELEASES		0x100000U

struct sledtrace_releases {
	__u64 releases;		/* pointer to @count of struct sledtrace_release */
	__u32 count;
	__u32 flags;
};

#define SLEDTRACE_PATCH_BYTES		16
#define SLEDTRACE_INNER_BYTES		32
#define SLEDTRACE_MAX_PATCHES		0x100000U

/* The address may be in any private mapping, not only in code. */
#define SLEDTRACE_PATCH_DATA		1
/* It is left unwritten: by the caller's wish, or because of one of the flags below. */
#define SLEDTRACE_PATCH_BUSY		2
/* Not if a notice has yet to be taken: another library may be at the address by now. */
#define SLEDTRACE_PATCH_UNLESS_NOTICE	4

struct sledtrace_patch {
	__u64 address;
	__u16 size;
	__u16 flags;
	__u32 inner;	/* bit N: once it is written, no thread may resume N bytes from @address */
	__u8 expected[SLEDTRACE_PATCH_BYTES];	/* what must be there now */
	__u8 hooked[SLEDTRACE_PATCH_BYTES];
	__u8 original[SLEDTRACE_PATCH_BYTES];	/* what to put back */
};

struct sledtrace_patches {
	__u64 patches;		/* pointer to @count of struct sledtrace_patch, by address */
	__u32 count;
	__u32 flags;
};

struct sledtrace_range {
	__u64 address;
	__u64 size;
};

#define SLEDTRACE_MAX_GATE		0x100000U

/* The memory that switches the hooks on. Stopping zeroes it, the first word first. */
struct sledtrace_start {
	__u64 address;
	__u64 data;		/* pointer to @size bytes; the first word is written last */
	__u32 size;
	__u32 flags;
};

#define SLEDTRACE_STATUS_GONE		1	/* the target has exited or called exec */

struct sledtrace_status {
	__u64 stall_ns;		/* the longest that patching has held all CPUs */
	__u32 flags;
	__u32 reserved;
};

/* What the target does on @signal: the address of its handler, SIG_DFL or SIG_IGN. */
struct sledtrace_action {
	__u64 handler;
	__u32 signal;
	__u32 reserved;
};

#define SLEDTRACE_MAX_PAUSES		15

/* By CLOCK_MONOTONIC. */
struct sledtrace_pause {
	__u64 start_ns;
	__u64 end_ns;
};

/* If there were more, the last has the length of them all, and ends with the latest. */
struct sledtrace_pauses {
	__u32 count;
	__u32 reserved;
	struct sledtrace_pause all[SLEDTRACE_MAX_PAUSES];
};

/* The argument of the writable tracepoint sledtrace_batch: whole records of one block; see blocks.h. */
struct sledtrace_batch {
	__u64 data;		/* a kernel address */
	__u32 session;
	__u32 ring;
	__u32 position;		/* the ring's tail, by which batches are put back in order */
	__u32 size;
	__u32 taken;		/* BPF sets this once the batch is in a perf ring */
	__u32 reserved;
	__u64 user_data;	/* where the current task has @data too, or 0 */
};

/* Of the tracepoint sledtrace_events. The user's programs have these from include/sledtrace-bpf.h. */
#define SLEDTRACE_EVENT_STEPS		16
#define SLEDTRACE_EVENT_SLOTS		16

/* SLEDTRACE_IOC_CLOCK gives the nanoseconds in 1 << this many ticks of the hooks' clock, or 0. */
#define SLEDTRACE_CLOCK_SHIFT		24

#define SLEDTRACE_IOC_MAGIC		0xb8
#define SLEDTRACE_IOC_VERSION		_IOR(SLEDTRACE_IOC_MAGIC, 0x80, __u32)
#define SLEDTRACE_IOC_ATTACH		_IOWR(SLEDTRACE_IOC_MAGIC, 0x81, struct sledtrace_attach)
#define SLEDTRACE_IOC_MAP		_IOW(SLEDTRACE_IOC_MAGIC, 0x82, struct sledtrace_map)
#define SLEDTRACE_IOC_RINGS		_IOW(SLEDTRACE_IOC_MAGIC, 0x83, struct sledtrace_rings)
#define SLEDTRACE_IOC_PATCH		_IOW(SLEDTRACE_IOC_MAGIC, 0x84, struct sledtrace_patches)
#define SLEDTRACE_IOC_START		_IOW(SLEDTRACE_IOC_MAGIC, 0x85, struct sledtrace_start)
#define SLEDTRACE_IOC_STOP		_IO(SLEDTRACE_IOC_MAGIC, 0x86)
#define SLEDTRACE_IOC_STATUS		_IOR(SLEDTRACE_IOC_MAGIC, 0x87, struct sledtrace_status)
#define SLEDTRACE_IOC_FLUSH		_IO(SLEDTRACE_IOC_MAGIC, 0x88)
#define SLEDTRACE_IOC_PROGRESS		_IO(SLEDTRACE_IOC_MAGIC, 0x89)
#define SLEDTRACE_IOC_FORGET		_IOW(SLEDTRACE_IOC_MAGIC, 0x8a, struct sledtrace_range)
#define SLEDTRACE_IOC_RELEASE		_IOW(SLEDTRACE_IOC_MAGIC, 0x8b, struct sledtrace_releases)
#define SLEDTRACE_IOC_COUNTER		_IO(SLEDTRACE_IOC_MAGIC, 0x8c)
#define SLEDTRACE_IOC_PAUSES		_IOR(SLEDTRACE_IOC_MAGIC, 0x8d, struct sledtrace_pauses)
#define SLEDTRACE_IOC_CLOCK		_IOW(SLEDTRACE_IOC_MAGIC, 0x8e, __u64)
#define SLEDTRACE_IOC_ACTION		_IOWR(SLEDTRACE_IOC_MAGIC, 0x8f, struct sledtrace_action)

#endif
