// SPDX-License-Identifier: GPL-2.0
#include "view/members.h"
#include "view/print.h"

static const char *origin_name(const struct member *member)
{
	static const char *const names[] = {
		[PROCESS_FIRST] = "first", [PROCESS_FORKED] = "fork", [PROCESS_SHARING] = "vfork",
		[PROCESS_EXECUTED] = "exec", [PROCESS_SANDBOXED] = "sandbox",
	};

	return member->record.origin < ARRAY_SIZE(names) ? names[member->record.origin] : "other";
}

static const char *fate_key(const struct member *member)
{
	static const char *const keys[] = {
		[PROCESS_TRACED] = "traced", [PROCESS_PASSED_OVER] = "nothing_to_hook",
		[PROCESS_UNTRACED] = "untraced",
	};

	return member->record.fate < ARRAY_SIZE(keys) ? keys[member->record.fate] : "other";
}

static const char *end_key(const struct member *member)
{
	if (member->has_exit)
		return member->exit_reason == TRACE_END_TARGET_KILLED ? "killed" : "exited";
	return member->replaced ? "exec" : "unknown";
}

static void print_member(const struct member *member)
{
	const struct trace_process *record = &member->record;

	printf("process %u (%s", record->pid, origin_name(member));
	if (record->parent)
		printf(", child of %u", record->parent);
	fputs(") ", stdout);
	text_print(stdout, record->command);
	if (record->fate == PROCESS_UNTRACED) {
		printf(": %snot traced: ", stdout_colours()->alert);
		text_print(stdout, record->problem);
		fputs(stdout_colours()->reset, stdout);
	} else if (record->fate == PROCESS_PASSED_OVER) {
		fputs(": nothing to hook", stdout);
	} else {
		printf(": %llu call%s", member->calls, plural(member->calls));
	}
	if (member->has_exit)
		printf("; %s %u", member->exit_reason == TRACE_END_TARGET_KILLED ?
		       "killed by signal" : "exited with status", member->exit_status);
	puts(member->replaced ? "; called exec" : "");
}

void print_members(const struct trace *trace)
{
	if (trace->nr_members)
		putchar('\n');
	for (u32 i = 0; i < trace->nr_members; i++)
		print_member(trace->members[i]);
}

static void print_json_member(const struct trace *trace, const struct member *member)
{
	const struct trace_process *record = &member->record;

	printf("{\"process\": %u, \"pid\": %u, \"parent\": %u, \"origin\": \"%s\", \"command\": ",
	       member->number, record->pid, record->parent, origin_name(member));
	print_json_string(stdout, record->command);
	printf(", \"start_ns\": %llu, \"state\": \"%s\", \"problem\": ",
	       trace__elapsed(trace, trace__time(trace, record->time)), fate_key(member));
	print_json_string(stdout, record->problem);
	printf(", \"calls\": %llu, \"end\": \"%s\", \"end_status\": %u}", member->calls,
	       end_key(member), member->exit_status);
}

void print_json_members(const struct trace *trace)
{
	if (!trace->nr_members)
		return;
	fputs("  \"processes\": [", stdout);
	for (u32 i = 0; i < trace->nr_members; i++) {
		fputs(i ? ",\n    " : "\n    ", stdout);
		print_json_member(trace, trace->members[i]);
	}
	puts("\n  ],");
}

void print_json_member_of(const struct thread *thread)
{
	if (thread->member)
		printf(", \"process\": %u, \"pid\": %u", thread->member->number, thread__pid(thread));
}
