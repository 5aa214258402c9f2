/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libsledtrace: records the function calls of processes, and reads traces.
 * Documentation/library.rst has an introduction. Build with "pkg-config sledtrace".
 *
 * Each function does its work in a private child process, and runs your callbacks on the thread
 * that has called it. It never exits, prints, or changes a signal's disposition, the signal mask
 * or a limit of yours, unless you ask for that with &sledtrace_io.take_over.
 *
 * Zero a struct of options, set its @size to its sizeof, and set what you need: zero is always the
 * default. A later version adds members only past that size, to these and to the structs that
 * callbacks get. Most members are options of a command, and "sledtrace COMMAND --help" and the
 * manual describe those. A list of strings ends with NULL, and may be NULL itself.
 *
 * A function returns 0, a positive result where it says so, or a negative errno. A message has
 * then given the cause.
 */
#ifndef LIBSLEDTRACE_H
#define LIBSLEDTRACE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define SLEDTRACE_VERSION	"0.1.0"
#define SLEDTRACE_DEFAULT_TRACE	"sledtrace.data"

/* All went well, but calls are missing from the trace, or may be. */
#define SLEDTRACE_INCOMPLETE	1

/* All went well, but a function has not passed a limit of &sledtrace_view_opts.fail_if. */
#define SLEDTRACE_FAILED_LIMIT	2

/* An errno of our own: an option is wrong, or does not go with another. Nothing was done. */
#define SLEDTRACE_EOPTION	4000

/* What callbacks get. All of it, strings included, is valid only until the callback returns. */

enum sledtrace_level {
	SLEDTRACE_ERROR,
	SLEDTRACE_WARNING,
	SLEDTRACE_INFO,
};

enum sledtrace_type {
	SLEDTRACE_TYPE_UNKNOWN,		/* the value could not be read for certain */
	SLEDTRACE_TYPE_SIGNED,		/* in @i */
	SLEDTRACE_TYPE_UNSIGNED,	/* in @u, as are the next two */
	SLEDTRACE_TYPE_POINTER,
	SLEDTRACE_TYPE_BOOL,
	SLEDTRACE_TYPE_FLOAT,		/* in @f */
	SLEDTRACE_TYPE_TEXT,		/* in @text, as is the next */
	SLEDTRACE_TYPE_BYTES,
	SLEDTRACE_TYPE_UNREADABLE,	/* a pointer was bad; it is in @u */
};

/* It may hold any bytes: see sledtrace_print_text(). */
struct sledtrace_text {
	const char *bytes;		/* a NUL follows them */
	uint32_t size;
	bool is_cut;
};

/* An argument or a result. This struct will not grow. */
struct sledtrace_value {
	const char *name;		/* "" if it has none */
	enum sledtrace_type type;
	union {
		int64_t i;
		uint64_t u;
		double f;
		const struct sledtrace_text *text;
	};
};

enum sledtrace_outcome {
	SLEDTRACE_CALL_RETURNED,	/* the only kind whose duration is exact */
	SLEDTRACE_CALL_OPEN,		/* when its thread or the recording ended */
	SLEDTRACE_CALL_UNWOUND,		/* left by an exception or a jump */
	SLEDTRACE_CALL_END_LOST,
	SLEDTRACE_CALL_ENTRY_ONLY,	/* the function's returns were not hooked */
	SLEDTRACE_CALL_CLIPPED,		/* by an edge of a &struct sledtrace_window */
};

