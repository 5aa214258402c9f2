// SPDX-License-Identifier: GPL-2.0
/* Chooses a source, keeps the set of processes, and tells of losses. */
#include <unistd.h>

#include "backend/kernel/source.h"
#include "proc/procfs.h"
#include "trace/format.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/log.h"
#include "util/now.h"
#include "util/text.h"

#define FEW_CPUS	4

/* After a drain of so many messages, the rings may be filling fast. */
#define MANY_MESSAGES	1000
#define HURRIED_NS	(2 * NSEC_PER_MSEC)

size_t switch_ring_pages(void)
{
	size_t bytes = nr_online_cpus() <= FEW_CPUS ? 512 << 10 : 256 << 10;

	return bytes / sysconf(_SC_PAGESIZE);
}

void kernel_watch__init(struct kernel_watch *watch, const struct kernel_source *source,
			const struct kernel_request *request)
{
	watch->source = source;
	watch->request = *request;
	watch->sources = KERNEL_HAS_ALL;
	watch->remark = str_copy("");
	watch->drained_at = now_ns();
	if (request->why) {
		classify_syscalls(watch->classes, !request->clock->hz);
		watch->proc_knows_syscalls = proc_knows_syscalls();
	}
	clock_map__init(&watch->clock_map, request->clock, CLOCK_MONOTONIC);
}

void kernel_watch__leave_out(struct kernel_watch *watch, u32 sources, const char *remark)
{
	char *old = watch->remark;

	watch->sources &= ~sources;
	watch->remark = str_format("%s%s%s", old, *old ? "\n" : "", remark);
	free(old);
}

static void note_fallback(struct kernel_watch *watch, const char *method, const char *problem)
{
	char *remark = str_format("%s would tell more, but %s", method, problem);

	kernel_watch__leave_out(watch, 0, remark);
	free(remark);
}

static const char *open_source(const struct kernel_request *request, struct kernel_watch **watch)
{
	enum kernel_method method = request->method;
	const char *problem;
	char *bpf_problem;

	if (method == KERNEL_BY_PERF)
		return kernel_watch__open_perf(request, watch);
	if (method == KERNEL_BY_PROC)
		return kernel_watch__open_proc(request, watch);
	problem = kernel_watch__open_bpf(request, watch);
	if (!problem || method == KERNEL_BY_BPF)
		return problem;
	bpf_problem = str_copy(problem);
	problem = kernel_watch__open_perf(request, watch);
	if (problem && request->why) {
		kernel_watch__open_proc(request, watch);
		note_fallback(*watch, "perf", problem);
		problem = NULL;
	}
	if (!problem)
		note_fallback(*watch, "BPF", bpf_problem);
	free(bpf_problem);
	return problem;
}

int kernel_watch__announce(const struct kernel_watch *watch, struct trace_writer *writer)
{
	char *names;
	int err;

	if (!watch->request.why)
		return trace_writer__announce_switches(writer);
	if (*watch->remark)
		log_warn("--why: %s", watch->remark);
	names = syscall_names();
	err = trace_writer__kernel_sources(writer, watch->sources, watch->source->name,
					   watch->remark, names);
	free(names);
	return err;
}

struct watched_process *kernel_watch__process(const struct kernel_watch *watch, u32 pid)
{
	const struct map_entry *entry = map__find(&watch->processes, pid);

	return entry ? entry->pointer : NULL;
}

static void forget_names(struct watched_process *process)
{
	files__forget(process);
	mappings__forget(process);
	locks__forget(process);
}

static void drop_process(struct kernel_watch *watch, struct watched_process *process)
{
	if (watch->source->remove)
		watch->source->remove(watch, process);
	map__remove(&watch->processes, process->pid);
	while (process->sleepers.count)
		forget_early_sleeper(process, map__next(&process->sleepers, NULL)->key);
	map__clear(&process->sleepers);
	map__clear(&process->tids);
	forget_names(process);
	free(process);
}

static void drop_messages(struct kernel_watch *watch)
{
	while (watch->nr_pending)
		free(watch->pending[--watch->nr_pending].text);
}

static void calibrate(struct kernel_watch *watch)
{
	struct process self = { .pid = getpid(), .live_tid = getpid(), .mem_fd = -1 };

	if (kernel_watch__add(watch, &self))
		return;
	watch->fault_cost_ns = measure_fault_cost(watch);
	drop_process(watch, kernel_watch__process(watch, self.pid));
	watch->source->collect(watch);
	drop_messages(watch);
}

const char *kernel_watch__open(const struct kernel_request *request, struct kernel_watch **watch)
{
	const char *problem = open_source(request, watch);

	if (problem || !request->why)
		return problem;
	if (!(*watch)->proc_knows_syscalls)
		kernel_watch__leave_out(*watch, 0, (*watch)->sources & KERNEL_HAS_SYSCALLS ?
					"no system calls from before the attach, which this kernel's /proc does not tell" :
					"no system calls at all, which this kernel's /proc does not tell");
	if ((*watch)->sources & KERNEL_HAS_FAULTS)
		calibrate(*watch);
	return NULL;
}

void kernel_watch__close(struct kernel_watch *watch)
{
	/* The sink may be gone. */
	watch->err = -ECANCELED;
	while (watch->processes.count)
		drop_process(watch, map__next(&watch->processes, NULL)->pointer);
	map__clear(&watch->processes);
	map__for_each(&watch->irq_names, entry)
		free(entry->pointer);
	map__clear(&watch->irq_names);
	drop_messages(watch);
	free(watch->pending);
	free(watch->leaving);
	free(watch->remark);
	watch->source->close(watch);
}

