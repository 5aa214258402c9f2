// SPDX-License-Identifier: GPL-2.0
#include "cmd/selecting.h"
#include "util/alloc.h"

void note_selection(struct record_options *options, const char *option, const char *value)
{
	*array_append(options->selection, options->nr_selection) = str_format("%s %s", option, value);
}

void free_selection(struct record_options *options)
{
	for (size_t i = 0; i < options->nr_selection; i++)
		free(options->selection[i]);
	free(options->selection);
}
