// SPDX-License-Identifier: GPL-2.0
/* What is done in place of a watch that could not be placed. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <unistd.h>

#include "elf/file.h"
#include "elf/linkage.h"
#include "plan/generated.h"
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

/* Most libraries map nothing, and need not be read. A container's filter is ours too. */
bool plan__fears_generated_code(const struct plan *plan)
{
	const struct process *process = plan->process;

	for (size_t i = 0; i < process->nr_objects && !plan->late; i++) {
		const struct image *image = process->objects[i].image;

		if ((image__uses(image, "mmap") || image__uses(image, "mmap64") ||
		     image__uses(image, "mprotect")) &&
		    (!i || image__uses(image, "prctl")) && holds_filter(image))
			return fears_sandbox(plan) && process__sets_code_apart(process) &&
			       count_filters(process->live_tid) <= count_filters(getpid());
	}
	return false;
}

static bool hides_sandbox(const struct plan *plan, const struct hook *hook)
{
	return (hook->syscalls & SANDBOX_SYSCALLS) && fears_sandbox(plan) &&
	       (!hook->is_guess || hints_at_sandbox(hook->object->image));
}

static bool is_guard(const struct hook *hook)
{
	u32 watch = hook->watch & (WATCH_KIND | WATCH_MAY_DIVERT);

	return watch == WATCH_READER || watch == WATCH_PROFILER;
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
	} else if (is_guard(hook) || hook__intercepts_walker(hook)) {
		plan->pad_problem = plan->pad_problem ?:
			str_format("%s minds return addresses, and cannot be watched: %s", what,
				   reason);
	} else if (hook__intercepts_faults(hook)) {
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

static int check_generated_code(struct plan *plan)
{
	const struct process *process = plan->process;
	bool has_syscall = process__has_generated_syscall(process);

	if ((has_syscall || process__has_writable_code(process)) &&
	    plan__fears_generated_code(plan))
		return log_error(EPERM, "process %d holds a seccomp filter, and could enter it unseen from the code that it generates\n"
				 "attach once it is in its filter, or use --ignore-seccomp",
				 process->pid);
	if (has_syscall && !plan->has_twins)
		log_warn("cannot watch a system call in generated code, so hooks are slower, and ask the kernel which thread they are in");
	plan->has_twins |= has_syscall;
	return 0;
}

int plan__judge_watches(struct plan *plan, bool written)
{
	int err = check_go(plan) ?: plan->late ? 0 : check_generated_code(plan);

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
