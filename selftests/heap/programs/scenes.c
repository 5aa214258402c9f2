// SPDX-License-Identifier: GPL-2.0
/* usage: scenes MODE [ARGUMENT]... */
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "leak.h"

#define NR_WORKERS	4
#define STACK_BYTES	0x20000

static TRACED void drip(size_t size)
{
	require(keep(malloc(size)));
}

static void *mailboxes[NR_WORKERS];
static unsigned long rounds;
static pthread_barrier_t barrier;

/* Each frees and resizes what the others have allocated. The sizes bypass glibc's thread caches. */
static TRACED void *trade(void *own)
{
	pthread_barrier_wait(&barrier);
	for (unsigned long i = 0; i < rounds; i++) {
		void *block = __atomic_exchange_n(&mailboxes[i % NR_WORKERS], malloc(1100),
						  __ATOMIC_ACQ_REL);

		free(i % 3 ? block : keep(realloc(block, 3000)));
		if (i % 100 == 99)
			drip(1100);
	}
	return own;
}

static void threads(void)
{
	pthread_t workers[NR_WORKERS];

	require(!pthread_barrier_init(&barrier, NULL, NR_WORKERS + 1));
	for (int i = 0; i < NR_WORKERS; i++)
		require(!pthread_create(&workers[i], NULL, trade, NULL));
	wait_for_go();
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < NR_WORKERS; i++)
		pthread_join(workers[i], NULL);
	for (int i = 0; i < NR_WORKERS; i++)
		free(mailboxes[i]);
	leaked(1100 * NR_WORKERS * (rounds / 100), NR_WORKERS * (rounds / 100), "drip trade");
	nothing_else();
}

#define NR_OLD_BLOCKS	5

/* What it frees stays in glibc's cache for the thread, and so does the rest of a split block. */
static TRACED void *fill_cache(void *old)
{
	void *blocks[20];

	for (size_t i = 0; i < 20; i++)
		blocks[i] = keep(realloc(malloc(400), 16 * i + 8));
	for (size_t i = 0; i < 20; i++)
		free(blocks[i]);
	free(old);
	return NULL;
}

static void ending_threads(void)
{
	void *old[NR_OLD_BLOCKS];
	pthread_t thread;

	for (int i = 0; i < NR_OLD_BLOCKS; i++)
		old[i] = keep(malloc(50));
	wait_for_go();
	for (int i = 0; i < NR_OLD_BLOCKS; i++)
		require(!pthread_create(&thread, NULL, fill_cache, old[i]) &&
			!pthread_join(thread, NULL));
	drip(123);
	leaked(123, 1, "drip");
	printf("old %d\n", NR_OLD_BLOCKS);
}

/* All that the callers have saved, up to the end of the stack, is nonsense during the call. */
static TRACED void spoil(unsigned long *end, unsigned long pattern, size_t size)
{
	static unsigned long saved[1024];
	unsigned long *start = (unsigned long *)keep(&size) + 1;
	size_t count = end - start;

	require(count <= 1024);
	memcpy(saved, start, count * sizeof(long));
	for (size_t i = 0; i < count; i++) {
		/* Return addresses stay, so that the walk goes on by the frame pointers. */
		if (pattern & 1 || saved[i] - (unsigned long)start < STACK_BYTES)
			((volatile unsigned long *)start)[i] = pattern;
	}
	errno = 0;
	drip(size);
	require(!errno);
	memcpy(start, saved, count * sizeof(long));
	stay();
}

static TRACED void with_frame_pointer(unsigned long *end, unsigned long pattern, int depth)
{
	char varying[depth + 1];

	if (depth)
		with_frame_pointer(end, pattern, depth - 1);
	else
		spoil(end, pattern, 10);
	keep(&varying[0]);
}

static char *hole;

