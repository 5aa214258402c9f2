// SPDX-License-Identifier: GPL-2.0
/* The back end that asks /dev/sledtrace. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attach/backend.h"
#include "runtime/layout.h"
#include "util/alloc.h"
#include "util/log.h"

#define DEVICE "/dev/sledtrace"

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

static size_t area_size(const struct backend *backend)
{
	return SLEDTRACE_RING_OFFSET(backend->nr_rings, backend->ring_size, backend->nr_rings);
}

static int module_map(struct backend *backend, const struct sledtrace_mapping *mappings, u32 count)
{
	struct sledtrace_map map = { .mappings = (unsigned long)mappings, .count = count };
	int err = request(backend, SLEDTRACE_IOC_MAP, &map);

	return err == -EEXIST ? err : failed(backend, err, "map code into");
}

/* At an aligned address, so that an aliasing data cache sees what the target wrote. */
static void *map_aligned(int fd, size_t size)
{
	size_t room = size + SLEDTRACE_AREA_ALIGN;
	char *base = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (base == MAP_FAILED)
		return MAP_FAILED;
	return mmap(base + (-(unsigned long)base % SLEDTRACE_AREA_ALIGN), size,
		    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
}

static int module_share_rings(struct backend *backend, const struct sledtrace_rings *rings)
{
	int err = request(backend, SLEDTRACE_IOC_RINGS, rings);
	void *area;

	if (err)
		return failed(backend, err, "map rings into");
	backend->nr_rings = rings->nr_rings;
	backend->ring_size = rings->ring_size;
	area = map_aligned(backend->event_fd, area_size(backend));
	if (area == MAP_FAILED)
		return failed(backend, -errno, "see the rings of");
	backend->area = area;
	return 0;
}

static int module_patch(struct backend *backend, const struct sledtrace_patch *patches, u32 count)
{
	struct sledtrace_patches set = { .patches = (unsigned long)patches, .count = count };
	int err = request(backend, SLEDTRACE_IOC_PATCH, &set);

	if (err == -ESTALE || err == -EFAULT)
		return log_error(ESTALE, "the code of process %d changed during the attach\n"
				 "it is as it was; try again", backend->pid);
	return failed(backend, err, "patch");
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

static void module_stop(struct backend *backend)
{
	request(backend, SLEDTRACE_IOC_STOP, NULL);
}

static void module_close(struct backend *backend)
{
	if (backend->area)
		munmap(backend->area, area_size(backend));
	close(backend->event_fd);
	free(backend);
}

static const struct backend_ops module_ops = {
	.name = "module",
	.doorbell = DOORBELL_MODULE,
	.map = module_map,
	.share_rings = module_share_rings,
	.patch = module_patch,
	.start = module_start,
	.progress = module_progress,
	.flush = module_flush,
	.status = module_status,
	.stop = module_stop,
	.close = module_close,
};

static int open_device(void)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	u32 version = 0;

	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return log_error(ENODEV, "the sledtrace module is not loaded: there is no " DEVICE
				 "\nload it with 'insmod sledtrace.ko'");
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return log_error(EPERM, "no permission to open " DEVICE "\n"
				 "run as root, or with CAP_SYS_PTRACE and access to that file");
	if (fd < 0)
		return log_error(errno, "cannot open " DEVICE ": %s", strerror(errno));

	if (ioctl(fd, SLEDTRACE_IOC_VERSION, &version) || version != SLEDTRACE_ABI_VERSION) {
		close(fd);
		return log_error(EPROTO,
				 "the loaded module has ABI version %u, and this tool needs %u\n"
				 "run 'rmmod sledtrace', and load the sledtrace.ko built with it",
				 version, SLEDTRACE_ABI_VERSION);
	}
	return fd;
}

/* A tracer that was killed a moment ago may still be restoring the text. */
static int attach(struct backend *backend, pid_t tid)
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
		return log_error(EBUSY, "process %d is already being recorded\n"
				 "end the other 'sledtrace record' first", backend->pid);
	return failed(backend, err, "attach to");
}

int module_backend__open(const struct process *process, struct backend **result)
{
	struct backend *backend;
	int fd = open_device(), err;

	if (fd < 0)
		return fd;
	backend = zalloc(1, sizeof(*backend));
	backend->ops = &module_ops;
	backend->pid = process->pid;
	backend->event_fd = fd;

	err = attach(backend, process->live_tid);
	if (err)
		module_close(backend);
	else
		*result = backend;
	return err;
}
