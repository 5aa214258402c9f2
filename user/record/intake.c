// SPDX-License-Identifier: GPL-2.0
#include "proc/allowance.h"
#include "record/heap/notes.h"
#include "record/intake.h"
#include "util/alloc.h"

static int find_stream(struct intake *intake, u32 ring, u32 *stream)
{
	int err = lineage__add_vforks(intake->lineage);

	if (!err && !intake->streams[ring]) {
		err = lineage__add_stream(intake->lineage, intake->number, stream);
		intake->streams[ring] = *stream + 1;
	}
	*stream = intake->streams[ring] - 1;
	return err;
}

static int keep_events(void *context, u32 ring, const u16 *records, size_t size)
{
	struct intake *intake = context;
	u32 stream = ring;
	int err = intake->streams ? find_stream(intake, ring, &stream) : 0;

	return err ?: output__events(intake->lineage->output, stream, records, size,
				     !intake->heap_notes && !intake->condition_filter &&
				     !intake->duration_filter);
}

static int keep_long_calls(void *context, u32 ring, const u16 *records, size_t size)
{
	struct intake *intake = context;

	if (intake->duration_filter)
		return duration_filter__events(intake->duration_filter, ring, records, size);
	return keep_events(intake, ring, records, size);
}

static int take_events(struct sink *sink, u32 ring, const u16 *records, size_t size)
{
	struct intake *intake = container_of(sink, struct intake, sink);

	if (intake->heap_notes)
		records = heap_notes__take(intake->heap_notes, ring, records, &size);
	if (!size)
		return 0;
	if (intake->sampler)
		sampler__add_events(intake->sampler, records, size);
	if (intake->condition_filter)
		return condition_filter__events(intake->condition_filter, ring, records, size);
	return keep_long_calls(intake, ring, records, size);
}

static int take_probe(struct sink *sink, const struct trace_probe *probe)
{
	struct intake *intake = container_of(sink, struct intake, sink);

	if (intake->sampler && probe->function != TRACE_PROBE_RETURN)
		sampler__add_call(intake->sampler, probe->function & ENTRY_ID_MASK);
	return trace_writer__probe_of(intake->lineage->output->writer, intake->number, probe);
}

void intake__init(struct intake *intake, struct transport *transport, struct lineage *lineage)
{
	static const struct sink_ops ops = { take_events, take_probe };

	*intake = (struct intake){ .sink.ops = &ops, .transport = transport, .lineage = lineage };
}

void intake__connect(struct intake *intake, struct backend *backend)
{
	const struct transport *transport = intake->transport;

	/* With too many processes for the perf transport, the rest use the direct one. */
	intake->forwarding = transport->forwarding &&
			     !perf__add_session(transport->perf, backend->session, &intake->rings,
						&intake->sink);
	backend->wake_fd = transport->wake_fds[1];
}

static void open_condition_filter(struct intake *intake, struct output *output)
{
	const struct selection_options *wanted = &output->options->wanted;
	struct call_conditions *conditions = &output->conditions;

	conditions->needs_exits = wanted->waits_for_exits;
	conditions->has_roots = wanted->beneath.nr_include;
	conditions->depth = wanted->depth;
	conditions->max_held = min(memory_allowance(), (u64)MAX_HELD_EVENTS);
	conditions->clock = output->clock;
	conditions->call_overhead = &output->costs.usual_overhead;
	intake->condition_filter = condition_filter__new(conditions, intake->sink.backend->nr_rings,
							 keep_long_calls, intake);
}

void intake__open(struct intake *intake, struct backend *backend, const struct alarm *alarm)
{
	struct output *output = intake->lineage->output;
	u64 min_ns = output->options->min_duration_ns;

	intake->sink.backend = backend;
	rings__init(&intake->rings, backend);
	if (output->options->wanted.has_when)
		open_condition_filter(intake, output);
	if (!min_ns)
		return;
	intake->duration_filter = duration_filter__new(output->clock, min_ns, backend->nr_rings,
						       keep_events, intake);
	duration_filter__keep_late(intake->duration_filter, alarm);
	duration_filter__charge_calls(intake->duration_filter, &output->costs.usual_overhead);
}

