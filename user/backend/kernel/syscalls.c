// SPDX-License-Identifier: GPL-2.0
/* The system calls of this build's architecture, which is that of the processes that it traces. */
#include <asm/unistd.h>

#include "arch/native.h"
#include "backend/kernel/source.h"
#include "util/alloc.h"

#define SYSCALL(name) __NR_##name,
static const u16 numbers[] = {
#include "syscall-list.h"
};
#undef SYSCALL

/* In the same order. */
#define SYSCALL(name) #name "\0"
static const char names[] =
#include "syscall-list.h"
;
#undef SYSCALL

/* By name, since each architecture lacks some. */
static const struct syscall_group {
	enum syscall_class class;
	const char *names;
} groups[] = {
	{ SYSCALL_IGNORED, " clock_gettime clock_gettime64 " },
	{ SYSCALL_RESTART, " restart_syscall " },
	{ SYSCALL_YIELD, " sched_yield " },
	{ SYSCALL_MMAP, " mmap mmap2 " },
	{ SYSCALL_MUNMAP, " munmap " },
	{ SYSCALL_MREMAP, " mremap " },
	{ SYSCALL_MSYNC, " msync " },
	{ SYSCALL_BRK, " brk " },
	{ SYSCALL_CLOSE_RANGE, " close_range " },
	{ SYSCALL_CREATE, " socket eventfd eventfd2 timerfd_create epoll_create epoll_create1 " },
	{ SYSCALL_CREATE, " memfd_create inotify_init1 mq_open " },
	{ SYSCALL_FUTEX, " futex futex_time64 " },
	{ SYSCALL_POLL, " poll ppoll ppoll_time64 " },
	{ SYSCALL_SELECT, " select _newselect pselect6 pselect6_time64 " },
	{ SYSCALL_PIPE, " pipe pipe2 " },
	{ SYSCALL_FD, " read write readv writev pread64 pwrite64 preadv pwritev preadv2 " },
	{ SYSCALL_FD, " pwritev2 ioctl fsync fdatasync syncfs sync_file_range " },
	{ SYSCALL_FD, " arm_sync_file_range flock fcntl fcntl64 ftruncate ftruncate64 fallocate " },
	{ SYSCALL_FD, " lseek _llseek fstat fstat64 getdents64 sendfile sendfile64 splice " },
	{ SYSCALL_FD, " copy_file_range connect send sendto sendmsg sendmmsg recv recvfrom " },
	{ SYSCALL_FD, " recvmsg recvmmsg recvmmsg_time64 epoll_wait epoll_pwait epoll_pwait2 " },
	{ SYSCALL_FD, " mq_timedsend mq_timedreceive mq_timedsend_time64 mq_timedreceive_time64 " },
	{ SYSCALL_FD, " io_uring_enter fadvise64 fadvise64_64 arm_fadvise64_64 readahead " },
	{ SYSCALL_CLOSE, " close " },
	{ SYSCALL_DUP, " dup dup2 dup3 " },
	{ SYSCALL_ACCEPT, " accept accept4 " },
	{ SYSCALL_PATH, " stat stat64 lstat lstat64 access unlink rename mkdir rmdir truncate " },
	{ SYSCALL_OPEN, " open creat " },
	{ SYSCALL_PATH_AT, " newfstatat fstatat64 statx faccessat faccessat2 unlinkat renameat " },
	{ SYSCALL_PATH_AT, " renameat2 mkdirat " },
	{ SYSCALL_OPEN_AT, " openat openat2 " },
};

static enum syscall_class class_of_name(const char *name)
{
	char *word = str_format(" %s ", name);
	enum syscall_class class = SYSCALL_OTHER;

	for (size_t i = 0; i < ARRAY_SIZE(groups) && !class; i++)
		class = strstr(groups[i].names, word) ? groups[i].class : SYSCALL_OTHER;
	free(word);
	return class;
}

/*
 * Where the hooks ask the kernel for the time, each traced call would bring two more events. They
 * also ask which thread they are in, for a while after a fork, which is not the call's doing. Nor
 * are the system calls of a uprobe.
 */
void classify_syscalls(u8 classes[MAX_SYSCALLS], bool hooks_ask_time)
{
	const char *name = names;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++, name += strlen(name) + 1) {
		enum syscall_class class = class_of_name(name);

		if (numbers[i] < MAX_SYSCALLS && class &&
		    (class != SYSCALL_IGNORED || hooks_ask_time))
			classes[numbers[i]] = class;
	}
	if (__NR_gettid < MAX_SYSCALLS)
		classes[__NR_gettid] = SYSCALL_IGNORED;
	for (size_t i = 0; i < ARRAY_SIZE(native.uprobe_syscalls) && native.uprobe_syscalls[i]; i++)
		classes[native.uprobe_syscalls[i]] = SYSCALL_IGNORED;
}

char *syscall_names(void)
{
	char *text = zalloc(1, sizeof(names) + MAX_SYSCALLS), *next = text;
	const char *by_number[MAX_SYSCALLS] = {}, *name = names;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++, name += strlen(name) + 1) {
		if (numbers[i] < MAX_SYSCALLS)
			by_number[numbers[i]] = name;
	}
	for (size_t i = 0; i < MAX_SYSCALLS; i++) {
		next = stpcpy(next, by_number[i] ?: "");
		*next++ = ' ';
	}
	return text;
}

static int only_selected(const struct kernel_message *call)
{
	u32 count = call->arguments[0];
	int found = -1;

	if (count > 32 * NR_SET_WORDS)
		return -1;
	for (u32 fd = 0; fd < count; fd++) {
		if (!((call->words[fd / 32] | call->words[NR_SET_WORDS + fd / 32]) >> fd % 32 & 1))
			continue;
		if (found >= 0)
			return -1;
		found = (int)fd;
	}
	return found;
}

int descriptor_of_call(const struct kernel_watch *watch, const struct kernel_message *call)
{
	enum syscall_class class = class_of_call(watch, call);

	if (call->ready)
		return max((int)(call->ready - 1), -1);
	if (class == SYSCALL_SELECT)
		return only_selected(call);
	/* A struct pollfd begins with its descriptor. Its events are 0 if it could not be read. */
	if (class == SYSCALL_POLL)
		return call->arguments[1] == 1 && call->words[1] ? max((int)call->words[0], -1) :
		       -1;
	return class >= SYSCALL_FD && class < SYSCALL_PATH ? max((int)call->arguments[0], -1) : -1;
}
