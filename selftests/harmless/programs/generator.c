// SPDX-License-Identifier: GPL-2.0
/*
 * usage: generator early|late MODE [PLACE]
 *
 * Generates a system call, before the attach or after it. That call starts a child that shares the
 * memory ("vfork"), or enters a filter ("seccomp") or strict mode ("strict"). With "idle" the code
 * only returns. Unless it is built with FILTER, the program holds no filter. With "inside" it
 * enters a mild one by itself first, and with "bare" it gives up new privileges afterwards.
 *
 * The code is made read-only, at the start of its mapping or 2 MiB into it ("far"). Or it stays
 * writable: in a mapping ("writable"), or on the stack ("stack"). Or it is mapped privately from
 * a file ("file"). It is wiped once it has run.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tally.h"

#define MAPPING_BYTES	0x210000
#define FAR_OFFSET	0x200000
#define CODE_BYTES	64

#define ARRAY(type, ...) ((const type[]) { __VA_ARGS__ })

/* Each takes three arguments, and the number after them, unless that is always clone's. */
#if defined(__x86_64__)
/* pop %r9; mov %ecx, %eax; syscall; push %r9; ret */
#define SYSCALL	ARRAY(unsigned char, 0x41, 0x59, 0x89, 0xc8, 0x0f, 0x05, 0x41, 0x51, 0xc3)
/* The same with: mov $56, %eax */
#define CLONE	ARRAY(unsigned char, 0x41, 0x59, 0xb8, 56, 0, 0, 0, 0x0f, 0x05, 0x41, 0x51, 0xc3)
/* mov $0x50f, %eax; ret */
#define IDLE	ARRAY(unsigned char, 0xb8, 0x0f, 0x05, 0, 0, 0xc3)
#elif defined(__aarch64__)
/* mov x8, x3; svc #0; ret */
#define SYSCALL	ARRAY(unsigned int, 0xaa0303e8, 0xd4000001, 0xd65f03c0)
#define CLONE	ARRAY(unsigned int, 0xd2801b88, 0xd4000001, 0xd65f03c0)
#define IDLE	ARRAY(unsigned int, 0xd65f03c0)
#elif defined(__arm__)
/* mov ip, r7; mov r7, r3; svc #0; mov r7, ip; bx lr */
#define SYSCALL	ARRAY(unsigned int, 0xe1a0c007, 0xe1a07003, 0xef000000, 0xe1a0700c, 0xe12fff1e)
#define CLONE	ARRAY(unsigned int, 0xe1a0c007, 0xe3a07078, 0xef000000, 0xe1a0700c, 0xe12fff1e)
#define IDLE	ARRAY(unsigned int, 0xe12fff1e)
#else
/* mov r2, r7; trap; ret */
#define SYSCALL	ARRAY(unsigned int, 0x3805883a, 0x003b683a, 0xf800283a)
#define CLONE	ARRAY(unsigned int, 0x00803704, 0x003b683a, 0xf800283a)
#define IDLE	ARRAY(unsigned int, 0xf800283a)
#endif

static long (*generated)(long a, long b, long c, long number);
static const char *place = "";
static char *mapping, *on_stack;

TRACED void traced_work(bool in_child)
{
	*tally() -= in_child;
}

#ifdef KNOWN
/* Stands in for libffi, which not every toolchain has. */
UNTRACED void *ffi_closure_alloc(void)
{
	return mapping;
}
#endif

static void map_from_file(void)
{
	FILE *file = tmpfile();

	require(file && fwrite(mapping, CODE_BYTES, 1, file) && !fflush(file));
	require(mmap(mapping, CODE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fileno(file),
		     0) == mapping);
}

static void generate(const char *mode)
{
	int protection = PROT_READ | PROT_WRITE | (strcmp(place, "writable") != 0 ? 0 : PROT_EXEC);
	char *code = on_stack;

	if (strcmp(place, "stack") != 0) {
		mapping = mmap(NULL, MAPPING_BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		require(mapping != MAP_FAILED);
		code = mapping + (strcmp(place, "far") != 0 ? 0 : FAR_OFFSET);
	}
	if (!strcmp(mode, "vfork"))
		memcpy(code, CLONE, sizeof(CLONE));
	else if (!strcmp(mode, "seccomp") || !strcmp(mode, "strict"))
		memcpy(code, SYSCALL, sizeof(SYSCALL));
	else
		memcpy(code, IDLE, sizeof(IDLE));
	__builtin___clear_cache(code, code + CODE_BYTES);
	if (!strcmp(place, "file"))
		map_from_file();
	else if (mapping && !(protection & PROT_EXEC))
		require(!mprotect(mapping, MAPPING_BYTES, PROT_READ | PROT_EXEC));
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
	char room[CODE_BYTES] __attribute__((__aligned__(8)));

	require(argc >= 3);
	place = argv[3] ?: "";
	on_stack = room;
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
	if (!strcmp(argv[2], "bare"))
		require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	if (!strcmp(argv[2], "strict")) {
		require(!generated(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, __NR_prctl));
		for (int i = 0; i < 100000; i++)
			traced_work(false);
		generated(0, 0, 0, __NR_exit);
	}
	memset(room, 0, sizeof(room));
	require(!mapping || !munmap(mapping, MAPPING_BYTES));
	/* Enough to fill a ring. */
	for (int i = 0; i < (strcmp(argv[2], "seccomp") != 0 ? 10 : 100000); i++)
		traced_work(false);
	return print_tallies();
}
