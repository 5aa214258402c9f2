// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "abi/syscalls.h"
#include "elf/linkage.h"
#include "follow/ptrace-thread.h"
#include "inject/recover.h"
#include "ptrace/helper.h"
#include "ptrace/launch.h"
#include "ptrace/policy.h"
#include "ptrace/seccomp.h"
#include "record/arrival.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"
#include "util/thread.h"

#define LAST_FORKS_NS		(20 * NSEC_PER_MSEC)
#define MAX_LAST_FORKS_NS	(10 * NSEC_PER_SEC)

static int check_ptrace(const struct process *process)
{
	char *obstacle;
	int err;

	if (process)
		ptrace_helper__await_orphan(process->live_tid);
	obstacle = ptrace_obstacle(process);
	err = obstacle ? log_error(EPERM, "--follow needs ptrace: %s", obstacle) : 0;
	free(obstacle);
	return err;
}

static bool is_imported(const struct process *process, const char *name)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__imports(process->objects[i].image, name))
			return true;
	}
	return false;
}

/* systemd's tools and many others link libdw, whose only ways to ptrace() are these two. */
static bool may_trace(const struct process *process, const struct image *image)
{
	if (image__function_named(image, "dwfl_linux_proc_attach") &&
	    image != process->objects[0].image)
		return is_imported(process, "dwfl_linux_proc_attach") ||
		       is_imported(process, "dwfl_standard_argp");
	return image__uses(image, "ptrace") || image__function_named(image, "__lsan_do_leak_check");
}

static const struct image *find_tracer(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (may_trace(process, process->objects[i].image))
			return process->objects[i].image;
	}
	return NULL;
}

/*
 * A process has one tracer, so a debugger would fail on children that we follow, and
 * LeakSanitizer on the program itself.
 */
int follow__check_program(const struct process *process)
{
	const struct image *image = find_tracer(process);

	if (!image)
		return 0;
	return log_error(EALREADY, "%s uses ptrace, which fails in a process that is followed\n"
			 "record it without --follow", basename(image->path));
}

/* It keeps its hooks, like a process that was never followed. */
static void note_let_go(struct recorder *recorder, pid_t pid, const char *problem)
{
	for_each_target(target, recorder) {
		if (target->process->pid == pid && target->followed) {
			target->followed = false;
			fate_watch__open(&target->fate, pid);
		}
	}
	output__note_uncounted(&recorder->output, problem ?:
			       "the program uses ptrace, for which a process is no longer followed");
}

void follow__yield(struct target *target)
{
	u32 *wanted = &alerts_of(target->backend->area)->wanted_by_ptrace, tid = READ_ONCE(*wanted);
	int pid;

	/* Until it has its answer, the thread may be unable to stop. */
	if (!tid || READ_ONCE(target->backend->area->notices.posted) != target->libraries.answered)
		return;
	pid = target->recorder->follower.running ?
	      ptrace_thread__yield(target->process->pid, (pid_t)tid) : 0;
	if (pid >= 0)
		WRITE_ONCE(*wanted, 0);
	if (pid > 0)
		note_let_go(target->recorder, pid, NULL);
}

int follow__check(struct recorder *recorder, const struct process *process)
{
	int err = check_architecture(process) ?: follow__check_program(process) ?:
		  check_ptrace(process);

	if (err || recorder->options->attach.ignore_seccomp)
		return err;
	return seccomp__check(process, CALLS_FOLLOWED);
}

/* In a static program that is stripped, nothing would show. */
bool process__may_fork(const struct process *process)
{
	static const char *const ways[] = {
		"fork", "_Fork", "vfork", "clone", "daemon", "forkpty",
		"posix_spawn", "posix_spawnp", "pidfd_spawn", "pidfd_spawnp",
		"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe",
		"fexecve",
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		if (is_imported(process, ways[i]))
			return true;
	}
	return process->nr_objects == 1;
}

/* A tracer that lacks the capability can cost a set-user-ID child its privileges. */
const char *follow__obstacle_by_name(struct recorder *recorder, const struct process *process)
{
	struct held_messages messages;
	int err;

	if (recorder->options->method == METHOD_UPROBE)
		return "a process with uprobes cannot be followed\nleave out --method uprobe";
	if (!has_ptrace_capability())
		return "only root follows them unasked\n"
		       "add --follow to count their calls from the first";
	log_hold_back(&messages);
	err = follow__check(recorder, process);
	log_let_go(&messages, false);
	return err ? "it cannot be followed\n--follow says why" : NULL;
}

static int start_ptrace_thread(struct recorder *recorder)
{
	struct follower *follower = &recorder->follower;
	int err = follower->running ? 0 :
		  ptrace_thread__start(recorder->transport.wake_fds[1], module__stop_all);

	follower->running = !err;
	follower->has_processes = !err;
	return err;
}

int follow__adopt(struct recorder *recorder, const struct process *process)
{
	return start_ptrace_thread(recorder) ?: ptrace_thread__adopt(process);
}

