// SPDX-License-Identifier: GPL-2.0
/* Passes every kind of bad pointer. Any signal would kill it, and it checks its own errno. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../../record/programs/program.h"

#define RW		(PROT_READ | PROT_WRITE)
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS)
#define RACING_CALLS	3000

static const char constant[2 << 16] = "constant";
static volatile sig_atomic_t has_finished;
static volatile int calls, rounds;
static size_t page;
static char *shared;

TRACED int take(const char *what, const char *text)
{
	return !what + !text;
}

static UNTRACED void pass(const char *what, const void *text)
{
	errno = EDOM;
	take(what, text);
	require(errno == EDOM);
}

static UNTRACED char *map(void *address, size_t size, int flags, int fd)
{
	char *memory = mmap(address, size, RW, flags, fd, 0);

	require(memory != MAP_FAILED);
	return memory;
}

/* On x86-64, the vDSO's data is mapped as a device is. A board has its flash or its memory at 0. */
static UNTRACED void pass_device(void)
{
	void *start = MAP_FAILED;
#ifdef __x86_64__
	FILE *maps = fopen("/proc/self/smaps", "r");
	unsigned long latest = 0;
	char line[256];

	while (fgets(line, sizeof(line), maps)) {
		if (line[strspn(line, "0123456789abcdef")] == '-')
			latest = strtoul(line, NULL, 16);
		else if (strstr(line, "VmFlags: rd") && strstr(line, " pf ") && start == MAP_FAILED)
			start = (void *)latest;
	}
#else
	start = mmap(NULL, page, PROT_READ, MAP_SHARED, open("/dev/mem", O_RDONLY | O_SYNC), 0);
#endif
	if (start == MAP_FAILED)
		return;
	puts("device mapped");
	pass("device", start);
}

static UNTRACED void pass_all(void)
{
	char *pages = map(NULL, 3 * page, ANONYMOUS, -1), *end = pages + 2 * page, *file;
	char *guarded = (char *)(((unsigned long)constant + page) & -page);
	int fd = fileno(tmpfile());

	pass("null", NULL);
	pass("wild", (void *)0x5a5a5a5a);
	pass("kernel", (void *)-4000L);
	pass("untouched", pages);
	require(!munmap(end, page));
	memset(pages, 'x', 2 * page);
	pass("unterminated", end - 5);
	end[-1] = '\0';
	pass("last", end - 5);
	pages[page + 2] = '\0';
	pass("across", pages + page - 2);
	pass("fits", pages + page + 2 - 256);
	pass("cut", pages + page + 2 - 257);
	require(!mprotect(pages, page, PROT_NONE));
	pass("protected", pages);
	require(!mprotect(guarded, page, PROT_NONE));
	pass("constant", guarded);

	require(write(fd, "file", 5) == 5);
	file = map(NULL, page, MAP_SHARED, fd);
	pass("file", file);
	require(!ftruncate(fd, 0));
	pass("truncated", file);
	pass_device();
}

/* So that each state is seen, however the threads are scheduled. */
static UNTRACED void await_calls(void)
{
	for (int seen = calls; calls < seen + 2 && !has_finished;)
		sched_yield();
}

static UNTRACED void *remap(void *unused)
{
	while (!has_finished) {
		*map(shared, page, ANONYMOUS | MAP_FIXED, -1) = 'a';
		await_calls();
		require(!mprotect(shared, page, PROT_NONE));
		await_calls();
		require(!munmap(shared, page));
		await_calls();
		rounds++;
	}
	return unused;
}

/* The thread has its ring before the page first leaves a hole, which nothing else may take. */
static UNTRACED void race(bool until_told)
{
	pthread_t thread;
	sigset_t pending;

	shared = map(NULL, 3 * page, ANONYMOUS, -1) + page;
	pass("first", "");
	require(!pthread_create(&thread, NULL, remap, NULL));
	puts("racing");
	while (until_told ? !sigpending(&pending) && !sigismember(&pending, SIGUSR1) :
			    calls < RACING_CALLS || !rounds) {
		pass("race", shared);
		if (!(++calls % 16))
			sched_yield();
	}
	printf("calls %d\n", 1 + calls);
	has_finished = true;
	pthread_join(thread, NULL);
}

static UNTRACED bool forbid_peeks(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_process_vm_readv, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
	page = sysconf(_SC_PAGESIZE);
	if (is_mode(argc, argv, "sandboxed") && !forbid_peeks())
		return 4;
	wait_for_go();
	if (argc == 1) {
		pass_all();
	} else if (strstr(argv[1], "sandbox")) {
		pass("before", "text");
		require(!is_mode(argc, argv, "sandbox") || forbid_peeks());
		pass("after", "text");
	} else {
		race(is_mode(argc, argv, "endless"));
	}
	puts("done");
	return 0;
}
