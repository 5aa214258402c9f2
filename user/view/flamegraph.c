// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph as one SVG file. Each frame is a nested <svg>, which clips its
 * own label, so the picture is right with no script. The script adds zooming.
 */
#include "util/alloc.h"
#include "view/coarse.h"
#include "view/leaks.h"
#include "view/output.h"
#include "view/print.h"
#include "view/summary.h"
#include "view/view.h"

#define WIDTH		1200
#define MARGIN		10
#define HEADER_HEIGHT	62
#define REMARK_HEIGHT	16
#define ROW_HEIGHT	18
#define MIN_SHARE	0.00005		/* narrower frames are left out */

static const char style[] =
"<style>\n"
"text { font: 12px monospace; fill: #222; }\n"
".title { font: bold 15px sans-serif; }\n"
".alert { fill: #b00; }\n"
"#frames svg { cursor: pointer; }\n"
"#frames rect { stroke: #fff; stroke-width: 0.5; }\n"
"#frames svg:hover rect { stroke: #000; }\n"
"</style>\n";

static const char script[] =
"<script>\n"
"const frames = Array.from(document.getElementById('frames').children, node => ({\n"
"  node, x: parseFloat(node.getAttribute('x')), w: parseFloat(node.getAttribute('width'))\n"
"}));\n"
"for (const chosen of frames) chosen.node.onclick = () => {\n"
"  for (const frame of frames) {\n"
"    const left = Math.max(0, (frame.x - chosen.x) / chosen.w);\n"
"    const right = Math.min(1, (frame.x + frame.w - chosen.x) / chosen.w);\n"
"    frame.node.setAttribute('x', 100 * left + '%');\n"
"    frame.node.setAttribute('width', 100 * Math.max(0, right - left) + '%');\n"
"  }\n"
"};\n"
"</script>\n";

struct graph {
	FILE *out;
	const struct trace *trace;
	const struct path *paths;
	u32 count;
	u32 rows;
	u32 remarks;
	bool has_estimates;
	const char *heap_mark;	/* NULL if it shows time, and not bytes */
};

static double share(const struct graph *graph, u64 time)
{
	return graph->paths[0].total ? (double)time / (double)graph->paths[0].total : 0;
}

static bool is_drawn(const struct graph *graph, const struct path *path)
{
	return share(graph, path->total) >= MIN_SHARE;
}

/* A warm colour that follows from the name; grey for what is not a function. */
static void print_fill(FILE *out, const char *name)
{
	u32 hash = 0;

	if (!name || *name == '[') {
		fputs("#ccc", out);
		return;
	}
	while (*name)
		hash = (hash + (u8)*name++) * 0x9e3779b1;
	fprintf(out, "hsl(%u,85%%,%u%%)", 8 + (hash >> 24) % 44, 62 + (hash >> 16) % 14);
}

static bool path__is_estimate(const struct path *path)
{
	return is_estimate(path->total + path->correction, path->correction);
}

static void print_time(const struct graph *graph, const struct path *path)
{
	bool coarse = is_too_short(graph->trace, path->total, path->calls);
	const char *mark = estimate_mark(path->dropped ? ">" : "", path__is_estimate(path) || coarse);
	FILE *out = graph->out;

	fprintf(out, ": %s (%.2f%%)", format_duration(graph->trace->unit, path->total, mark).text,
		100 * share(graph, path->total));
	if (path->calls)
		fprintf(out, ", %s%llu call%s", path->dropped ? "at least " : "", path->calls,
			plural(path->calls));
}

static void print_bytes(const struct graph *graph, const struct path *path)
{
	fprintf(graph->out, ": %s%llu byte%s (%.2f%%), %s%llu block%s", graph->heap_mark, path->total,
		plural(path->total), 100 * share(graph, path->total), graph->heap_mark, path->calls,
		plural(path->calls));
}

