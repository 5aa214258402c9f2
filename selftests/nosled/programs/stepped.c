// SPDX-License-Identifier: GPL-2.0
/*
 * Forks at each instruction of the entry hook, in a call and in a tail call. The child takes its
 * return addresses back, and then finishes the hook. x86-64 steps through the hook. Elsewhere each
 * instruction gets a breakpoint in turn.
 */
#include <fcntl.h>
#include <stdint.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../../record/programs/program.h"

/* As in abi/layout.h. */
#define RUNTIME_MAGIC	0x32656d69746e7552ULL
#define HOOK_TABLE	(16 + 12 * sizeof(long))
#define HOOK_ENTRY	0
#define HOOK_RETURN	5

static char *runtime, *start, *end;
static volatile bool is_child, is_armed;
static volatile int forks, failures;

static void fork_here(const char *place)
{
	int status;
	pid_t child = fork();

	is_child = !child;
	if (is_child)
		return;
	require(waitpid(child, &status, 0) == child);
	forks++;
	if (status && ++failures)
		printf("status %#x after a fork at %#tx\n", status, place - runtime);
}

#ifdef __x86_64__

#define TRAP		SIGTRAP
#define TRAP_FLAG	0x100
#define NR_ROUNDS	1

static void on_trap(int signal __attribute__((__unused__)),
		    siginfo_t *info __attribute__((__unused__)), void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const char *next = (const char *)regs[REG_RIP];

	if (is_armed && next >= start && next < end)
		fork_here(next);
	if (!is_armed || is_child)
		regs[REG_EFL] &= ~TRAP_FLAG;
}

static TRACED void arm(long round __attribute__((__unused__)))
{
	is_armed = true;
	asm volatile("pushf\n orq %0, (%%rsp)\n popf" : : "i" (TRAP_FLAG) : "cc", "memory");
}

static void disarm(void)
{
	is_armed = false;
}

#else

#define TRAP		SIGILL
#define UNDEFINED	(sizeof(long) == 8 ? 0 : 0xe7f000f0)
#define NR_ROUNDS	((end - start) / 4)

static uint32_t *breakpoint, original;

/* mprotect() of the hooks' memory would end the recording. */
static void write_code(uint32_t instruction)
{
	int fd = open("/proc/self/mem", O_WRONLY);

	require(pwrite64(fd, &instruction, 4, (uintptr_t)breakpoint) == 4 && !close(fd));
}

static TRACED void arm(long round)
{
	breakpoint = (uint32_t *)start + round;
	original = *breakpoint;
	write_code(UNDEFINED);
	is_armed = true;
}

static void disarm(void)
{
	if (is_armed)
		write_code(original);
	is_armed = false;
}

static void on_trap(int signal __attribute__((__unused__)), siginfo_t *info,
		    void *context __attribute__((__unused__)))
{
	require(is_armed && info->si_addr == breakpoint);
	disarm();
	fork_here(info->si_addr);
}

#endif

TRACED long t_inner(long value)
{
	disarm();
	return keep(value) + 1;
}

TRACED long t_calls(long round)
{
	arm(round);
	return keep(t_inner(round));
}

TRACED long t_jumps(long round)
{
	arm(round);
	return t_inner(round);
}

static void find_hook(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	while (!runtime && fgets(line, sizeof(line), maps)) {
		char *mapping = (char *)strtoul(line, NULL, 16);
		char *limit = (char *)strtoul(strchr(line, '-') + 1, NULL, 16);

		for (; strstr(line, " r-xp ") && !strpbrk(line, "/[") && mapping < limit;
		     mapping += 4096)
			runtime = *(uint64_t *)mapping == RUNTIME_MAGIC ? mapping : runtime;
	}
	require(runtime && !fclose(maps));
	start = runtime + ((uint32_t *)(runtime + HOOK_TABLE))[HOOK_ENTRY];
	end = runtime + ((uint32_t *)(runtime + HOOK_TABLE))[HOOK_RETURN];
}

static void check(bool is_right)
{
	if (is_child)
		_exit(!is_right);
	require(is_right);
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	require(!sigaction(TRAP, &action, NULL));
	wait_for_go();
	find_hook();
	/*
	 * The thread gets its lane with signals blocked. After a fork, hooks take their slow
	 * path.
	 */
	t_inner(0);
	fork_here(runtime);
	check(true);
	for (long round = 0; round < NR_ROUNDS; round++) {
		check(t_calls(round) == round + 1);
		check(t_jumps(round) == round + 1);
	}
	printf("forks %d\nfailures %d\n", forks, failures);
	return 0;
}
