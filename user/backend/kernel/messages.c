// SPDX-License-Identifier: GPL-2.0
/* Makes the elements of a trace of a source's messages. */
#include <fcntl.h>
#include <unistd.h>

#include "backend/kernel/source.h"
#include "trace/format.h"
#include "util/alloc.h"

/* More threads than this have come and gone. Those that are left are soon heard of again. */
#define MAX_KNOWN_TIDS	16384

static const char *irq_name(struct kernel_watch *watch, u32 number)
{
	struct map_entry *entry = map__get(&watch->irq_names, number);

	if (!entry->pointer) {
		char *path = str_format("/sys/kernel/irq/%u/actions", number), name[64] = "";
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0) {
			if (read(fd, name, sizeof(name) - 1) > 0)
				name[strcspn(name, "\n")] = '\0';
			close(fd);
		}
		entry->pointer = *name ? str_copy(name) : str_format("IRQ %u", number);
		free(path);
	}
	return entry->pointer;
}

static const char *interrupt_name(struct kernel_watch *watch, const struct kernel_head *head)
{
	static const char soft[][9] = {
		"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED",
		"HRTIMER", "RCU",
	};

	if (head->detail == INTERRUPT_HARD)
		return irq_name(watch, head->number);
	if (head->detail == INTERRUPT_SOFT)
		return head->number < ARRAY_SIZE(soft) ? soft[head->number] : NULL;
	return head->detail == INTERRUPT_TIMER ? "timer" : NULL;
}

static void emit(struct kernel_watch *watch, const struct kernel_element *element, const char *text)
{
	const struct kernel_sink *sink = &watch->request.sink;
	size_t size = kernel_head__fixed_size(&element->head);
	union {
		struct kernel_head head;
		char bytes[sizeof(*element) + MAX_KERNEL_TEXT];
	} out;

	memcpy(&out, element, size);
	if (text) {
		size_t length = strlen(text), kept = min(length, (size_t)MAX_KERNEL_TEXT - 1);

		memset(out.bytes + size + ALIGN_DOWN(kept, 8), 0, 8);
		memcpy(out.bytes + size, text + length - kept, kept);
		if (kept < length)
			memset(out.bytes + size, '.', 3);
		size += ALIGN(kept + 1, 8);
	}
	out.head.eighths = size / 8;
	out.head.until = clock_map__reading(&watch->clock_map, element->head.until);
	out.head.from = min(clock_map__reading(&watch->clock_map, element->head.from),
			    out.head.until);
	if (!watch->err)
		watch->err = watch->snapshot ? write_kernel_event(watch->snapshot, &out.head) :
					       sink->take_event(sink->context, &out.head);
}

/* The names of the rings' memory, with and without the module. */
static bool is_our_mapping(const char *name)
{
	return name && (strstr(name, ":[sledtrace]") || strstr(name, "/memfd:sledtrace"));
}

static const char *describe_call(struct kernel_watch *watch, struct watched_process *process,
				 struct kernel_message *call)
{
	struct kernel_head *head = &call->element.head;
	enum syscall_class class = class_of_call(watch, call);

	call->element.address = call->arguments[0];
	head->fd = descriptor_of_call(watch, call);
	/* The module's doorbell answers with a positive number, and msync() never does. */
	if ((class == SYSCALL_MSYNC && call->element.result > 0) ||
	    (class == SYSCALL_FUTEX && is_our_mapping(mappings__name(process, call->arguments[0]))))
		head->flags |= KERNEL_IS_OURS;
	if (class == SYSCALL_FUTEX)
		return locks__describe(watch, process, call);
	if (head->fd < 0 || head->flags & (KERNEL_IS_SAMPLED | KERNEL_IS_EARLIER))
		return call->text;
	return files__name(watch, process, head->fd);
}

static void emit_call(struct kernel_watch *watch, struct watched_process *process,
		      struct kernel_message *call)
{
	const char *subject = describe_call(watch, process, call);

