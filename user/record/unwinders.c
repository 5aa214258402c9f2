// SPDX-License-Identifier: GPL-2.0
#include "inject/guards.h"
#include "inject/recall.h"
#include "inject/unwind/unwind.h"
#include "plan/generated.h"
#include "plan/guards.h"
#include "plan/unwind/unwinders.h"
#include "record/unwinders.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

static void note_entry_only(struct target *target, const char *which, const char *reason)
{
	struct recorder *recorder = target->recorder;
	struct trace_caveat caveat = { .kind = CAVEAT_ENTRY_ONLY, .file = "", .reason = reason };

	if (map__get(&recorder->output.catalogue.caveats, hash_text(0, reason))->number++)
		return;
	log_info("tracing only entries%s from now on: %s", which, reason);
	/* The next write repeats any error. */
	trace_writer__caveat(recorder->output.writer, &caveat);
}

void target__stop_diverting(struct target *target, const char *reason)
{
	stop_diverting_returns(target->backend);
	note_entry_only(target, "", reason);
}

void target__note_takeovers(struct target *target, const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_watches; i++) {
		if (plan->watches[i].takes_over && !plan->watches[i].skipped)
			note_entry_only(target, " of a signal handler",
					"a traced function has turned out to handle faults\n"
					"for durations, attach once the process has installed it");
	}
}

void target__meet_new_code(struct target *target)
{
	static const char reason[] =
		"a jump through a pointer may lead to generated code that reads its return address\n"
		"for durations, rebuild with -fno-optimize-sibling-calls";
	struct diversions *diversions = target->plan.diversions;
	bool came_unseen;

	if (!diversions || !(diversions->risks & PAD_JUMPS) || diversions->has_new_code)
		return;
	process__read(target->process, (unsigned long)&target->backend->runtime.gate->has_new_code,
		      &diversions->has_new_code, sizeof(diversions->has_new_code));
	came_unseen = !diversions->has_looked && !diversions->has_new_code &&
		      process__refresh(target->process) &&
		      process__has_generated_code(target->process);
	diversions->has_looked = true;
	diversions->has_new_code |= came_unseen;
	if (!diversions->has_new_code || !diversions->no_exits.count)
		return;
	/* No thread has taken the pads back for code that came in the midst of the attach. */
	if (came_unseen || !guards__stop_jumps(diversions, target->backend)) {
		target__stop_diverting(target, reason);
		return;
	}
	recall_jumping_returns(target->backend);
	note_entry_only(target, " of some functions", reason);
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
