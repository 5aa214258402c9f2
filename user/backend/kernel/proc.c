// SPDX-License-Identifier: GPL-2.0
/*
 * The source for a kernel that has neither BPF nor perf events. It samples each thread's count of
 * switches. A thread that was off its CPU at one look, and has the same count at the next, has not
 * run in between. With one CPU, that holds for a runnable thread too, since we have the CPU.
 */
#include "backend/kernel/source.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/now.h"

#define LEAST_PERIOD_NS	(10 * NSEC_PER_MSEC)

/* The looks get at most this part of a CPU. */
#define PERIODS_PER_LOOK 20

struct sampled_thread {
	struct kernel_message wait;	/* its times are those of the first look and the latest */
	u64 switches;
	bool is_runnable;
};

struct proc_watch {
	struct kernel_watch watch;
	struct map threads;		/* those that were waiting at the last look, by ID */
	bool has_one_cpu;
};

static struct proc_watch *proc_of(struct kernel_watch *watch)
{
	return container_of(watch, struct proc_watch, watch);
}

static void report(struct kernel_watch *watch, const struct sampled_thread *thread, u32 flags)
{
	const struct kernel_head *head = &thread->wait.element.head;
	struct kernel_message away = { .element.head = *head };

	if (head->until == head->from)
		return;
	away.element.head.kind = thread->is_runnable ? KERNEL_RUNNABLE : KERNEL_BLOCKED;
	away.element.head.flags = flags | KERNEL_IS_SAMPLED;
	away.element.head.number = 0;
	kernel_watch__add_message(watch, &away);
	add_sampled_call(watch, &thread->wait, head->from, head->until, flags);
}

static void forget_threads(struct map *threads)
{
	map__for_each(threads, entry) {
		free(((struct sampled_thread *)entry->pointer)->wait.text);
		free(entry->pointer);
	}
	map__clear(threads);
}

/* Returns the letter of its state, or 0. The last two lines have the two kinds of switches. */
static char read_status(pid_t tid, u64 *switches)
{
	static const char key[] = "ctxt_switches:";
	char text[4096], *state, *next = text;

	if (!procfs_read(tid, text, sizeof(text), "status"))
		return 0;
	for (*switches = 0; (next = strstr(next, key));)
		*switches += strtoull(next + strlen(key), &next, 10);
	state = strstr(text, "\nState:\t");
	return state && *switches ? state[strlen("\nState:\t")] : '\0';
}

/* Returns its wait, if it is in one. That is taken from &proc.threads if it is the same. */
static struct sampled_thread *look(struct proc_watch *proc, const struct watched_process *process,
				   pid_t tid)
{
	const struct map_entry *entry = map__find(&proc->threads, tid);
	struct sampled_thread *thread = entry ? entry->pointer : NULL, found = {};
	u64 now = now_ns();
	char state = read_status(tid, &found.switches);

	found.is_runnable = state == 'R';
	if (found.is_runnable ? !proc->has_one_cpu : state != 'S' && state != 'D')
		return NULL;
	if (thread && thread->switches == found.switches &&
	    thread->is_runnable == found.is_runnable) {
		map__remove(&proc->threads, tid);
		thread->wait.element.head.until = now;
		return thread;
	}
	if (found.is_runnable) {
		found.wait.element.head = (struct kernel_head){
			.tid = own_tid_of(process, tid), .pid = process->pid,
			       .kind = KERNEL_RUNNABLE,
			.priority = priority_from_proc(tid), .cpu = UNKNOWN_CPU,
		};
		found.wait.element.head.from = now_ns();
		found.wait.element.head.until = found.wait.element.head.from;
	} else if (!look_at_sleeper(&proc->watch, process, tid, &found.wait)) {
		return NULL;
	}
	return memcpy(resize(NULL, 1, sizeof(found)), &found, sizeof(found));
}

static void collect(struct kernel_watch *watch)
{
	struct proc_watch *proc = proc_of(watch);
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct map waiting = {};

	map__for_each(&watch->processes, entry) {
		size_t count;
		pid_t *tids = procfs_threads((pid_t)entry->key, &count);

		for (size_t i = 0; i < count; i++) {
			struct sampled_thread *thread = look(proc, entry->pointer, tids[i]);

			if (thread)
				map__get(&waiting, tids[i])->pointer = thread;
		}
		free(tids);
	}
	map__for_each(&proc->threads, entry)
		report(watch, entry->pointer, 0);
	forget_threads(&proc->threads);
	proc->threads = waiting;
	watch->period_ns = max(LEAST_PERIOD_NS,
			       PERIODS_PER_LOOK * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start));
}

static void collect_open(struct kernel_watch *watch, u64 now __maybe_unused)
{
	map__for_each(&proc_of(watch)->threads, entry)
		report(watch, entry->pointer, KERNEL_IS_OPEN);
}

static void close_proc(struct kernel_watch *watch)
{
	forget_threads(&proc_of(watch)->threads);
	free(proc_of(watch));
}

const char *kernel_watch__open_proc(const struct kernel_request *request,
				    struct kernel_watch **watch)
{
	static const struct kernel_source source = {
		.name = "proc", .collect = collect, .collect_open = collect_open,
			.close = close_proc,
	};
	struct proc_watch *proc = zalloc(1, sizeof(*proc));

	proc->has_one_cpu = nr_online_cpus() == 1;
	*watch = &proc->watch;
	kernel_watch__init(*watch, &source, request);
	kernel_watch__leave_out(*watch, KERNEL_HAS_ALL,
				"only long waits are seen, by looks at /proc: no wakers, preempters, faults or interrupts");
	return NULL;
}
