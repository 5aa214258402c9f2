// SPDX-License-Identifier: GPL-2.0
/* A view that prints nothing, and sends each call to the library's caller. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "abi/events.h"
#include "lib/any-trace.h"
#include "lib/frames.h"
#include "lib/read.h"
#include "trace/details.h"
#include "util/float-bits.h"
#include "view/names.h"
#include "view/summary.h"
#include "view/values.h"

_Static_assert(2 * NOTE_MAX_ARGUMENTS <= MAX_VALUES, "a frame holds all values of a call");
_Static_assert(sizeof(struct call_frame) + MAX_TEXTS + MAX_TEXT +
	       MAX_VALUES * (sizeof(struct sledtrace_text) + sizeof(u64)) <= MAX_PAYLOAD,
	       "and their texts");

struct call_sender {
	struct frame_batch batch;
	struct map names;	/* by address, which lasts as long as the trace: the number + 1 */
	u32 text_room;
	union {
		struct call_frame frame;
		u8 bytes[MAX_PAYLOAD];
	};
};

static const char *number_of(struct call_sender *sender, const char *name)
{
	struct map_entry *entry = map__get(&sender->names, (uintptr_t)name);

	if (!entry->number) {
		entry->number = sender->names.count;
		frame_batch__add_text(&sender->batch, FRAME_NAME, (int)entry->number - 1, name);
	}
	return (const char *)(uintptr_t)(entry->number - 1);
}

/* Any text goes to @texts, which moves on. One that has no room there is cut. */
static struct sledtrace_value value_of(struct call_sender *sender, const struct values *values,
				       u32 index, void **texts)
{
	static const u8 types[] = {
		[TRACE_VALUE_SIGNED] = SLEDTRACE_TYPE_SIGNED,
		[TRACE_VALUE_UNSIGNED] = SLEDTRACE_TYPE_UNSIGNED,
		[TRACE_VALUE_POINTER] = SLEDTRACE_TYPE_POINTER,
		[TRACE_VALUE_FLOAT] = SLEDTRACE_TYPE_FLOAT,
		[TRACE_VALUE_BOOL] = SLEDTRACE_TYPE_BOOL,
		[TRACE_VALUE_TEXT] = SLEDTRACE_TYPE_TEXT,
		[TRACE_VALUE_BYTES] = SLEDTRACE_TYPE_BYTES,
	};
	const struct traced_parameter *parameter = &values->function->parameters[index];
	struct sledtrace_value value = { .name = number_of(sender, parameter->name) };
	struct sledtrace_text *text = *texts;
	struct datum datum;

	if (!value_words__get(values__words(values), index, &datum))
		return value;
	value.type = datum.is_unreadable ? SLEDTRACE_TYPE_UNREADABLE : types[parameter->kind];
	value.u = value.type == SLEDTRACE_TYPE_BOOL ? !!datum.bits : datum.bits;
	if (value.type == SLEDTRACE_TYPE_FLOAT)
		value.f = float_from_bits(datum.bits, parameter->size);
	if (!value_has_text(&value))
		return value;
	*text = (struct sledtrace_text){ .size = min(datum.length, sender->text_room) };
	text->is_cut = datum.is_cut || text->size < datum.length;
	*(char *)mempcpy(text + 1, datum.text, text->size) = '\0';
	sender->text_room -= text->size;
	*texts += text_frame_size(text);
	return value;
}

/* Returns how many there are, and sets @end to that of the frame. */
static u32 add_values(struct call_sender *sender, struct call_frame *frame,
		      const struct call_details *details, void **end)
{
	const struct values *arguments = details->arguments, *result = details->result;
	u32 count = arguments ? min(arguments->count, arguments->function->nr_parameters - 1) : 0;
	bool has_result = result && function__has_result(result->function);
	u32 nr_fields = has_result ? min(result->function->nr_fields, NOTE_MAX_ARGUMENTS - 1U) : 0;

	count = min(count, (u32)NOTE_MAX_ARGUMENTS);
	sender->text_room = MAX_TEXTS + MAX_TEXT;
	*end = frame->values + count + has_result + nr_fields;
	for (u32 i = 0; i < count; i++)
		frame->values[i] = value_of(sender, arguments, 1 + i, end);
	frame->call.nr_args = count;
	if (!has_result)
		return count;
	frame->values[count] = value_of(sender, result, 0, end);
	frame->call.error = (int)values__errno(result);
	for (u32 i = 0; i < nr_fields; i++)
		frame->values[count + 1 + i] = value_of(sender, result,
							result->function->nr_parameters + i, end);
	frame->call.nr_fields = nr_fields;
	return count + 1 + nr_fields;
}

