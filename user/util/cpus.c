// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/cpus.h"

/* Reads a list such as "0-3,6". Without sysfs, the C library's count is all there is. */
static void read_cpus(const char *path, cpu_set_t *cpus)
{
	FILE *file = fopen(path, "re");
	char *range = NULL, *end;
	size_t size = 0;

	CPU_ZERO(cpus);
	while (file && getdelim(&range, &size, ',', file) > 0) {
		unsigned long first = strtoul(range, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

		for (; end != range && first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, cpus);
	}
	free(range);
	if (file)
		fclose(file);
	if (CPU_COUNT(cpus))
		return;
	sched_getaffinity(0, sizeof(*cpus), cpus);
	for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;)
		CPU_SET(cpu, cpus);
}

void get_online_cpus(cpu_set_t *cpus)
{
	read_cpus("/sys/devices/system/cpu/online", cpus);
}

unsigned int nr_online_cpus(void)
{
	cpu_set_t cpus;

	get_online_cpus(&cpus);
	return CPU_COUNT(&cpus);
}

unsigned int nr_cpu_ids(void)
{
	unsigned int count = CPU_SETSIZE;
	cpu_set_t cpus;

	read_cpus("/sys/devices/system/cpu/possible", &cpus);
	while (count > 1 && !CPU_ISSET(count - 1, &cpus))
		count--;
	return count;
}
