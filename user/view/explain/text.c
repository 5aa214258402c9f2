// SPDX-License-Identifier: GPL-2.0
/* An explanation for people. It leaves out what is small. */
#include "util/alloc.h"
#include "view/explain/explanation.h"
#include "view/kernel-words.h"
#include "view/names.h"
#include "view/print.h"

#define MAX_CAUSES	8
#define MAX_PARTS	4
#define MAX_DIFFERENCES	6
#define MAX_STUCK	8

/* A cause is shown from this part of the call on, and a part from this part of its cause on. */
#define CAUSE_SHARE	200
#define PART_SHARE	20

#define INDENT		(DURATION_WIDTH + 2)

struct page {
	const struct explanation *explanation;
	const struct scene *scene;
	const struct trace *trace;
	FILE *out;
	char *line;		/* so far */
};

static void end_line(struct page *page)
{
	text_print(page->out, page->line ?: "");
	fputc('\n', page->out);
	free(page->line);
	page->line = NULL;
}

static void start_line(struct page *page, u32 level, u64 ticks)
{
	add_words(&page->line, "%*s%*s %s", level ? INDENT + 4 * ((int)level - 1) : 0, "",
		  level ? DURATION_WIDTH - 1 : DURATION_WIDTH,
		  format_duration(page->trace->unit, trace__scale(page->trace, ticks), "").text,
		  level ? "of that" : " ");
}

static void add_thread(struct page *page, const struct kernel_task *task)
{
	add_task(&page->line, task, page->explanation->task.pid ?: task->pid,
		 scene__has_namesake(page->scene, task));
}

static void add_thread_by_id(struct page *page, u32 pid, u32 tid)
{
	struct kernel_task task = scene__thread(page->scene, pid, tid);

	add_thread(page, &task);
}

static void add_peer(struct page *page, const struct cause *cause)
{
	const struct wait_peer *peer = cause->peers;
	const struct kernel_event *syscall = peer->syscall;
	bool is_join = syscall && syscall->lock == LOCK_JOIN;

	if (!peer->holds && peer->task.tid && syscall && syscall->holder && !is_join) {
		add_words(&page->line, ", held at first by ");
		add_thread_by_id(page, syscall->pid, syscall->holder);
	}
	add_words(&page->line, !peer->holds ? ", woken by " : is_join ? ", " : ", held by ");
	if (peer->task.tid)
		add_thread(page, &peer->task);
	else
		add_interrupt(&page->line, peer->sleep);
	if (peer->function)
		add_words(&page->line, " in %s()", function__name(peer->function));
	if (peer->may_be_interrupt)
		add_words(&page->line, " or by an interrupt");
	if (peer->inherited <= PRIORITY_OF_RT_0 && peer->inherited >= 0)
		add_words(&page->line, ", which inherited priority %d",
			  PRIORITY_OF_RT_0 - peer->inherited);
	if (cause->nr_peers > 1)
		add_words(&page->line, ", and at times by %u other%s", cause->nr_peers - 1,
			  plural(cause->nr_peers - 1));
	if (syscall && syscall->result == -ETIMEDOUT)
		add_words(&page->line, "; the wait timed out");
}

static void add_preemption(struct page *page, const struct cause *cause)
{
	const struct kernel_event *run = cause->event;

	if (run && !run->task.tid) {
		add_words(&page->line, "ready to run while CPU %u was idle", run->cpu);
		return;
	}
	add_words(&page->line, cause->variant ? "woken, but kept from the CPU" : "preempted");
	if (run) {
		add_words(&page->line, " by ");
		add_thread(page, &run->task);
	}
	if (cause->has_namesakes)
		add_words(&page->line, " and others of that name");
	if (cause->is_inversion)
		add_words(&page->line, ": priority inversion");
}

