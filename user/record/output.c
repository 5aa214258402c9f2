// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "arch/native.h"
#include "plan/caveats.h"
#include "plan/clone-groups.h"
#include "proc/allowance.h"
#include "proc/procfs.h"
#include "record/output.h"
#include "trace/format.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"
#include "util/text.h"

/* Enough for a quarter of a second of the most that the reader can take in. */
#define MAX_BACKLOG	(512ULL << 20)

int output__write_info(struct output *output)
{
	struct trace_info *info = &output->info;

	uname(&output->system);
	info->machine = native.machine;
	info->address_bits = 8 * sizeof(long);
	info->kernel = output->system.release;
	info->clock = output->clock->name;
	info->clock_hz = output->clock->hz;
	info->resolution_ps = output->clock->resolution_ps;
	info->start = clock__read(output->clock);
	info->start_unix_ns = clock_ns(CLOCK_REALTIME);

	return trace_writer__info(output->writer, info) ?:
	       trace_writer__mark(output->writer, info->start);
}

void output__commit(struct output *output)
{
	output->begun = true;
	trace_writer__commit(output->writer, (struct backlog_options){
		min(memory_allowance(), MAX_BACKLOG), procfs_state
	});
	/* The next write repeats any error. */
	if (output->options->nr_selection)
		trace_writer__selection(output->writer, output->options->selection,
					output->options->nr_selection);
}

int output__describe_objects(struct output *output, const struct process *process)
{
	int err = 0;

	for (size_t i = 0; i < process->nr_objects && !err; i++)
		err = catalogue__describe_object(&output->catalogue, &process->objects[i],
						 output->writer);
	return err;
}

int output__describe_plan(struct output *output, struct plan *plan)
{
	const char *path = output->options->output;
	char *lister = strcmp(path, "-") ? str_format("'sledtrace info -i %s'", path) :
					   str_copy("'sledtrace info'");
	bool has_all_clones = plan__group_clones(plan);
	int err = catalogue__describe(&output->catalogue, plan, output->writer) ?:
		  costs__describe(&output->costs, plan, output->options, output->writer);
	struct caveats caveats;

	caveats__gather(&caveats, plan, &output->catalogue.caveats);
	caveats__tell(&caveats, ~0U, lister);
	for (size_t i = 0; i < caveats.count && !err; i++)
		err = trace_writer__caveat(output->writer, &caveats.all[i]);
	if (!has_all_clones)
		output__note_uncounted(output, "a function is hooked in only some of the compiler's copies");
	for_each_hook(hook, plan) {
		if (hook->has_id && hook->conditions[FOR_WHEN])
			call_conditions__add(&output->conditions, hook->id,
					     hook->conditions[FOR_WHEN]);
		if (site_info(hook->function)->entry_guessed)
			output__note_uncounted(output, "nothing shows where the functions of a stripped file are entered\n"
					       "give its symbols with --sysroot or --hooks");
	}
	caveats__free(&caveats);
	free(lister);
	return err;
}

static void note_doubt(struct output *output, u32 kind, const char *reason, const char *outcome)
{
	struct trace_caveat caveat = { .kind = kind, .file = "", .reason = reason };
	int cause = (int)strcspn(reason, "\n");

	if (map__get(&output->catalogue.caveats, hash_text(0, reason))->number++)
		return;
	log_warn("%.*s, so calls may be %s%s", cause, reason, outcome, reason + cause);
	/* The next write repeats any error. */
	trace_writer__caveat(output->writer, &caveat);
}

void output__note_uncounted(struct output *output, const char *reason)
{
	output->end.uncounted = true;
	note_doubt(output, CAVEAT_UNCOUNTED, reason, "uncounted");
}

void output__note_misplaced(struct output *output, const char *reason)
{
	note_doubt(output, CAVEAT_MISPLACED, reason, "misplaced");
}

static int take_switch(void *context, const struct trace_switch *record)
{
	struct output *output = context;

	if (!output->window)
		return trace_writer__switch(output->writer, record);
	if (record->flags & SWITCH_AFTER_LOSS)
		window__lose_switches(output->window, record->in);
	else
		window__switch(output->window, record);
	return 0;
}

static int take_kernel_event(void *context, const struct kernel_head *element)
{
	struct output *output = context;

	if (!output->window)
		return write_kernel_event(output->writer, element);
	window__kernel_event(output->window, element);
	return 0;
}

static u32 number_object(void *output, const struct object *object)
{
	return catalogue__number_object(&((struct output *)output)->catalogue, object);
}

struct kernel_sink output__kernel_sink(struct output *output)
{
	return (struct kernel_sink){ take_switch, take_kernel_event, number_object, output };
}

void output__free(struct output *output)
{
	if (output->window)
		window__free(output->window);
	framer__free(&output->framer);
	catalogue__free(&output->catalogue);
	costs__free(&output->costs);
	condition_codes__clear(&output->conditions.codes);
	map__clear(&output->ids.taken);
	free(output->losses);
	free((char *)output->info.command);
}