/* The source comes first, so that nothing can change unseen after it has been looked at. */
const char *kernel_watch__add(struct kernel_watch *watch, const struct process *process)
{
	struct watched_process *watched = kernel_watch__process(watch, process->pid);
	pid_t pid = process->pid;
	int err;

	if (!watched) {
		watched = zalloc(1, sizeof(*watched));
		watched->pid = pid;
		watched->has_namespace = procfs_status(pid, "NSpid", pid) != (u64)pid;
		watched->since = now_ns();
		map__insert(&watch->processes, pid)->pointer = watched;
	}
	watched->process = process;
	if (!watched->users++) {
		err = watch->source->add ? watch->source->add(watch, watched) : 0;
		if (err) {
			drop_process(watch, watched);
			return failure_reason("cannot watch its threads", err);
		}
		if (watch->request.why && watch->sources & KERNEL_HAS_SWITCHES)
			find_early_sleepers(watch, watched);
	}
	if (watch->request.why) {
		forget_names(watched);
		mappings__read(watched);
		if (watch->sources & KERNEL_HAS_SYSCALLS)
			files__read_all(watched);
	}
	return NULL;
}

void kernel_watch__remove(struct kernel_watch *watch, const struct process *process)
{
	struct watched_process *watched = kernel_watch__process(watch, process->pid);

	if (watched->process == process)
		watched->process = NULL;
	*array_append(watch->leaving, watch->nr_leaving) = process->pid;
}

void kernel_watch__note_unwatched(struct kernel_watch *watch)
{
	watch->unwatched++;
}

void kernel_watch__sum_up(const struct kernel_watch *watch)
{
	if (watch->losses.switches)
		log_warn("switches were lost, at least %llu time%s, so waiting times are lower bounds",
			 watch->losses.switches, plural(watch->losses.switches));
	if (watch->losses.details)
		log_warn("events of --why were lost, at least %llu time%s; the trace marks where",
			 watch->losses.details, plural(watch->losses.details));
}

/*
 * A loss is told at once, and for all threads. Its own thread may never be heard of again, or may
 * have begun and ended unseen. It may also have been a change of descriptors or of mappings.
 */
static void tell_of_losses(struct kernel_watch *watch)
{
	const struct kernel_sink *sink = &watch->request.sink;
	struct kernel_losses losses = watch->losses;
	struct kernel_message lost = {};

	losses.switches += watch->unwatched;
	if (losses.switches != watch->told.switches && !watch->err) {
		u64 now = clock__read(watch->request.clock);

		watch->err = sink->take_switch(sink->context, &(struct trace_switch){
			.out = now, .in = now, .flags = SWITCH_AFTER_LOSS
		});
	}
	if (watch->request.why && memcmp(&losses, &watch->told, sizeof(losses)) != 0) {
		lost.element.head = (struct kernel_head){
			watch->drained_at, now_ns(), .kind = KERNEL_LOST, .cpu = UNKNOWN_CPU
		};
		kernel_watch__pass_on_now(watch, &lost);
	}
	if (losses.details != watch->told.details) {
		map__for_each(&watch->processes, entry) {
			files__forget(entry->pointer);
			mappings__forget(entry->pointer);
		}
	}
	watch->told = losses;
}

int kernel_watch__drain(struct kernel_watch *watch)
{
	u64 until = now_ns();
	size_t count;

	clock_map__keep_up(&watch->clock_map);
	watch->source->collect(watch);
	count = watch->nr_pending;
	kernel_watch__pass_on(watch, until);
	while (watch->nr_leaving) {
		struct watched_process *process =
			kernel_watch__process(watch, watch->leaving[--watch->nr_leaving]);

		if (!--process->users)
			drop_process(watch, process);
	}
	tell_of_losses(watch);
	watch->drained_at = until;
	watch->next_look = until + (count > MANY_MESSAGES ? HURRIED_NS : watch->period_ns);
	return watch->err;
}

u64 kernel_watch__patience(const struct kernel_watch *watch, u64 ns)
{
	return watch->request.why ? min(ns, watch->next_look - min(watch->next_look, now_ns())) :
	       ns;
}

int kernel_watch__look(struct kernel_watch *watch)
{
	return kernel_watch__patience(watch, 1) ? 0 : kernel_watch__drain(watch);
}

static void pass_on_open(struct kernel_watch *watch)
{
	u64 now = now_ns();

	watch->source->collect_open(watch, now);
	kernel_watch__show_sleepers(watch, now);
}

int write_kernel_event(void *writer, const struct kernel_head *element)
{
	return trace_writer__element(writer, CHUNK_KERNEL_EVENTS, 0, element, element->eighths * 8);
}

int kernel_watch__write_open(struct kernel_watch *watch, struct trace_writer *writer)
{
	int before = watch->err, err;

	if (!watch->request.why)
		return 0;
	watch->snapshot = writer;
	pass_on_open(watch);
	watch->snapshot = NULL;
	err = watch->err;
	watch->err = before;
	return err;
}

int kernel_watch__finish(struct kernel_watch *watch)
{
	if (watch->source->stop)
		watch->source->stop(watch);
	kernel_watch__drain(watch);
	kernel_watch__pass_on(watch, ~0ULL);
	pass_on_open(watch);
	tell_of_losses(watch);
	return watch->err;
}