static const char *unknown_words(const struct trace *trace, enum unknown_reason reason)
{
	switch (reason) {
	case UNKNOWN_LOST:
		return "unknown: the kernel's events of this time were lost or not kept";
	case UNKNOWN_ASLEEP:
		return "asleep, for an unknown reason";
	case UNKNOWN_UNSEEN:
		return "unknown: the thread had not begun, or had ended";
	default:
		return trace->kernel.recorded && !(trace->kernel.sources & KERNEL_HAS_SWITCHES) ?
		       "unknown: running, or waiting between two samples" :
		       "unknown: running or waiting";
	}
}

/* What goes between a subject and the words of add_cause(). */
static const char *verb_of(const struct cause *cause)
{
	if (cause->kind == CAUSE_UNKNOWN && cause->variant != UNKNOWN_ASLEEP)
		return ": ";
	return cause->kind == CAUSE_LOCK ? " " :
	       cause->kind == CAUSE_FAULT || cause->kind == CAUSE_TRACER ? " had " : " was ";
}

static void add_cause(struct page *page, const struct cause *cause)
{
	char **line = &page->line;

	switch (cause->kind) {
	case CAUSE_PREEMPTED:
		add_preemption(page, cause);
		break;
	case CAUSE_LOCK:
		add_words(line, "waited ");
		if (cause->count > 1)
			add_words(line, "%llu times ", cause->count);
		add_words(line, "for ");
		add_lock(line, cause->event);
		break;
	case CAUSE_SYSCALL:
		if (cause->count > 1)
			add_words(line, "in %llu system calls ", cause->count);
		else
			add_words(line, "in the system call ");
		add_syscall(line, cause->event);
		break;
	case CAUSE_FAULT:
		add_words(line, "%llu ", cause->count);
		add_faults(line, cause->event, cause->count);
		break;
	case CAUSE_TRACER:
		add_words(line, "the tracer's overhead");
		break;
	case CAUSE_UNKNOWN:
		add_words(line, "%s", unknown_words(page->trace, cause->variant));
		break;
	default:
		add_words(line, "running");
	}
	if (cause->nr_peers)
		add_peer(page, cause);
	if (cause->event && cause->event->flags & KERNEL_IS_SAMPLED)
		add_words(line, " (sampled)");
}

static void add_part(struct page *page, const struct cause *parent, const struct cause *part)
{
	if (part->kind == CAUSE_CALLEE) {
		add_words(&page->line, " in %s()%s", function__name(part->function),
			  part->function == page->scene->function ? " itself" : "");
		return;
	}
	if (part->kind == CAUSE_INTERRUPT) {
		add_words(&page->line, " in ");
		add_interrupt(&page->line, part->event);
		return;
	}
	add_words(&page->line, ", ");
	add_thread_by_id(page, part->track->pid, part->track->tid);
	if (part->function && (parent->nr_peers != 1 || part->function != parent->peers->function))
		add_words(&page->line, " in %s()", function__name(part->function));
	add_words(&page->line, "%s", verb_of(part));
	add_cause(page, part);
}

/* That a function with no traced callees has spent its time in itself goes without saying. */
static bool is_worth_showing(const struct page *page, const struct cause *cause,
			     const struct cause *part)
{
	if (part->kind == CAUSE_CALLEE && part->function == page->scene->function &&
	    cause->ticks - part->ticks <= cause->ticks / PART_SHARE)
		return false;
	return part->ticks > cause->ticks / PART_SHARE &&
	       part->ticks > page->scene->place.duration / CAUSE_SHARE;
}

/* NOLINTNEXTLINE(misc-no-recursion): it is as deep as the longest chain */
static void print_parts(struct page *page, const struct cause *cause, u32 level)
{
	for (u32 i = 0; i < min(cause->nr_parts, (u32)MAX_PARTS); i++) {
		if (!is_worth_showing(page, cause, cause->parts[i]))
			continue;
		start_line(page, level, cause->parts[i]->ticks);
		add_part(page, cause, cause->parts[i]);
		end_line(page);
		print_parts(page, cause->parts[i], level + 1);
	}
}

