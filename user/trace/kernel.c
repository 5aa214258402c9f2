// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's events are written as they end, so an inner one comes before the outer. But a thread
 * makes no call during any of them. By the time that a mark lets its next call event through, all
 * that lie before that event have therefore come, and can be shown in the order of their starts.
 */
#include "trace/chunks.h"
#include "trace/kernel-format.h"
#include "trace/merge.h"
#include "util/alloc.h"
#include "util/text.h"

/* The kernel's times are converted to the hooks' clock, and never err by as much as this. */
#define CONVERSION_ERROR_NS	20000

/* More than the recorder can have put before the start of a fault. */
#define MAX_FAULT_COST_NS	NSEC_PER_MSEC

/* So many are held at most, for a call that makes no other for a long time. */
#define MAX_PENDING		(1U << 16)

struct kernel_list {
	struct kernel_event *all;
	size_t count, done;
	bool is_sorted;		/* those that are not done are */
};

static u64 key_of(u32 pid, u32 tid)
{
	return (u64)pid << 32 | tid;
}

static struct kernel_list *find_list(const struct map *lists, u32 pid, u32 tid)
{
	const struct map_entry *entry = map__find(lists, key_of(pid, tid));

	return entry ? entry->pointer : NULL;
}

static void add_to_list(struct map *lists, const struct kernel_event *event)
{
	struct map_entry *entry = map__get(lists, key_of(event->pid, event->tid));
	struct kernel_list *list = entry->pointer ?: zalloc(1, sizeof(*list));

	entry->pointer = list;
	list->is_sorted = false;
	*array_append(list->all, list->count) = *event;
}

static void free_lists(struct map *lists)
{
	map__for_each(lists, entry) {
		free(((struct kernel_list *)entry->pointer)->all);
		free(entry->pointer);
	}
	map__clear(lists);
}

/* A coarse clock may give the outer and the inner the same times. */
static int depth_of(const struct kernel_event *event)
{
	return event->kind == KERNEL_SYSCALL ? -2 : event->kind == KERNEL_FAULT ? -1 : event->kind;
}

static int compare_events(const void *left, const void *right)
{
	const struct kernel_event *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(b->end, a->end) ?:
	       compare(depth_of(a), depth_of(b)) ?: compare(a->cpu, b->cpu);
}

static void kernel_list__sort(struct kernel_list *list)
{
	if (!list->is_sorted)
		qsort(list->all + list->done, list->count - list->done, sizeof(*list->all),
		      compare_events);
	list->is_sorted = true;
}

const char *kernel__keep_string(struct kernel_record *kernel, const char *text)
{
	struct map_entry *entry = map__get(&kernel->strings, hash_text(0, text));

	entry->pointer = entry->pointer ?: str_copy(text);
	return entry->pointer;
}

bool kernel__parse_sources(struct trace *trace, struct merge *merge, struct fields *fields)
{
	struct kernel_record *kernel = &trace->kernel;
	char *names, *rest;

	if (kernel->recorded)
		return false;
	kernel->recorded = true;
	kernel->sources = fields__u32(fields);
	kernel->method = fields__string(fields, NULL);
	kernel->remark = fields__string(fields, NULL);
	names = fields__string(fields, NULL);
	rest = names;
	for (u32 number = 0; rest; number++) {
		const char *name = strsep(&rest, " ");

		if (*name)
			map__get(&kernel->syscall_names, number)->pointer =
				(void *)kernel__keep_string(kernel, name);
	}
	free(names);
	trace->switches.recorded = true;
	trace->switches.lost |= !(kernel->sources & KERNEL_HAS_SWITCHES);
	merge->needed = true;
	return true;
}

static void decode_syscall(struct trace *trace, const struct kernel_element *element,
			   struct kernel_event *event)
{
	const struct map_entry *name = map__find(&trace->kernel.syscall_names, event->number);

	event->name = name ? name->pointer : NULL;
	event->lock = element->head.detail <= LOCK_JOIN ? element->head.detail : LOCK_WAIT;
	event->fd = element->head.fd;
	event->result = element->result;
	event->operation = element->operation;
	event->holder = element->holder;
	event->offset = element->offset;
	event->object = element->object <= trace->nr_objects ? element->object : 0;
	event->file_address = element->file_address;
	if (event->object && !event->subject && trace->namer)
		event->subject = trace->namer->name_data(trace->namer, trace, event->object - 1,
							 event->file_address, &event->offset);
}

