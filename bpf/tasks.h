/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which tasks are watched, and who a task is. A thread's IDs in its own namespace can be asked for
 * only while it is current. It is adopted then, and known by its address afterwards.
 */
#ifndef BPF_TASKS_H
#define BPF_TASKS_H

#include "counters.h"
#include "kernel-messages.h"
#include "target.h"

const volatile struct kernel_settings settings;

/* How many watched processes have each value of their PIDs' low bits. All others stop here. */
__u8 pid_filter[PID_FILTER_SIZE];

struct thread_state blank;

/* A thread's IDs can be asked for only in a given namespace, so each that matters is tried. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_WATCHED_NAMESPACES);
	__type(key, __u32);
	__type(value, struct watched_namespace);
} namespaces SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_WATCHED_PROCESSES + MAX_WATCHED_THREADS);
	__type(key, struct watched_key);
	__type(value, struct watched_ids);
} processes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_WATCHED_THREADS);
	__type(key, __u64);
	__type(value, struct thread_state);
} threads SEC(".maps");

static __always_inline struct thread_state *find_thread(__u64 task)
{
	return bpf_map_lookup_elem(&threads, &task);
}

/* A 32-bit kernel extends the sign of this address, but not of those that tracepoints give. */
static __always_inline __u64 current_task(void)
{
	__u64 task = bpf_get_current_task();

	return settings.task.word_size == sizeof(__u32) ? (__u32)task : task;
}

static __always_inline int may_be_watched(__u64 ids)
{
	return !settings.has_filter || pid_filter[(ids >> 32) % PID_FILTER_SIZE];
}

#define EFFECTIVE_PRIORITY	0
#define NORMAL_PRIORITY		8

static __always_inline __s32 priority_of(__u64 task, __u32 which)
{
	__s32 priority = NO_PRIORITY;

	if (settings.task.priority)
		bpf_probe_read_kernel(&priority, sizeof(priority),
				      (void *)(task + settings.task.priority + which));
	return priority;
}

static __always_inline struct thread_state *adopt(__u64 task, __u32 kernel_tid, __u32 pid,
						  __u32 tid)
{
	struct thread_state *thread;

	bpf_map_update_elem(&threads, &task, &blank, BPF_NOEXIST);
	thread = find_thread(task);
	if (!thread) {
		count(COUNT_LOST);
		return NULL;
	}
	thread->kernel_tid = kernel_tid;
	thread->absence.head.pid = pid;
	thread->absence.head.tid = tid;
	thread->absence.head.priority = priority_of(task, EFFECTIVE_PRIORITY);
	return thread;
}

/* Of the current task. An exec gives a thread the ID of its process, so it is then adopted anew. */
static __always_inline struct thread_state *watched_thread(__u64 task, __u64 ids)
{
	struct thread_state *thread = find_thread(task);

	if (thread && thread->kernel_tid == (__u32)ids)
		return thread;
#pragma nounroll
	for (__u32 i = 0; i < MAX_WATCHED_NAMESPACES; i++) {
		struct watched_key key = { .namespace_index = i };
		struct watched_namespace *space = bpf_map_lookup_elem(&namespaces,
								      &key.namespace_index);
		struct watched_ids *process;
		struct bpf_pidns_info own;

		if (!space || !space->is_set)
			break;
		own = current_ids(space->device, space->inode);
		key.pid = own.tgid;
		process = bpf_map_lookup_elem(&processes, &key);
		if (process)
			return adopt(task, ids, process->pid, own.pid);
	}
	return NULL;
}

static __always_inline struct thread_state *current_thread(void)
{
	__u64 ids = bpf_get_current_pid_tgid();

	return may_be_watched(ids) ? watched_thread(current_task(), ids) : NULL;
}

/* The same, but only one that is adopted already. */
static __always_inline struct thread_state *known_current_thread(void)
{
	return may_be_watched(bpf_get_current_pid_tgid()) ? find_thread(current_task()) : NULL;
}

/* As bpf_get_current_pid_tgid() gives them. */
static __always_inline __u64 ids_of(__u64 task)
{
	__u64 ids;

	bpf_probe_read_kernel(&ids, sizeof(ids), (void *)(task + settings.task.ids));
	return ids;
}

static __always_inline void describe(struct kernel_task *description, __u64 task)
{
	const struct thread_state *thread;
	__u64 ids;

	description->flags = 0;
	if (!settings.task.ids || !task)
		return;
	ids = ids_of(task);
	thread = may_be_watched(ids) ? find_thread(task) : NULL;
	description->pid = thread ? thread->absence.head.pid : ids >> 32;
	description->tid = thread ? thread->absence.head.tid : ids;
	description->flags = TASK_IS_KNOWN | (thread ? TASK_IS_TRACED : 0) |
			     (ids >> 32 == settings.task.own_pid ? TASK_IS_TRACER : 0);
	description->priority = priority_of(task, EFFECTIVE_PRIORITY);
	bpf_probe_read_kernel(description->name, sizeof(description->name),
			      (void *)(task + settings.task.name));
}

#endif
