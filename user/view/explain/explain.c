// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "trace/window.h"
#include "util/alloc.h"
#include "util/log.h"
#include "view/explain/explanation.h"
#include "view/naming.h"
#include "view/rereadable.h"
#include "view/slowest.h"
#include "view/summary.h"

/* One more read of a trace. What is wrong with the file has been said at the first. */
struct rereading {
	struct trace_reader *reader;
	struct trace *trace;
	struct held_messages messages;
};

/* With a @length_ns of ~0, there is no window. */
static int begin_reading(struct rereading *reading, const struct trace_opener *opener, u64 start_ns,
			 u64 length_ns)
{
	int err = opener->open(opener->context, &reading->reader);

	if (err)
		return err;
	reading->trace = trace__new();
	if (length_ns != ~0ULL)
		trace__narrow(reading->trace, start_ns, length_ns);
	log_hold_back(&reading->messages);
	naming__begin(reading->trace, opener->sysroot);
	return 0;
}

static void end_reading(struct rereading *reading)
{
	naming__end(reading->trace);
	log_let_go(&reading->messages, false);
}

static void free_scene(struct scene *scene)
{
	scene__free(scene);
	if (scene->trace)
		trace__free(scene->trace);
	*scene = (struct scene){};
}

/* The window reaches from @from to the end of the call. */
static int read_scene(struct scene *scene, const struct trace_opener *opener,
		      const struct trace *known, const struct call_place *place, u64 from)
{
	u64 until = place->start + place->skipped + place->duration;
	u64 start_ns = trace__elapsed(known, from), end_ns = trace__elapsed(known, until);
	struct rereading reading;
	int err = begin_reading(&reading, opener, start_ns, end_ns - min(end_ns, start_ns));

	if (err)
		return err;
	scene__read(scene, reading.reader, reading.trace, place);
	end_reading(&reading);
	if (!scene->thread && place->tid)
		return log_error(ENOENT, "the call cannot be found again: the trace has changed, or its clock goes backwards\n"
				 "choose another with -f or --time");
	return 0;
}

/* A wait may be older than the call, and only all of it shows if its lock changed hands. */
static int find_deadlocks(struct explanation *explanation, const struct trace_opener *opener,
			  const struct trace *known, const struct call_place *place)
{
	struct stuck_threads *stuck = &explanation->stuck;
	u64 from = place->start;
	int err;

	*stuck = find_stuck_threads(&explanation->scene);
	for (u32 i = 0; i < stuck->count && !place->skipped; i++)
		from = stuck->all[i].holder ? min(from, stuck->all[i].wait->start) : from;
	if (from == place->start)
		return 0;
	free(stuck->all);
	*stuck = (struct stuck_threads){};
	free_scene(&explanation->scene);
	err = read_scene(&explanation->scene, opener, known, place, from);
	if (!err)
		*stuck = find_stuck_threads(&explanation->scene);
	return err;
}

static int read_usual_calls(struct explanation *explanation, const struct trace_opener *opener)
{
	const struct scene *scene = &explanation->scene;
	u64 margin = NEARBY_SECONDS * NSEC_PER_SEC;
	u64 start = trace__elapsed(scene->trace, scene->from);
	u64 end = trace__elapsed(scene->trace, scene->until) + margin;
	struct rereading reading;
	int err;

	start -= min(start, margin);
	err = explanation->is_nearby ? begin_reading(&reading, opener, start, end - start) :
				       begin_reading(&reading, opener, 0, ~0ULL);
	if (err)
		return err;
	usual_calls__read(&explanation->usual, reading.reader, reading.trace, &scene->place,
			  scene->function->index);
	end_reading(&reading);
	trace__free(reading.trace);
	return 0;
}

static int explanation__make(struct explanation *explanation, const struct trace_opener *opener,
			     const struct trace *known, const struct call_place *place)
{
	const struct scene *scene = &explanation->scene;
	u64 from = place->start + place->skipped;
	int err = read_scene(&explanation->scene, opener, known, place, from);
	s16 inherited;

	err = err ?: find_deadlocks(explanation, opener, known, place);
	if (err || !scene->thread)
		return err;
	explanation->window = call__window(scene->trace, &(struct call){
		.start = scene->from, .duration = place->duration
	});
	explanation->causes = find_causes(scene);
	explanation->task = ranked_thread(scene, thread__pid(scene->thread), place->tid,
					  scene->from, scene->until, &inherited);
	return read_usual_calls(explanation, opener);
}

static void explanation__free(struct explanation *explanation)
{
	if (explanation->causes)
		cause__free(explanation->causes);
	usual_calls__free(&explanation->usual);
	free(explanation->stuck.all);
	free(explanation->window);
	free_scene(&explanation->scene);
}

int explain_call(const struct trace_opener *opener, const struct trace *trace,
		 const struct call_place *call, char ***lines, u32 *nr_lines)
{
	struct explanation explanation = { .is_nearby = true };
	int err = explanation__make(&explanation, opener, trace, call);
	char *text = NULL;
	size_t size;

	*lines = NULL;
	*nr_lines = 0;
	if (!err) {
		FILE *out = open_memstream(&text, &size);

		if (!out)
			out_of_memory();
		explanation__print(&explanation, out);
		fclose(out);
	}
	for (char *rest = text; rest && *rest;) {
		char *line = str_copy(strsep(&rest, "\n"));

		*array_append(*lines, *nr_lines) = line;
	}
	free(text);
	explanation__free(&explanation);
	return err;
}

static int open_again(void *path, struct trace_reader **reader)
{
	return rereadable__open(path, reader);
}

static int view_explanation(struct trace_reader *reader, struct trace *trace,
			    const struct view_options *options)
{
	struct trace_opener opener = { open_again, options->context, options->sysroot };
	struct explanation explanation = { .is_nearby = options->window_length };
	struct json json = { .out = stdout };
	struct call_place place;
	int err = choose_call(reader, trace, options, &place) ?:
		  explanation__make(&explanation, &opener, trace, &place);

	if (!err && options->json) {
		json__object(&json, NULL, JSON_LINES);
		explanation__print_json(&explanation, &json);
		json__object(&json, "trace", JSON_SPACED);
		summary_print_json(&json, trace);
		json__end(&json);
		json__end(&json);
	} else if (!err) {
		explanation__print(&explanation, stdout);
		summary_print(trace);
	}
	explanation__free(&explanation);
	return err;
}

int explain_trace(const char *path, const struct view_options *options)
{
	struct view_options with_path = *options;
	int err = make_rereadable(&path);

	with_path.context = (void *)path;
	return err ?: view__show(view_explanation, path, &with_path);
}
