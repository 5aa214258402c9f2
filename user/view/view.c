// SPDX-License-Identifier: GPL-2.0
#include "view/view.h"

int view__show(view_fn *view, const char *path, const struct view_options *options)
{
	struct trace_reader *reader;
	struct trace *trace;
	int err = trace_reader__open(path, &reader);

	if (err)
		return err;
	trace = trace__new();
	err = view(reader, trace, options);
	if (!err && trace->damaged)
		err = -EBADMSG;
	trace__free(trace);
	return err;
}