	emit(watch, &call->element, subject);
	if (call->element.head.flags & (KERNEL_IS_OPEN | KERNEL_IS_SAMPLED | KERNEL_IS_EARLIER))
		return;
	files__follow(watch, process, call);
	mappings__follow(watch, process, call);
}

static void emit_sleeper(struct kernel_watch *watch, struct watched_process *process,
			 const struct early_sleeper *sleeper, const struct kernel_element *end)
{
	struct kernel_message call = sleeper->call;
	struct kernel_head *head = &call.element.head;

	head->from = process->since;
	head->until = end->head.until;
	head->flags = end->head.flags | KERNEL_IS_EARLIER;
	if (!sleeper->has_woken) {
		struct kernel_element blocked = { .head = *head };

		blocked.head.kind = KERNEL_BLOCKED;
		blocked.head.flags &= ~KERNEL_IS_SAMPLED;
		emit(watch, &blocked, NULL);
	}
	call.element.result = end->result;
	if (head->kind == KERNEL_SYSCALL)
		emit_call(watch, process, &call);
}

/* 32-bit ARM does not tell of the end of a call that began untraced. It lasted at least so long. */
static void emit_woken_sleeper(struct kernel_watch *watch, struct watched_process *process,
			       const struct early_sleeper *sleeper)
{
	if (sleeper->ran_at >= sleeper->call.element.head.until)
		emit_sleeper(watch, process, sleeper, &(struct kernel_element){
			.head = { .until = sleeper->ran_at, .flags = KERNEL_IS_SAMPLED }
		});
}

static void note_absence(struct early_sleeper *sleeper, const struct kernel_head *head)
{
	sleeper->has_woken = true;
	if (head->flags & KERNEL_IS_EARLIER || head->from == sleeper->ran_at)
		sleeper->ran_at = head->until;
}

void kernel_watch__show_sleepers(struct kernel_watch *watch, u64 now)
{
	struct kernel_element end = { .head = { .until = now, .flags = KERNEL_IS_OPEN } };

	map__for_each(&watch->processes, entry) {
		struct watched_process *process = entry->pointer;

		map__for_each(&process->sleepers, each) {
			const struct early_sleeper *sleeper = each->pointer;

			if (sleeper->has_woken)
				emit_woken_sleeper(watch, process, sleeper);
			else
				emit_sleeper(watch, process, sleeper, &end);
		}
	}
}

/* Of a call whose start was not seen, only a look at /proc from before its end can tell. */
static void take_call(struct kernel_watch *watch, struct watched_process *process,
		      struct early_sleeper *sleeper, struct kernel_message *call)
{
	const struct kernel_head *head = &call->element.head;

	if (!(head->flags & KERNEL_IS_EARLIER)) {
		if (sleeper)
			emit_woken_sleeper(watch, process, sleeper);
		emit_call(watch, process, call);
	} else if (sleeper && sleeper->call.element.head.until <= head->until) {
		emit_sleeper(watch, process, sleeper, &call->element);
	}
	if (sleeper)
		forget_early_sleeper(process, head->tid);
}

static void take(struct kernel_watch *watch, struct watched_process *process,
		 struct kernel_message *message)
{
	struct kernel_head *head = &message->element.head;
	const struct map_entry *sleeper = map__find(&process->sleepers, head->tid);
	const char *name;

	if (head->from == LONG_AGO) {
		head->from = process->since;
		head->flags |= KERNEL_IS_EARLIER;
	}
	if (process->tids.count >= MAX_KNOWN_TIDS)
		map__clear(&process->tids);
	map__get(&process->tids, head->tid);
	switch (head->kind) {
	case KERNEL_MAPPED:
		mappings__set(process, message->arguments[0], message->arguments[1], message->text);
		break;
	case KERNEL_SYSCALL:
		take_call(watch, process, sleeper ? sleeper->pointer : NULL, message);
		break;
	case KERNEL_FAULT:
		name = mappings__name(process, message->element.address);
		head->flags |= is_our_mapping(name) ? KERNEL_IS_OURS : 0;
		emit(watch, &message->element, name);
		break;
	default:
		if (sleeper && head->kind <= KERNEL_RUNNABLE)
			note_absence(sleeper->pointer, head);
		emit(watch, &message->element, interrupt_name(watch, head));
	}
}