static char *join_words(char *const *words)
{
	char *text = str_copy(*words);

	while (*++words) {
		char *longer = str_format("%s %s", text, *words);

		free(text);
		text = longer;
	}
	return text;
}

int follow__prepare_command(struct recorder *recorder)
{
	char *const *command = recorder->options->command;
	int err = launch__prepare(command, &recorder->child, &recorder->follower.go_fd);

	if (err)
		return err;
	recorder->output.info.pid = recorder->child;
	recorder->output.info.command = join_words(command);
	return check_ptrace(NULL);
}

int follow__begin_command(struct recorder *recorder)
{
	int err = start_ptrace_thread(recorder) ?: ptrace_thread__adopt_command(recorder->child);

	if (!err)
		wake(recorder->follower.go_fd);
	return err;
}

pid_t follow__tracer(const struct follower *follower)
{
	return follower->running ? ptrace_thread__tracer() : 0;
}

/* Without --follow, a child is wanted only for as long as it has the name. */
static bool is_unwanted(const struct recorder *recorder, const struct process_event *event)
{
	return event->kind == PROCESS_EXEC && !recorder->options->follow &&
	       !census__match(&recorder->census, event->pid, event->name);
}

/* An event of a process that is not to be hooked. */
static int note(struct recorder *recorder, const struct process_event *event)
{
	bool unwanted = is_unwanted(recorder, event);

	if (event->kind == PROCESS_EXIT)
		return departures__note(recorder, event->pid, &event->status);
	if (event->kind == PROCESS_YIELD) {
		note_let_go(recorder, event->pid, event->problem);
		return 0;
	}
	if (event->parked || unwanted) {
		recorder__set_busy(recorder, NULL, true);
		if (unwanted)
			ptrace_thread__let_go(event->pid);
		ptrace_thread__release(event->pid, BARREN);
		recorder__set_busy(recorder, NULL, false);
	}
	return lineage__add(&recorder->lineage, event, unwanted ? PROCESS_NOT_CHOSEN :
			    event->problem ? PROCESS_UNTRACED : PROCESS_TRACED);
}

static int serve_event(struct recorder *recorder, const struct process_event *event)
{
	struct output *output = &recorder->output;
	struct arrival arrival;
	int err;

	arrival__init(&arrival, recorder, event);
	if (event->parked && !event->problem && !is_unwanted(recorder, event))
		err = arrival__admit(&arrival);
	else
		err = note(recorder, event);
	arrival__free(&arrival);
	if (!err && !output->begun && event->pid == (pid_t)output->info.pid &&
	    event->kind != PROCESS_EXIT && arrival.outcome != COMES_AGAIN) {
		err = trace_writer__info(output->writer, &output->info);
		recorder__announce(recorder);
	}
	if (!err && (event->kind == PROCESS_EXEC || event->kind == PROCESS_EXIT))
		err = departures__retire_process(recorder, event->pid);
	return err;
}

int follow__serve(struct recorder *recorder)
{
	struct follower *follower = &recorder->follower;
	bool alone = ptrace_thread__is_alone();
	struct process_event event;
	int err = 0;

	if (!follower->running)
		return 0;
	follower->has_more = false;
	while (!err && !follower->has_more && process_events__take(&event)) {
		follower->has_more = event.parked;
		err = serve_event(recorder, &event);
	}
	follower->has_processes = !alone || follower->has_more;
	return err;
}

/* Returns whether the child had any of its parent's hooks. */
static bool unhook(struct recorder *recorder, const struct process_event *event)
{
	struct target *target = target__new(recorder);
	struct held_messages messages;
	bool had_hooks;

	log_hold_back(&messages);
	target->followed = true;
	had_hooks = !target__open(target, event->pid);
	target->plan.process = target->process;
	had_hooks = had_hooks && !target__connect(target) &&
		    recover(target->process, target->backend) > 0;
	target__free(target);
	log_let_go(&messages, false);
	return had_hooks;
}

/* Children that were forked just before their parents were restored have yet to run. */
static void serve_last_events(struct recorder *recorder)
{
	u64 start = now_ns();
	bool busy = true;

	while (now_ns() - start < (busy ? MAX_LAST_FORKS_NS : LAST_FORKS_NS)) {
		struct process_event event;

		busy = process_events__take(&event);
		if (!busy) {
			usleep(1000);
			continue;
		}
		if (!event.parked)
			note(recorder, &event);
		else if (event.kind == PROCESS_FORK)
			busy = unhook(recorder, &event);
		free(event.command);
	}
}

void follow__finish(struct recorder *recorder)
{
	struct process_event event;

	if (recorder->follower.has_processes)
		serve_last_events(recorder);
	ptrace_thread__stop();
	while (process_events__take(&event)) {
		if (!event.parked)
			note(recorder, &event);
		free(event.command);
	}
}

void follow__free(struct follower *follower)
{
	ptrace_thread__stop();
	if (follower->go_fd >= 0)
		close(follower->go_fd);
}
