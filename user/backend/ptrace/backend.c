// SPDX-License-Identifier: GPL-2.0
/*
 * The back end that needs no module. It is attached only during an operation:
 * one thread is held to map memory, and all of them to change code or while the
 * target has a descriptor of ours, which another thread could replace or inherit.
 */
#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/sandbox.h"
#include "backend/backend.h"
#include "backend/ptrace/area.h"
#include "backend/ptrace/busy.h"
#include "backend/ptrace/listener.h"
#include "backend/ptrace/mappings.h"
#include "backend/ptrace/sharers.h"
#include "ptrace/memory.h"
#include "ptrace/seccomp.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

struct patch_set {
	struct sledtrace_patch *patches;
	u32 count;
};

struct ptrace_backend {
	struct backend base;
	int mem_fd;
	struct listener listener;
	struct patch_set *sets;
	size_t nr_sets;
	bool shared;		/* the target has the rings */
	bool started;
	u64 stall_ns;
};

#define to_ptrace(backend) container_of(backend, struct ptrace_backend, base)

static int failed(const struct ptrace_backend *self, int err, const char *action)
{
	if (err == -ENOEXEC)
		return log_error(ENOEXEC, "cannot %s process %d: its code has no spare bytes\n"
				 "use the module", action, self->base.pid);
	if (err == -ECANCELED)
		return log_error(EPERM, "process %d entered a seccomp filter during the attach\n"
				 "try again", self->base.pid);
	return ptrace_failed(self->base.process, err, action);
}

struct borrow_job {
	u64 seccomp_extent;
	int (*work)(struct borrow *borrow, void *argument);
	void *argument;
};

static int borrow_any(struct hold *hold, void *argument)
{
	const struct borrow_job *job = argument;
	struct tracee *thread = hold__any(hold);
	struct borrow borrow;
	int fd, err;

	/* Only now can it no longer enter a filter that has not been checked. */
	if (seccomp__thread_extent(thread->tid) > job->seccomp_extent)
		return -ECANCELED;
	fd = tracee__open_memory(thread);
	if (fd < 0)
		return fd;
	err = borrow__begin(&borrow, thread, fd) ?: job->work(&borrow, job->argument);
	err = borrow__end(&borrow) ?: err;
	close(fd);
	return err;
}

/* Runs @work with one thread borrowed. */
static int with_thread(struct ptrace_backend *self, enum hold_scope scope,
		       int (*work)(struct borrow *borrow, void *argument), void *argument)
{
	struct borrow_job job = { self->base.seccomp_extent, work, argument };

	return hold__run(self->base.process, scope, borrow_any, &job, &self->stall_ns);
}

struct map_job {
	const struct sledtrace_mapping *mappings;
	u32 count;
	bool fills;
};

static int map_all(struct borrow *borrow, void *argument)
{
	const struct map_job *job = argument;

	return mappings__make(borrow, job->mappings, job->count) ?:
	       job->fills ? mappings__fill(borrow->mem_fd, job->mappings, job->count) : 0;
}

/* Writing the contents takes longest, so the thread is let go first where the kernel allows that. */
static int ptrace_map(struct backend *backend, const struct sledtrace_mapping *mappings, u32 count)
{
	struct ptrace_backend *self = to_ptrace(backend);
	struct map_job job = { mappings, count, only_tracer_writes_code() };
	int err = 0;

	if (job.fills || mappings->kind != SLEDTRACE_MAP_REFILL)
		err = with_thread(self, HOLD_ONE, map_all, &job);
	if (!err && !job.fills)
		err = mappings__fill(self->mem_fd, mappings, count);
	return err == -EEXIST ? err : failed(self, err, "map code into");
}

struct share_job {
	const struct sledtrace_rings *rings;
	void *view;
};

static int share(struct borrow *borrow, void *argument)
{
	const struct share_job *job = argument;

	return area__share(borrow, job->rings, job->view);
}

