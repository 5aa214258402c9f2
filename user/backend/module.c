// SPDX-License-Identifier: GPL-2.0
/* The back end that asks /dev/sledtrace. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/layout.h"
#include "backend/backend.h"
#include "backend/signal-frames.h"
#include "inside.h"
#include "proc/procfs.h"
#include "ptrace/memory.h"
#include "ptrace/seccomp.h"
#include "ptrace/stalls.h"
#include "util/alloc.h"
#include "util/log.h"

static int request(const struct backend *backend, unsigned long command, const void *argument)
{
	return ioctl(backend->event_fd, command, argument) ? -errno : 0;
}

static int failed(const struct backend *backend, int err, const char *action)
{
	if (err == -ESRCH)
		return log_error(ESRCH, "process %d exited or called exec during the attach",
				 backend->pid);
	if (err)
		return log_error(-err, "cannot %s process %d: %s", action, backend->pid,
				 strerror(-err));
	return 0;
}

static int module_map(struct backend *backend, const struct sledtrace_mapping *mappings, u32 count)
{
	struct sledtrace_map map = { .mappings = (unsigned long)mappings, .count = count };
	int err = request(backend, SLEDTRACE_IOC_MAP, &map);

	return err == -EEXIST ? err : failed(backend, err, "map code into");
}

/*
 * It only serves the user's own BPF programs, and a module that lacks it has no tracepoint for
 * those.
 */
static void module_set_clock(struct backend *backend, u64 hz)
{
	u64 scale = hz ? ((NSEC_PER_SEC << SLEDTRACE_CLOCK_SHIFT) + hz / 2) / hz : 0;

	request(backend, SLEDTRACE_IOC_CLOCK, &scale);
}

static bool await_real_time(struct sentinel *sentinel)
{
	const struct backend *backend = container_of(sentinel, struct backend, sentinel);
	struct pollfd file = { .fd = backend->event_fd, .events = POLLPRI };

	while (poll(&file, 1, -1) < 0 && errno == EINTR)
		;
	return file.revents & POLLPRI;
}

static int module_share_rings(struct backend *backend, const struct sledtrace_rings *rings)
{
	int err = request(backend, SLEDTRACE_IOC_RINGS, rings);

	if (err)
		return failed(backend, err, "map rings into");
	err = backend__reserve_area(backend, rings);
	if (!err && mmap(backend->area, backend__area_size(backend), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED, backend->event_fd, 0) == MAP_FAILED)
		err = -errno;
	if (!err)
		sentinel__start(&backend->sentinel, await_real_time);
	return failed(backend, err, "see the rings of");
}

/* They hold every process. */
static void note_pauses(const struct backend *backend)
{
	struct sledtrace_pauses pauses = {};

	request(backend, SLEDTRACE_IOC_PAUSES, &pauses);
	for (u32 i = 0; i < pauses.count; i++)
		stalls__add((struct stall){ pauses.all[i].start_ns, pauses.all[i].end_ns, 0, 0 });
}

static int module_patch(struct backend *backend, struct sledtrace_patch *patches, u32 count)
{
	struct sledtrace_patches set = { .patches = (unsigned long)patches, .count = count };
	int err;

	if (has_inner(patches, count))
		signal_frames__mark_busy(backend->process, patches, count);
	err = request(backend, SLEDTRACE_IOC_PATCH, &set);
	note_pauses(backend);
	if (err == -ESTALE || err == -EFAULT)
		return log_error(ESTALE, "the code of process %d changed during the attach\n"
				 "it is as it was; try again", backend->pid);
	return failed(backend, err, "patch");
}

static int module_forget(struct backend *backend, u64 address, u64 size)
{
	return request(backend, SLEDTRACE_IOC_FORGET, &(struct sledtrace_range){ address, size });
}

static int module_get_handlers(struct backend *backend, u32 signals, unsigned long handlers[32])
{
	int err = 0;

	for (; signals && !err; signals &= signals - 1) {
		struct sledtrace_action action = { .signal = __builtin_ctz(signals) };

		err = request(backend, SLEDTRACE_IOC_ACTION, &action);
		handlers[action.signal] = action.handler;
	}
	return err;
}

static int module_start(struct backend *backend, const struct sledtrace_start *start)
{
	return failed(backend, request(backend, SLEDTRACE_IOC_START, start), "start tracing");
}

static void module_progress(struct backend *backend)
{
	request(backend, SLEDTRACE_IOC_PROGRESS, NULL);
}

static int module_flush(struct backend *backend)
{
	int err = request(backend, SLEDTRACE_IOC_FLUSH, NULL);

	return err == -ENOSPC ? err : failed(backend, err, "drain the rings of");
}

static int module_status(struct backend *backend, struct sledtrace_status *status)
{
	return failed(backend, request(backend, SLEDTRACE_IOC_STATUS, status), "look at");
}

static int module_release(struct backend *backend, const struct sledtrace_release *releases, u32 count)
{
	struct sledtrace_releases set = { .releases = (unsigned long)releases, .count = count };

	return count ? request(backend, SLEDTRACE_IOC_RELEASE, &set) : 0;
}

