/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the uprobe hits that a window and the chosen threads need. */
#ifndef TRACE_CUT_PROBES_H
#define TRACE_CUT_PROBES_H

#include "trace/cut-stream.h"
#include "trace/open-hits.h"

/* A zeroed one is ready. */
struct cut_probes {
	struct open_hits early;		/* from before the window */
	struct map past;		/* the threads of which a hit after the window is copied */
};

void cut_probes__take(struct cut_probes *probes, struct cut_output *output,
		      const struct chunk *chunk);

/* All hits from before the window have come. Writes the entries of the calls that are open. */
void cut_probes__open(struct cut_probes *probes, struct cut_output *output);

void cut_probes__free(struct cut_probes *probes);

#endif
