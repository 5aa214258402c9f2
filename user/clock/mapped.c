// SPDX-License-Identifier: GPL-2.0
/* The kernel's own counter, as the module maps it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clock/clock.h"

static void *map_counter(int fd, void *address)
{
	void *pages = mmap(address, SLEDTRACE_COUNTER_SIZE, PROT_READ,
			   MAP_SHARED | (address ? MAP_FIXED : 0), fd, SLEDTRACE_AREA_ALIGN);

	return pages == MAP_FAILED ? NULL : pages;
}

static const char *explain(int err)
{
	switch (err) {
	case ENODEV:
		return "this processor has none, and the module knows of no timer here that is safe to map";
	case ESTALE:
		return "this processor has none, and the timer that the module could map is not the kernel's clock source";
	default:
		return "this processor has none, and the module fails to map a timer";
	}
}

const char *clock__init_mapped(struct clock *clock, const char *otherwise)
{
	int fd = open(SLEDTRACE_DEVICE, O_RDWR | O_CLOEXEC), err;
	const struct sledtrace_counter *counter;

	if (fd < 0)
		return otherwise;
	counter = ioctl(fd, SLEDTRACE_IOC_COUNTER) ? NULL : map_counter(fd, NULL);
	if (!counter) {
		err = errno;
		close(fd);
		return err == EOPNOTSUPP || err == ENOTTY ? otherwise : explain(err);
	}
	*clock = (struct clock){
		.source = CLOCK_SOURCE_MAPPED,
		.name = counter->name,
		.hz = counter->hz,
		.resolution_ps = 1000 * NSEC_PER_SEC / counter->hz,
		.mapped = counter,
		.fd = fd,
	};
	if (clock__try_counter(clock))
		return NULL;
	clock__close(clock);
	return "this processor has none, and the bus refuses reads of its timer from user space";
}

bool clock__map_again(const struct clock *clock, const void *address)
{
	return !clock->mapped || map_counter(clock->fd, (void *)address);
}

const char *clock__problem(const struct clock *clock, bool has_kernel_times)
{
	u32 flags = clock->mapped ? READ_ONCE(clock->mapped->flags) : 0;

	if (flags & SLEDTRACE_COUNTER_FAILED)
		return "the hooks' counter has stopped keeping pace with the kernel's clock";
	/* The new one may be as coarse as jiffies. */
	if ((flags & SLEDTRACE_COUNTER_REPLACED) && has_kernel_times)
		return "the kernel has changed its clock source, so its times no longer fit the hooks'";
	return NULL;
}

void clock__close(struct clock *clock)
{
	if (clock->mapped) {
		munmap((void *)clock->mapped, SLEDTRACE_COUNTER_SIZE);
		close(clock->fd);
	}
	*clock = (struct clock){};
}
