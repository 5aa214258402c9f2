// SPDX-License-Identifier: GPL-2.0
#include <sys/resource.h>

#include "proc/allowance.h"
#include "proc/procfs.h"
#include "util/alloc.h"

#define SHARE		8
#define UNLIMITED	(~0ULL)

static u64 share_of_machine(void)
{
	FILE *file = fopen("/proc/meminfo", "re");
	u64 share = UNLIMITED;
	char line[128];

	while (file && fgets(line, sizeof(line), file)) {
		u64 bytes = strtoull(line + strcspn(line, " "), NULL, 10) << 10;

		if (!strncmp(line, "MemTotal:", 9))
			share = min(share, bytes / SHARE);
		else if (!strncmp(line, "MemAvailable:", 13))
			share = min(share, bytes / 2);
	}
	if (file)
		fclose(file);
	return share == UNLIMITED ? 0 : share;
}

/*
 * The least of a limit in @group and the groups above it. In a container, the mount may start
 * below the root, and then only the shortest paths exist. "max" reads as 0.
 */
static u64 limit_of_group(const char *mount, const char *group, const char *name)
{
	u64 limit = UNLIMITED;

	for (const char *end = strchrnul(group, '\n'); end;
	     end = memrchr(group, '/', end - group)) {
		char *path = str_format("%s%.*s/%s", mount, (int)(end - group), group, name);

		limit = min(limit, procfs_number(path, 0) ?: UNLIMITED);
		free(path);
	}
	return limit;
}

static u64 limit_of_cgroups(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	u64 limit = UNLIMITED;
	char *line = NULL;
	size_t capacity;

	while (file && getline(&line, &capacity, file) > 0) {
		const char *group = strchr(line, '/');

		if (group && !strncmp(line, "0::", 3)) {
			limit = min(limit, limit_of_group("/sys/fs/cgroup", group, "memory.max"));
			limit = min(limit, limit_of_group("/sys/fs/cgroup", group, "memory.high"));
		} else if (group && memmem(line, group - line, "memory", 6)) {
			limit = min(limit, limit_of_group("/sys/fs/cgroup/memory", group,
							  "memory.limit_in_bytes"));
		}
	}
	if (file)
		fclose(file);
	free(line);
	return limit;
}

static u64 own_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? UNLIMITED : limit.rlim_cur;
}

u64 memory_allowance(void)
{
	u64 own = min(own_limit(RLIMIT_AS), own_limit(RLIMIT_DATA)), group = limit_of_cgroups();
	u64 limit = min(own, group);

	return min(share_of_machine(), limit / SHARE);
}
