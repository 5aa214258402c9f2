// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hwtrace/file.h"
#include "util/log.h"

int open_regular_file(const char *path, u64 *size)
{
	struct stat status;
	int fd;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return log_error(EINVAL, "'%s' is not a regular file\ncopy its contents to one", path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return log_error(errno, "cannot open '%s': %s", path, strerror(errno));
	*size = fstat(fd, &status) ? 0 : status.st_size;
	return fd;
}

int mapped_file__open(struct mapped_file *file, const char *path)
{
	void *bytes = NULL;
	int fd, err = 0;
	u64 size = 0;

	*file = (struct mapped_file){};
	fd = open_regular_file(path, &size);
	if (fd < 0)
		return fd;
	if (size)
		bytes = mmap(NULL, min(size, (u64)~(size_t)0), PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		err = log_error(errno, "cannot map '%s': %s", path, strerror(errno));
	else
		*file = (struct mapped_file){ bytes, size };
	close(fd);
	return err;
}

void mapped_file__close(struct mapped_file *file)
{
	if (file->size)
		munmap((void *)file->bytes, file->size);
	*file = (struct mapped_file){};
}