/**
 * struct sledtrace_call - one call that has ended
 * @name: demangled, without parameters
 * @symbol: as in the symbol table
 * @object: the path of its program or library
 * @pid: its process
 * @tid: its thread
 * @depth: how many recorded calls enclose it
 * @outcome: how it ended
 * @start_ns: from the beginning of the trace
 * @duration_ns: a lower bound, unless it returned
 * @self_ns: the part of that outside other recorded calls
 * @tracer_ns: the part for which it waited for the tracer
 * @blocked_ns: the part for which it slept, with &sledtrace_record_opts.off_cpu
 * @preempted_ns: likewise, the part for which it waited for a CPU
 * @self_is_bound: @self_ns is a lower bound
 * @waiting_is_bound: so are @blocked_ns and @preempted_ns; also see &sledtrace_summary
 * @counts_instructions: this is hardware trace with no timestamps, and "ns" are instructions
 * @nr_args: 0 unless they were recorded
 * @args: its first @nr_args arguments
 * @result: NULL unless it was recorded
 * @corrected_duration_ns: an estimate of @duration_ns without the hooks and the waits for the tracer
 * @corrected_self_ns: the same for @self_ns
 * @began_earlier: than the window. All its times but @start_ns are of its part inside that.
 * @ends_later: likewise
 * @error: its errno, if that was recorded and the call has failed; else 0
 * @nr_fields: 0 unless some were recorded
 * @fields: of what @result points to, with names such as "ret->id"
 *
 * Names come from the traced program, and may hold any bytes: see sledtrace_print_text().
 */
struct sledtrace_call {
	const char *name;
	const char *symbol;
	const char *object;
	pid_t pid;
	pid_t tid;
	uint32_t depth;
	enum sledtrace_outcome outcome;
	uint64_t start_ns;
	uint64_t duration_ns;
	uint64_t self_ns;
	uint64_t tracer_ns;
	uint64_t blocked_ns;
	uint64_t preempted_ns;
	bool self_is_bound;
	bool waiting_is_bound;
	bool counts_instructions;
	uint32_t nr_args;
	const struct sledtrace_value *args;
	const struct sledtrace_value *result;
	uint64_t corrected_duration_ns;
	uint64_t corrected_self_ns;
	bool began_earlier;
	bool ends_later;
	int error;
	uint32_t nr_fields;
	const struct sledtrace_value *fields;
};

/**
 * struct sledtrace_loss - a place where calls are missing
 * @pid: the process, or 0 if no thread is known
 * @tid: the thread, or 0
 * @after_ns: the time of that thread's last event before the gap
 * @calls: how many; 0 if only returns are missing, or if the number is not known
 */
struct sledtrace_loss {
	pid_t pid;
	pid_t tid;
	uint64_t after_ns;
	uint64_t calls;
};

/**
 * struct sledtrace_summary - a trace as a whole
 * @calls: those that it holds
 * @lost: those that it is known to lack
 * @forgotten: those that a flight recorder has dropped as too old, which is no loss
 * @exit_status: of the first process, or -1 if it was not seen to exit
 * @signal: the signal that killed it, or 0
 * @uncounted: an unknown number of calls may be missing besides @lost
 * @cut_off: the trace has no end
 * @damaged: the trace has been read only as far as it is sound
 * @lost_switches: every call's @blocked_ns and @preempted_ns is a lower bound
 * @dropped: how many functions were unhooked to meet an overhead budget; any make it @uncounted
 */
struct sledtrace_summary {
	uint64_t calls;
	uint64_t lost;
	uint64_t forgotten;
	int exit_status;
	int signal;
	bool uncounted;
	bool cut_off;
	bool damaged;
	bool lost_switches;
	uint32_t dropped;
};

/**
 * struct sledtrace_io - where results go; every function takes one, or NULL
 * @size: its sizeof
 * @context: for the callbacks, any of which may be NULL
 * @on_message: gets printable text with no newline at its end. The first line gives the cause, and
 *	any others the way out. Options are named as on the command line.
 * @on_call: gets each call as it ends, so a callee before its caller. Threads are in no order. If
 *	it returns other than 0, no more calls come, and the work ends with -ECANCELED.
 * @on_loss: gets each gap, in order among the calls of its thread
 * @on_summary: comes after the last call
 * @in_fd: what the path "-" reads
 * @out_fd: where a function prints, and what the path "-" writes. It cannot be 0.
 * @take_over: hands this process over, to behave as the sledtrace command does. The function then
 *	forks no private process, uses the three standard streams and none of the members above,
 *	keeps signals and limits changed, and may exit. A process can be handed over once.
 * @argv: with @take_over, the command line from the subcommand on. For a 32-bit target on a 64-bit
 *	kernel, the 32-bit sledtrace beside this program is executed with it.
 */
