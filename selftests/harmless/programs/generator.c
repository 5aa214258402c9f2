// SPDX-License-Identifier: GPL-2.0
/*
 * usage: generator early|late MODE
 *
 * Generates a system call, before the attach or after it. That call starts a child that shares the
 * memory ("vfork") or enters a filter ("seccomp"). With "idle" the code only returns. Unless it is
 * built with FILTER, the program holds none. With "inside" it enters a mild one by itself first.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tally.h"

#define ARRAY(type, ...) ((const type[]) { __VA_ARGS__ })

/* Each takes three arguments, and the number after them. */
#if defined(__x86_64__)
/* pop %r9; mov %ecx, %eax; syscall; push %r9; ret */
#define SYSCALL	ARRAY(unsigned char, 0x41, 0x59, 0x89, 0xc8, 0x0f, 0x05, 0x41, 0x51, 0xc3)
/* mov $0x50f, %eax; ret */
#define IDLE	ARRAY(unsigned char, 0xb8, 0x0f, 0x05, 0, 0, 0xc3)
#elif defined(__aarch64__)
/* mov x8, x3; svc #0; ret */
#define SYSCALL	ARRAY(unsigned int, 0xaa0303e8, 0xd4000001, 0xd65f03c0)
#define IDLE	ARRAY(unsigned int, 0xd65f03c0)
#elif defined(__arm__)
/* mov ip, r7; mov r7, r3; svc #0; mov r7, ip; bx lr */
#define SYSCALL	ARRAY(unsigned int, 0xe1a0c007, 0xe1a07003, 0xef000000, 0xe1a0700c, 0xe12fff1e)
#define IDLE	ARRAY(unsigned int, 0xe12fff1e)
#else
/* mov r2, r7; trap; ret */
#define SYSCALL	ARRAY(unsigned int, 0x3805883a, 0x003b683a, 0xf800283a)
#define IDLE	ARRAY(unsigned int, 0xf800283a)
#endif

static long (*generated)(long a, long b, long c, long number);

TRACED void traced_work(bool in_child)
{
	*tally() -= in_child;
}

static void generate(const char *mode)
{
	bool is_idle = !strcmp(mode, "idle") || !strcmp(mode, "inside");
	char *code = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(code != MAP_FAILED);
	memcpy(code, is_idle ? IDLE : SYSCALL, is_idle ? sizeof(IDLE) : sizeof(SYSCALL));
	__builtin___clear_cache(code, code + sizeof(SYSCALL));
	require(!mprotect(code, 1, PROT_READ | PROT_EXEC));
	generated = (void *)code;
}

#ifdef FILTER
#define PROGRAM(code) (&(struct sock_fprog){ sizeof(code) / sizeof(*(code)), code })

static struct sock_filter mild[] = { BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };

/* Each back end needs one of these two calls. */
static struct sock_filter harsh[] = {
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_msync, 2, 0),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_sched_getscheduler, 1, 0),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
};
#endif

static void prepare(const char *mode)
{
#ifdef FILTER
	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	if (!strcmp(mode, "inside"))
		require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, PROGRAM(mild)));
#endif
	generate(mode);
}

int main(int argc, char **argv)
{
	require(argc == 3);
	if (is_mode(argc, argv, "early"))
		prepare(argv[2]);
	wait_for_go();
	traced_work(false);
	if (!generated)
		prepare(argv[2]);
#ifdef FILTER
	if (!strcmp(argv[2], "seccomp"))
		require(!generated(SECCOMP_SET_MODE_FILTER, 0, (long)PROGRAM(harsh), __NR_seccomp));
#endif
	if (!strcmp(argv[2], "vfork") &&
	    !generated(CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0, __NR_clone)) {
		traced_work(true);
		_exit(0);
	}
	/* Enough to fill a ring. */
	for (int i = 0; i < (strcmp(argv[2], "seccomp") != 0 ? 10 : 100000); i++)
		traced_work(false);
	return print_tallies();
}
