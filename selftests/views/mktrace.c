// SPDX-License-Identifier: GPL-2.0
/*
 * usage: mktrace FILE [MAX_SIZE [compress]] < SCRIPT
 *
 * Makes one call of the trace writer for each line of SCRIPT, which tracegen.py
 * writes. Numbers are decimal; strings and events are an 'x' and hexadecimal
 * bytes. Events are in the words of version 1, which a script can compose with no
 * regard to the time of the last. Exits with 0, 3 if the size limit was met, or 1 on an error.
 */
#include <stdio.h>

#include "proc/procfs.h"
#include "trace/format1.h"
#include "trace/framer.h"
#include "util/alloc.h"

#define PIECE_SIZE 0x8000

static char *rest;
static u64 start;
static struct map converters;
static struct framer framer;

static u64 number(void)
{
	return strtoull(strsep(&rest, "\n "), NULL, 10);
}

static int nibble(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* Decodes in place. */
static char *bytes(u32 *size)
{
	char *text = strsep(&rest, "\n ");

	*size = strlen(text) / 2;
	for (size_t i = 0; i < *size; i++)
		text[i] = (char)(nibble(text[2 * i + 1]) << 4 | nibble(text[2 * i + 2]));
	text[*size] = '\0';
	return text;
}

static char *string(void)
{
	u32 size;

	return bytes(&size);
}

static u64 resolution_ps = 16000;

static int set_resolution(struct trace_writer *writer __maybe_unused)
{
	resolution_ps = number();
	return 0;
}

static int put_info(struct trace_writer *writer)
{
	struct trace_info info = {
		.pid = 100, .kernel = "6.1.0", .attach = "module", .transport = "perf",
		.clock = "test", .resolution_ps = resolution_ps, .overhead_ps = 95500,
		.start_unix_ns = 1700000000 * NSEC_PER_SEC, .stall_ns = 250000,
	};

	info.machine = number();
	info.address_bits = number();
	info.clock_hz = number();
	start = number();
	info.start = start;
	info.command = string();
	return trace_writer__info(writer, &info);
}

static int put_object(struct trace_writer *writer)
{
	struct trace_object object = {};

	object.path = string();
	object.bias = number();
	object.entry = number();
	object.build_id = (u8 *)bytes(&object.build_id_size);
	return trace_writer__object(writer, &object);
}

static int put_function(struct trace_writer *writer)
{
	struct trace_function function = {};

	function.id = number();
	function.object = number();
	function.address = number();
	function.size = number();
	function.name = string();
	function.method = string();
	return trace_writer__function(writer, &function);
}

static int put_thread(struct trace_writer *writer)
{
	u32 tid = number();

	return trace_writer__thread(writer, tid, string());
}

static int put_process(struct trace_writer *writer)
{
	struct trace_process process = {};

	process.pid = number();
	process.parent = number();
	process.own_pid = number();
	process.origin = number();
	process.fate = number();
	process.command = string();
	process.problem = string();
	return trace_writer__process(writer, &process);
}

static int put_stream(struct trace_writer *writer)
{
	u32 stream = number();

	return trace_writer__stream(writer, stream, number());
}

static int put_thread_of(struct trace_writer *writer)
{
	u32 process = number(), tid = number();

	return trace_writer__thread_of(writer, process, tid, string());
}

static int put_exit(struct trace_writer *writer)
{
	u32 pid = number(), reason = number();

	return trace_writer__exit(writer, pid, reason, number());
}

static int put_events(struct trace_writer *writer)
{
	u32 stream = number(), repeats = number(), size;
	char *data = bytes(&size);
	void *aligned = memcpy(zalloc(size, 1), data, size);
	struct map_entry *converter = map__get(&converters, stream);
	int err = 0;

	if (!converter->pointer) {
		converter->pointer = zalloc(1, sizeof(struct format1_stream));
		format1_stream__init(converter->pointer, start);
	}
	while (repeats-- && !err) {
		size_t count = size / sizeof(u32);
		u16 *records = format1_stream__convert(converter->pointer, aligned, &count);

		for (size_t done = 0, piece; done < count && !err; done += piece) {
			piece = 0;
			while (done + piece < count && piece < PIECE_SIZE)
				piece = min(piece + record_size(records + done + piece), count - done);
			err = framer__records(&framer, writer, stream, records + done, piece * sizeof(u16));
		}
		free(records);
	}
	free(aligned);
	return err;
}

static int put_probe(struct trace_writer *writer)
{
	struct trace_probe probe;

	probe.time = number();
	probe.stack = number();
	probe.tid = number();
	probe.function = number();
	return trace_writer__probe(writer, &probe);
}

static int put_mark(struct trace_writer *writer)
{
	return trace_writer__mark(writer, number());
}

static int put_costs(struct trace_writer *writer)
{
	u32 id = number();
	struct call_cost cost;

	cost.inside_ps = number();
	cost.outside_ps = number();
	return trace_writer__costs(writer, cost, &id, 1);
}

static int put_turn(struct trace_writer *writer)
{
	struct turn turn;

	turn.start = number();
	turn.end = number();
	turn.ran = number();
	return trace_writer__turns(writer, &turn, 1);
}

static int put_drop(struct trace_writer *writer)
{
	u32 id = number();
	struct trace_drop drop = { .time = number(), .budget_ppm = 100000, .ids = &id, .count = 1 };

	return trace_writer__drop(writer, &drop);
}

static int put_chunk(struct trace_writer *writer)
{
	u32 type = number(), size;
	const char *payload = bytes(&size);

	return trace_writer__verbatim(writer, type, 0, payload, size);
}

static int commit(struct trace_writer *writer)
{
	trace_writer__commit(writer, (struct backlog_options){ number(), procfs_state });
	return 0;
}

static int say(struct trace_writer *writer __maybe_unused)
{
	fputs(string(), stderr);
	return 0;
}

static int finish(struct trace_writer *writer, bool full)
{
	struct trace_stream_loss *losses = NULL;
	struct trace_end end = {};
	int err;

	end.reason = number();
	end.status = number();
	end.time = number();
	end.lost_elsewhere = number();
	while (*rest) {
		struct trace_stream_loss *loss = array_append(losses, end.nr_losses);

		loss->stream = number();
		loss->unreported_exits = number();
		loss->calls = number();
	}
	end.losses = losses;
	if (full)
		end.reason = TRACE_END_MAX_SIZE;
	err = trace_writer__finish(writer, &end);
	free(losses);
	if (err)
		return 1;
	return full ? 3 : 0;
}

static int run_line(struct trace_writer *writer, const char *verb)
{
	static const struct {
		const char *verb;
		int (*put)(struct trace_writer *writer);
	} verbs[] = {
		{ "info", put_info }, { "object", put_object }, { "function", put_function },
		{ "thread", put_thread }, { "events", put_events }, { "probe", put_probe },
		{ "mark", put_mark }, { "process", put_process }, { "stream", put_stream },
		{ "thread_of", put_thread_of }, { "exit", put_exit },
		{ "commit", commit }, { "say", say }, { "costs", put_costs },
		{ "drop", put_drop }, { "turn", put_turn }, { "resolution", set_resolution },
		{ "chunk", put_chunk },
	};

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!strcmp(verb, verbs[i].verb))
			return verbs[i].put(writer);
	}
	abort();
}

int main(int argc, char **argv)
{
	struct trace_storage storage = { argc > 2 ? strtoull(argv[2], NULL, 10) : 0, argc > 3 };
	struct trace_writer *writer;
	char *line = NULL;
	size_t capacity;
	int status = -1, err = 0;

	if (argc < 2 || trace_writer__create(argv[1], storage, &writer))
		return 1;
	while (status < 0 && getline(&line, &capacity, stdin) > 0) {
		const char *verb;

		rest = line;
		verb = strsep(&rest, "\n ");
		if (!strcmp(verb, "end"))
			status = finish(writer, err == -EFBIG);
		else
			err = run_line(writer, verb);
	}
	free(line);
	map__for_each(&converters, entry)
		free(entry->pointer);
	map__clear(&converters);
	framer__free(&framer);
	if (status < 0)
		trace_writer__discard(writer);
	return status < 0 ? 0 : status;
}