struct sledtrace_io {
	size_t size;
	void *context;
	void (*on_message)(void *context, enum sledtrace_level level, const char *text);
	int (*on_call)(void *context, const struct sledtrace_call *call);
	void (*on_loss)(void *context, const struct sledtrace_loss *loss);
	void (*on_summary)(void *context, const struct sledtrace_summary *summary);
	int in_fd;
	int out_fd;
	bool take_over;
	char *const *argv;
};

/* Recording */

/* For a function that has no sled. */
enum sledtrace_method {
	SLEDTRACE_METHOD_AUTO,
	SLEDTRACE_METHOD_UPROBE,
	SLEDTRACE_METHOD_PATCH,
};

enum sledtrace_backend {
	SLEDTRACE_BACKEND_AUTO,
	SLEDTRACE_BACKEND_MODULE,
	SLEDTRACE_BACKEND_PTRACE,
};

enum sledtrace_transport {
	SLEDTRACE_TRANSPORT_AUTO,
	SLEDTRACE_TRANSPORT_PERF,
	SLEDTRACE_TRANSPORT_DIRECT,
};

enum sledtrace_clock {
	SLEDTRACE_CLOCK_AUTO,
	SLEDTRACE_CLOCK_COUNTER,
	SLEDTRACE_CLOCK_SYSCALL,
};

enum sledtrace_off_cpu {
	SLEDTRACE_OFF_CPU_NONE,
	SLEDTRACE_OFF_CPU_AUTO,
	SLEDTRACE_OFF_CPU_BPF,
	SLEDTRACE_OFF_CPU_PERF,
};

enum sledtrace_why {
	SLEDTRACE_WHY_NONE,
	SLEDTRACE_WHY_AUTO,
	SLEDTRACE_WHY_BPF,
	SLEDTRACE_WHY_PERF,
	SLEDTRACE_WHY_PROC,
};

struct sledtrace_trigger {
	const char *glob;
	uint64_t limit_ns;
};

#define SLEDTRACE_DEPTH_MAX	131071
#define SLEDTRACE_THREADS_MAX	16384
#define SLEDTRACE_BUFFER_MIN	(64U << 10)
#define SLEDTRACE_BUFFER_MAX	(16U << 20)
#define SLEDTRACE_FLIGHT_MIN	(64U << 10)
#define SLEDTRACE_FLIGHT_MAX	(1U << 30)
#define SLEDTRACE_BUDGET_MIN	1000U
#define SLEDTRACE_BUDGET_MAX	10000000U
#define SLEDTRACE_NO_BUDGET	0xffffffffU
#define SLEDTRACE_ETM_MIN	(64U << 10)
#define SLEDTRACE_ETM_DEFAULT	(1U << 20)
#define SLEDTRACE_ETM_MAX	(256U << 20)

/* The options of "sledtrace record". Give @pids and @names, or else @command. */
struct sledtrace_record_opts {
	size_t size;
	const pid_t *pids;
	size_t nr_pids;
	const char *const *names;	/* of processes; each is as -p takes it */
	const char *const *command;	/* gets your standard streams, and no other descriptor */
	const char *output;		/* NULL: no file if callbacks decode, or else the default */

	const char *const *functions;	/* -f */
	const char *const *exclude;	/* -x */
	const char *const *args;	/* each is GLOB or GLOB@TYPES */
	const char *const *beneath;
	const char *const *threads;
	const char *sysroot;
	const char *hooks;
	const struct sledtrace_trigger *triggers;
	size_t nr_triggers;

	uint64_t duration_ns;
	uint64_t min_duration_ns;
	uint64_t max_size;		/* this and the next three are in bytes */
	uint64_t flight;
	uint32_t etm;			/* a power of two */
	uint32_t buffer;
	uint32_t depth;
	uint32_t max_threads;
	uint32_t max_overhead_ppm;	/* in millionths: 100000 is 10%. Or SLEDTRACE_NO_BUDGET. */

	enum sledtrace_off_cpu off_cpu;
	enum sledtrace_method method;
	enum sledtrace_backend attach;
	enum sledtrace_transport transport;
	enum sledtrace_clock clock;

