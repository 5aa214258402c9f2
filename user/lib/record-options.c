// SPDX-License-Identifier: GPL-2.0
#include "hwtrace/frozen.h"
#include "lib/listing.h"
#include "lib/record-options.h"
#include "plan/conditions.h"
#include "plan/values.h"
#include "record/flight/window.h"
#include "remote/pc.h"
#include "util/alloc.h"
#include "util/duration.h"

ASSERT_SAME(SLEDTRACE_METHOD_UPROBE, METHOD_UPROBE);
ASSERT_SAME(SLEDTRACE_METHOD_PATCH, METHOD_PATCH);
ASSERT_SAME(SLEDTRACE_BACKEND_MODULE, BACKEND_MODULE);
ASSERT_SAME(SLEDTRACE_BACKEND_PTRACE, BACKEND_PTRACE);
ASSERT_SAME(SLEDTRACE_TRANSPORT_PERF, TRANSPORT_PERF);
ASSERT_SAME(SLEDTRACE_TRANSPORT_DIRECT, TRANSPORT_DIRECT);
ASSERT_SAME(SLEDTRACE_CLOCK_COUNTER, CLOCK_CHOICE_COUNTER);
ASSERT_SAME(SLEDTRACE_CLOCK_SYSCALL, CLOCK_CHOICE_SYSCALL);
ASSERT_SAME(SLEDTRACE_NO_BUDGET, NO_BUDGET);
ASSERT_SAME(SLEDTRACE_DEPTH_MAX, MAX_FRAMES - 1);
ASSERT_SAME(SLEDTRACE_THREADS_MAX, SLEDTRACE_MAX_RINGS);
ASSERT_SAME(SLEDTRACE_BUFFER_MIN, SLEDTRACE_AREA_ALIGN);
ASSERT_SAME(SLEDTRACE_BUFFER_MAX, SLEDTRACE_MAX_RING_SIZE);
ASSERT_SAME(SLEDTRACE_FLIGHT_MIN, MIN_WINDOW_SIZE);
ASSERT_SAME(SLEDTRACE_ETM_MIN, MIN_ETM_BUFFER);
ASSERT_SAME(SLEDTRACE_ETM_DEFAULT, DEFAULT_ETM_BUFFER);
ASSERT_SAME(SLEDTRACE_ETM_MAX, MAX_ETM_BUFFER);

static struct row row_of(const struct hook *hook)
{
	const struct function *function = hook->function;
	struct row row = { function, hook->name, HOOK_REFUSED, .problem = hook->reason };

	if (hook->skipped)
		return row;
	row.kind = hook->uprobe ? HOOK_BY_UPROBE : site_info(function)->moved ? HOOK_BY_MOVING :
		   HOOK_BY_SLED;
	row.entry_only = hook__is_entry_only(hook) && !(hook->watch & CALL_SILENT);
	row.problem = hook->exit_problem ?: hook->condition_problem ?: hook->value_problem ?:
		      hook->problem;
	return row;
}

static size_t add_rows(struct row *rows, const struct hook *hooks, size_t count,
		       const struct object *object)
{
	size_t added = 0;

	for (const struct hook *hook = hooks; hook < hooks + count; hook++) {
		if (hook->object == object && (hook->allocator || !(hook->watch & CALL_SILENT)))
			rows[added++] = row_of(hook);
	}
	return added;
}

static void show_plan(const struct plan *plan)
{
	struct row *rows = zalloc(plan->nr_hooks + plan->nr_watches, sizeof(*rows));
	const struct process *process = plan->process;
	struct listing listing = {};

	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct object *object = &process->objects[i];
		size_t count = add_rows(rows, plan->hooks, plan->nr_hooks, object);

		count += add_rows(rows + count, plan->watches, plan->nr_watches, object);
		if (count)
			listing__add_file(&listing, object->image, rows, count);
	}
	listing__finish(&listing);
	free(rows);
}

