// SPDX-License-Identifier: GPL-2.0
/*
 * The back end that needs no module. It is attached only during an operation:
 * one thread is held to map memory, and all of them to change code or while the
 * target has a descriptor of ours, which another thread could replace or inherit.
 */
#include <errno.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attach/backend.h"
#include "attach/ptrace/area.h"
#include "attach/ptrace/busy.h"
#include "attach/ptrace/listener.h"
#include "attach/ptrace/memory.h"
#include "attach/seccomp.h"
#include "runtime/sandbox.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"

struct patch_set {
	struct sledtrace_patch *patches;
	u32 count;
};

struct ptrace_backend {
	struct backend base;
	const struct process *process;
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
	return ptrace_failed(self->process, err, action);
}

struct borrow_job {
	int mem_fd;
	u64 seccomp_extent;
	int (*work)(struct borrow *borrow, void *argument);
	void *argument;
};

static int borrow_any(struct hold *hold, void *argument)
{
	const struct borrow_job *job = argument;
	struct tracee *thread = hold__any(hold);
	struct borrow borrow;
	int err;

	/* Only now can it no longer enter a filter that has not been checked. */
	if (seccomp__thread_extent(thread->tid) > job->seccomp_extent)
		return -ECANCELED;
	err = borrow__begin(&borrow, thread, job->mem_fd) ?: job->work(&borrow, job->argument);
	return borrow__end(&borrow) ?: err;
}

/* Runs @work with one thread borrowed. */
static int with_thread(struct ptrace_backend *self, enum hold_scope scope,
		       int (*work)(struct borrow *borrow, void *argument), void *argument)
{
	struct borrow_job job = { self->mem_fd, self->base.seccomp_extent, work, argument };

	return hold__run(self->process, scope, borrow_any, &job, &self->stall_ns);
}

/* Kernels before 4.17 ignore MAP_FIXED_NOREPLACE, and take the address as a wish. */
static int map_one(struct borrow *borrow, const struct sledtrace_mapping *mapping)
{
	static const int protections[] = {
		[SLEDTRACE_MAP_CODE] = PROT_READ | PROT_EXEC,
		[SLEDTRACE_MAP_DATA] = PROT_READ | PROT_WRITE,
		[SLEDTRACE_MAP_UNSHARED_DATA] = PROT_READ | PROT_WRITE,
		[SLEDTRACE_MAP_RESERVED] = PROT_NONE,
	};
	long address = borrow__call(borrow, NR_MMAP, mapping->address, mapping->size,
				    protections[mapping->kind],
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE,
				    -1);
	int err = 0;

	if (call_error(address))
		return (int)address;
	if ((unsigned long)address != mapping->address)
		err = -EEXIST;
	else if (mapping->kind == SLEDTRACE_MAP_UNSHARED_DATA && kernel_wipes_on_fork())
		err = (int)borrow__call(borrow, __NR_madvise, address, mapping->size, MADV_WIPEONFORK);
	if (err)
		borrow__call(borrow, __NR_munmap, address, mapping->size);
	return err;
}

struct map_job {
	const struct sledtrace_mapping *mappings;
	u32 count;
};

static int map_all(struct borrow *borrow, void *argument)
{
	const struct map_job *job = argument;

	for (u32 i = 0; i < job->count; i++) {
		int err = map_one(borrow, &job->mappings[i]);

		if (!err)
			continue;
		while (i--)
			borrow__call(borrow, __NR_munmap, job->mappings[i].address,
				     job->mappings[i].size);
		return err;
	}
	return 0;
}

static int write_part(int fd, const struct sledtrace_mapping *mapping, size_t from, size_t end)
{
	const u8 *data = (const u8 *)(unsigned long)mapping->data;

	end = min(end, (size_t)mapping->data_size);
	return from < end ? memory__write(fd, mapping->address + from, data + from, end - from) : 0;
}

/* Landmarks go last, so that the next tracer never finds what we did not live to finish. */
static int ptrace_map(struct backend *backend, const struct sledtrace_mapping *mappings, u32 count)
{
	struct ptrace_backend *self = to_ptrace(backend);
	int err = with_thread(self, HOLD_ONE, map_all, &(struct map_job){ mappings, count });

	for (u32 i = 0; i < count && !err; i++)
		err = write_part(self->mem_fd, &mappings[i], sizeof(struct landmark), SIZE_MAX);
	for (u32 i = 0; i < count && !err; i++)
		err = write_part(self->mem_fd, &mappings[i], 0, sizeof(struct landmark));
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
	struct patch_set set;
};