void intake__set_number(struct intake *intake, u32 number)
{
	intake->number = number;
	if (intake->sink.backend)
		intake->streams = zalloc(intake->sink.backend->nr_rings, sizeof(*intake->streams));
}

bool intake__has_stream(const struct intake *intake, u32 stream, u32 *ring)
{
	*ring = stream;
	if (!intake->streams)
		return !intake->number;
	for (*ring = 0; *ring < intake->sink.backend->nr_rings; ++*ring) {
		if (intake->streams[*ring] == stream + 1)
			return true;
	}
	return false;
}

int intake__flush(struct intake *intake, bool *backlog)
{
	struct backend *backend = intake->sink.backend;
	int err = intake->forwarding ? backend->ops->flush(backend) : 0;

	intake->rings.flushing = true;
	*backlog |= err == -ENOSPC;
	return err == -ENOSPC ? 0 : err;
}

int intake__drain(struct intake *intake)
{
	struct sink *sink = &intake->sink;
	int err = sink->backend && !intake->forwarding ? rings__drain(&intake->rings, sink) : 0;

	sink__announce(sink, true);
	return err;
}

int intake__release(struct intake *intake, u64 time)
{
	int err = intake->condition_filter ?
		  condition_filter__release(intake->condition_filter, time) :
					     0;

	return err || !intake->duration_filter ? err :
	       duration_filter__release(intake->duration_filter, time);
}

/* A CPU that has come online since the start has no perf ring, and takes none. */
int intake__drain_all(struct intake *intake)
{
	bool backlog;
	u64 before;
	int err;

	do {
		before = intake->sink.bytes;
		backlog = false;
		err = intake__flush(intake, &backlog) ?: transport__drain(intake->transport);
	} while (!err && backlog && intake->sink.bytes != before);
	if (!err && intake->sink.backend && (backlog || !intake->forwarding))
		err = rings__drain(&intake->rings, &intake->sink);
	err = err ?: intake__release(intake, ALL_TIME);
	intake->rings.drained = !err;
	return err;
}

u64 intake__count_lost(struct intake *intake)
{
	return (intake->sink.backend ? rings__count_lost(&intake->rings) : 0) +
	       condition_filter__counts(intake->condition_filter).lost;
}

bool intake__add_losses(struct intake *intake, struct trace_end *end,
			struct trace_stream_loss **all)
{
	struct condition_counts counts = condition_filter__counts(intake->condition_filter);
	struct trace_stream_loss *losses = NULL;
	bool damaged = false;
	u32 count = 0;

	end->lost_elsewhere += intake->rings.ringless + counts.lost;
	end->unjudged += counts.unjudged;
	if (intake->sink.backend)
		losses = rings__losses(&intake->rings, &count, &damaged);

	for (u32 i = 0; i < count; i++) {
		if (intake->streams && !intake->streams[losses[i].stream]) {
			end->lost_elsewhere += losses[i].calls;
			continue;
		}
		if (intake->streams)
			losses[i].stream = intake->streams[losses[i].stream] - 1;
		*array_append(*all, end->nr_losses) = losses[i];
	}
	free(losses);
	end->losses = *all;
	end->overwritten |= damaged;
	return !damaged;
}

void intake__end_streams(struct intake *intake, size_t extra)
{
	for (u32 ring = 0; intake->streams && ring < intake->sink.backend->nr_rings; ring++) {
		if (!intake->streams[ring])
			continue;
		window__end_stream(intake->lineage->output->window, intake->streams[ring] - 1,
				   extra);
		extra = 0;
	}
}

void intake__free(struct intake *intake, const struct backend *backend)
{
	if (intake->forwarding)
		perf__remove_session(intake->transport->perf, backend->session);
	condition_filter__free(intake->condition_filter);
	duration_filter__free(intake->duration_filter);
	for (u32 ring = 0; intake->streams && ring < intake->sink.backend->nr_rings; ring++) {
		if (intake->streams[ring])
			framer__forget(&intake->lineage->output->framer, intake->streams[ring] - 1);
	}
	rings__free(&intake->rings);
	free(intake->streams);
}