void kernel_watch__pass_on_now(struct kernel_watch *watch, struct kernel_message *message)
{
	struct watched_process *process = kernel_watch__process(watch, message->element.head.pid);

	if (process)
		take(watch, process, message);
	else if (!message->element.head.pid)
		emit(watch, &message->element, NULL);
	free(message->text);
}

void kernel_watch__add_message(struct kernel_watch *watch, struct kernel_message *message)
{
	if (message->element.head.flags & KERNEL_IS_OPEN)
		kernel_watch__pass_on_now(watch, message);
	else
		*array_append(watch->pending, watch->nr_pending) = *message;
}

static void add_switch(struct kernel_watch *watch, const struct kernel_head *head, bool has_slept)
{
	const struct kernel_sink *sink = &watch->request.sink;
	struct trace_switch record = {
		.tid = head->tid,
		.flags = (has_slept ? 0 : SWITCH_PREEMPTED) | head->pid << SWITCH_PID_SHIFT,
	};

	record.in = clock_map__reading(&watch->clock_map, head->until);
	record.out = min(clock_map__reading(&watch->clock_map, head->from), record.in);
	watch->err = watch->err ?: sink->take_switch(sink->context, &record);
}

void kernel_watch__add_absence(struct kernel_watch *watch, const struct absence *absence)
{
	bool has_slept = absence->head.kind == KERNEL_BLOCKED && absence->woken;
	bool is_open = absence->head.flags & KERNEL_IS_OPEN;
	struct kernel_message part = { .element = { .head = absence->head } };
	struct kernel_head *head = &part.element.head;

	if (!watch->request.why) {
		add_switch(watch, head, has_slept);
		return;
	}
	if (has_slept) {
		head->until = min(max(absence->woken, head->from), head->until);
		head->cpu = UNKNOWN_CPU;
		part.element.task = absence->waker;
		if (head->until < absence->head.until)
			head->flags &= ~KERNEL_IS_OPEN;
		(is_open ? kernel_watch__pass_on_now : kernel_watch__add_message)(watch, &part);
		if (head->until == absence->head.until)
			return;
		head->from = head->until;
		head->until = absence->head.until;
		head->cpu = absence->head.cpu;
		head->flags = absence->head.flags | KERNEL_IS_WOKEN;
	}
	head->kind = KERNEL_RUNNABLE;
	head->detail = INTERRUPT_NONE;
	head->number = 0;
	kernel_watch__add_message(watch, &part);
}

/* With a coarse clock, a wait and the call around it may end together. */
static int compare_ends(const void *left, const void *right)
{
	const struct kernel_head *a = left, *b = right;

	return compare(a->until, b->until) ?: compare(a->kind, b->kind);
}

/* Naming a descriptor may add messages, so each is copied before it is looked at. */
void kernel_watch__pass_on(struct kernel_watch *watch, u64 until)
{
	size_t count = watch->nr_pending;

	if (!count)
		return;
	qsort(watch->pending, count, sizeof(*watch->pending), compare_ends);
	while (watch->nr_done < count &&
	       watch->pending[watch->nr_done].element.head.until <= until) {
		struct kernel_message message = watch->pending[watch->nr_done++];

		kernel_watch__pass_on_now(watch, &message);
	}
	watch->nr_pending -= watch->nr_done;
	memmove(watch->pending, watch->pending + watch->nr_done,
		watch->nr_pending * sizeof(*watch->pending));
	watch->nr_done = 0;
}
