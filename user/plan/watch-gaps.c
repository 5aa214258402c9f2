// SPDX-License-Identifier: GPL-2.0
/* What is done in place of a watch that could not be placed. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <unistd.h>

#include "elf/file.h"
#include "elf/linkage.h"
#include "plan/generated.h"
#include "plan/guards.h"
#include "plan/libc.h"
#include "plan/unwind/intercepts.h"
#include "plan/watches.h"
#include "proc/procfs.h"
#include "sites/syscalls.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

#define NO_SECCOMP	(~0ULL)
#define WAY_OUT		"if its filter allows the calls in Documentation/attach.rst, use --ignore-seccomp"

static bool fears_sandbox(const struct plan *plan)
{
	return plan->checks_seccomp &&
	       procfs_status(plan->process->live_tid, "Seccomp", NO_SECCOMP) != NO_SECCOMP;
}

/* Any filter has the statement that allows a call. */
static bool holds_filter(const struct image *image)
{
	static const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	return memmem(image->file->data, image->file->size, &allow, sizeof(allow));
}

/* For code that cannot be followed. */
static bool hints_at_sandbox(const struct image *image)
{
	const struct image_file *file = image->file;

	return holds_filter(image) ||
	       memmem(file->data, file->size, "seccomp", strlen("seccomp")) ||
	       memmem(file->data, file->size, "Seccomp", strlen("Seccomp"));
}

/* Before Linux 5.9, the kernel says only whether there are any. */
static u64 count_filters(pid_t tid)
{
	return procfs_status(tid, "Seccomp_filters", procfs_status(tid, "Seccomp", 0));
}

/* Most libraries set nothing up, and need not be read. */
static bool has_filter_in_store(const struct process *process)
{
	for (size_t i = 0; i < process->nr_objects; i++) {
		const struct image *image = process->objects[i].image;

		if ((!i || image__uses(image, "prctl")) && holds_filter(image))
			return true;
	}
	return false;
}

/* A service manager or a container sets the flag too, for programs that want no filter. */
static bool may_have_set_no_new_privs(const struct process *process)
{
	pid_t tid = process->live_tid;

	if (!procfs_status(tid, "NoNewPrivs", 0) || procfs_status(getpid(), "NoNewPrivs", 0) ||
	    procfs_status(procfs_status(tid, "PPid", 0), "NoNewPrivs", 0))
		return false;
	for (size_t i = 0; i < process->nr_objects; i++) {
		if (image__uses(process->objects[i].image, "prctl") ||
		    image__uses(process->objects[i].image, "syscall"))
			return true;
	}
	/* A stripped static program has no names to tell by. */
	return is_static(process);
}

/* Whether it shows signs of a filter that it has yet to enter. A container's are ours too. */
static bool awaits_filter(const struct plan *plan)
{
	pid_t tid = plan->process->live_tid;

	return fears_sandbox(plan) && count_filters(tid) <= count_filters(getpid()) &&
	       (may_have_set_no_new_privs(plan->process) || has_filter_in_store(plan->process));
}

static bool hides_sandbox(const struct plan *plan, const struct hook *hook)
{
	return (hook->syscalls & SANDBOX_SYSCALLS) && fears_sandbox(plan) &&
	       (!hook->is_guess || hints_at_sandbox(hook->object->image));
}

/* A traced function that is skipped takes its watch with it. */
static int make_up_for(struct plan *plan, const struct hook *hook)
{
	const char *reason = hook->reason ?: "the process could not be patched";
	const char *quote = hook->function->name ? "'" : "";
	char *what = str_format("%s%s%s in %s", quote, hook->name, quote,
				basename(hook->object->image->path));
	int cause = (int)strcspn(reason, "\n"), err = 0;

	if (hides_sandbox(plan, hook)) {
		err = log_error(EPERM, "cannot watch %s, where a seccomp filter could make hooks fatal: %.*s\n"
				WAY_OUT, what, cause, reason);
	} else if (hook->syscalls & CHILD_SYSCALLS) {
		if (!plan->has_twins)
			log_warn("cannot watch %s, so hooks are slower, and ask the kernel which thread they are in: %s",
				 what, reason);
		plan->has_twins = true;
	} else if ((hook__is_guard(hook) && !hook->syscalls) || hook__intercepts_walker(hook)) {
		plan->pad_problem = plan->pad_problem ?:
			str_format("%s minds return addresses, and cannot be watched: %s", what,
				   reason);
	} else if (hook__intercepts_faults(hook)) {
		if (!hook->is_unmapped)
			log_warn("cannot watch %s, which may handle faults: %s", what, reason);
	} else if (!hook->syscalls && !hook->allocator && !hook->intercept && (hook->watch & CALL_SILENT) &&
		   (hook->watch & WATCH_KIND) != WATCH_FORKED) {
		log_warn("cannot watch %s, so calls around it may be misplaced: %s", what, reason);
	}
	free(what);
	return err;
}