	bool follow;
	bool allow_later;
	bool entry_only;
	bool no_wait;
	bool ignore_seccomp;
	bool dry_run;			/* prints the plan to @out_fd */
	bool compress;
	const char *const *objects;	/* --object */
	enum sledtrace_why why;
	bool heap;
	const char *const *when;	/* each is GLOB:CONDITION, as are the next */
	const char *const *trigger_conditions;
	bool trust_jit;
};

struct sledtrace_session;

/**
 * sledtrace_session__start() - start a recording, and return once its hooks are live
 * @opts: what to record; not needed after the return
 * @io: copied. With @on_call, @on_loss or @on_summary, the trace is decoded as it is made.
 * @session: set before any callback runs, and to NULL on failure
 *
 * Any number of sessions may run at once. One thread at a time may use each, but for the two
 * functions that say otherwise. If your process ends, its sessions do, and restore their targets.
 */
int sledtrace_session__start(const struct sledtrace_record_opts *opts,
			     const struct sledtrace_io *io, struct sledtrace_session **session);

/**
 * sledtrace_session__poll() - run the callbacks for what has come
 * @session: the session
 * @timeout_ms: how long to wait if nothing has, or -1 for no limit. A signal ends the wait.
 *
 * A session that decodes needs this or sledtrace_session__wait() all along. Otherwise buffers fill
 * up, and the target waits or loses calls, as with any slow reader.
 *
 * Return: false once the session has ended.
 */
bool sledtrace_session__poll(struct sledtrace_session *session, int timeout_ms);

/**
 * sledtrace_session__stop() - ask a session to end, as Ctrl-C does
 * @session: the session, whose last calls sledtrace_session__wait() then delivers
 *
 * Safe in a callback, in another thread and in a signal handler.
 */
void sledtrace_session__stop(struct sledtrace_session *session);

/**
 * sledtrace_session__snapshot() - ask a flight recorder for a numbered file, as SIGUSR1 does
 * @session: one with an output and no callback that decodes. A message tells of the file.
 *
 * Safe in the same places.
 */
void sledtrace_session__snapshot(struct sledtrace_session *session);

/**
 * sledtrace_session__wait() - run callbacks until the session has ended
 * @session: the session
 *
 * Return: 0, SLEDTRACE_INCOMPLETE or an error. The targets have been restored.
 */
int sledtrace_session__wait(struct sledtrace_session *session);

/**
 * sledtrace_session__free() - stop a session if need be, wait for it, and free it
 * @session: the session, or NULL. No callback runs, and none may call this.
 */
void sledtrace_session__free(struct sledtrace_session *session);

/**
 * sledtrace_record() - record until a limit or the end of the targets
 * @opts: what to record
 * @io: as for a session, but it may have @take_over
 *
 * Return: as sledtrace_session__wait().
 */
int sledtrace_record(const struct sledtrace_record_opts *opts, const struct sledtrace_io *io);

/* Reading */

/* --time: a part of a trace, counted from its beginning. With no length, it is the whole. */
struct sledtrace_window {
	uint64_t start_ns;
	uint64_t length_ns;
};

struct sledtrace_read_opts {
	size_t size;
	const char *input;		/* NULL for SLEDTRACE_DEFAULT_TRACE */
	const char *sysroot;		/* for the names of stripped files, and hardware trace */
	struct sledtrace_window time;
};

/**
 * sledtrace_read() - give each call of a trace to a callback
 * @opts: the trace
 * @io: the callbacks; not @take_over
 *
 * Return: 0, SLEDTRACE_INCOMPLETE or an error. That is -EBADMSG for a damaged trace, whose sound
 * part has been delivered.
 */
int sledtrace_read(const struct sledtrace_read_opts *opts, const struct sledtrace_io *io);

/* The other commands. Each prints to &sledtrace_io.out_fd what the command does. */

enum sledtrace_format {
	SLEDTRACE_FORMAT_REPORT,
	SLEDTRACE_FORMAT_REPLAY,
	SLEDTRACE_FORMAT_INFO,
	SLEDTRACE_FORMAT_CHROME,	/* from here on, those of "sledtrace export" */
	SLEDTRACE_FORMAT_FLAMEGRAPH,
	SLEDTRACE_FORMAT_FOLDED,
	SLEDTRACE_FORMAT_GMON,
	SLEDTRACE_FORMAT_JSONL,
	SLEDTRACE_FORMAT_EXPLAIN,	/* "sledtrace explain" */
	SLEDTRACE_FORMAT_PERFETTO,	/* "sledtrace export" again */
};

