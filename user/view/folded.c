// SPDX-License-Identifier: GPL-2.0
/* One line for each call path, "main;parse;next 1234", with its self time. */
#include "util/alloc.h"
#include "util/text.h"
#include "view/leaks.h"
#include "view/output.h"
#include "view/summary.h"
#include "view/view.h"

static void print_frame(FILE *out, const char *name)
{
	while (*name) {
		size_t length = *name == ';' ? 0 : text_char_length(name);

		if (length)
			fwrite(name, 1, length, out);
		else
			fprintf(out, "\\x%02x", (u8)*name);
		name += length ?: 1;
	}
}

static void print_paths(FILE *out, const struct path *paths, u32 count)
{
	const char **stack = zalloc(PATHS_MAX_DEPTH + 3, sizeof(*stack));

	for (const struct path *path = paths + 1; path < paths + count; path++) {
		stack[path->depth] = path->name;
		if (!path->self)
			continue;
		for (u32 depth = 1; depth <= path->depth; depth++) {
			print_frame(out, stack[depth]);
			putc(depth < path->depth ? ';' : ' ', out);
		}
		fprintf(out, "%llu\n", path->self);
	}
	free(stack);
}

int view_folded(struct trace_reader *reader, struct trace *trace,
		const struct view_options *options)
{
	u32 count;
	struct path *paths;
	FILE *out;
	int err = paths__read_any(reader, trace, options->leaks, &paths, &count) ?:
		  output__open(options->output, &out);

	if (!err) {
		print_paths(out, paths, count);
		summary_warn(trace);
		err = output__close(options->output, out);
	}
	free(paths);
	return err;
}
