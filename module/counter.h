/* SPDX-License-Identifier: GPL-2.0 */
/* The hardware behind the kernel's clock source. */
#ifndef SLEDTRACE_COUNTER_H
#define SLEDTRACE_COUNTER_H

#include <linux/io.h>

#include "compat.h"

/**
 * struct counter_device - a free-running counter of 32 bits
 * @name: for people
 * @address: of its register
 * @page: that register's page, mapped for the kernel
 * @counts_down: the register is the count's complement
 */
struct counter_device {
	const char *name;
	phys_addr_t address;
	void __iomem *page;
	bool counts_down;
};

static inline u32 counter_device_read(const struct counter_device *device)
{
	u32 value = readl(device->page + offset_in_page(device->address));

	return device->counts_down ? ~value : value;
}

/* counter-devices.c. After a success, iounmap() the page. */
int counter_device_find(struct counter_device *device);
bool counter_device_keeps_time(const struct counter_device *device,
			       struct system_time_snapshot *snapshot);

#endif