static bool goes_on(const struct page *page, const struct cause *cause)
{
	return cause->is_last && page->scene->place.outcome == CALL_OPEN;
}

static void print_cause(struct page *page, const struct cause *cause)
{
	bool has_callees = cause->nr_parts && cause->parts[0]->kind == CAUSE_CALLEE;

	start_line(page, 0, cause->ticks);
	if (cause->function && cause->function != page->scene->function && !has_callees)
		add_words(&page->line, "%s()%s", function__name(cause->function), verb_of(cause));
	add_cause(page, cause);
	if (goes_on(page, cause))
		add_words(&page->line, cause->asleep ? "; it is still waiting" : "; this goes on");
	end_line(page);
	print_parts(page, cause, 1);
	if (!cause->asleep || cause->kind == CAUSE_UNKNOWN || cause->asleep == cause->ticks)
		return;
	start_line(page, 1, cause->asleep);
	add_words(&page->line, " asleep");
	if (cause->waking)
		add_words(&page->line, ", and %s from wake-up to running",
			  format_ticks(page->trace, cause->waking).text);
	end_line(page);
}

static void print_causes(struct page *page)
{
	const struct cause *call = page->explanation->causes;
	u64 rest = 0, nr_small = 0;

	for (u32 i = 0; i < call->nr_parts; i++) {
		const struct cause *cause = call->parts[i];

		if ((i < MAX_CAUSES && cause->ticks >= call->ticks / CAUSE_SHARE) ||
		    goes_on(page, cause) || (i + 1 == call->nr_parts && !nr_small)) {
			print_cause(page, cause);
		} else {
			rest += cause->ticks;
			nr_small++;
		}
	}
	if (!nr_small)
		return;
	start_line(page, 0, rest);
	add_words(&page->line, "%llu smaller cause%s", nr_small, plural(nr_small));
	end_line(page);
}

static void print_heading(struct page *page)
{
	static const char *const verbs[NR_CALL_OUTCOMES] = {
		[CALL_RETURNED] = "took", [CALL_OPEN] = "had not returned after",
		[CALL_UNWOUND] = "was left by a jump after", [CALL_CLIPPED] = "spent",
	};
	const struct explanation *explanation = page->explanation;
	const struct call_place *place = &page->scene->place;

	add_words(&page->line, "%s %s %s%s in %s", function__name(page->scene->function),
		  verbs[place->outcome] ?: "took at least",
		  format_ticks(page->trace, place->duration).text,
		  place->outcome == CALL_CLIPPED || place->skipped ? " of the window" : "",
		  *explanation->task.name ? "thread " : "");
	add_task(&page->line, &explanation->task,
		 page->trace->nr_members ? 0 : explanation->task.pid,
		 scene__has_namesake(page->scene, &explanation->task));
	if (explanation->usual.count)
		add_words(&page->line, "; %s is %s%s",
			  explanation->usual.are_filtered ?
			  "the median of the calls that were kept" : "its median",
			  explanation->usual.median_is_exact ? "" : "~",
			  format_ticks(page->trace, explanation->usual.median).text);
	end_line(page);
}

static void print_stuck_thread(struct page *page, const struct stuck_thread *stuck)
{
	const struct kernel_event *wait = stuck->wait;
	const struct scene *scene = page->scene;
	struct traced_function *function;

	function = scene_track__function(scene__track(scene, wait->pid, wait->tid),
					 max(wait->start, scene->from), scene->until);
	add_words(&page->line, "  ");
	add_thread_by_id(page, wait->pid, wait->tid);
	if (function)
		add_words(&page->line, " in %s()", function__name(function));
	add_words(&page->line, " waits for ");
	add_lock(&page->line, wait);
	if (stuck->holder) {
		add_words(&page->line, wait->lock == LOCK_JOIN ? ", " : ", held by ");
		add_thread_by_id(page, wait->pid, stuck->holder);
	} else {
		add_words(&page->line, ", whose holder is unknown");
	}
	end_line(page);
}