static int ptrace_share_rings(struct backend *backend, const struct sledtrace_rings *rings)
{
	struct ptrace_backend *self = to_ptrace(backend);
	int err = backend__reserve_area(backend, rings) ?:
		  with_thread(self, HOLD_ALL, share, &(struct share_job){ rings, backend->area });

	self->shared = !err;
	err = err ?: listener__start(&self->listener, backend->area,
				     rings->flags & SLEDTRACE_RINGS_NO_WAIT, backend->wake_fd);
	return failed(self, err, "map rings into");
}

static void remember(struct ptrace_backend *self, const struct sledtrace_patch *patches, u32 count)
{
	struct patch_set set = {};

	for (u32 i = 0; i < count; i++) {
		if (!(patches[i].flags & SLEDTRACE_PATCH_BUSY))
			*array_append(set.patches, set.count) = patches[i];
	}
	if (set.count)
		*array_append(self->sets, self->nr_sets) = set;
}

struct patch_job {
	struct ptrace_backend *self;
	int (*work)(struct hold *hold, const struct patch_job *job);
	struct patch_set set;
	struct sharers sharers;
};

static int hold_sharers_too(struct hold *hold, void *argument)
{
	struct patch_job *job = argument;
	int err = sharers__hold(&job->sharers) ?: job->work(hold, job);

	sharers__release(&job->sharers);
	return err;
}

/* Runs &patch_job.work while nothing can run the target's code. */
static int run_patch_job(struct patch_job *job, u64 *stall_ns)
{
	int err;

	sharers__find(&job->sharers, &job->self->base);
	err = hold__run(job->self->base.process, HOLD_ALL, hold_sharers_too, job, stall_ns);
	sharers__free(&job->sharers);
	return err;
}

static int patch_held(const struct hold *hold, const struct sledtrace_patch *patches, u32 count,
		      bool undo)
{
	int fd = tracee__open_memory(hold__any(hold)), err;

	if (fd < 0)
		return fd;
	err = memory__patch(fd, patches, count, undo);
	close(fd);
	return err;
}

static int write_patches(struct hold *hold, const struct patch_job *job)
{
	struct sledtrace_patch *patches = job->set.patches;
	u32 count = job->set.count;
	int err = mark_busy_patches(hold, patches, count);

	for (size_t i = 0; i < job->sharers.nr_holds && !err; i++) {
		if (hold__any(&job->sharers.holds[i]))
			err = mark_busy_patches(&job->sharers.holds[i], patches, count);
	}
	if (err)
		return err;
	for (u32 i = 0; i < count && backend__has_new_notice(&job->self->base); i++) {
		if (patches[i].flags & SLEDTRACE_PATCH_UNLESS_NOTICE)
			patches[i].flags |= SLEDTRACE_PATCH_BUSY;
	}
	err = patch_held(hold, patches, count, false);
	if (err)
		patch_held(hold, patches, count, true);
	return err;
}

static int ptrace_patch(struct backend *backend, struct sledtrace_patch *patches, u32 count)
{
	struct ptrace_backend *self = to_ptrace(backend);
	struct patch_job job = { .self = self, .work = write_patches, .set = { patches, count } };
	int err;

	prepare_to_mark_busy(self->base.process, patches, count);
	memory__prepare_patches(self->base.process, self->mem_fd, patches, count);
	err = run_patch_job(&job, &self->stall_ns);
	if (err == -ESTALE && !process__is_gone(self->base.process))
		return log_error(ESTALE, "the code of process %d changed during the attach\n"
				 "it is as it was; try again", backend->pid);
	if (!err)
		remember(self, patches, count);
	return failed(self, err, "patch");
}

static int ptrace_forget(struct backend *backend, u64 address, u64 size)
{
	struct ptrace_backend *self = to_ptrace(backend);
	size_t nr_sets = self->nr_sets;

	self->nr_sets = 0;
	for (size_t i = 0; i < nr_sets; i++) {
		struct patch_set set = self->sets[i];
		u32 kept = 0;

		for (u32 j = 0; j < set.count; j++) {
			if (set.patches[j].address - address >= size)
				set.patches[kept++] = set.patches[j];
		}
		if (kept)
			self->sets[self->nr_sets++] = (struct patch_set){ set.patches, kept };
		else
			free(set.patches);
	}
	return 0;
}

