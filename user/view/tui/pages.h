/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of page. Those that are given a scope take it over. */
#ifndef VIEW_TUI_PAGES_H
#define VIEW_TUI_PAGES_H

#include "view/tui/page.h"

/* page-tree.c: that of the overview, or that of @scope. */
struct tui_page *whole_tree_page(struct overview *overview);
struct tui_page *tree_page(struct overview *overview, struct call_scope scope);

/* page-tables.c */
struct tui_page *functions_page(struct overview *overview);
struct tui_page *neighbours_page(struct overview *overview, struct traced_function *function);
struct tui_page *threads_page(struct overview *overview);

/* page-longest.c: calls by duration. */
struct tui_page *longest_page(struct overview *overview, struct call_scope scope);

/* page-call.c: one call in its thread. */
struct tui_page *call_page(struct overview *overview, const struct ranked_call *call);

/* page-text.c */
struct tui_page *help_page(struct overview *overview);
struct tui_page *notes_page(struct overview *overview);
struct tui_page *row_page(const struct tui_page *page, const struct tui_row *row);
struct tui_page *explanation_page(struct overview *overview, const struct ranked_call *call);

#endif
