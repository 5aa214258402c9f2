// SPDX-License-Identifier: GPL-2.0
/* What /proc says of a thread that is asleep. */
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/kernel/source.h"
#include "proc/procfs.h"
#include "util/alloc.h"
#include "util/now.h"

/* In /proc/PID/stat, where it is 100 less than the kernel's. */
#define PRIORITY_FIELD	18
#define PRIORITY_BIAS	100

u32 own_tid_of(const struct watched_process *process, pid_t tid)
{
	return process->has_namespace ? procfs_status(tid, "NSpid", 0) : (u32)tid;
}

s16 priority_from_proc(pid_t tid)
{
	return (s16)(procfs_stat(tid, PRIORITY_FIELD, NO_PRIORITY - PRIORITY_BIAS) + PRIORITY_BIAS);
}

/* Before Linux 5.15, 32-bit ARM keeps the number of a call only while calls are traced. */
bool proc_knows_syscalls(void)
{
	char text[32];

	return procfs_read((pid_t)syscall(__NR_gettid), text, sizeof(text), "syscall") &&
	       strtol(text, NULL, 10) == __NR_read;
}

/* The file has "running", or the number and the arguments; or -1, outside a call. */
bool look_at_sleeper(const struct kernel_watch *watch, const struct watched_process *process,
		     pid_t tid, struct kernel_message *call)
{
	struct kernel_head *head = &call->element.head;
	enum syscall_class class;
	char text[192], *next;
	long number;
	int fd;

	if (!procfs_read(tid, text, sizeof(text), "syscall") || *text == 'r')
		return false;
	number = strtol(text, &next, 10);
	if (!watch->proc_knows_syscalls)
		number = -1;
	*call = (struct kernel_message){
		.element.head = {
			.tid = own_tid_of(process, tid), .pid = process->pid, .number = number,
			.kind = number < 0 ? KERNEL_BLOCKED : KERNEL_SYSCALL,
			.priority = priority_from_proc(tid), .cpu = UNKNOWN_CPU,
		},
	};
	/* It has just ended. */
	if (!head->tid)
		return false;
	for (int i = 0; i < NR_SYSCALL_ARGUMENTS; i++)
		call->arguments[i] = (unsigned long)strtoull(next, &next, 16);
	class = class_of_call(watch, call);
	if ((class == SYSCALL_FUTEX || class == SYSCALL_POLL) && process->process)
		process__read(process->process, call->arguments[0], call->words,
			      sizeof(call->words));
	for (size_t set = 0; set < 2 && class == SYSCALL_SELECT && process->process; set++)
		process__read(process->process, call->arguments[1 + set],
			      call->words + set * NR_SET_WORDS, sizeof(call->words) / 2);
	fd = descriptor_of_call(watch, call);
	call->text = fd < 0 ? NULL : read_descriptor(process, fd);
	head->from = now_ns();
	head->until = head->from;
	return true;
}

void add_sampled_call(struct kernel_watch *watch, const struct kernel_message *call, u64 from,
		      u64 until, u32 flags)
{
	struct kernel_message copy = *call;

	if (call->element.head.kind != KERNEL_SYSCALL)
		return;
	copy.element.head.from = from;
	copy.element.head.until = until;
	copy.element.head.flags = flags | KERNEL_IS_SAMPLED;
	copy.text = call->text ? str_copy(call->text) : NULL;
	kernel_watch__add_message(watch, &copy);
}

/* A thread that is stopped, or that is waiting for a CPU, is not asleep. */
void find_early_sleepers(struct kernel_watch *watch, struct watched_process *process)
{
	size_t count;
	pid_t *tids = procfs_threads(process->pid, &count);

	for (size_t i = 0; i < count; i++) {
		struct early_sleeper found = { .tid = tids[i] }, *sleeper;
		char state = procfs_state(tids[i]);

		if ((state != 'S' && state != 'D') ||
		    !look_at_sleeper(watch, process, tids[i], &found.call))
			continue;
		sleeper = resize(NULL, 1, sizeof(*sleeper));
		*sleeper = found;
		forget_early_sleeper(process, found.call.element.head.tid);
		map__insert(&process->sleepers, found.call.element.head.tid)->pointer = sleeper;
		if (watch->source->expect_sleeper)
			watch->source->expect_sleeper(watch, sleeper);
	}
	free(tids);
}

void forget_early_sleeper(struct watched_process *process, u32 own_tid)
{
	const struct map_entry *entry = map__find(&process->sleepers, own_tid);

	if (!entry)
		return;
	free(((struct early_sleeper *)entry->pointer)->call.text);
	free(entry->pointer);
	map__remove(&process->sleepers, own_tid);
}
