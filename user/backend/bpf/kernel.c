// SPDX-License-Identifier: GPL-2.0
/* The source that bpf/kernel.bpf.c is. It has rings of its own, which calls cannot fill. */
#include <bpf/bpf.h>
#include <errno.h>

#include "arch/native.h"
#include "backend/bpf/kernel.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/cpus.h"

#define MAX_ERRNO 4095

static struct bpf_watch *bpf_of(struct kernel_watch *watch)
{
	return container_of(watch, struct bpf_watch, watch);
}

static void add_syscall(struct bpf_watch *bpf, const struct syscall_message *call, const char *path)
{
	const struct kernel_settings *settings = &bpf->programs->rodata->settings;
	struct kernel_message message = { .element.head = call->head };
	unsigned long result = call->result;

	for (int i = 0; i < NR_SYSCALL_ARGUMENTS; i++)
		memcpy(&message.arguments[i],
		       (const u8 *)call->registers - settings->registers_offset +
		       (size_t)native.syscall_arguments[i] * settings->task.word_size,
		       sizeof(long));
	memcpy(message.words, call->words, sizeof(message.words));
	message.ready = call->head.fd;
	message.element.head.detail = LOCK_NONE;
	message.element.result = result >= (unsigned long)-MAX_ERRNO ? (long)result : (s64)result;
	message.text = *path ? str_copy(path) : NULL;
	kernel_watch__add_message(&bpf->watch, &message);
}

static void add_other(struct bpf_watch *bpf, const struct kernel_head *head)
{
	struct kernel_message message = {};

	memcpy(&message.element, head, kernel_head__fixed_size(head));
	if (head->kind == KERNEL_PRIORITY)
		message.element.head.from = head->until;
	kernel_watch__add_message(&bpf->watch, &message);
}

enum bpf_perf_event_ret bpf_watch__take(void *context, int cpu __maybe_unused,
					struct perf_event_header *header)
{
	struct bpf_watch *bpf = context;
	size_t size = header->size - MESSAGE_OFFSET;
	union {
		struct kernel_head head;
		struct absence absence;
		struct {
			struct syscall_message call;
			char path[MAX_KERNEL_TEXT + sizeof(u64)];
		};
	} message;

	if (header->type != PERF_RECORD_SAMPLE || size > sizeof(message))
		return LIBBPF_PERF_EVENT_CONT;
	memcpy(&message, (u8 *)header + MESSAGE_OFFSET, size);
	if (message.head.kind <= KERNEL_RUNNABLE)
		kernel_watch__add_absence(&bpf->watch, &message.absence);
	else if (message.head.kind == KERNEL_SYSCALL)
		add_syscall(bpf, &message.call, message.head.detail ? message.path : "");
	else
		add_other(bpf, &message.head);
	return LIBBPF_PERF_EVENT_CONT;
}

