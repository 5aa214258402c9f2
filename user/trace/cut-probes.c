// SPDX-License-Identifier: GPL-2.0
#include "trace/cut-probes.h"
#include "util/alloc.h"

static void take_hit(struct cut_probes *probes, struct cut_output *output, struct probe_hit hit)
{
	const struct trace *trace = output->trace;
	u64 time = trace__time(trace, hit.probe.time);

	if (!cut_choice__takes(output->choice, trace, trace__member(trace, hit.process),
			       hit.probe.tid))
		return;
	output->has_chosen = true;
	if (time < trace->window.hits_from)
		return;
	if (time < trace->window.from)
		open_hits__add(&probes->early, hit);
	else if (!trace->window.given || time <= trace->window.until ||
		 !map__get(&probes->past, probe_hit__thread(&hit))->number++)
		trace_writer__probe_of(output->writer, hit.process, &hit.probe);
}

void cut_probes__take(struct cut_probes *probes, struct cut_output *output,
		      const struct chunk *chunk)
{
	struct fields fields = { .next = chunk->payload, .left = chunk->size };
	u32 size = fields__u32(&fields);

	while (fields.left)
		take_hit(probes, output, probe_hit_at(fields__take(&fields, size).next, chunk->stream));
}

void cut_probes__open(struct cut_probes *probes, struct cut_output *output)
{
	struct open_hits *early = &probes->early;

	open_hits__settle(early, ~0ULL);
	for (size_t i = 0; i < early->count; i++)
		trace_writer__probe_of(output->writer, early->all[i].process, &early->all[i].probe);
	early->count = 0;
}

void cut_probes__free(struct cut_probes *probes)
{
	map__clear(&probes->past);
	free(probes->early.all);
}