static struct kernel_event decode(struct trace *trace, struct fields fields)
{
	struct kernel_element element = {};
	const struct kernel_head *head = &element.head;
	struct kernel_event event;
	const char *text = NULL;
	struct fields fixed;

	memcpy(&element.head, fields.next, sizeof(element.head));
	fixed = fields__take(&fields, min((size_t)kernel_head__fixed_size(head), fields.left));
	memcpy(&element, fixed.next, fixed.left);
	if (fields.left && memchr(fields.next, 0, fields.left))
		text = kernel__keep_string(&trace->kernel, (const char *)fields.next);

	event = (struct kernel_event){
		.start = trace__time(trace, head->from), .pid = head->pid, .tid = head->tid,
		.kind = head->kind, .flags = head->flags, .priority = head->priority,
		.cpu = head->cpu, .number = head->number, .fd = -1,
	};
	event.end = max(trace__time(trace, head->until), event.start);
	if (head->kind == KERNEL_SYSCALL || head->kind == KERNEL_FAULT) {
		event.address = element.address;
		event.subject = text;
	} else {
		event.interrupt = min(head->detail, (u8)INTERRUPT_OTHER);
		event.name = text;
		event.task = element.task;
		event.task.name[sizeof(event.task.name) - 1] = '\0';
	}
	if (head->kind == KERNEL_SYSCALL)
		decode_syscall(trace, &element, &event);
	return event;
}

/* As with --off-cpu, the wait for a CPU after a wake-up counts as blocked. */
static void add_switch(struct trace *trace, struct merge *merge, const struct kernel_event *event)
{
	bool is_woken = event->kind == KERNEL_RUNNABLE && event->flags & KERNEL_IS_WOKEN;

	trace->switches.count += !is_woken;
	merge__add_switch(merge, (struct context_switch){
		event->start, event->end, event->tid, event->pid,
		event->kind == KERNEL_RUNNABLE && !is_woken
	});
}

static void take_event(struct trace *trace, struct merge *merge, const struct kernel_event *event)
{
	const struct trace_visitor *visitor = &trace->visitor;
	struct kernel_record *kernel = &trace->kernel;

	if (event->kind >= NR_KERNEL_KINDS ||
	    (trace->window.given &&
	     (event->start > trace->window.until || event->end < trace->window.from)))
		return;
	kernel->count++;
	kernel->has_losses |= event->kind == KERNEL_LOST && !(event->flags & KERNEL_IS_FORGOTTEN);
	trace->switches.lost |= kernel->has_losses;
	if (event->kind <= KERNEL_RUNNABLE && event->end > event->start)
		add_switch(trace, merge, event);
	if (event->task.flags & TASK_IS_TRACED)
		map__get(&kernel->names, key_of(event->task.pid, event->task.tid))->pointer =
			(void *)kernel__keep_string(kernel, event->task.name);
	if (visitor->kernel)
		visitor->kernel(visitor->context, event);
	if (visitor->kernel_in_call && event->tid && event->kind != KERNEL_LOST)
		add_to_list(&kernel->pending, event);
	if (kernel->keeps)
		add_to_list(&kernel->kept, event);
}

bool kernel__parse_events(struct trace *trace, struct merge *merge, struct fields *fields)
{
	u32 size = fields__u32(fields);

	if (!trace->kernel.recorded || size < sizeof(struct kernel_head) || fields->left % size)
		return false;
	while (fields->left) {
		struct kernel_event event = decode(trace, fields__take(fields, size));

		take_event(trace, merge, &event);
	}
	return true;
}

/* A fault's start is an estimate, so it goes by its end. */
static bool lies_before(const struct trace *trace, const struct kernel_event *event, u64 time)
{
	if (event->kind == KERNEL_FAULT && event->start <= time && event->end > time &&
	    trace__scale(trace, time - event->start) < MAX_FAULT_COST_NS)
		return event->end - time < (event->end - event->start) / 8;
	return event->start <= time &&
	       (event->end <= time || time - event->start >= event->end - time ||
		trace__scale(trace, time - event->start) > CONVERSION_ERROR_NS);
}

