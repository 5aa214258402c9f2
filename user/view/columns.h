/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Columns of figures. On a terminal they are no wider than they must be, which leaves
 * room for a name in 80 columns. Scripts read what goes elsewhere, so that layout must
 * stay. Every row is fitted before any is printed.
 */
#ifndef VIEW_COLUMNS_H
#define VIEW_COLUMNS_H

#include "view/print.h"

#define MAX_COLUMNS	9

struct cells {
	struct brief all[MAX_COLUMNS];
	u32 count;
};

struct columns {
	struct cells titles;
	int widths[MAX_COLUMNS];
};

/* format_duration(), or "12.34us" on a terminal. */
struct brief format_cell(enum trace_unit unit, u64 value, const char *mark);

void __printf(2, 3) cells__add(struct cells *cells, const char *fmt, ...);

/* With no @mark, the time is unknown. */
void cells__add_time(struct cells *cells, const struct trace *trace, u64 ticks, const char *mark);

void columns__init(struct columns *columns, const char *const *titles, u32 count);
void columns__fit(struct columns *columns, const struct cells *cells);

/* Up to where the name begins. */
void columns__print(const struct columns *columns, const struct cells *cells);

/* A whole line, with @last as the title of the names. */
void columns__print_titles(const struct columns *columns, const char *last);

#endif