static TRACED void corrupt_stacks(void)
{
	unsigned long end, patterns[] = {
		0, 8, -8UL, -4096UL, 0x55555555, (unsigned long)hole + 64,
		(unsigned long)&end + 4096,
		(unsigned long)&end + STACK_BYTES, (unsigned long)drip | 1,
	};

	for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++)
		with_frame_pointer(&end, patterns[i], 2);
}

/* Directly beneath a hole. */
static void *new_stack(void)
{
	char *stack = mmap(NULL, 2 * STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	require(stack != MAP_FAILED);
	hole = stack + STACK_BYTES;
	require(!mprotect(hole, STACK_BYTES, PROT_NONE));
	return stack;
}

static TRACED void far_below(size_t size)
{
	char room[10000];

	drip(size + !keep(&room[0]));
	stay();
}

static TRACED void on_other_stack(int signal)
{
	far_below(500 + !signal);
	corrupt_stacks();
	stay();
}

static void stacks(void)
{
	struct sigaction action = { .sa_handler = on_other_stack, .sa_flags = SA_ONSTACK };
	stack_t stack = { .ss_sp = new_stack(), .ss_size = STACK_BYTES };

	require(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR2, &action, NULL));
	wait_for_go();
	corrupt_stacks();
	raise(SIGUSR2);
	leaked(500, 1, "drip far_below on_other_stack");
	printf("total %d\n", 500 + 2 * 9 * 10);
}

static TRACED void use_plugin(const char *path, const char *name, size_t size)
{
	void *library = dlopen(path, RTLD_NOW);

	require(library);
	((void (*)(size_t))dlsym(library, name))(size);
	dlclose(library);
}

static void plugins(char **paths)
{
	wait_for_go();
	for (int i = 0; i < 3; i++) {
		use_plugin(paths[0], "first_plugin", 111);
		use_plugin(paths[1], "second_plugin", 222);
	}
	leaked(333, 3, "first_plugin use_plugin");
	leaked(666, 3, "second_plugin use_plugin");
}

static TRACED void in_child(void *inherited)
{
	free(inherited);
	drip(70);
	_exit(0);
}

#define CHILD_STACK "drip in_child family"

static TRACED void family(void)
{
	void *block;
	int status;

	wait_for_go();
	block = keep(malloc(60));
	if (!fork())
		in_child(block);
	require(wait(&status) > 0 && !status);
	leaked(60, 1, __func__);
	leaked(70, 1, CHILD_STACK);
	nothing_else();
}

/* A stack for each number, so that hardly any comes twice. */
static TRACED void wander(unsigned long path)
{
	if (path <= 1) {
		free(keep(malloc(16)));
	} else if (path & 1) {
		wander(path / 2);
		asm volatile("nop");
	} else {
		wander(path / 2);
		stay();
	}
}

static void churn(void)
{
	void *volatile peak;

	wait_for_go();
	peak = malloc(1000000);
	drip(123);
	free(peak);
	for (unsigned long i = 0; i < rounds; i++)
		wander(i);
	leaked(123, 1, "drip");
	nothing_else();
}

/* Leaks one block for each SIGUSR1, of 1000 bytes and then of 2000, and so on. */
static void steps(void)
{
	sigset_t set;
	int signal;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	puts("ready");
	for (size_t step = 1; !sigwait(&set, &signal); step++) {
		drip(1000 * step);
		for (unsigned long i = 0; i < rounds; i++)
			wander(1);
		printf("step %zu\n", step);
	}
}

int main(int argc, char **argv)
{
	static char buffer[256];

	/* The hooks of a command are live before its first output. */
	setvbuf(stdout, buffer, _IOLBF, sizeof(buffer));
	rounds = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	if (is_mode(argc, argv, "threads"))
		threads();
	else if (is_mode(argc, argv, "endings"))
		ending_threads();
	else if (is_mode(argc, argv, "stacks"))
		stacks();
	else if (is_mode(argc, argv, "plugins"))
		plugins(argv + 2);
	else if (is_mode(argc, argv, "family"))
		family();
	else if (is_mode(argc, argv, "churn"))
		churn();
	else
		steps();
	return 0;
}
