// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "view/columns.h"

#define CALLS_WIDTH	10

static bool is_tight(void)
{
	static int on_terminal = -1;

	if (on_terminal < 0)
		on_terminal = isatty(STDOUT_FILENO);
	return on_terminal;
}

struct brief format_cell(enum trace_unit unit, u64 value, const char *mark)
{
	if (is_tight() && unit != TRACE_UNIT_INSTRUCTIONS)
		return format_ns_tightly(value, mark);
	return format_duration(unit, value, mark);
}

void cells__add(struct cells *cells, const char *fmt, ...)
{
	struct brief *cell = &cells->all[cells->count++];
	va_list args;

	va_start(args, fmt);
	vsnprintf(cell->text, sizeof(cell->text), fmt, args);
	va_end(args);
}

void cells__add_time(struct cells *cells, const struct trace *trace, u64 ticks, const char *mark)
{
	if (mark)
		cells__add(cells, "%s", format_cell(trace->unit, trace__scale(trace, ticks), mark).text);
	else
		cells__add(cells, is_tight() ? "-" : "-   ");
}

void columns__init(struct columns *columns, const char *const *titles, u32 count)
{
	*columns = (struct columns){};
	for (u32 i = 0; i < count; i++) {
		cells__add(&columns->titles, "%s", titles[i]);
		if (!is_tight())
			columns->widths[i] = i ? DURATION_WIDTH : CALLS_WIDTH;
	}
	columns__fit(columns, &columns->titles);
}

void columns__fit(struct columns *columns, const struct cells *cells)
{
	for (u32 i = 0; i < cells->count; i++)
		columns->widths[i] = max(columns->widths[i], (int)strlen(cells->all[i].text));
}

void columns__print(const struct columns *columns, const struct cells *cells)
{
	for (u32 i = 0; i < cells->count; i++)
		printf("%*s ", columns->widths[i], cells->all[i].text);
	putchar(' ');
}

void columns__print_titles(const struct columns *columns, const char *last)
{
	const struct colours *colours = stdout_colours();

	fputs(colours->heading, stdout);
	columns__print(columns, &columns->titles);
	printf("%s%s\n", last, colours->reset);
}
