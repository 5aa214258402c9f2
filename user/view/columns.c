// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <string.h>

#include "view/columns.h"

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
	cells__add(cells, "%s",
		   mark ? format_tightly(trace->unit, trace__scale(trace, ticks), mark).text : "-");
}

void columns__init(struct columns *columns, const char *const *titles, u32 count)
{
	*columns = (struct columns){};
	for (u32 i = 0; i < count; i++)
		cells__add(&columns->titles, "%s", titles[i]);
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
