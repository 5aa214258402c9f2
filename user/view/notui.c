// SPDX-License-Identifier: GPL-2.0
/* What a build without ncurses has in place of user/view/tui/. */
#include "util/log.h"
#include "view/tui/tui.h"

int browse_trace(const char *path __maybe_unused, const struct view_options *options __maybe_unused)
{
	return log_error(EOPNOTSUPP,
			 "this sledtrace was built without ncurses, and has no browser\n"
			 "copy the trace to a machine whose sledtrace has it, or use 'sledtrace report'");
}
