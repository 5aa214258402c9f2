// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "proc/procfs.h"
#include "record/recorder.h"
#include "remote/pc.h"
#include "trace/outfile.h"
#include "util/alloc.h"
#include "util/demangle.h"
#include "util/duration.h"
#include "util/log.h"
#include "util/text.h"

/* A late call gets this long to return, since its whole length says more than its lateness. */
#define GRACE_NS	(500 * NSEC_PER_MSEC)

/* A process that crashes at each restart must not fill the disk. */
#define MAX_CRASH_FILES	10

static bool trigger__matches(struct trigger *trigger, const struct hook *hook)
{
	struct pattern pattern = { .glob = trigger->glob };
	struct filter filter = { .include = &pattern, .nr_include = 1 };
	bool matches = !hook__is_entry_only(hook) && filter__selects(&filter, hook->function);

	trigger->matched |= matches;
	return matches;
}

static int check_trigger(struct trigger *trigger, const struct recorder *recorder)
{
	for_each_target(target, recorder) {
		for_each_hook(hook, &target->plan) {
			if (trigger__matches(trigger, hook))
				return 0;
		}
	}
	return log_error(ENOENT, "--trigger: no function that would be timed matches '%s'\n"
			 "choose it with -f as well; --dry-run shows what is hooked, and how",
			 trigger->glob);
}

/* The list of targets has the latest first. */
static pid_t first_target(const struct recorder *recorder)
{
	pid_t pid = 0;

	for_each_target(target, recorder)
		pid = target->process->pid;
	return pid;
}

int flight__prepare(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	bool must_match = !options->allow_later && !options->follow;
	u64 size = min(options->flight_size, options->max_size ?: ~0ULL);
	struct flight *flight = &recorder->flight;
	int err = 0;

	for (size_t i = 0; i < options->nr_triggers && !err && must_match; i++)
		err = check_trigger(&options->triggers[i], recorder);
	err = err ?: outfile__check(options->output);
	if (err)
		return err;
	flight->has_folder = outfile__has_folder(options->output) || pc__has(PC_HAS_FOLDER);
	alarm__init(&flight->alarm, &recorder->clock);
	recorder->output.window = window__new(max(size, (u64)MIN_WINDOW_SIZE), &flight->alarm);
	window__charge_calls(recorder->output.window, &recorder->output.costs.usual_overhead);
	recorder->output.writer = trace_writer__draft();
	return hardware__prepare(recorder, first_target(recorder));
}

int flight__check_size(const struct recorder *recorder)
{
	u64 max_size = recorder->options->max_size;

	return recorder->output.window && max_size &&
	       trace_writer__size(recorder->output.writer) >= max_size ? -EFBIG : 0;
}

void flight__arm(struct recorder *recorder, const struct plan *plan)
{
	const struct record_options *options = recorder->options;
	struct flight *flight = &recorder->flight;

	for (size_t i = 0; i < options->nr_triggers; i++) {
		for_each_hook(hook, plan) {
			struct map_entry *name;

			if (!hook->has_id || !trigger__matches(&options->triggers[i], hook))
				continue;
			if (options->triggers[i].limit_ns)
				alarm__set_limit(&flight->alarm, hook->id,
						 options->triggers[i].limit_ns);
			else if (hook->conditions[FOR_TRIGGER])
				alarm__set_condition(&flight->alarm, hook->id,
						     hook->conditions[FOR_TRIGGER]);
			name = map__get(&flight->names, hook->id);
			if (!name->pointer)
				name->pointer = demangle(hook->name, false) ?: str_copy(hook->name);
		}
	}
}

/* The letter, or 0. */
static char state_of(pid_t pid, u32 own_tid)
{
	size_t count;
	pid_t *tids = procfs_threads(pid, &count);
	char state = 0;

	for (size_t i = 0; i < count && !state; i++) {
		if (procfs_status(tids[i], "NSpid", tids[i]) == own_tid && procfs_is_alive(tids[i]))
			state = procfs_state(tids[i]);
	}
	free(tids);
	return state;
}

static bool is_current(void *context, u32 stream, u32 tid)
{
	struct recorder *recorder = context;
	struct flight *flight = &recorder->flight;
	u32 ring;

	for_each_target(target, recorder) {
		if (!intake__has_stream(&target->intake, stream, &ring))
			continue;
		/* After an exec, the same ID is that of another program's thread. */
		flight->late_state = state_of(target->process->pid, tid);
		return flight->late_state && !process__is_gone(target->process) &&
		       !rings__has_lost_exits(&target->intake.rings, ring);
	}
	return false;
}

