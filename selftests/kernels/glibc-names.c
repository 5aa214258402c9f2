// SPDX-License-Identifier: GPL-2.0
/*
 * Lets Debian's 32-bit builds of libelf, libbpf and the others be linked with musl. These are the
 * names of glibc's that they use. The fortified functions check nothing here.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* NOLINTBEGIN(misc-unused-parameters): glibc has fixed these prototypes. */

/* The compiler has its own ideas of some of these names. libcs.sh takes the prefix off again. */

#define WITH_LIST(call) ({						\
	va_list list;							\
	int result;							\
									\
	va_start(list, format);						\
	result = call;							\
	va_end(list);							\
	result;								\
})

int glibc___asprintf_chk(char **text, int flag, const char *format, ...)
{
	return WITH_LIST(vasprintf(text, format, list));
}

int glibc___fprintf_chk(FILE *file, int flag, const char *format, ...)
{
	return WITH_LIST(vfprintf(file, format, list));
}

int glibc___printf_chk(int flag, const char *format, ...)
{
	return WITH_LIST(vprintf(format, list));
}

int glibc___snprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, ...)
{
	return WITH_LIST(vsnprintf(text, size, format, list));
}

int glibc___vdprintf_chk(int fd, int flag, const char *format, va_list list)
{
	return vdprintf(fd, format, list);
}

int glibc___vfprintf_chk(FILE *file, int flag, const char *format, va_list list)
{
	return vfprintf(file, format, list);
}

int glibc___vsnprintf_chk(char *text, size_t size, int flag, size_t room, const char *format,
			  va_list list)
{
	return vsnprintf(text, size, format, list);
}

void *glibc___memcpy_chk(void *to, const void *from, size_t size)
{
	return memcpy(to, from, size);
}

char *glibc___realpath_chk(const char *path, char *to)
{
	return realpath(path, to);
}

char *glibc___stpcpy_chk(char *to, const char *from)
{
	return stpcpy(to, from);
}

char *glibc___strcat_chk(char *to, const char *from)
{
	stpcpy(strchr(to, 0), from);
	return to;
}

char *glibc___strcpy_chk(char *to, const char *from)
{
	stpcpy(to, from);
	return to;
}

void *glibc_rawmemchr(const void *bytes, int byte)
{
	return memchr(bytes, byte, -1U / 2);
}

void glibc_error(void)
{
	abort();
}

/* glibc's struct stat64 is the kernel's, and musl's struct stat is longer. */
int glibc_fstat64(int fd, void *status)
{
	return syscall(SYS_fstat64, fd, status);
}

int glibc_stat64(const char *path, void *status)
{
	return syscall(SYS_stat64, path, status);
}

int glibc_fcntl64(int fd, int command, long value)
{
	return fcntl(fd, command, value);
}

FILE *glibc_fopen64(const char *path, const char *mode)
{
	return fopen(path, mode);
}

int glibc_ftruncate64(int fd, off_t size)
{
	return ftruncate(fd, size);
}

int glibc_getrlimit64(int which, struct rlimit *limit)
{
	return getrlimit(which, limit);
}

off_t glibc_lseek64(int fd, off_t offset, int whence)
{
	return lseek(fd, offset, whence);
}

void *glibc_mmap64(void *hint, size_t size, int prot, int flags, int fd, off_t offset)
{
	return mmap(hint, size, prot, flags, fd, offset);
}

int glibc_open64(const char *path, int flags, int mode)
{
	return open(path, flags, mode);
}

int glibc_posix_fallocate64(int fd, off_t offset, off_t size)
{
	return posix_fallocate(fd, offset, size);
}

ssize_t glibc_pread64(int fd, void *bytes, size_t size, off_t offset)
{
	return pread(fd, bytes, size, offset);
}

ssize_t glibc_pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
	return pwrite(fd, bytes, size, offset);
}

void *glibc_readdir64(void *folder)
{
	return readdir(folder);
}

int glibc_setrlimit64(int which, const struct rlimit *limit)
{
	return setrlimit(which, limit);
}

int glibc_statfs64(const char *path, struct statfs *status)
{
	return statfs(path, status);
}

/* NOLINTEND(misc-unused-parameters) */