/* The module patches nothing once it has stopped, so the gate is closed ahead of it. */
static void recall_before_stop(struct backend *backend)
{
	int fd = backend->area ? memory__open(backend->process) : -1;
	u32 session = 0;

	if (fd < 0)
		return;
	process__read(backend->process, (unsigned long)&backend->runtime.gate->session, &session,
		      sizeof(session));
	if (session == backend->session && !gate__close(fd, &backend->runtime))
		backend->stop_steps->recall_returns(backend);
	close(fd);
}

static void module_stop(struct backend *backend)
{
	recall_before_stop(backend);
	if (backend->stop_steps)
		backend->stop_steps->remove_guards(backend);
	request(backend, SLEDTRACE_IOC_STOP, NULL);
	sentinel__end(&backend->sentinel);
	note_pauses(backend);
	if (backend->stop_steps)
		backend->stop_steps->release_unneeded(backend);
}

static void module_close(struct backend *backend)
{
	/* An attach that has failed may have left some. */
	if (backend->stop_steps)
		backend->stop_steps->remove_guards(backend);
	if (backend->sentinel.started)
		request(backend, SLEDTRACE_IOC_STOP, NULL);
	sentinel__end(&backend->sentinel);
	backend__release_area(backend);
	close(backend->event_fd);
	free(backend);
}

static const struct backend_ops module_ops = {
	.name = "module",
	.doorbell = DOORBELL_MODULE,
	.callers = CALLS_MODULE_BELL,
	.retry_pause_us = 2000,
	.map = module_map,
	.set_clock = module_set_clock,
	.share_rings = module_share_rings,
	.patch = module_patch,
	.forget = module_forget,
	.get_handlers = module_get_handlers,
	.start = module_start,
	.progress = module_progress,
	.flush = module_flush,
	.status = module_status,
	.release = module_release,
	.stop = module_stop,
	.close = module_close,
};

static int try_device(u32 *version)
{
	int fd = open(SLEDTRACE_DEVICE, O_RDWR | O_CLOEXEC);

	*version = 0;
	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return -ENODEV;
	if (fd < 0)
		return errno == EACCES ? -EPERM : -errno;
	if (!ioctl(fd, SLEDTRACE_IOC_VERSION, version) && *version == SLEDTRACE_ABI_VERSION)
		return fd;
	close(fd);
	return -EPROTO;
}

/* The recorder may have died in the midst of changing any list, so this goes by the descriptors. */
void module__stop_all(void)
{
	struct stat device, file;

	if (stat(SLEDTRACE_DEVICE, &device))
		return;
	for (int fd = (int)procfs_status(getpid(), "FDSize", 0); fd--;) {
		if (!fstat(fd, &file) && S_ISCHR(file.st_mode) && file.st_rdev == device.st_rdev)
			ioctl(fd, SLEDTRACE_IOC_STOP, NULL);
	}
}

int module__probe(void)
{
	u32 version;
	int fd = try_device(&version);

	return fd < 0 ? fd : close(fd);
}

const char *module__problem(int err)
{
	return err == -EPERM ? "no permission to open " SLEDTRACE_DEVICE :
			       "the sledtrace module is not loaded: there is no " SLEDTRACE_DEVICE;
}

const char *module__advice(int err)
{
	return err == -EPERM ?
	       "run as root, or with CAP_SYS_PTRACE and access to " SLEDTRACE_DEVICE :
			       "load it with 'insmod sledtrace.ko'";
}

static int open_device(void)
{
	u32 version;
	int fd = try_device(&version);

	if (fd == -ENODEV || fd == -EPERM)
		return log_error(-fd, "%s\n%s", module__problem(fd), module__advice(fd));
	if (fd == -EPROTO)
		return log_error(EPROTO,
				 "the loaded module has ABI version %u, and this tool needs %u\n"
				 "run 'rmmod sledtrace', and load the sledtrace.ko built with it",
				 version, SLEDTRACE_ABI_VERSION);
	return fd < 0 ? log_error(-fd, "cannot open " SLEDTRACE_DEVICE ": %s", strerror(-fd)) : fd;
}

int module__check(void)
{
	int fd = open_device();

	return fd < 0 ? fd : close(fd);
}

/* A tracer that was killed a moment ago may still be restoring the text. */
static int bind_target(struct backend *backend, pid_t tid)
{
	struct sledtrace_attach attach = { .pid = tid };
	int err;

	for (int tries = 0; tries < 20; tries++) {
		err = request(backend, SLEDTRACE_IOC_ATTACH, &attach);
		if (err != -EBUSY)
			break;
		usleep(10000);
	}
	backend->session = attach.session;
	if (err == -EBUSY)
		return report_busy(backend->pid);
	return failed(backend, err, "attach to");
}

/*
 * The module binds whatever address space the PID has now, which after an exec is not the one
 * that was planned for. Opening its memory waits for an exec that is under way.
 */
static int check_same_program(const struct backend *backend, const struct process *process)
{
	int fd = memory__open(process);

	if (fd >= 0)
		close(fd);
	return failed(backend, process__is_gone(process) ? -ESRCH : 0, "attach to");
}

int module_backend__open(struct process *process, struct backend **result)
{
	struct backend *backend;
	int fd = open_device(), err;

	if (fd < 0)
		return fd;
	backend = zalloc(1, sizeof(*backend));
	backend->ops = &module_ops;
	backend->process = process;
	backend->pid = process->pid;
	backend->event_fd = fd;

	err = bind_target(backend, process->live_tid) ?: check_same_program(backend, process);
	if (err)
		module_close(backend);
	else
		*result = backend;
	return err;
}