/* Where a program can be preempted, the kernel runs it for no other task of that CPU meanwhile. */
static u64 count_misses(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

static void collect(struct kernel_watch *watch)
{
	const struct kernel_bpf *programs = bpf_of(watch)->programs;

	perf_buffer__consume(bpf_of(watch)->buffer);
	watch->losses.switches = read_bpf_counter(programs->maps.counters, COUNT_LOST);
	if (watch->request.why)
		watch->losses.details = read_bpf_counter(programs->maps.counters,
							 COUNT_LOST_DETAILS) +
					count_misses(programs->progs.on_syscall) +
					count_misses(programs->progs.on_return);
}

/*
 * A thread that has not been woken may be on its way to user space, and never need to be. /proc
 * tells of a later moment than @thread does, by which a sleep may be over. So it is asked only of a
 * thread that may have been waiting for a CPU.
 */
static bool is_asleep(const struct bpf_watch *bpf, const struct thread_state *thread)
{
	if (!bpf->watch.request.why || !thread->is_counted)
		return true;
	if (bpf->programs->rodata->settings.has_filter)
		return procfs_state((pid_t)thread->kernel_tid) != 'R';
	return !(bpf->watch.sources & KERNEL_HAS_SYSCALLS);
}

static bool end_now(struct kernel_head *head, const struct thread_state *thread, u64 now)
{
	head->pid = thread->absence.head.pid;
	head->tid = thread->absence.head.tid;
	head->until = max(now, head->from);
	head->flags = (head->flags & KERNEL_IS_WOKEN) | KERNEL_IS_OPEN;
	return head->from;
}

static void add_open(struct bpf_watch *bpf, struct thread_state *thread, u64 now)
{
	struct absence *absence = &thread->absence;

	if (end_now(&absence->head, thread, now)) {
		if (absence->head.kind == KERNEL_BLOCKED && !absence->woken &&
		    is_asleep(bpf, thread)) {
			absence->woken = absence->head.until;
			absence->waker = (struct kernel_task){};
			absence->head.detail = INTERRUPT_NONE;
		}
		kernel_watch__add_absence(&bpf->watch, absence);
		/* A fault that has ended in a signal is never counted as done. */
		if (absence->woken && end_now(&thread->fault.head, thread, now))
			add_other(bpf, &thread->fault.head);
	}
	thread->syscall.result = 0;
	if (end_now(&thread->syscall.head, thread, now))
		add_syscall(bpf, &thread->syscall, "");
}

static void collect_open(struct kernel_watch *watch, u64 now)
{
	struct bpf_watch *bpf = bpf_of(watch);
	int fd = bpf_map__fd(bpf->programs->maps.threads);
	struct thread_state thread;
	u64 task;

	for (u64 *last = NULL; !bpf_map_get_next_key(fd, last, &task); last = &task) {
		if (!bpf_map_lookup_elem(fd, &task, &thread) && !thread.has_exited)
			add_open(bpf, &thread, now);
	}
	if (!watch->request.why)
		return;
	for (size_t cpu = 0; cpu < nr_cpu_ids(); cpu++)
		run_bpf_program(bpf->programs->progs.show_run, cpu);
	collect(watch);
}

/* Its index, or that of a free place; negative if there is neither. */
static int find_namespace(const struct bpf_watch *bpf, const struct watched_namespace *wanted)
{
	int unused = -ENOSPC;

	for (int i = MAX_WATCHED_NAMESPACES - 1; i >= 0; i--) {
		if (!bpf->nr_users[i])
			unused = i;
		else if (!memcmp(&bpf->namespaces[i], wanted, sizeof(*wanted)))
			return i;
	}
	return unused;
}

static int add_process(struct kernel_watch *watch, struct watched_process *process)
{
	struct bpf_watch *bpf = bpf_of(watch);
	struct target_identity identity = identity_of_target(process->process);
	struct watched_namespace space = { identity.namespace_device, identity.namespace_inode, 1 };
	int index = find_namespace(bpf, &space);
	struct watched_key key = { index, identity.pid };

	if (index < 0)
		return index;
	if (bpf_map_update_elem(bpf_map__fd(bpf->programs->maps.namespaces), &index, &space,
				BPF_ANY) ||
	    bpf_map_update_elem(bpf_map__fd(bpf->programs->maps.processes), &key,
				&(struct watched_ids){ process->pid, 0 }, BPF_ANY))
		return -errno;
	bpf->namespaces[index] = space;
	bpf->nr_users[index]++;
	bpf->programs->bss->fault_cost_ns = watch->fault_cost_ns;
	bpf->programs->bss->pid_filter[process->pid % PID_FILTER_SIZE]++;
	process->key = key;
	return 0;
}

static void expect_sleeper(struct kernel_watch *watch, const struct early_sleeper *sleeper)
{
	const struct kernel_head *head = &sleeper->call.element.head;
	const struct kernel_bpf *programs = bpf_of(watch)->programs;

	if (programs->rodata->settings.has_filter)
		bpf_map_update_elem(bpf_map__fd(programs->maps.processes),
				    &(struct watched_key){ INDEX_OF_SLEEPERS, sleeper->tid },
				    &(struct watched_ids){ head->pid, head->tid }, BPF_ANY);
}

static void remove_threads(const struct kernel_bpf *programs, pid_t pid)
{
	int fd = bpf_map__fd(programs->maps.threads);
	struct thread_state thread;
	u64 task, next;
	bool has_next = !bpf_map_get_next_key(fd, NULL, &next);

	while (has_next) {
		task = next;
		has_next = !bpf_map_get_next_key(fd, &task, &next);
		if (!bpf_map_lookup_elem(fd, &task, &thread) && thread.absence.head.pid == (u32)pid)
			bpf_map_delete_elem(fd, &task);
	}
}

static void remove_process(struct kernel_watch *watch, struct watched_process *process)
{
	struct bpf_watch *bpf = bpf_of(watch);
	int fd = bpf_map__fd(bpf->programs->maps.processes);

	if (!process->key.pid || !bpf->nr_links)
		return;
	bpf->programs->bss->pid_filter[process->pid % PID_FILTER_SIZE]--;
	bpf_map_delete_elem(fd, &process->key);
	bpf->nr_users[process->key.namespace_index]--;
	map__for_each(&process->sleepers, entry)
		bpf_map_delete_elem(fd, &(struct watched_key){
			INDEX_OF_SLEEPERS, ((const struct early_sleeper *)entry->pointer)->tid
		});
	if (procfs_is_alive(process->pid))
		remove_threads(bpf->programs, process->pid);
}

static void stop(struct kernel_watch *watch)
{
	bpf_watch__detach(bpf_of(watch), 0);
}

static void close_bpf(struct kernel_watch *watch)
{
	struct bpf_watch *bpf = bpf_of(watch);

	stop(watch);
	free(bpf->links);
	perf_buffer__free(bpf->buffer);
	kernel_bpf__destroy(bpf->programs);
	free(bpf);
}

const char *kernel_watch__open_bpf(const struct kernel_request *request,
				   struct kernel_watch **watch)
{
	static const struct kernel_source source = {
		"bpf", collect, collect_open, close_bpf, add_process, remove_process,
		expect_sleeper, stop
	};
	struct bpf_watch *bpf = zalloc(1, sizeof(*bpf));
	const char *problem;

	kernel_watch__init(&bpf->watch, &source, request);
	problem = bpf_watch__set_up(bpf);
	if (problem)
		kernel_watch__close(&bpf->watch);
	else
		*watch = &bpf->watch;
	return problem;
}