void flight__note_look(struct recorder *recorder, u64 start, bool has_hooked)
{
	const struct clock *clock = &recorder->clock;
	struct flight *flight = &recorder->flight;
	u64 now = clock__read(clock);

	flight->look_ns = clock__ns_for(clock, clock__between(clock, start, now));
	if (has_hooked && !flight->alarm.has_rung) {
		flight->hooked_from = start;
		flight->hooked_until = now;
	}
}

/* A thread tells of its wait for a notice only once it runs again, which it may not have yet. */
static void check_open_calls(struct recorder *recorder, u64 margin_ns)
{
	window__check_open_calls(recorder->output.window, margin_ns + recorder->flight.look_ns,
				 is_current, recorder);
}

void flight__mark(struct recorder *recorder, u64 time)
{
	recorder->flight.has_lost_reader = outfile__has_lost_reader(recorder->options->output);
	window__mark(recorder->output.window, time);
	check_open_calls(recorder, GRACE_NS);
}

void flight__last_look(struct recorder *recorder)
{
	hardware__freeze(recorder);
	check_open_calls(recorder, 0);
}

static bool may_have_crashed(const struct trace_end *fate)
{
	static const u8 signals[] = {
		SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGSYS,
	};

	if (fate->reason == TRACE_END_TARGET_KILLED)
		return memchr(signals, (int)fate->status, sizeof(signals));
	return fate->reason == TRACE_END_TARGET_GONE;
}

void flight__note_end(struct flight *flight, pid_t pid, const struct trace_end *fate)
{
	if (!may_have_crashed(fate) || flight->crashed || flight->nr_crashes > MAX_CRASH_FILES)
		return;
	if (!flight->has_folder)
		log_warn("process %d has crashed or ended, and its events will be kept only for a while\n"
			 "to get a file for each crash, give -o an ordinary file", pid);
	else if (flight->nr_crashes == MAX_CRASH_FILES)
		log_warn("process %d has crashed or ended, and after %u files no more are written for that",
			 pid, MAX_CRASH_FILES);
	else
		flight->crashed = pid;
	flight->nr_crashes++;
}

void flight__retire(struct recorder *recorder, struct target *target)
{
	struct intake *intake = &target->intake;

	if (recorder->output.window && intake->number)
		intake__end_streams(intake,
				    roster__retire(&recorder->lineage.roster, intake->number,
							   &target->threads));
}

static void write_snapshot(struct recorder *recorder, struct trace_flight cause,
			   struct trace_end end)
{
	u32 number = ++recorder->flight.nr_snapshots;
	char *path = str_format("%s.%u", recorder->options->output, number);

	if (!pc__is_connected()) {
		if (!flight__write(recorder, path, cause, end))
			log_info("wrote %s, and recording goes on", path);
	} else if (!pc__choose_output(number)) {
		flight__write(recorder, "-", cause, end);
		pc__choose_output(0);
	}
	free(path);
}

void flight__snapshot(struct recorder *recorder)
{
	struct flight *flight = &recorder->flight;
	const struct output *output = &recorder->output;
	struct trace_flight cause = {
		.cause = flight->crashed ? TRACE_FLIGHT_PROCESS_GONE : TRACE_FLIGHT_SIGNAL,
		.tid = flight->crashed,
	};
	struct trace_end end = {
		.reason = TRACE_END_INTERRUPTED, .time = clock__read(&recorder->clock),
		.lost_elsewhere = output->end.lost_elsewhere,
		.unjudged = output->end.unjudged, .overwritten = output->end.overwritten,
		.uncounted = output->end.uncounted || lineage__misses_calls(&recorder->lineage),
	};
	struct trace_stream_loss *losses = NULL;
	struct library_doubts doubts = {};

	if (!flight->has_folder) {
		log_warn("SIGUSR1 is ignored, since %s",
			 output->window ? "-o names no ordinary file" : "there is no --flight");
		return;
	}
	if (flight->crashed)
		log_info("process %d has crashed or ended", flight->crashed);
	flight->crashed = 0;
	for_each_target(target, recorder)
		target__add_losses(target, &end, &losses, &doubts);
	write_snapshot(recorder, cause, end);
	free(losses);
}

