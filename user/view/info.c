// SPDX-License-Identifier: GPL-2.0
/* What was recorded, how, and how well. */
#include <time.h>

#include "arch/arch.h"
#include "util/alloc.h"
#include "util/text.h"
#include "view/caveats.h"
#include "view/members.h"
#include "view/names.h"
#include "view/print.h"
#include "view/summary.h"
#include "view/view.h"

#define KEY		"%-12s"

static const char *machine_name(u32 machine)
{
	const struct arch *arch = arch_of_machine(machine);

	return arch ? arch->name : "unknown";
}

/* To be freed. */
static u32 *count_functions_by_object(const struct trace *trace)
{
	u32 *counts = zalloc(trace->nr_objects, sizeof(*counts));

	for (u32 i = 0; i < trace->nr_functions; i++)
		counts[trace->functions[i]->record.object]++;
	return counts;
}

static void print_text(const char *key, const char *text)
{
	printf(KEY, key);
	text_print(stdout, *text ? text : "unknown");
	putchar('\n');
}

static void print_picoseconds(const char *key, u64 ps, const char *remark)
{
	if (ps)
		printf(KEY "%llu.%03llu ns%s\n", key, ps / 1000, ps % 1000, remark);
	else
		print_text(key, "not measured");
}

static void print_target(const struct trace_info *info)
{
	time_t seconds = (time_t)(info->start_unix_ns / NSEC_PER_SEC);
	char date[64] = "";
	struct tm tm;

	print_text("command", info->command);
	printf(KEY "%u\n", "pid", info->pid);
	printf(KEY "%s, %u-bit\n", "machine", machine_name(info->machine), info->address_bits);
	print_text("kernel", info->kernel);
	if (info->start_unix_ns && gmtime_r(&seconds, &tm))
		strftime(date, sizeof(date), "%F %T UTC", &tm);
	print_text("started", date);
}

static void print_method(const struct trace *trace)
{
	const struct trace_info *info = &trace->info;

	print_text("attach", info->attach);
	print_text("transport", info->transport);
	print_text("clock", info->clock);
	if (info->clock_hz)
		printf(KEY "%llu Hz\n", "frequency", info->clock_hz);
	print_picoseconds("resolution", info->resolution_ps, "");
	print_picoseconds("overhead", info->overhead_ps,
			  trace->has_costs ? " per call, which the views take out of the times" :
					     " per call, included in the times");
	printf(KEY "%llu.%03llu us, %s\n", "stall", info->stall_ns / 1000, info->stall_ns % 1000,
	       strcmp(info->attach, "ptrace") ? "the longest pause while patching" :
						"all the pauses while attaching");
}

static void print_remark(void *context __maybe_unused, const char *key, const char *text)
{
	print_text(key, text);
}

static void print_kernel_events(const struct kernel_record *kernel)
{
	char *text = str_format("%llu event%s, by %s", kernel->count, plural(kernel->count),
				kernel->method);
	char *lines = str_copy(kernel->remark), *rest = lines;

	print_text("why", text);
	while (*lines && rest)
		print_text("why", strsep(&rest, "\n"));
	free(lines);
	free(text);
}

static void print_results(const struct trace *trace)
{
	u64 start = trace__time(trace, trace->info.start);
	char *ending = summary_ending(trace);

	print_text("duration", format_ticks(trace, max(trace->last_time, start) - start).text);
	printf(KEY "%llu\n", "calls", trace__nr_calls(trace));
	if (summary_has_uncounted_gaps(trace))
		printf(KEY "an unknown number, in %llu gap%s", "lost", trace->gaps, plural(trace->gaps));
	else
		printf(KEY "%s%llu", "lost", summary_is_complete(trace) ? "" : "at least ", trace->lost);
	if (trace->lost)
		printf(" (%llu in %llu gap%s, %llu elsewhere)", trace->lost - trace->end.lost_elsewhere,
		       trace->gaps, plural(trace->gaps), trace->end.lost_elsewhere);
	printf("\n" KEY "%llu", "waits", trace->waits);
	if (trace->waits)
		printf(" (%s in all)", format_ticks(trace, trace->wait_time).text);
	putchar('\n');
	if (trace->switches.recorded)
		printf(KEY "%llu\n", "switches", trace->switches.count);
	if (trace->kernel.recorded)
		print_kernel_events(&trace->kernel);
	summary_remarks(trace, print_remark, NULL);
	print_text("end", ending);
	free(ending);
}