/* Go has no stack to spare for a watch. */
static int check_go_image(struct image *image)
{
	const char *sign = image__go_caller_of(image, watched_kind_of, SANDBOX_SYSCALLS);
	char *shown;
	int err;

	if (!sign && !hints_at_sandbox(image))
		return 0;
	shown = text_escape(sign ?: "it has a filter, or that word");
	err = log_error(EPERM, "%s may enter seccomp (%s), which could make hooks fatal, and Go's system calls cannot be watched\n"
			WAY_OUT, basename(image->path), shown);
	free(shown);
	return err;
}

static int check_go(const struct plan *plan)
{
	int err = 0;

	for (size_t i = plan->first_new; i < plan->process->nr_objects && !err; i++) {
		struct image *image = plan->process->objects[i].image;

		if (image__is_go(image) && fears_sandbox(plan))
			err = check_go_image(image);
	}
	return err;
}

void plan__note_unread_code(struct plan *plan)
{
	if (!plan->has_twins)
		log_warn("generated code may start a child unseen, so hooks are slower, and ask the kernel which thread they are in\n"
			 "if that code makes no system call, use --trust-jit");
	plan->has_twins = true;
	plan->has_unread_code = true;
}

u32 plan__code_flags(const struct plan *plan)
{
	u32 flags = process__libc(plan->process) == LIBC_GLIBC ? 0 : GATE_LOADER_MAPS;

	if (plan->trusts_jit)
		return flags | GATE_TRUSTS_CODE;
	return flags | (plan->has_unread_code ? GATE_UNREAD_CODE : 0) |
	       (plan->has_known_code ? GATE_WRITABLE_CODE : 0) |
	       (plan->awaits_filter ? GATE_AWAITS_FILTER : 0) |
	       (process__flush_shows_code(plan->process) ? GATE_FLUSH_SHOWS_CODE : 0);
}

static int check_generated_code(struct plan *plan)
{
	const struct process *process = plan->process;
	enum code_verdict verdict = process__judge_generated(process);

	if (verdict == CODE_MAY_SANDBOX && fears_sandbox(plan))
		return log_error(EPERM, "process %d has generated a system call that could enter seccomp unseen\n"
				 WAY_OUT, process->pid);
	plan->awaits_filter = awaits_filter(plan);
	if (process__may_have_flushed(process))
		verdict = max(verdict, process__judge_writable(process));
	if (verdict == CODE_HARMLESS)
		return 0;
	if (plan->awaits_filter)
		return log_error(EPERM, "process %d seems about to enter seccomp, and could do so unseen from the code that it generates\n"
				 "attach once it is in its filter; or if that code makes no system call, use --trust-jit",
				 process->pid);
	plan->has_known_code = verdict == CODE_KNOWN;
	if (!plan->has_known_code)
		plan__note_unread_code(plan);
	return 0;
}

int plan__judge_watches(struct plan *plan, bool written)
{
	int err = check_go(plan) ?: plan->late || plan->trusts_jit ? 0 : check_generated_code(plan);

	for (size_t i = 0; i < plan->nr_hooks && !err; i++) {
		if (plan->hooks[i].watch && (plan->hooks[i].skipped || !written))
			err = make_up_for(plan, &plan->hooks[i]);
	}
	for (size_t i = 0; i < plan->nr_watches && !err; i++) {
		if (plan->watches[i].skipped || !written)
			err = make_up_for(plan, &plan->watches[i]);
	}
	return err;
}