struct handler_job {
	u32 signals;
	unsigned long *handlers;
};

static int ask_for_handlers(struct borrow *borrow, void *argument)
{
	const struct handler_job *job = argument;
	unsigned long action = borrow__scratch(borrow);
	int err = 0;

	for (u32 signals = job->signals; signals && !err; signals &= signals - 1) {
		int signal = __builtin_ctz(signals);

		err = call_error(borrow__call(borrow, __NR_rt_sigaction, signal, 0, action, sizeof(u64))) ?:
		      process__read(borrow->thread->process, action, &job->handlers[signal],
				    sizeof(*job->handlers));
	}
	return err;
}

static int ptrace_get_handlers(struct backend *backend, u32 signals, unsigned long handlers[32])
{
	if ((backend->denied & DENIED_SIGACTION) && seccomp__extent(backend->process))
		return -EPERM;
	return with_thread(to_ptrace(backend), HOLD_ONE, ask_for_handlers,
			   &(struct handler_job){ signals, handlers });
}

static int ptrace_start(struct backend *backend, const struct sledtrace_start *start)
{
	struct ptrace_backend *self = to_ptrace(backend);

	self->started = true;
	return failed(self, gate__open(self->mem_fd, start), "start tracing");
}

static void ptrace_wait(struct backend *backend, u64 timeout_ns)
{
	listener__wait(&to_ptrace(backend)->listener, timeout_ns);
}

static bool ptrace_doze(struct backend *backend, bool asleep)
{
	return listener__doze(&to_ptrace(backend)->listener, asleep);
}

static void ptrace_progress(struct backend *backend)
{
	listener__progress(&to_ptrace(backend)->listener);
}

static int ptrace_status(struct backend *backend, struct sledtrace_status *status)
{
	struct ptrace_backend *self = to_ptrace(backend);

	*status = (struct sledtrace_status){
		.stall_ns = self->stall_ns,
		.flags = process__is_gone(self->base.process) ? SLEDTRACE_STATUS_GONE : 0,
	};
	return 0;
}

struct release_job {
	struct ptrace_backend *self;
	const struct sledtrace_release *releases;
	u32 count;
};

/* Only while all threads are held do the mappings show every ring, even one that is half made. */
static int release_all(struct borrow *borrow, void *argument)
{
	const struct release_job *job = argument;
	struct backend *backend = &job->self->base;
	int err = mappings__release(borrow, job->releases, job->count);

	if (err || !job->self->shared)
		return err;
	return process__refresh(backend->process) ?
	       area__unshare(borrow, backend->process, &backend->runtime) : -ESRCH;
}

static int ptrace_release(struct backend *backend, const struct sledtrace_release *releases, u32 count)
{
	struct release_job job = { to_ptrace(backend), releases, count };

	return count || job.self->shared ? with_thread(job.self, HOLD_ALL, release_all, &job) : 0;
}

static int restore_code(struct hold *hold, const struct patch_job *job)
{
	const struct ptrace_backend *self = job->self;

	for (size_t i = self->nr_sets; i--;)
		patch_held(hold, self->sets[i].patches, self->sets[i].count, true);
	return 0;
}

/* The target may have unmapped what was ours, and have data of its own there by now. */
static bool target_has(const struct ptrace_backend *self, const u32 *address, u32 expected)
{
	u32 found;

	return !process__read(self->base.process, (unsigned long)address, &found, sizeof(found)) &&
	       found == expected;
}

static bool target_has_rings(struct ptrace_backend *self)
{
	struct backend *backend = &self->base;

	WRITE_ONCE(doorbell_of(backend->area)->heartbeat, backend->session);
	return target_has(self, &doorbell_of(backend->runtime.area)->heartbeat, backend->session);
}