static int check_values(const struct sledtrace_record_opts *opts)
{
	if (opts->command && !*opts->command)
		return option_error("the command is empty");
	if (opts->why > SLEDTRACE_WHY_AUTO && opts->off_cpu > SLEDTRACE_OFF_CPU_AUTO &&
	    (int)opts->why != (int)opts->off_cpu)
		return option_error("--why and --off-cpu name different sources; leave out --off-cpu, which --why includes");
	if (opts->etm & (opts->etm - 1))
		return option_error("--etm: %u is not a power of two", opts->etm);
	for (size_t i = 0; i < opts->nr_pids; i++) {
		if (opts->pids[i] <= 0)
			return option_error("-p: %d is not a process ID", opts->pids[i]);
	}
	for (size_t i = 0; i < opts->nr_triggers; i++) {
		if (!opts->triggers[i].glob || !opts->triggers[i].limit_ns)
			return option_error("--trigger needs a function and a duration");
	}
	return check_range("--flight", opts->flight, SLEDTRACE_FLIGHT_MIN, SLEDTRACE_FLIGHT_MAX) ?:
	       check_range("--etm", opts->etm, SLEDTRACE_ETM_MIN, SLEDTRACE_ETM_MAX) ?:
	       check_range("--buffer", opts->buffer, SLEDTRACE_BUFFER_MIN, SLEDTRACE_BUFFER_MAX) ?:
	       check_range("--depth", opts->depth, 1, SLEDTRACE_DEPTH_MAX) ?:
	       check_range("--max-threads", opts->max_threads, 1, SLEDTRACE_THREADS_MAX) ?:
	       check_range("-d", opts->duration_ns, 1, 1ULL << 62) ?:
	       check_range("--min-duration", opts->min_duration_ns, 1, 1ULL << 62) ?:
	       (opts->max_overhead_ppm == NO_BUDGET ? 0 :
		check_range("--max-overhead", opts->max_overhead_ppm, SLEDTRACE_BUDGET_MIN,
			    SLEDTRACE_BUDGET_MAX)) ?:
	       check_choice("--off-cpu", opts->off_cpu, SLEDTRACE_OFF_CPU_PERF) ?:
	       check_choice("--why", opts->why, SLEDTRACE_WHY_PROC) ?:
	       check_choice("--method", opts->method, SLEDTRACE_METHOD_PATCH) ?:
	       check_choice("--attach", opts->attach, SLEDTRACE_BACKEND_PTRACE) ?:
	       check_choice("--transport", opts->transport, SLEDTRACE_TRANSPORT_DIRECT) ?:
	       check_choice("--clock", opts->clock, SLEDTRACE_CLOCK_SYSCALL);
}

static void add_processes(struct record_options *options, const struct sledtrace_record_opts *opts)
{
	for (size_t i = 0; i < opts->nr_pids; i++)
		*array_append(options->processes, options->nr_processes) =
			str_format("%d", opts->pids[i]);
	for_each_string(name, opts->names)
		*array_append(options->processes, options->nr_processes) = str_copy(*name);
}

/* Has the trace say which option has left calls out. Takes over @text. */
static void note_selection(struct record_options *options, char *text)
{
	*array_append(options->selection, options->nr_selection) = text;
}

static void select_calls(struct record_options *options, const struct sledtrace_record_opts *opts)
{
	struct selection_options *wanted = &options->wanted;

	for_each_string(glob, opts->beneath) {
		filter__include(&wanted->beneath, *glob);
		note_selection(options, str_format("--beneath %s", *glob));
	}
	for_each_string(text, opts->when)
		note_selection(options, str_format("--when '%s'", *text));
	wanted->depth = opts->depth;
	if (opts->depth)
		note_selection(options, str_format("--depth %u", opts->depth));
	for_each_string(pattern, opts->threads) {
		*array_append(wanted->threads, wanted->nr_threads) = *pattern;
		note_selection(options, str_format("--thread %s", *pattern));
	}
	if (opts->min_duration_ns)
		note_selection(options, str_format("--min-duration %s",
						   format_ns_exactly(opts->min_duration_ns).text));
}

static int select_values(struct selection_options *wanted, const char *text)
{
	char *problem = value_request__parse(array_append(wanted->values, wanted->nr_values), text);
	int err = problem ? option_error("--args: %s", problem) : 0;

	free(problem);
	return err;
}

static int add_condition(struct record_options *options, enum condition_use use, const char *text)
{
	struct selection_options *wanted = &options->wanted;
	struct condition_request *request = array_append(wanted->conditions, wanted->nr_conditions);
	char *mistake = condition_request__parse(request, use, text);
	int err = mistake ? option_error("%s", mistake) : 0;

	free(mistake);
	filter__imply(&options->filter, request->condition.glob);
	wanted->has_when |= use == FOR_WHEN;
	wanted->waits_for_exits |= use == FOR_WHEN && request->condition.needs_exit;
	if (use == FOR_TRIGGER)
		array_append(options->triggers, options->nr_triggers)->glob =
			str_copy(request->condition.glob);
	return err;
}

