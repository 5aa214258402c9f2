/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One open file is one recording of one address space.
 *
 * Locks, outermost first: recording.lock, ring.lock, area.map_lock, mmap_lock, area.alloc_lock.
 * The target's threads never take recording.lock, so it may be held while
 * waiting for them.
 */
#ifndef SLEDTRACE_RECORDING_H
#define SLEDTRACE_RECORDING_H

#include <linux/fs.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/wait.h>

#include "compat.h"
#include "uapi/sledtrace.h"

/**
 * struct ring - the module's own view of a ring, which the target cannot corrupt
 * @lock: held while forwarding
 * @allocation: holds @data
 * @data: set once, when the ring is first claimed, or touched by the reader
 * @address: where the target has it
 * @tail: how much has been forwarded
 */
struct ring {
	struct mutex lock;	/* see above */
	void *allocation;
	void *data;
	unsigned long address;
	u32 tail;
};

/**
 * struct area - the rings of a recording
 * @file: backs the target's mappings and owns this structure. It is not the
 *	device's file, which such a mapping would keep from being released.
 * @shared: the headers, which the target can write: trust nothing in them
 * @address: where the target has them
 * @size: of the headers and all rings
 * @session: the recording's ID
 * @pid: the target, as the tracer has named it
 * @clock_scale: see SLEDTRACE_IOC_CLOCK
 * @nr_rings: entries in @rings
 * @ring_size: bytes of data in each
 * @flags: SLEDTRACE_RINGS_*
 * @map_lock: held while a part is mapped into the target, and to change @closed
 * @mapper: the task that holds it to map one
 * @alloc_lock: guards ring.data and @nr_reachable
 * @nr_reachable: no ring from here on has data
 * @closed: the recording has stopped; the doorbell refuses
 * @reader: the task that makes room
 * @reader_wait: where it polls
 * @attention: it has something to do
 * @backlog: BPF has refused a batch
 * @progress: counts the times it has made room
 * @room_wait: where writers wait for that
 * @has_real_time: a real-time thread has rung the doorbell
 * @real_time_wait: where the tracer polls for that
 * @rings: one for each header in @shared
 */
struct area {
	struct file *file;
	struct sledtrace_area *shared;
	unsigned long address;
	unsigned long size;
	u32 session;
	u32 pid;
	u64 clock_scale;
	u32 nr_rings;
	u32 ring_size;
	u32 flags;
	struct mutex map_lock;		/* see above */
	struct task_struct *mapper;
	struct mutex alloc_lock;	/* see above */
	u32 nr_reachable;
	bool closed;
	struct task_struct *reader;
	wait_queue_head_t reader_wait;
	atomic_t attention;
	atomic_t backlog;
	atomic_t progress;
	wait_queue_head_t room_wait;
	bool has_real_time;
	wait_queue_head_t real_time_wait;
	struct ring rings[];
};

/**
 * struct recording - the state of an open file
 * @lock: serialises ioctls
 * @node: in the list of attached recordings
 * @mm: the target. Holding the mm, not the task, is what keeps a recording from
 *	following an exec. It is only grabbed, so the target's exit frees its memory.
 * @session: this recording's ID
 * @pid: the target, as the tracer has named it
 * @area: set once; read without @lock by poll and mmap
 * @patch_sets: what has to be undone, newest first
 * @gate: the memory that switches the hooks on
 * @gate_size: 0 until then
 * @gate_word: what was written to its first word
 * @stopped: nothing more may be changed in the target
 * @has_counter: the file holds the counter; read without @lock by mmap
 * @stall_ns: the longest stop_machine() so far
 * @pauses: each one since the tracer last asked
 */
struct recording {
	struct mutex lock;	/* see above */
	struct list_head node;
	struct mm_struct *mm;
	u32 session;
	u32 pid;
	struct area *area;
	struct list_head patch_sets;
	void __user *gate;
	u32 gate_size;
	u32 gate_word;
	bool stopped;
	bool has_counter;
	u64 stall_ns;
	struct sledtrace_pauses pauses;
};

/* device.c */
struct device *sledtrace_device(void);

/* target.c */
int target_attach(struct recording *rec, struct sledtrace_attach *request);
void target_detach(struct recording *rec);
int target_action(const struct recording *rec, struct sledtrace_action *request);
bool target_is_gone(const struct recording *rec);
bool target_range_ok(u64 address, u64 size);
int target_call(struct recording *rec, int (*fn)(struct recording *rec, void *arg), void *arg);
struct page *target_pin(struct mm_struct *mm, unsigned long address, unsigned long access);

/* map.c */
int map_install(struct recording *rec, const struct sledtrace_map *request);
int gate_open(struct recording *rec, const struct sledtrace_start *request);
void gate_close(struct recording *rec);

/* patch.c */
int patch_apply(struct recording *rec, const struct sledtrace_patches *request);
int patch_forget(struct recording *rec, const struct sledtrace_range *range);
void patch_restore(struct recording *rec);

/* release.c */
int release_memory(struct recording *rec, const struct sledtrace_releases *request);

/* threads.c; only for target_call() */
struct threads *threads_create(struct mm_struct *mm);
void threads_survey(struct threads *threads, struct sledtrace_patch *patches, u32 count);
bool threads_check(struct threads *threads, struct sledtrace_patch *patches, u32 count);
void threads_destroy(struct threads *threads);

/* rings.c */
int area_create(struct recording *rec, const struct sledtrace_rings *request);
int area_mmap(struct area *area, struct vm_area_struct *vma);
void area_close(struct area *area);
void area_destroy(struct recording *rec);

/* drain.c */
int drain_doorbell(struct area *area, u32 index, bool wait);
int drain_notice(struct area *area);
int drain_flush(struct area *area);
void drain_progress(struct area *area);
void drain_wake_reader(struct area *area);
__poll_t drain_poll(struct area *area, struct file *file, poll_table *table);

/* peek.c: in the msync() of SLEDTRACE_PEEK_OFFSET. */
int peek_serve(void);

/* counter.c */
#ifdef CONFIG_ARM
int counter_get(void);
void counter_put(void);
int counter_mmap(struct vm_area_struct *vma);
#else
static inline int counter_get(void) { return -EOPNOTSUPP; }
static inline void counter_put(void) {}
static inline int counter_mmap(struct vm_area_struct *vma) { return -EOPNOTSUPP; }
#endif

/* forward.c */
bool forward_batch(const struct area *area, const struct sledtrace_batch *batch);

/* cache.c */
void cache_write_code(struct page *page, unsigned long address, const void *code, size_t size);
void cache_sync_cpu(void *unused);

#endif
