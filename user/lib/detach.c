// SPDX-License-Identifier: GPL-2.0
#include "inject/recover.h"
#include "inject/release.h"
#include "lib/job.h"
#include "plan/plan.h"
#include "ptrace/seccomp.h"
#include "record/handover.h"
#include "sites/sources.h"
#include "util/log.h"
#include "util/text.h"

static int detach(struct process *process, bool ignore_seccomp)
{
	bool has_guards = false;
	struct backend *backend;
	int restored = check_architecture(process);

	if (restored)
		return restored;
	if (recover__needed(process)) {
		/* The lock ends with this program. */
		restored = min(lock_process(process->pid), 0) ?:
			   backend__open(process, BACKEND_AUTO, &backend);
		if (restored)
			return restored;
		if (!ignore_seccomp)
			restored = seccomp__check(process, backend->ops->callers & CALLS_PTRACE);
		restored = restored ?: recover(process, backend);
		if (restored >= 0) {
			release_unneeded(backend);
			report_guards(backend);
		}
		has_guards = backend->has_guards;
		backend->ops->close(backend);
	}
	if (restored > 0)
		log_info("removed %d hook%s from process %d", restored, plural(restored),
			 process->pid);
	else if (!restored && !has_guards)
		log_info("process %d has no hooks", process->pid);
	return min(restored, 0);
}

static int open_and_detach(const void *given, const struct sledtrace_io *io)
{
	const struct sledtrace_detach_opts *opts = given;
	struct process *process = NULL;
	int err;

	if (opts->pid <= 0)
		return option_error("name the process with -p PID");
	if (handover__needed(opts->pid))
		return handover__exec(io->argv);
	err = process__open(opts->pid, &process) ?: detach(process, opts->ignore_seccomp);
	process__close(process);
	return err;
}

DEFINE_JOB(detach, open_and_detach);