static struct trace_flight explain_condition(struct flight *flight)
{
	const struct slow_call *call = &flight->alarm.call;
	char *name = text_escape(map__get(&flight->names, call->function)->pointer);
	char *condition = text_escape(call->condition);

	log_info("%s met the condition '%s' in thread %u", name, condition, call->tid);
	free(name);
	free(condition);
	return (struct trace_flight){
		.cause = TRACE_FLIGHT_CONDITION, .function = call->function, .tid = call->tid,
		.duration_ns = call->duration_ns, .tracer_ns = call->tracer_ns,
		.flags = FLIGHT_NET_OF_TRACER | (call->is_open ? FLIGHT_STILL_OPEN : 0),
		.start = call->start, .condition = call->condition,
	};
}

static struct trace_flight explain_alarm(struct flight *flight, bool several)
{
	const struct slow_call *call = &flight->alarm.call;
	char *name = text_escape(map__get(&flight->names, call->function)->pointer);
	struct brief duration = format_ns_in_words(call->duration_ns);
	struct brief limit = format_ns_in_words(call->limit_ns);
	bool during_hooking = call->start < flight->hooked_until && call->time > flight->hooked_from;

	if (call->is_open)
		log_info("%s had not returned after %s in thread %u, which was %s; its limit is %s", name,
			 duration.text, call->tid, flight->late_state == 'R' ? "runnable" : "blocked",
			 limit.text);
	else
		log_info("%s took %s in thread %u; its limit is %s", name, duration.text, call->tid,
			 limit.text);
	if (call->tracer_ns)
		log_info("%s of that was waiting for the tracer, which does not count towards the limit",
			 format_ns_in_words(call->tracer_ns).text);
	if (during_hooking)
		log_info("a library%s was being hooked meanwhile, which may have delayed it further",
			 several ? " or a process" : "");
	free(name);
	return (struct trace_flight){
		.cause = TRACE_FLIGHT_SLOW_CALL, .function = call->function, .tid = call->tid,
		.duration_ns = call->duration_ns, .limit_ns = call->limit_ns,
		.tracer_ns = call->tracer_ns,
		.flags = FLIGHT_NET_OF_TRACER | (call->is_open ? FLIGHT_STILL_OPEN : 0) |
			 (during_hooking ? FLIGHT_DURING_HOOKING : 0),
	};
}

static bool has_target_ended(const struct trace_end *end)
{
	return end->reason == TRACE_END_TARGET_GONE || end->reason == TRACE_END_TARGET_EXITED ||
	       end->reason == TRACE_END_TARGET_KILLED;
}

int flight__finish(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct trace_flight cause = { .cause = TRACE_FLIGHT_ENDED };
	struct flight *flight = &recorder->flight;
	struct trace_end *end = &recorder->output.end;

	for (size_t i = 0; i < options->nr_triggers; i++) {
		if (!options->triggers[i].matched)
			log_warn("no function ever matched --trigger '%s'", options->triggers[i].glob);
	}
	if (flight->alarm.nr_excused)
		log_info("%llu call%s passed a --trigger only by waiting for the tracer, and did not set it off",
			 flight->alarm.nr_excused, plural(flight->alarm.nr_excused));
	/* Those exits belong to a later stack than the one that the file ends with. */
	for (u32 i = 0; i < end->nr_losses; i++) {
		if (window__has_closed(recorder->output.window, recorder->output.losses[i].stream))
			recorder->output.losses[i].unreported_exits = 0;
	}
	if (flight->alarm.has_rung && flight->alarm.call.condition)
		cause = explain_condition(flight);
	else if (flight->alarm.has_rung)
		cause = explain_alarm(flight, recorder->several);
	else if (has_target_ended(end))
		cause.cause = TRACE_FLIGHT_TARGET_GONE;
	if (end->reason == TRACE_END_TARGET_GONE)
		log_info("process %u has ended or called exec; only its parent knows more",
			 recorder->output.info.pid);
	return flight__write(recorder, options->output, cause, *end);
}

void flight__free(struct flight *flight)
{
	if (flight->etm)
		etm_recorder__close(flight->etm);
	alarm__free(&flight->alarm);
	map__for_each(&flight->names, name)
		free(name->pointer);
	map__clear(&flight->names);
}