static void send_call(void *context, const struct thread *thread, const struct call *call)
{
	static const enum sledtrace_outcome outcomes[NR_CALL_OUTCOMES] = {
		[CALL_RETURNED] = SLEDTRACE_CALL_RETURNED,
		[CALL_OPEN] = SLEDTRACE_CALL_OPEN,
		[CALL_UNWOUND] = SLEDTRACE_CALL_UNWOUND,
		[CALL_END_LOST] = SLEDTRACE_CALL_END_LOST,
		[CALL_ENTRY_ONLY] = SLEDTRACE_CALL_ENTRY_ONLY,
		[CALL_CLIPPED] = SLEDTRACE_CALL_CLIPPED,
	};
	const struct call_details *details = call__details(thread, call);
	const struct trace_function *record = &call->function->record;
	const struct trace *trace = thread->trace;
	struct call_sender *sender = context;
	struct call_frame *frame = &sender->frame;
	u64 corrected = less_overhead(call->duration, call->overhead);
	u64 corrected_self = min(less_overhead(call->self, call->self_overhead), corrected);
	u32 nr_values;
	void *end;

	frame->call = (struct sledtrace_call){
		.name = number_of(sender, function__name(call->function)),
		.symbol = number_of(sender, record->name),
		.object = number_of(sender, trace->objects[record->object].path),
		.pid = (pid_t)thread__pid(thread),
		.tid = (pid_t)thread->tid,
		.depth = thread->depth - 1,
		.outcome = outcomes[call->outcome],
		.start_ns = trace__elapsed(trace, call->start),
		.duration_ns = trace__scale(trace, call->duration),
		.self_ns = trace__scale(trace, call->self),
		.corrected_duration_ns = trace__scale(trace, corrected),
		.corrected_self_ns = trace__scale(trace, corrected_self),
		.began_earlier = call->began_earlier,
		.ends_later = call->ends_later,
		.self_is_bound = call->self_partial,
		.waiting_is_bound = !trace->switches.recorded || thread__lost_switches(thread) ||
				    call__lacks_switches(thread, call),
		.counts_instructions = trace->unit == TRACE_UNIT_INSTRUCTIONS,
	};
	/* Most traces have none of these, and a division is slow on 32 bits. */
	if (details->tracer || details->blocked || details->preempted) {
		frame->call.tracer_ns = trace__scale(trace, details->tracer);
		frame->call.blocked_ns = trace__scale(trace, details->blocked);
		frame->call.preempted_ns = trace__scale(trace, details->preempted);
	}
	nr_values = add_values(sender, frame, details, &end);
	frame_batch__add(&sender->batch, FRAME_CALL, (int)nr_values, frame, end - (void *)frame);
}

static void send_loss(struct call_sender *sender, struct sledtrace_loss loss)
{
	frame_batch__add(&sender->batch, FRAME_LOSS, 0, &loss, sizeof(loss));
}

static void send_gap(void *sender, const struct thread *thread, u64 lost)
{
	send_loss(sender, (struct sledtrace_loss){
		(pid_t)thread__pid(thread), (pid_t)thread->tid,
		trace__elapsed(thread->trace, thread->now), lost
	});
}

static void send_summary(struct call_sender *sender, const struct trace *trace)
{
	const struct trace_end *end = &trace->end;
	struct sledtrace_summary summary = {
		.calls = trace__nr_calls(trace),
		.lost = trace->lost,
		.forgotten = trace->flight.forgotten,
		.exit_status = end->reason == TRACE_END_TARGET_EXITED ? (int)end->status : -1,
		.signal = end->reason == TRACE_END_TARGET_KILLED ? (int)end->status : 0,
		.uncounted = end->uncounted || trace->nr_dropped ||
		summary_has_uncounted_gaps(trace) ||
			     !summary_is_complete(trace),
		.cut_off = !trace->has_end,
		.damaged = trace->damaged,
		.lost_switches = trace->switches.lost,
		.dropped = trace->nr_dropped,
	};
	u64 elsewhere = trace->lost;

	/* So that the losses add up to the summary's. */
	for (u32 i = 0; i < trace->nr_threads; i++)
		elsewhere -= trace->threads[i]->lost;
	if (elsewhere)
		send_loss(sender, (struct sledtrace_loss){ .calls = elsewhere });
	frame_batch__add(&sender->batch, FRAME_SUMMARY, 0, &summary, sizeof(summary));
}

/* The read may block, and what has come is not to wait for what has not. */
static void before_read(void *context, u64 offset __maybe_unused, u64 size __maybe_unused)
{
	struct call_sender *sender = context;

	frame_batch__send(&sender->batch);
}

static int send_trace(struct trace_reader *reader, struct trace *trace,
		      const struct view_options *options)
{
	struct call_sender sender = {};
	struct trace_visitor visitor = { .leave = send_call, .gap = send_gap, .context = &sender };
	struct read_hooks hooks = { .before_read = before_read, .context = &sender };

	trace_reader__set_hooks(reader, &hooks);
	trace_reader__run(reader, trace, &visitor);
	send_summary(&sender, trace);
	frame_batch__send(&sender.batch);
	map__clear(&sender.names);
	*(bool *)options->context = summary_misses_calls(trace) || trace->nr_dropped;
	return 0;
}

static int read_trace(const void *given, const struct sledtrace_io *io)
{
	const struct sledtrace_read_opts *opts = given;
	bool misses_calls = false;
	struct view_options options = { .sysroot = opts->sysroot, .context = &misses_calls };

	if (io->take_over)
		return option_error("sledtrace_read() cannot take a process over");
	return take_window(&options, opts->time) ?:
	       show_any_trace(send_trace, opts->input ?: SLEDTRACE_DEFAULT_TRACE, &options) ?:
	       misses_calls ? SLEDTRACE_INCOMPLETE : 0;
}

DEFINE_JOB(read, read_trace);

/* A signal to the whole process group ends the recorder, whose trace is then read to its end. */
static int read_live(const void *unused __maybe_unused, const struct sledtrace_io *io)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	struct pollfd in = { STDIN_FILENO, POLLIN, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], SIG_IGN);
	while (poll(&in, 1, -1) < 0 && errno == EINTR)
		;
	/* A recorder that cannot begin writes nothing, and says why. */
	if (!(in.revents & POLLIN))
		return 0;
	return read_trace(&(struct sledtrace_read_opts){ .input = "-" }, io);
}

const struct library_job live_reading = { .run = read_live };