static int add_lists(struct record_options *options, const struct sledtrace_record_opts *opts)
{
	int err = 0;

	add_processes(options, opts);
	filter__add_lists(&options->filter, opts->functions, opts->exclude);
	for_each_string(glob, opts->objects)
		filter__keep_to_object(&options->filter, *glob);
	select_calls(options, opts);
	for (size_t i = 0; i < opts->nr_triggers; i++)
		*array_append(options->triggers, options->nr_triggers) = (struct trigger){
			.glob = str_copy(opts->triggers[i].glob),
			.limit_ns = opts->triggers[i].limit_ns,
		};
	for_each_string(text, opts->args)
		err = err ?: select_values(&options->wanted, *text);
	for (size_t i = 0; i < options->wanted.nr_values; i++)
		filter__imply(&options->filter, options->wanted.values[i].glob);
	for_each_string(text, opts->when)
		err = err ?: add_condition(options, FOR_WHEN, *text);
	for_each_string(text, opts->trigger_conditions)
		err = err ?: add_condition(options, FOR_TRIGGER, *text);
	return err;
}

/* All three list the sources in one order, and the options have "none" before them. */
static enum kernel_method kernel_method_of(const struct sledtrace_record_opts *opts)
{
	u32 choice = max((u32)opts->why, (u32)opts->off_cpu);

	return choice ? choice - SLEDTRACE_WHY_AUTO : KERNEL_BY_ANY;
}

int record_options__import(struct record_options *options,
			   const struct sledtrace_record_opts *opts)
{
	const char *problem;
	int err;

	*options = (struct record_options){
		.command = (char *const *)opts->command,
		.sources.sysroot = opts->sysroot,
		.sources.ask = pc__has(PC_HAS_SYSROOT) ? pc__add_symbols : NULL,
		.method = (enum plan_method)opts->method,
		.show_plan = opts->dry_run ? show_plan : NULL,
		.heap = opts->heap,
		.entry_only = opts->entry_only,
		.allow_later = opts->allow_later,
		.follow = opts->follow,
		.transport = (enum transport_choice)opts->transport,
		.clock = (enum clock_choice)opts->clock,
		.attach = {
			.backend = (enum backend_choice)opts->attach,
			.ring_size = opts->buffer,
			.max_threads = opts->max_threads,
			.no_wait = opts->no_wait,
			.ignore_seccomp = opts->ignore_seccomp,
			.trust_jit = opts->trust_jit,
		},
		.output = opts->output ?: SLEDTRACE_DEFAULT_TRACE,
		.duration_ns = opts->duration_ns,
		.max_size = opts->max_size,
		.compress = opts->compress,
		.min_duration_ns = opts->min_duration_ns,
		.max_overhead_ppm = opts->max_overhead_ppm,
		.flight_size = opts->flight,
		.etm_size = opts->etm,
		.off_cpu = opts->off_cpu != SLEDTRACE_OFF_CPU_NONE,
		.why = opts->why != SLEDTRACE_WHY_NONE,
		.kernel_method = kernel_method_of(opts),
	};
	err = check_values(opts) ?: add_lists(options, opts);
	if (err)
		return err;
	problem = record_options__problem(options);
	if (problem)
		return option_error("%s", problem);
	if (opts->hooks && pc__is_connected())
		return pc__read_hooks(opts->hooks, &options->sources.hook_list);
	return opts->hooks ? hook_list__read(opts->hooks, &options->sources.hook_list) : 0;
}

void record_options__free(struct record_options *options)
{
	hook_list__free(options->sources.hook_list);
	filter__free(&options->filter);
	selection_options__free(&options->wanted);
	for (size_t i = 0; i < options->nr_selection; i++)
		free(options->selection[i]);
	free(options->selection);
	for (size_t i = 0; i < options->nr_triggers; i++)
		free(options->triggers[i].glob);
	free(options->triggers);
	for (size_t i = 0; i < options->nr_processes; i++)
		free((char *)options->processes[i]);
	free(options->processes);
}