enum sledtrace_sort {
	SLEDTRACE_SORT_TOTAL,
	SLEDTRACE_SORT_SELF,
	SLEDTRACE_SORT_CALLS,
	SLEDTRACE_SORT_MIN,
	SLEDTRACE_SORT_MAX,
	SLEDTRACE_SORT_NAME,
	SLEDTRACE_SORT_P50,
	SLEDTRACE_SORT_P99,
	SLEDTRACE_SORT_RUNNING,
	SLEDTRACE_SORT_WAITING,
};

/* A format ignores the members of other commands. */
struct sledtrace_view_opts {
	size_t size;
	const char *input;		/* NULL for SLEDTRACE_DEFAULT_TRACE */
	const char *sysroot;
	enum sledtrace_format format;
	bool json;			/* report, info, explain */
	bool raw;			/* report, replay, export */
	struct sledtrace_window time;

	/* report */
	bool threads;
	bool lines;
	enum sledtrace_sort sort;
	const char *callers;
	const char *histogram;
	const char *compare;
	const char *function;		/* for @slowest, and for explain */
	uint32_t slowest;

	/* replay */
	uint64_t min_duration_ns;	/* and the two timelines */
	uint32_t last;
	uint32_t thread;		/* also for explain */

	/* export */
	const char *output;		/* NULL for "-" */
	const char *object;

	/* report */
	const char *const *fail_if;	/* each is GLOB:METRIC>LIMIT */
	bool leaks;			/* report; and export, as flamegraph or folded */
	const char *by;			/* GLOB@VALUE */
};

/*
 * Shows a trace as "sledtrace report", "replay", "info", "export" or "explain" does. With @fail_if,
 * it may return SLEDTRACE_FAILED_LIMIT.
 */
int sledtrace_view(const struct sledtrace_view_opts *opts, const struct sledtrace_io *io);

struct sledtrace_cut_opts {
	size_t size;
	const char *input;		/* NULL for SLEDTRACE_DEFAULT_TRACE */
	const char *output;
	struct sledtrace_window time;
	uint32_t thread;
	pid_t pid;
};

/* Writes a window, a thread or a process of a trace as a trace of its own. */
int sledtrace_cut(const struct sledtrace_cut_opts *opts, const struct sledtrace_io *io);

struct sledtrace_tui_opts {
	size_t size;
	const char *input;		/* NULL for SLEDTRACE_DEFAULT_TRACE */
	const char *sysroot;
	struct sledtrace_window time;
	bool raw;
};

/* Runs the browser on the terminal at &sledtrace_io.out_fd. -EOPNOTSUPP if this build has none. */
int sledtrace_tui(const struct sledtrace_tui_opts *opts, const struct sledtrace_io *io);

struct sledtrace_top_opts {
	size_t size;
	const char *program;		/* a recorder that writes a trace to its standard output, */
	const char *const *argv;	/* such as "sledtrace record -p 1234 -o -" */
	uint64_t interval_ns;		/* 0 for a second */
	enum sledtrace_sort sort;	/* total, self, calls or max */
	bool raw;
	const char *sysroot;
};

/* Shows a live table until the recorder ends, or "q" is typed at &sledtrace_io.in_fd. */
int sledtrace_top(const struct sledtrace_top_opts *opts, const struct sledtrace_io *io);

struct sledtrace_list_opts {
	size_t size;
	const char *path;		/* give this or @pid */
	pid_t pid;
	enum sledtrace_method method;
	const char *const *functions;
	const char *const *exclude;
	const char *sysroot;
	bool json;
	bool hooks;
	const char *const *objects;
};

/* Shows the functions of a file or process, and how each can be hooked. */
int sledtrace_list(const struct sledtrace_list_opts *opts, const struct sledtrace_io *io);

/* Shows what this system offers. Returns -EOPNOTSUPP if that says that nothing can be recorded. */
int sledtrace_doctor(const struct sledtrace_io *io);

#define SLEDTRACE_TIMEOUT_MIN_NS 3000000000ULL

