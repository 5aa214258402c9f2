// SPDX-License-Identifier: GPL-2.0
#include "abi/events.h"
#include "trace/cut-probes.h"
#include "util/alloc.h"

struct early_hit {
	struct trace_probe probe;
	u32 process;
	u32 order;		/* hits of the same time keep theirs */
};

static u64 thread_of(const struct early_hit *hit)
{
	return (u64)hit->process << 32 | hit->probe.tid;
}

static void take_hit(struct cut_probes *probes, struct cut_output *output, struct early_hit hit)
{
	const struct trace *trace = output->trace;
	u64 time = trace__time(trace, hit.probe.time);

	if (!cut_choice__takes(output->choice, trace, trace__member(trace, hit.process),
			       hit.probe.tid))
		return;
	output->has_chosen = true;
	if (time < trace->window.from)
		*array_append(probes->early, probes->nr_early) = hit;
	else if (!trace->window.given || time <= trace->window.until ||
		 !map__get(&probes->past, thread_of(&hit))->number++)
		trace_writer__probe_of(output->writer, hit.process, &hit.probe);
}

void cut_probes__take(struct cut_probes *probes, struct cut_output *output,
		      const struct chunk *chunk)
{
	struct fields fields = { .next = chunk->payload, .left = chunk->size };
	u32 size = fields__u32(&fields);

	while (fields.left) {
		struct fields element = fields__take(&fields, size);
		struct early_hit hit = { .process = chunk->stream, .order = probes->nr_early };

		hit.probe.time = fields__u64(&element);
		hit.probe.stack = fields__u64(&element);
		hit.probe.tid = fields__u32(&element);
		hit.probe.function = fields__u32(&element);
		take_hit(probes, output, hit);
	}
}

static int compare_hits(const void *left, const void *right)
{
	const struct early_hit *a = left, *b = right;

	return compare(thread_of(a), thread_of(b)) ?: compare(a->probe.time, b->probe.time) ?:
	       compare(a->order, b->order);
}

/* How many of the @count entries stay open after a return, as in calls__probe_return(). */
static size_t count_left_open(const struct early_hit *entries, size_t count,
			      const struct early_hit *hit)
{
	for (size_t i = count; i && thread_of(&entries[i - 1]) == thread_of(hit); i--) {
		if (entries[i - 1].probe.stack >= hit->probe.stack)
			return entries[i - 1].probe.stack == hit->probe.stack ? i - 1 : count;
	}
	return count;
}

void cut_probes__settle(struct cut_probes *probes, u64 mark)
{
	size_t kept = 0;

	if (probes->nr_early)
		qsort(probes->early, probes->nr_early, sizeof(*probes->early), compare_hits);
	for (size_t i = 0; i < probes->nr_early; i++) {
		struct early_hit hit = probes->early[i];

		hit.order = kept;
		if (hit.probe.time >= mark || !(hit.probe.function & ENTRY_NO_EXIT))
			probes->early[kept++] = hit;
		else if (hit.probe.function == TRACE_PROBE_RETURN)
			kept = count_left_open(probes->early, kept, &hit);
	}
	probes->nr_early = kept;
}

void cut_probes__open(struct cut_probes *probes, struct cut_output *output)
{
	cut_probes__settle(probes, ~0ULL);
	for (size_t i = 0; i < probes->nr_early; i++)
		trace_writer__probe_of(output->writer, probes->early[i].process,
				       &probes->early[i].probe);
	probes->nr_early = 0;
}

void cut_probes__free(struct cut_probes *probes)
{
	map__clear(&probes->past);
	free(probes->early);
}
