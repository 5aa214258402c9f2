// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "cmd/cmd.h"

#define REQUEST struct sledtrace_record_opts

static const struct option_choice backends[] = {
	{ .name = "auto", .value = SLEDTRACE_BACKEND_AUTO },
	{ .name = "module", .value = SLEDTRACE_BACKEND_MODULE },
	{ .name = "ptrace", .value = SLEDTRACE_BACKEND_PTRACE },
	{}
};

static const struct option_choice transports[] = {
	{ .name = "auto", .value = SLEDTRACE_TRANSPORT_AUTO },
	{ .name = "perf", .value = SLEDTRACE_TRANSPORT_PERF },
	{ .name = "direct", .value = SLEDTRACE_TRANSPORT_DIRECT },
	{}
};

static const struct option_choice clocks[] = {
	{ .name = "auto", .value = SLEDTRACE_CLOCK_AUTO },
	{ .name = "counter", .value = SLEDTRACE_CLOCK_COUNTER },
	{ .name = "syscall", .value = SLEDTRACE_CLOCK_SYSCALL },
	{}
};

static const struct option_choice why_sources[] = {
	{ .name = "auto", .value = SLEDTRACE_WHY_AUTO },
	{ .name = "bpf", .value = SLEDTRACE_WHY_BPF },
	{ .name = "perf", .value = SLEDTRACE_WHY_PERF },
	{ .name = "proc", .value = SLEDTRACE_WHY_PROC },
	{}
};

static const struct option_choice switch_sources[] = {
	{ .name = "auto", .value = SLEDTRACE_OFF_CPU_AUTO },
	{ .name = "bpf", .value = SLEDTRACE_OFF_CPU_BPF },
	{ .name = "perf", .value = SLEDTRACE_OFF_CPU_PERF },
	{}
};

static void parse_etm(const struct argument *argument)
{
	uint64_t size = argument->text ? size_of(argument->name, argument->text) :
					 SLEDTRACE_ETM_DEFAULT;

	if (size < SLEDTRACE_ETM_MIN || size > SLEDTRACE_ETM_MAX || (size & (size - 1)))
		refuse_value(argument, "a power of two from 64K to 256M, such as 4M");
	store_number(argument, size);
}

static void parse_budget(const struct argument *argument)
{
	store_number(argument, budget_of(argument));
}

/* A C++ name has colons of its own, but no sign of a comparison after a single one. */
static bool has_condition(const char *text)
{
	const char *colon = strchr(text, ':'), *last = strrchr(text, ':');

	while (colon && colon[1] == ':')
		colon = strchr(colon + 2, ':');
	return colon && last[1] && (!strchr("0123456789.-+", last[1]) || strpbrk(colon, "=~"));
}

static void parse_trigger(const struct argument *argument)
{
	const char *text = argument->text, *colon = strrchr(text, ':');
	struct sledtrace_record_opts *opts = argument->request;
	struct sledtrace_trigger *all;

	if (has_condition(text)) {
		add_string(&opts->trigger_conditions, text);
		return;
	}
	if (!colon || colon == text || !isdigit((unsigned char)colon[colon[1] == '.' ? 2 : 1]))
		refuse_value(argument, "a function and a duration, such as control_step:5ms, or a condition, such as 'open:ret<0'");
	all = make_room(opts->triggers, opts->nr_triggers, sizeof(*all));
	all[opts->nr_triggers++] = (struct sledtrace_trigger){
		keep_text(text, colon - text), duration_of(argument->name, colon + 1)
	};
	opts->triggers = all;
}

static void parse_timeout(const struct argument *argument)
{
	argument->remote->timeout_ns = duration_of(argument->name, argument->text);
}