struct sledtrace_remote_opts {
	size_t size;
	const char *host;		/* as ssh takes it */
	const char *const *argv;	/* "record", "doctor" or "detach", and its options */
	/*
	 * For "record": the same options, parsed. The command, the output and the sysroot are taken
	 * from here, and must not be in @argv.
	 */
	const struct sledtrace_record_opts *record;
	uint64_t timeout_ns;		/* for a silent link; 0 for 15 seconds */
};

/* Runs a command on a board, as --remote does. It needs &sledtrace_io.take_over. */
int sledtrace_remote(const struct sledtrace_remote_opts *opts, const struct sledtrace_io *io);

/* The board's end of that, for "sledtrace --agent VERSION". It takes this process over. */
int sledtrace_agent(const char *version);

struct sledtrace_detach_opts {
	size_t size;
	pid_t pid;
	bool ignore_seccomp;
};

/* Removes the hooks that a killed recorder has left. */
int sledtrace_detach(const struct sledtrace_detach_opts *opts, const struct sledtrace_io *io);

#define SLEDTRACE_DEFAULT_SYMFILE "sledtrace.sym"

struct sledtrace_symfile_opts {
	size_t size;
	pid_t pid;
	const char *output;		/* NULL for SLEDTRACE_DEFAULT_SYMFILE */
};

/* Writes an ELF file with which gdb can unwind through the hooks in a process. */
int sledtrace_symfile(const struct sledtrace_symfile_opts *opts, const struct sledtrace_io *io);

enum sledtrace_etm_via {
	SLEDTRACE_VIA_AUTO,
	SLEDTRACE_VIA_PERF,
	SLEDTRACE_VIA_SYSFS,
};

struct sledtrace_etm_range {
	uint64_t start;
	uint64_t end;			/* exclusive */
};

#define SLEDTRACE_TIMESTAMP_HZ_MAX 10000000000ULL

struct sledtrace_etm_capture_opts {
	size_t size;
	pid_t pid;
	enum sledtrace_etm_via via;
	const char *const *functions;
	const char *const *exclude;
	const struct sledtrace_etm_range *ranges;
	size_t nr_ranges;
	const char *output;		/* NULL for SLEDTRACE_DEFAULT_TRACE */
	const char *sink;
	uint64_t duration_ns;
	uint64_t timestamp_hz;
};

/* Captures CoreSight trace until the duration is over, or the process ends. */
int sledtrace_etm_capture(const struct sledtrace_etm_capture_opts *opts,
			  const struct sledtrace_io *io);

enum sledtrace_etm_listing {
	SLEDTRACE_LIST_DEFAULT,		/* the summary, unless there is an output */
	SLEDTRACE_LIST_SUMMARY,
	SLEDTRACE_LIST_RANGES,
	SLEDTRACE_LIST_INSTRUCTIONS,
	SLEDTRACE_LIST_PACKETS,
};

enum sledtrace_etm_dump {
	SLEDTRACE_DUMP_DEFAULT,
	SLEDTRACE_DUMP_FRAMES,
	SLEDTRACE_DUMP_PORT,
	SLEDTRACE_DUMP_RAW,
};

struct sledtrace_etm_image {
	const char *path;
	uint64_t address;		/* the load bias of an ELF file, the start of a plain one */
	bool has_address;
	bool is_elf;
};

struct sledtrace_etm_decode_opts {
	size_t size;
	const char *input;
	const char *output;		/* a trace to write, in place of a listing */
	const char *sysroot;
	const struct sledtrace_etm_image *images;
	size_t nr_images;
	const char *const *registers;	/* each is NAME=VALUE, or several with commas between */
	uint64_t timestamp_hz;
	enum sledtrace_etm_listing listing;
	enum sledtrace_etm_dump format;
};

/* Decodes a capture, an Arm snapshot folder, a perf.data or a sink dump. */
int sledtrace_etm_decode(const struct sledtrace_etm_decode_opts *opts,
			 const struct sledtrace_io *io);

/* Prints @text with control characters and invalid UTF-8 as \xNN, as all the views do. */
void sledtrace_print_text(FILE *out, const char *text);

/* The SLEDTRACE_VERSION of the library that is running. */
const char *sledtrace_version(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
