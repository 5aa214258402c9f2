// SPDX-License-Identifier: GPL-2.0
/*
 * The process that this suite traces. It reads the orders in obey(), one a line, and answers its
 * start and each order with a number. It checks all its results, and ends when its input does.
 */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "subject.h"

#define HOOKED		__attribute__((__noipa__))

/* Thumb code takes no uprobe. */
#ifdef __arm__
#define PROBED		__attribute__((__noipa__, __patchable_function_entry__(0), __target__("arm")))
#else
#define PROBED		__attribute__((__noipa__, __patchable_function_entry__(0)))
#endif

#define CALLS_PER_LAP	200
#define LAP_PAUSE_US	4000

static volatile unsigned int seven = 7;
static volatile unsigned long laps;
static unsigned int (*in_library)(unsigned int x);
static void *library;
static int child_pipe;
static pid_t child;

static HOOKED unsigned int work_leaf(unsigned int x)
{
	return x * seven + 1;
}

static HOOKED NO_SLED unsigned int work_moved(unsigned int x)
{
	return work_leaf(x) ^ x;
}

static HOOKED unsigned int work_outer(unsigned int x)
{
	return work_moved(x) + work_leaf(x + 1);
}

static HOOKED unsigned int counted(unsigned int x)
{
	return x * seven + 2;
}

static PROBED unsigned int probed(unsigned int x)
{
	return x * seven + 3;
}

static NO_SLED void work(unsigned int x)
{
	require(work_outer(x) == ((x * 7 + 1) ^ x) + x * 7 + 8);
}

static NO_SLED void on_signal(int signal)
{
	work(signal);
}

static NO_SLED void *worker(void *unused)
{
	for (;; laps++) {
		for (unsigned int i = 0; i < CALLS_PER_LAP; i++)
			work(laps + i);
		require(probed(laps) == (unsigned int)laps * 7 + 3);
		raise(SIGUSR1);
		usleep(LAP_PAUSE_US);
	}
	return unused;
}

static NO_SLED unsigned long start_worker(void)
{
	pthread_t thread;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	require(!pthread_create(&thread, NULL, worker, NULL));
	return 0;
}

static NO_SLED unsigned long await_lap(void)
{
	for (unsigned long from = laps; laps - from < 2;)
		usleep(1000);
	return laps;
}

static NO_SLED unsigned long count(unsigned long calls)
{
	for (unsigned int i = 0; i < calls; i++)
		require(counted(i) == i * 7 + 2 && probed(i) == i * 7 + 3);
	return calls;
}

static NO_SLED void answer(unsigned long number)
{
	require(write(STDOUT_FILENO, &number, sizeof(number)) == sizeof(number));
}

static NO_SLED void *exec_program(void *path)
{
	execl(path, path, "again", NULL);
	require(!"the program starts");
}

static NO_SLED void exec_in_thread(char *path)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, exec_program, path));
	pthread_join(thread, NULL);
}

/* The child works until reap_child(). */
static NO_SLED unsigned long fork_child(void)
{
	int ends[2];

	require(!pipe(ends));
	child = fork();
	require(child >= 0);
	if (child) {
		child_pipe = ends[1];
		return child;
	}
	close(ends[1]);
	do {
		work(count(10));
	} while (!poll(&(struct pollfd){ .fd = ends[0] }, 1, LAP_PAUSE_US / 1000));
	work(count(10));
	_exit(0);
}

static NO_SLED unsigned long reap_child(void)
{
	int status;

	close(child_pipe);
	require(waitpid(child, &status, 0) == child);
	return status;
}

static NO_SLED unsigned long load_library(void)
{
	library = dlopen("./library.so", RTLD_NOW);
	require(library);
	in_library = dlsym(library, "work_in_library");
	require(in_library(5) == 39);
	return 0;
}

/* With @tell_loader it is dlclose() that unmaps it. Other code then takes the function's page. */
static NO_SLED unsigned long replace_library(bool tell_loader)
{
	unsigned long size = getpagesize(), page = (unsigned long)in_library / size * size;

	require(in_library(6) == 46);
	require(!(tell_loader ? dlclose(library) : munmap((void *)page, size)));
	return occupy(page, page + size, PROT_READ | PROT_EXEC);
}

/* A thread's first hook makes one of these calls, and an attach by ptrace the other. */
static NO_SLED unsigned long enter_sandbox(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_gettid, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_madvise, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	for (unsigned int i = 0; i < CALLS_PER_LAP; i++) {
		work(i);
		usleep(200);
	}
	return 0;
}

static NO_SLED unsigned long obey(const char *order, char *argument)
{
	if (!strcmp(order, "work"))
		return start_worker();
	if (!strcmp(order, "lap"))
		return await_lap();
	if (!strcmp(order, "count"))
		return count(strtoul(argument, NULL, 10));
	if (!strcmp(order, "exit"))
		_exit(0);
	if (!strcmp(order, "exec"))
		exec_program(argument);
	if (!strcmp(order, "exec-in-thread"))
		exec_in_thread(argument);
	if (!strcmp(order, "fork"))
		return fork_child();
	if (!strcmp(order, "reap"))
		return reap_child();
	if (!strcmp(order, "load"))
		return load_library();
	if (!strcmp(order, "dlclose") || !strcmp(order, "munmap-library"))
		return replace_library(!strcmp(order, "dlclose"));
	if (!strcmp(order, "sandbox"))
		return enter_sandbox();
	if (!strcmp(order, "survey"))
		return survey_own_memory();
	if (!strcmp(order, "munmap-tracer") || !strcmp(order, "replace-tracer"))
		return evict_tracer(!strcmp(order, "replace-tracer"));
	if (!strcmp(order, "await-mark"))
		return await_damage_mark();
	require(!strcmp(order, "scribble"));
	return scribble(argument);
}

/* After an exec it counts at once, so that a recording which has followed it shows that. */
NO_SLED int main(int argc, char **argv)
{
	char line[256];

	if (argc > 1 && !strcmp(argv[1], "again"))
		count(100);
	answer(geteuid());
	while (fgets(line, sizeof(line), stdin)) {
		char *argument = line, *order = strsep(&argument, "\n ");

		argument[strcspn(argument, "\n")] = '\0';
		answer(obey(order, argument));
	}
	check_occupied();
	/* A library that was unmapped behind the loader's back has no destructors left to run. */
	_exit(0);
}
