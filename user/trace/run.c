// SPDX-License-Identifier: GPL-2.0
#include "abi/codec.h"
#include "trace/merge.h"
#include "trace/plain.h"
#include "trace/run.h"
#include "util/alloc.h"

/* In halfwords. */
#define LEAST_RUN_SIZE	16

struct record_run *record_run__take(const struct trace *trace, u64 *epoch, const u16 **next,
				    const u16 *end)
{
	const u16 *first = *next, *last = NULL, *record = first;
	u64 latest_epoch = *epoch, last_epoch = *epoch;
	struct record_run *run;

	if (end - first < LEAST_RUN_SIZE || *first >= EVENT_EPOCH)
		return NULL;
	while (record < end - 1) {
		if (unlikely(*record >= EVENT_EPOCH)) {
			if (*record >= EVENT_LONG)
				break;
			latest_epoch = epoch_after(record, latest_epoch);
			record += 2;
			continue;
		}
		if (*record >= EVENT_ENTRY && unlikely(!trace__function(trace, record[1])))
			break;
		last = record;
		last_epoch = latest_epoch;
		record += *record < EVENT_ENTRY ? 1 : 2;
	}
	if (!last || last - first < LEAST_RUN_SIZE)
		return NULL;
	*next = last + record_size(last);
	run = resize(NULL, 1, sizeof(*run) + (*next - first) * sizeof(*first));
	memcpy(run->records, first, (*next - first) * sizeof(*first));
	run->epoch = *epoch;
	run->last_time = trace__time(trace, last_epoch) + event_ticks(last);
	run->next = run->records;
	run->end = run->records + (*next - first);
	*epoch = last_epoch;
	return run;
}

u64 record_run__time(const struct record_run *run, const struct trace *trace)
{
	return trace__time(trace, run->epoch) + event_ticks(run->next);
}

static void apply_one(struct record_run *run, struct thread *thread)
{
	u64 time = record_run__time(run, thread->trace);
	const u16 *event = run->next;

	run->next += record_size(event);
	if (record_is_entry(event))
		step__apply(thread, (struct merge_step){
			.kind = STEP_ENTER, .time = time,
			.small = entry_call(event) & ~ENTRY_ID_MASK,
			.function = trace__function(thread->trace, event[1]),
		});
	else
		step__apply(thread, (struct merge_step){ .kind = STEP_EXIT, .time = time });
}

bool record_run__advance(struct record_run *run, struct thread *thread, u64 until)
{
	apply_one(run, thread);
	run->next = take_plain_calls(thread, &run->epoch, run->next, run->end, until);
	for (; run->next < run->end && *run->next >= EVENT_EPOCH; run->next += 2)
		run->epoch = epoch_after(run->next, run->epoch);
	return run->next < run->end;
}
