/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What musl and uClibc-ng lack, or have otherwise than glibc. A build for either includes this
 * before every source file.
 */
#ifndef UTIL_LIBC_H
#define UTIL_LIBC_H

/* uClibc-ng still has BSD's union wait, whose tag is that of a structure of ours. */
#define wait bsd_wait
#include <stdlib.h>
#include <sys/wait.h>
#undef wait

#include <errno.h>
#include <libgen.h>
#include <locale.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

/* musl has renamed the calls that take a 32-bit time. These are the kernel's own names. */
#include <asm/unistd.h>

/* GNU's basename(). That of musl writes to its argument. */
static inline char *gnu_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return (char *)(slash ? slash + 1 : path);
}

#undef basename
#define basename gnu_basename

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call) ({			\
	long result_;					\
							\
	do {						\
		result_ = (call);			\
	} while (result_ == -1 && errno == EINTR);	\
	result_;					\
})
#endif

#ifndef PTRACE_GET_RSEQ_CONFIGURATION
#define PTRACE_GET_RSEQ_CONFIGURATION	0x420f
#endif

#ifdef __UCLIBC__
/* It has its own in enumerations, which cannot be asked. <linux/ptrace.h> would clash with them. */
#define PTRACE_SET_SYSCALL		23
#define PTRACE_GETSIGMASK		0x420a
#define PTRACE_SETSIGMASK		0x420b
#define PTRACE_SECCOMP_GET_FILTER	0x420c
#define PTRACE_EVENT_STOP		128
#define PTRACE_O_EXITKILL		0x100000

/* The tool asks only for the C locale. */
#ifndef __UCLIBC_HAS_XLOCALE__
#define uselocale(locale)		setlocale(LC_ALL, "C")
#endif
#endif

#endif