static int write_patches(struct hold *hold, void *argument)
{
	const struct patch_job *job = argument;
	struct sledtrace_patch *patches = job->set.patches;
	u32 count = job->set.count;
	int err = mark_busy_patches(hold, patches, count);

	if (err)
		return err;
	for (u32 i = 0; i < count && backend__has_new_notice(&job->self->base); i++) {
		if (patches[i].flags & SLEDTRACE_PATCH_UNLESS_NOTICE)
			patches[i].flags |= SLEDTRACE_PATCH_BUSY;
	}
	err = memory__patch(job->self->mem_fd, patches, count, false);
	if (err)
		memory__patch(job->self->mem_fd, patches, count, true);
	return err;
}

static int ptrace_patch(struct backend *backend, struct sledtrace_patch *patches, u32 count)
{
	struct ptrace_backend *self = to_ptrace(backend);
	int err;

	memory__prepare_patches(self->mem_fd, patches, count);
	err = hold__run(self->process, HOLD_ALL, write_patches,
			&(struct patch_job){ self, { patches, count } }, &self->stall_ns);
	if (err == -ESTALE && !process__is_gone(self->process))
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
		.flags = process__is_gone(self->process) ? SLEDTRACE_STATUS_GONE : 0,
	};
	return 0;
}

static int unshare_area(struct borrow *borrow, void *runtime)
{
	return area__unshare(borrow, runtime);
}

static int restore_code(struct hold *hold __maybe_unused, void *argument)
{
	const struct ptrace_backend *self = argument;

	for (size_t i = self->nr_sets; i--;)
		memory__patch(self->mem_fd, self->sets[i].patches, self->sets[i].count, true);
	return 0;
}

/* The target may have unmapped what was ours, and have data of its own there by now. */
static bool target_has(const struct ptrace_backend *self, const u32 *address, u32 expected)
{
	u32 found;

	return !process__read(self->process, (unsigned long)address, &found, sizeof(found)) &&
	       found == expected;
}

static bool target_has_rings(struct ptrace_backend *self)
{
	struct backend *backend = &self->base;

	WRITE_ONCE(bell_of(backend->area)->heartbeat, backend->session);
	return target_has(self, &bell_of(backend->runtime.area)->heartbeat, backend->session);
}

static void ptrace_stop(struct backend *backend)
{
	struct ptrace_backend *self = to_ptrace(backend);
	struct sandbox *sandbox = self->shared ? sandbox_of(backend->area) : NULL;
	int err = 0;

	if (sandbox) {
		__atomic_store_n(&sandbox->removing, 1, __ATOMIC_SEQ_CST);
		if (target_has(self, &backend->runtime.gate->whole_session, backend->session))
			gate__close(self->mem_fd, &backend->runtime);
		/* Even stopping a thread could make it break the rules of that filter. */
		err = sandbox_was_entered(backend->area) ? -EPERM : 0;
	}
	listener__stop(&self->listener);
	/* A filter that came during the recording was checked as it came. */
	if (self->started)
		backend->seccomp_extent = ~0ULL;
	if (self->nr_sets && !err && !process__is_gone(self->process))
		err = hold__run(self->process, HOLD_ALL, restore_code, self, NULL);
	if (self->shared && !err && target_has_rings(self))
		err = with_thread(self, HOLD_ONE, unshare_area, &backend->runtime);
	if (err && err != -ESRCH && !process__is_gone(self->process)) {
		if (!sandbox || !sandbox_was_entered(backend->area))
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
	.start = ptrace_start,
	.wait = ptrace_wait,
	.doze = ptrace_doze,
	.progress = ptrace_progress,
	.status = ptrace_status,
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

int ptrace_backend__open(const struct process *process, struct backend **backend)
{
	struct ptrace_backend *self;
	int fd = memory__open(process);

	if (fd < 0)
		return ptrace_failed(process, fd, "write to");
	self = zalloc(1, sizeof(*self));
	self->base = (struct backend){
		.ops = &ptrace_ops,
		.pid = process->pid,
		.session = random_session(),
		.seccomp_extent = ~0ULL,
		.event_fd = -1,
		.wake_fd = -1,
		.gate_flags = kernel_wipes_on_fork() ? 0 : GATE_SURVIVES_FORK,
	};
	self->process = process;
	self->mem_fd = fd;
	*backend = &self->base;
	return 0;
}

int ptrace_backend__reclaim(const struct process *process, const struct runtime *runtime)
{
	const struct mapping *rings = process__mapping_at(process, (unsigned long)runtime->area);
	struct ptrace_backend self = {
		.base = { .pid = process->pid, .seccomp_extent = ~0ULL }, .process = process,
	};
	int err;

	self.mem_fd = memory__open(process);
	if (self.mem_fd < 0)
		return ptrace_failed(process, self.mem_fd, "write to");
	err = gate__close(self.mem_fd, runtime);
	if (!err && rings && rings->shared)
		err = with_thread(&self, HOLD_ONE, unshare_area, (void *)runtime);
	close(self.mem_fd);
	return failed(&self, err, "restore");
}