static void print_frame(const struct graph *graph, const struct path *path, u64 left)
{
	const char *name = path->name ?: "all";
	FILE *out = graph->out;

	fprintf(out, "<svg x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%u\"><title>",
		100 * share(graph, left), (graph->rows - 1 - path->depth) * ROW_HEIGHT,
		100 * share(graph, path->total), ROW_HEIGHT);
	print_xml_text(out, name);
	(graph->heap_mark ? print_bytes : print_time)(graph, path);
	fputs("</title><rect width=\"100%\" height=\"17\" fill=\"", out);
	print_fill(out, path->name);
	fputs("\"/><text x=\"4\" y=\"13\">", out);
	print_xml_text(out, name);
	fputs("</text></svg>\n", out);
}

static void print_frames(const struct graph *graph)
{
	u64 *next_left = zalloc(PATHS_MAX_DEPTH + 4, sizeof(*next_left));

	fprintf(graph->out, "<svg id=\"frames\" x=\"%u\" y=\"%u\" width=\"%u\">\n", MARGIN,
		HEADER_HEIGHT + graph->remarks * REMARK_HEIGHT, WIDTH - 2 * MARGIN);
	for (const struct path *path = graph->paths; path < graph->paths + graph->count; path++) {
		u64 left = next_left[path->depth];

		next_left[path->depth] += path->total;
		next_left[path->depth + 1] = left;
		if (is_drawn(graph, path))
			print_frame(graph, path, left);
	}
	fputs("</svg>\n", graph->out);
	free(next_left);
}

static void count_remark(void *count, const char *key __maybe_unused,
			 const char *text __maybe_unused)
{
	++*(u32 *)count;
}

static void print_remark(void *context, const char *key __maybe_unused, const char *text)
{
	struct graph *graph = context;

	fprintf(graph->out, "<text x=\"%u\" y=\"%u\">", MARGIN, 44 + ++graph->remarks * REMARK_HEIGHT);
	print_xml_text(graph->out, text);
	fputs("</text>\n", graph->out);
}

static void print_heading(struct graph *graph)
{
	char *counts = graph->heap_mark ? str_copy("bytes that were allocated and not freed") :
					  summary_counts(graph->trace);
	char *ending = summary_ending(graph->trace);

	fprintf(graph->out, "<text class=\"title\" x=\"%u\" y=\"24\">", MARGIN);
	print_xml_text(graph->out, graph->trace->info.command);
	fprintf(graph->out, "</text>\n<text class=\"%s\" x=\"%u\" y=\"44\">%s; %s</text>\n",
		summary_needs_attention(graph->trace) ? "alert" : "", MARGIN, counts, ending);
	summary_remarks(graph->trace, print_remark, graph);
	if (graph->has_estimates)
		print_remark(graph, NULL, ESTIMATE_LEGEND);
	free(counts);
	free(ending);
}

static void print_graph(struct graph *graph)
{
	u32 height, remarks = 0;

	summary_remarks(graph->trace, count_remark, &remarks);
	for (u32 i = 0; i < graph->count; i++) {
		if (!is_drawn(graph, &graph->paths[i]))
			continue;
		graph->rows = max(graph->rows, graph->paths[i].depth + 1);
		graph->has_estimates |= path__is_estimate(&graph->paths[i]);
	}
	remarks += graph->has_estimates;
	height = HEADER_HEIGHT + remarks * REMARK_HEIGHT + graph->rows * ROW_HEIGHT + MARGIN;
	fprintf(graph->out, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" ",
		WIDTH, height);
	fprintf(graph->out, "viewBox=\"0 0 %u %u\">\n%s", WIDTH, height, style);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", graph->out);
	print_heading(graph);
	print_frames(graph);
	fprintf(graph->out, "%s</svg>\n", script);
}

int view_flamegraph(struct trace_reader *reader, struct trace *trace,
		    const struct view_options *options)
{
	struct graph graph = { .trace = trace };
	struct path *paths;
	int err = paths__read_any(reader, trace, options->leaks, &paths, &graph.count) ?:
		  output__open(options->output, &graph.out);
	char *doubt = heap_doubt(trace);

	if (!err) {
		graph.heap_mark = !trace__shows_heap(trace) ? NULL : doubt ? "~" : "";
		graph.paths = paths;
		print_graph(&graph);
		summary_warn(trace);
		err = output__close(options->output, graph.out);
	}
	free(doubt);
	free(paths);
	return err;
}