static const struct option_spec options[] = {
	{ 'p', "pid", "PID",
	  "attach to running processes, by ID or by name; may be repeated, or be a list with commas",
	  INTO_LIST(names) },
	{ 'f', "function", "GLOB",
	  "trace these functions (default: all with a sled, or else the program's own)",
	  INTO_LIST(functions) },
	{ 'x', "exclude", "GLOB", "leave these out; both may be repeated", INTO_LIST(exclude) },
	{ 0, "object", "GLOB", "only functions of the files with such a name", INTO_LIST(objects) },
	{ 0, "allow-later", NULL, "let -f name functions of a library yet to be loaded",
	  INTO(allow_later, flag) },
	{ 0, "follow", NULL, "trace its children too, and go on after an exec",
	  INTO(follow, flag) },
	{ 0, "args", "GLOB[@LIST]",
	  "record values: all, by name as in f@req->topic,len, or by type as in f@str,int=errno",
	  INTO_LIST(args) },
	{ 0, "heap", NULL, "record allocations with their stacks, for 'report --leaks'; needs no -f",
	  INTO(heap, flag) },
	{ 0, "beneath", "GLOB", "only these functions, and the calls beneath them",
	  INTO_LIST(beneath) },
	{ 0, "when", "GLOB:CONDITION",
	  "only the calls for which it holds, as in 'open:ret<0', and those beneath them",
	  INTO_LIST(when) },
	{ 0, "depth", "N", "only the outermost N levels of calls", INTO(depth, count),
	  .most = SLEDTRACE_DEPTH_MAX,
	  .valid = "a number from 1 to " STRING_OF(SLEDTRACE_DEPTH_MAX) ", such as 3" },
	{ 0, "thread", "ID|GLOB", "only these threads, by ID or name", INTO_LIST(threads) },
	{ 0, "max-overhead", "N%",
	  "unhook the hottest functions, to slow a process by no more (default: off, but 10% with no -f and no sleds)",
	  INTO(max_overhead_ppm, budget) },
	{ 'd', "duration", "TIME", "stop after 5, 0.5 or 200ms", INTO(duration_ns, duration) },
	{ 'o', "output", "FILE", "default: " SLEDTRACE_DEFAULT_TRACE "; - is standard output",
	  INTO(output, text), .is_local = true },
	{ 0, "max-size", "SIZE", "stop before the file passes 512K or 10M", INTO(max_size, size) },
	{ 0, "compress", NULL, "compress the trace with zstd", INTO(compress, flag) },
	{ 0, "min-duration", "TIME", "leave out the calls that are shorter",
	  INTO(min_duration_ns, duration) },
	{ 0, "flight", "SIZE",
	  "keep only the latest events, in that much memory; write them at the end, at a crash, or on SIGUSR1",
	  INTO(flight, size), .least = SLEDTRACE_FLIGHT_MIN, .most = SLEDTRACE_FLIGHT_MAX,
	  .valid = "from 64K to 1G" },
	{ 0, "trigger", "GLOB:TIME",
	  "the same, and end when such a function takes longer; or GLOB:CONDITION, as for --when",
	  INTO(triggers, trigger), .repeats = true },
	{ 0, "etm", "SIZE",
	  "the same, with CoreSight trace of every function that ran; SIZE is each CPU's buffer (default: 1M)",
	  INTO(etm, etm), .optional = true },
	{ 0, "off-cpu", "HOW", "tell running from waiting, by {}",
	  INTO_CHOICE(off_cpu, switch_sources), .optional = true },
	{ 0, "why", "HOW", "also record locks, system calls, faults and preempters, by {}",
	  INTO_CHOICE(why, why_sources), .optional = true },
	{ 0, "dry-run", NULL, "show how each function would be hooked, and stop",
	  INTO(dry_run, flag) },
	{ 0, "sysroot", "DIR", "look for the symbols of stripped files there",
	  INTO(sysroot, folder), .is_local = true },
	{ 0, "hooks", "FILE", "trace the functions that 'list --hooks' has written",
	  INTO(hooks, text), .if_twice = "give one list; several can be joined with cat" },
	OPTION_REMOTE,
	{ 0, "remote-timeout", "TIME",
	  "end when its link has been silent for so long (default: 15)",
	  .parse = parse_timeout, .is_local = true },
	OPTION_METHOD,
	{ 0, "entry-only", NULL, "count calls, but leave their returns alone",
	  INTO(entry_only, flag) },
	{ 0, "no-wait", NULL, "lose events rather than delay a thread", INTO(no_wait, flag) },
	{ 0, "attach", "NAME", "{}", INTO_CHOICE(attach, backends) },
	{ 0, "transport", "NAME", "{}", INTO_CHOICE(transport, transports) },
	{ 0, "clock", "NAME", "{}", INTO_CHOICE(clock, clocks) },
	{ 0, "buffer", "SIZE", "each thread's ring, from 64K to 16M", INTO(buffer, size),
	  .least = SLEDTRACE_BUFFER_MIN, .most = SLEDTRACE_BUFFER_MAX, .valid = "from 64K to 16M" },
	{ 0, "max-threads", "N", "how many threads may be traced at one time",
	  INTO(max_threads, count), .most = SLEDTRACE_THREADS_MAX,
	  .valid = "from 1 to " STRING_OF(SLEDTRACE_THREADS_MAX) },
	{ 0, "ignore-seccomp", NULL, "do not check the process's seccomp filter",
	  INTO(ignore_seccomp, flag) },
	{ 0, "trust-jit", NULL, "take it that generated code makes no system call",
	  INTO(trust_jit, flag) },
	{}
};

static int run(const struct invocation *invocation)
{
	struct sledtrace_record_opts opts = { .size = sizeof(opts) };
	char **operands = parse_options(invocation, &opts);

	if (*operands)
		opts.command = (const char *const *)operands;
	if (!is_remote(invocation))
		return sledtrace_record(&opts, &invocation->io);
	invocation->remote->record = &opts;
	return sledtrace_remote(invocation->remote, &invocation->io);
}

DEFINE_COMMAND(record,
	       .summary = "record the calls of a process",
	       .usage = "record [OPTION]... (-p PID | -- COMMAND [ARGUMENT]...)",
	       .description =
		"Records function calls until Ctrl-C, a limit, or the end of the process.",
	       .options = options,
	       .in_order = true,
	       .example = "sledtrace record -p 1234 -f 'parse_*' -d 5",
	       RUN(run));
