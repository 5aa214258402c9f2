// SPDX-License-Identifier: GPL-2.0
#include "record/arrival.h"
#include "util/log.h"

/* Returns whether it has shown anything, or an error. */
static int show(struct recorder *recorder, const struct candidate *candidate, bool strict)
{
	struct target *target = target__new(recorder);
	struct arrival arrival = {
		.recorder = recorder, .selector = candidate->selector, .target = target,
	};
	int err = target__open(target, candidate->pid) ?: arrival__look_at_running(&arrival);
	bool shown = false;

	if (!err && (strict || !catalogue__meet(&recorder->output.catalogue,
						&target->process->objects[0]))) {
		err = target__dry_run(target, strict);
		shown = target__has_work(target);
	}
	target__free(target);
	return err ?: shown;
}

/* If no process has anything to show, the first is made to say why. */
int recorder__dry_run(struct recorder *recorder, const struct candidates *candidates)
{
	bool shown = false;
	int err = 0;

	for (size_t i = 0; i < candidates->count && candidates->count > 1; i++) {
		int result = show(recorder, &candidates->all[i], false);

		shown |= result > 0;
		err = err ?: min(result, 0);
	}
	if (!shown)
		return err ?: min(show(recorder, candidates->all, true), 0);
	if (recorder->options->allow_later || recorder->options->follow)
		return 0;
	return filter__check_matched(&recorder->options->filter, "these processes");
}