static void show_until(const struct thread *thread, struct kernel_list *list, u64 time)
{
	const struct trace_visitor *visitor = thread->visitor;
	u64 seen = thread->seen - thread->skew;

	kernel_list__sort(list);
	while (list->done < list->count &&
	       lies_before(thread->trace, &list->all[list->done], time)) {
		struct kernel_event event = list->all[list->done++];

		if (!thread->depth || event.end < seen)
			continue;
		event.start = max(event.start, seen) + thread->skew;
		event.end = max(min(event.end, time) + thread->skew, event.start);
		visitor->kernel_in_call(visitor->context, thread, &event);
	}
}

/* A handler's own tree gets none: the thread's other tree covers the same time. */
static struct kernel_list *pending_of(const struct thread *thread)
{
	return thread->level ? NULL :
	       find_list(&thread->trace->kernel.pending, thread__pid(thread), thread->tid);
}

void kernel__show_in_call(const struct thread *thread)
{
	struct kernel_list *list = pending_of(thread);

	if (list)
		show_until(thread, list, thread->now - thread->skew);
}

u64 kernel__quiet_until(const struct thread *thread)
{
	struct kernel_list *list = pending_of(thread);

	if (!list || list->done == list->count)
		return ~0ULL;
	kernel_list__sort(list);
	return list->all[list->done].start;
}

static const struct thread *thread_in_call(const struct trace *trace, u32 pid, u32 tid)
{
	const struct thread *thread = trace__threads_with_id(trace, tid);

	while (thread && (thread->level || !thread->depth || thread__pid(thread) != pid))
		thread = thread->same_id;
	return thread;
}

void kernel__mark(struct trace *trace, u64 time)
{
	struct map *pending = &trace->kernel.pending, left = {};

	map__for_each(pending, entry) {
		const struct thread *thread = thread_in_call(trace, entry->key >> 32, entry->key);
		struct kernel_list *list = entry->pointer;
		size_t kept = 0;

		if (thread && thread->is_shown && list->count - list->done > MAX_PENDING)
			show_until(thread, list, time);
		for (size_t i = list->done; i < list->count; i++) {
			if (thread || list->all[i].end >= time)
				list->all[kept++] = list->all[i];
		}
		list->count = kept;
		list->done = 0;
		if (kept) {
			map__insert(&left, entry->key)->pointer = list;
		} else {
			free(list->all);
			free(list);
		}
	}
	map__clear(pending);
	*pending = left;
}

struct kernel_events kernel__of_thread(const struct trace *trace, u32 pid, u32 tid)
{
	struct kernel_list *list = find_list(&trace->kernel.kept, pid, tid);

	if (!list)
		return (struct kernel_events){};
	kernel_list__sort(list);
	return (struct kernel_events){ list->all, list->count };
}

static bool has_loss(struct kernel_events events, u64 start, u64 end)
{
	for (size_t i = 0; i < events.count && events.all[i].start <= end; i++) {
		if (events.all[i].kind == KERNEL_LOST && events.all[i].end >= start)
			return true;
	}
	return false;
}

bool kernel__has_lost(const struct trace *trace, u32 pid, u32 tid, u64 start, u64 end)
{
	return has_loss(kernel__of_thread(trace, 0, 0), start, end) ||
	       has_loss(kernel__of_thread(trace, pid, tid), start, end);
}

/*
 * The recorder looks at names only once a second, so an event's is the better one. But a thread
 * begins with the name of the process's first, and may have had its own only after that event.
 */
const char *kernel__thread_name(const struct trace *trace, u32 pid, u32 tid)
{
	const struct map_entry *seen = map__find(&trace->kernel.names, key_of(pid, tid));
	const struct map *names = &trace->memberless.names;
	const struct map_entry *name, *first;
	u32 own_pid = pid;

	for (u32 i = 0; i < trace->nr_members; i++) {
		const struct member *member = trace->members[i];

		if (member->record.pid == pid && member->threads.names.count) {
			names = &member->threads.names;
			own_pid = member->record.own_pid;
		}
	}
	name = map__find(names, tid);
	first = map__find(names, own_pid);
	if (seen && (!name || !first || strcmp(seen->pointer, first->pointer) != 0))
		name = seen;
	return name ? name->pointer : "";
}

void kernel__free(struct kernel_record *kernel)
{
	free_lists(&kernel->pending);
	free_lists(&kernel->kept);
	map__for_each(&kernel->strings, entry)
		free(entry->pointer);
	map__clear(&kernel->strings);
	map__clear(&kernel->syscall_names);
	map__clear(&kernel->names);
	free(kernel->method);
	free(kernel->remark);
}
