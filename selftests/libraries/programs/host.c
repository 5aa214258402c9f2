// SPDX-License-Identifier: GPL-2.0
/*
 * Loads libraries as its arguments say, from left to right, and prints a checksum.
 *
 *   NAME	loads ./libNAME.so, and at once has it make CALLS calls
 *   run	has it make them again
 *   close	unloads it
 *   xCOUNT	does what came before, back to the last of these, COUNT times in all
 *   wait	says "waiting N", and waits for SIGUSR1
 *   where	prints its address
 *   squat	maps a copy of its code, as that was just before "close", at the same address
 *   intact	checks that the copy has not changed
 *   shift	maps something at that address, so that the next library goes elsewhere
 *   fork	leaves the rest to a child
 *   realtime	makes this thread a real-time one
 *   sandbox	makes mapping anonymous code fatal
 *   hot	starts a thread that calls host_step() until the end
 */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../record/programs/program.h"

#define CALLS 100

#ifdef __NR_mmap2
#define NR_MMAP __NR_mmap2
#else
#define NR_MMAP __NR_mmap
#endif

static void *library;
static unsigned int (*run)(unsigned int calls);
static unsigned int checksum, hot_calls;
static char *code, copy[4096];
static pthread_t hot_thread;
static bool hot, ending;

static TRACED unsigned int host_step(unsigned int value)
{
	return value * 31 + (value >> 3);
}

static void *stay_hot(void *unused)
{
	while (!__atomic_load_n(&ending, __ATOMIC_RELAXED))
		keep(host_step(hot_calls++));
	return unused;
}

static void load(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "./lib%s.so", name);
	library = dlopen(path, RTLD_LAZY);
	require(library);
	run = dlsym(library, "run");
	checksum += run(CALLS);
	code = (char *)((unsigned long)run & ~(sizeof(copy) - 1));
}

static void wait_for_signal(void)
{
	static unsigned int count;
	sigset_t set;
	int signal;

	printf("waiting %u\n", ++count);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	require(!sigwait(&set, &signal));
}

static void map_at_code(int prot)
{
	require(mmap(code, sizeof(copy), prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == code);
}

static void leave_to_child(void)
{
	int status;

	if (!fork())
		return;
	require(wait(&status) > 0 && !status);
	exit(0);
}

static void enter_sandbox(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NR_MMAP, 0, 5),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_ANONYMOUS, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(rules) / sizeof(*rules), rules };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void obey(const char *word)
{
	if (!strcmp(word, "run")) {
		checksum += run(CALLS);
	} else if (!strcmp(word, "close")) {
		memcpy(copy, code, sizeof(copy));
		require(!dlclose(library));
	} else if (!strcmp(word, "wait")) {
		wait_for_signal();
	} else if (!strcmp(word, "where")) {
		printf("at %p\n", code);
	} else if (!strcmp(word, "squat")) {
		map_at_code(PROT_READ | PROT_WRITE | PROT_EXEC);
		memcpy(code, copy, sizeof(copy));
	} else if (!strcmp(word, "intact")) {
		require(!memcmp(code, copy, sizeof(copy)));
	} else if (!strcmp(word, "shift")) {
		map_at_code(PROT_NONE);
	} else if (!strcmp(word, "fork")) {
		leave_to_child();
	} else if (!strcmp(word, "realtime")) {
		if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
			puts("refused");
	} else if (!strcmp(word, "sandbox")) {
		enter_sandbox();
	} else if (!strcmp(word, "hot")) {
		hot = !pthread_create(&hot_thread, NULL, stay_hot, NULL);
	} else {
		load(word);
	}
}

int main(int argc, char **argv)
{
	wait_for_go();
	for (int i = 1, first = 1; i < argc; i++) {
		if (argv[i][0] != 'x') {
			obey(argv[i]);
			continue;
		}
		for (long rounds = strtol(argv[i] + 1, NULL, 10); rounds > 1; rounds--) {
			for (int j = first; j < i; j++)
				obey(argv[j]);
		}
		first = i + 1;
	}
	__atomic_store_n(&ending, true, __ATOMIC_RELAXED);
	if (hot && !pthread_join(hot_thread, NULL))
		printf("hot %u\n", hot_calls);
	printf("checksum %u\n", checksum);
	return 0;
}
