// SPDX-License-Identifier: GPL-2.0
#include "inject/recall.h"
#include "inject/unwind/unwind.h"
#include "plan/unwind/unwinders.h"
#include "record/unwinders.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

void target__stop_diverting(struct target *target, const char *reason)
{
	struct recorder *recorder = target->recorder;
	struct trace_caveat caveat = { .kind = CAVEAT_ENTRY_ONLY, .file = "", .reason = reason };

	stop_diverting_returns(target->backend);
	if (map__get(&recorder->output.catalogue.caveats, hash_text(0, reason))->number++)
		return;
	log_info("tracing only entries from now on: %s", reason);
	/* The next write repeats any error. */
	trace_writer__caveat(recorder->output.writer, &caveat);
}

bool target__meet_unwinders(struct target *target, size_t first)
{
	char *problem = target->recorder->options->entry_only ? NULL : unwinder_problem(target->process, first);

	note_signed_returns(target->process, &target->backend->runtime, first);
	if (problem)
		target__stop_diverting(target, problem);
	free(problem);
	return unwind__has_work(target->process, first);
}
