/* SPDX-License-Identifier: GPL-2.0 */
/* A row of view/rows.h as text, with the marks of its estimates and bounds. */
#ifndef VIEW_REPORT_H
#define VIEW_REPORT_H

#include "view/columns.h"
#include "view/rows.h"

/* Which marks a table has used, and must explain. */
struct legend {
	bool at_least, at_most, approximate, incomplete, open_max, estimate;
};

/* Of the cells. The last two are only there if the trace has switches. */
extern const char *const report_titles[MAX_COLUMNS];

/* The greatest comes first. 0 for the order by name. */
u64 report_row__key(const struct report_row *row, const struct trace *trace,
		    enum report_order order);

void report_row__fill_cells(const struct report_row *row, const struct trace *trace,
			    struct cells *cells, struct legend *legend);

/* "  (1 still open)", or nothing if all its calls have returned and none has waited for us. */
void report_row__print_notes(const struct report_row *row, const struct trace *trace, FILE *out);

#endif