static void ptrace_stop(struct backend *backend)
{
	struct ptrace_backend *self = to_ptrace(backend);
	struct sandbox *sandbox = self->shared ? sandbox_of(backend->area) : NULL;
	int err = 0;

	/* A filter that came during the recording was checked as it came. A later one will not be. */
	if (self->started && backend->seccomp_extent != ~0ULL)
		backend->seccomp_extent = seccomp__extent(backend->process);
	if (sandbox) {
		__atomic_store_n(&sandbox->removing, 1, __ATOMIC_SEQ_CST);
		if (target_has(self, &backend->runtime.gate->whole_session, backend->session))
			gate__close(self->mem_fd, &backend->runtime);
		/* Even stopping a thread could make it break the rules of that filter. */
		err = sandbox_was_entered(backend->area) ? -EPERM : 0;
	}
	listener__stop(&self->listener);
	if (self->nr_sets && !err && !process__is_gone(self->base.process))
		err = run_patch_job(&(struct patch_job){ .self = self, .work = restore_code },
				    NULL);
	if (self->shared && !err && target_has_rings(self)) {
		backend->stop_steps->recall_returns(backend);
		backend->stop_steps->remove_guards(backend);
		err = backend->stop_steps->release_unneeded(backend);
	}
	if (err && err != -ESRCH && !process__is_gone(self->base.process)) {
		if (err != -ECANCELED && (!sandbox || !sandbox_was_entered(backend->area)))
			failed(self, err, "restore");
		log_info("its hooks are off; remove them with 'sledtrace detach -p %d'", backend->pid);
	}
	if (sandbox)
		WRITE_ONCE(sandbox->removing, 0);

	while (self->nr_sets)
		free(self->sets[--self->nr_sets].patches);
	self->started = false;
	self->shared = false;
}

static void ptrace_close(struct backend *backend)
{
	struct ptrace_backend *self = to_ptrace(backend);

	ptrace_stop(backend);
	backend__release_area(backend);
	close(self->mem_fd);
	free(self->sets);
	free(self);
}

static const struct backend_ops ptrace_ops = {
	.name = "ptrace",
	.doorbell = DOORBELL_FUTEX,
	.callers = CALLS_PTRACE | CALLS_FUTEX_BELL,
	.retry_pause_us = 5000,
	.map = ptrace_map,
	.share_rings = ptrace_share_rings,
	.patch = ptrace_patch,
	.forget = ptrace_forget,
	.get_handlers = ptrace_get_handlers,
	.start = ptrace_start,
	.wait = ptrace_wait,
	.doze = ptrace_doze,
	.progress = ptrace_progress,
	.status = ptrace_status,
	.release = ptrace_release,
	.stop = ptrace_stop,
	.close = ptrace_close,
};

/* Even, where the module's are odd, and unlike that of any earlier recording. */
static u32 random_session(void)
{
	u32 random;

	memcpy(&random, (const void *)getauxval(AT_RANDOM), sizeof(random));
	return ((random ^ (u32)now_ns()) & ~1U) ?: 2;
}

int ptrace_backend__open(struct process *process, struct backend **backend)
{
	struct ptrace_backend *self;
	int fd = memory__open(process);

	if (fd < 0)
		return ptrace_failed(process, fd, "write to");
	self = zalloc(1, sizeof(*self));
	self->base = (struct backend){
		.ops = &ptrace_ops,
		.process = process,
		.pid = process->pid,
		.session = random_session(),
		.seccomp_extent = ~0ULL,
		.event_fd = -1,
		.wake_fd = -1,
		.gate_flags = kernel_wipes_on_fork() ? 0 : GATE_SURVIVES_FORK,
		.needs_whole_pages = only_tracer_writes_code(),
	};
	self->mem_fd = fd;
	*backend = &self->base;
	return 0;
}

int ptrace_backend__reclaim(struct process *process, const struct runtime *runtime)
{
	const struct mapping *rings = process__mapping_at(process, (unsigned long)runtime->area);
	struct ptrace_backend self = {
		.base = { .process = process, .pid = process->pid, .seccomp_extent = ~0ULL,
			  .runtime = *runtime },
		.shared = (rings && rings->shared) || area__has_stray_segment(process, runtime),
	};
	int err;

	self.mem_fd = memory__open(process);
	if (self.mem_fd < 0)
		return ptrace_failed(process, self.mem_fd, "write to");
	err = gate__close(self.mem_fd, runtime) ?: ptrace_release(&self.base, NULL, 0);
	close(self.mem_fd);
	return failed(&self, err, "restore");
}