static void print_objects(const struct trace *trace)
{
	u32 *counts = count_functions_by_object(trace);

	for (u32 i = 0; i < trace->nr_objects; i++) {
		const struct trace_object *object = &trace->objects[i];
		char *build_id = hex_text(object->build_id, object->build_id_size);

		text_print(stdout, object->path);
		printf(": %u function%s, %s%s\n", counts[i], plural(counts[i]),
		       *build_id ? "build ID " : "no build ID", build_id);
		free(build_id);
	}
	free(counts);
}

static void print_plain(const struct trace *trace, struct thread **threads, u32 nr_threads)
{
	print_target(&trace->info);
	print_method(trace);
	print_results(trace);
	if (trace->nr_objects)
		putchar('\n');
	print_objects(trace);
	print_members(trace);
	if (nr_threads)
		putchar('\n');
	for (u32 i = 0; i < nr_threads; i++) {
		print_thread_summary(threads[i]);
		putchar('\n');
	}
	print_caveats(trace);
}

static void print_json_objects(struct json *json, const struct trace *trace)
{
	u32 *counts = count_functions_by_object(trace);

	json__array(json, "objects", JSON_LINES);
	for (u32 i = 0; i < trace->nr_objects; i++) {
		const struct trace_object *object = &trace->objects[i];
		char *build_id = hex_text(object->build_id, object->build_id_size);

		json__object(json, NULL, JSON_SPACED);
		json__string(json, "path", object->path);
		json__string(json, "build_id", build_id);
		json__address(json, "bias", object->bias);
		json__u64(json, "functions", counts[i]);
		json__end(json);
		free(build_id);
	}
	json__end(json);
	free(counts);
}

static void print_json_function_ids(struct json *json, const struct trace *trace)
{
	json__array(json, "function_ids", JSON_LINES);
	for (u32 i = 0; i < trace->nr_functions; i++) {
		json__object(json, NULL, JSON_SPACED);
		json__u64(json, "id", trace->functions[i]->record.id);
		json__string(json, "symbol", trace->functions[i]->record.name);
		json__end(json);
	}
	json__end(json);
}

static void print_json_thread(struct json *json, const struct thread *thread)
{
	json__object(json, NULL, JSON_SPACED);
	json__u64(json, "tid", thread->tid);
	json__u64(json, "level", thread->level);
	json__string(json, "name", thread__name(thread));
	print_json_member_of(json, thread);
	json__u64(json, "calls", thread->calls);
	json__u64(json, "lost", thread->lost);
	json__u64(json, "waits", thread->waits);
	json__u64(json, "wait_ns", trace__scale(thread->trace, thread->wait_time));
	json__end(json);
}

static void print_json(const struct trace *trace, struct thread **threads, u32 nr_threads)
{
	const struct trace_info *info = &trace->info;
	struct json json = { .out = stdout };

	json__object(&json, NULL, JSON_LINES);
	json__string(&json, "command", info->command);
	json__u64(&json, "pid", info->pid);
	json__string(&json, "machine", machine_name(info->machine));
	json__u64(&json, "address_bits", info->address_bits);
	json__string(&json, "kernel", info->kernel);
	json__u64(&json, "start_unix_ns", info->start_unix_ns);
	json__string(&json, "clock", info->clock);
	json__u64(&json, "clock_hz", info->clock_hz);
	json__u64(&json, "resolution_ps", info->resolution_ps);
	json__u64(&json, "overhead_ps", info->overhead_ps);
	json__u64(&json, "stall_ns", info->stall_ns);
	json__u64(&json, "duration_ns", trace__elapsed(trace, trace->last_time));
	summary_print_json(&json, trace);
	print_json_objects(&json, trace);
	print_json_function_ids(&json, trace);
	print_json_members(&json, trace);
	print_json_caveats(&json, trace);
	json__array(&json, "threads", JSON_LINES);
	for (u32 i = 0; i < nr_threads; i++)
		print_json_thread(&json, threads[i]);
	json__end(&json);
	json__end(&json);
}

int view_info(struct trace_reader *reader, struct trace *trace, const struct view_options *options)
{
	struct thread **threads;
	u32 nr_threads;

	trace_reader__run(reader, trace, &(struct trace_visitor){});
	threads = trace__sorted_threads(trace, &nr_threads);
	if (options->json)
		print_json(trace, threads, nr_threads);
	else
		print_plain(trace, threads, nr_threads);
	free(threads);
	return 0;
}