/* The call's own wait has been told of, so it is repeated only with others. */
static void print_stuck_threads(struct page *page)
{
	const struct stuck_threads *stuck = &page->explanation->stuck;
	const struct stuck_thread *first = stuck->all;
	u32 nr_shown = 0;

	if (stuck->count == 1 && !first->deadlock && first->wait->tid == page->scene->place.tid)
		return;
	for (u32 i = 0; i < stuck->count; i++) {
		const struct stuck_thread *each = &first[i];

		if (!i || each->deadlock != each[-1].deadlock)
			fputs(each->deadlock ? "\ndeadlock:\n" : "\nstill waiting for a lock:\n",
			      page->out);
		if (each->deadlock || nr_shown++ < MAX_STUCK)
			print_stuck_thread(page, each);
	}
	if (nr_shown > MAX_STUCK)
		fprintf(page->out, "  and %u more\n", nr_shown - MAX_STUCK);
}

static void add_count(struct page *page, u64 count)
{
	if (count > 1)
		add_words(&page->line, " (%llu times)", count);
}

static void print_difference(struct page *page, const struct call_difference *difference)
{
	start_line(page, 0, difference->ticks);
	add_words(&page->line, "%s", difference->what);
	add_count(page, difference->count);
	if (!difference->nr_others) {
		add_words(&page->line, "; never in the others");
	} else if (difference->nr_others <= page->explanation->usual.nr_compared / 2) {
		add_words(&page->line, "; in only %llu of the others", difference->nr_others);
	} else {
		add_words(&page->line, "; usually %s",
			  format_ticks(page->trace, difference->usual_ticks).text);
		add_count(page, difference->usual_count);
	}
	end_line(page);
}

static void print_comparison(struct page *page)
{
	const struct usual_calls *usual = &page->explanation->usual;
	const struct call_place *place = &page->scene->place;

	if (!usual->nr_compared || place->outcome == CALL_CLIPPED || place->skipped)
		return;
	fprintf(page->out, "\ncompared with %llu other call%s%s:%s\n", usual->nr_compared,
		plural(usual->nr_compared), page->explanation->is_nearby ? " near it" : "",
		usual->nr_differences ? "" : " no callee or wait stands out");
	for (u32 i = 0; i < min(usual->nr_differences, (u32)MAX_DIFFERENCES); i++)
		print_difference(page, &usual->differences[i]);
}

static void print_remarks(struct page *page)
{
	const struct scene *scene = page->scene;
	const struct trace *trace = page->trace;

	add_words(&page->line, "# see it with: sledtrace replay --thread %u --time %s",
		  scene->place.tid, page->explanation->window);
	fputc('\n', page->out);
	end_line(page);
	if (!trace->kernel.recorded)
		fputs("# this trace lacks the kernel's side: record with --why to see locks, system calls and more\n",
		      page->out);
	for (const char *rest = trace->kernel.remark ?: ""; *rest; rest += *rest == '\n') {
		int length = strcspn(rest, "\n");

		add_words(&page->line, "# %.*s", length, rest);
		end_line(page);
		rest += length;
	}
	if (scene->losses.nr_events)
		fputs("# kernel events of this time were lost or not kept, so a cause may be missing\n",
		      page->out);
	if (scene->lacks_calls)
		fputs("# calls inside it were lost or not kept, so its callees' times are lower bounds\n",
		      page->out);
}

void explanation__print(const struct explanation *explanation, FILE *out)
{
	struct page page = {
		explanation, &explanation->scene, explanation->scene.trace, out, NULL
	};

	if (!page.scene->thread) {
		fputs("no call was recorded; those that had begun before the recording are unknown\n",
		      out);
		print_stuck_threads(&page);
		fputc('\n', out);
		return;
	}
	print_heading(&page);
	print_causes(&page);
	print_stuck_threads(&page);
	print_comparison(&page);
	print_remarks(&page);
}
