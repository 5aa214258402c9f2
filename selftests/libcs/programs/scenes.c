// SPDX-License-Identifier: GPL-2.0
/* Does, once each, what C libraries differ in. No function has a sled. lib.sh has the counts. */
#include <alloca.h>
#include <dlfcn.h>
#include <semaphore.h>
#include <setjmp.h>
#include <sys/wait.h>

#include "../../record/programs/program.h"

#define OLD_THREADS	2
#define SHORT_THREADS	20
#define ROUNDS		10

int catch_all(int rounds);

static volatile int total, unsure_total;
static sem_t started;
static jmp_buf early_landing;
static sigjmp_buf landing;

#define COUNTED(name, sum)					\
	static TRACED void name(void)				\
	{							\
		__atomic_add_fetch(&(sum), 1, __ATOMIC_RELAXED);\
	}

COUNTED(in_old_thread, total)
COUNTED(in_short_thread, total)
COUNTED(in_parent, total)
COUNTED(after_jump, total)
/* Up to musl 1.2.3, vfork() is fork() on arm64. */
COUNTED(in_child, unsure_total)

static void *old_thread(void *unused)
{
	while (sem_wait(&started))
		;
	for (int i = 0; i < 1000; i++)
		in_old_thread();
	return unused;
}

static void *short_thread(void *unused)
{
	in_short_thread();
	return keep(unused);
}

/* Each gets the stack, and so the thread pointer, of the one before. */
static TRACED void start_short_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < SHORT_THREADS; i++)
		require(!pthread_create(&thread, NULL, short_thread, NULL) &&
			!pthread_join(thread, NULL));
}

static void *blocked_thread(void *descriptor)
{
	char byte;

	return (void *)keep((long)read(*(int *)descriptor, &byte, 1));
}

static TRACED void cancel_thread(void)
{
	pthread_t thread;
	void *result;
	int ends[2];

	require(!pipe(ends) && !pthread_create(&thread, NULL, blocked_thread, ends));
	require(!pthread_cancel(thread) && !pthread_join(thread, &result));
	require(result == PTHREAD_CANCELED);
}

static TRACED void start_child(bool shares_memory)
{
	int status;
	pid_t child;

	/* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): its child is to run a hook */
	child = shares_memory ? vfork() : fork();
	if (!child) {
		in_child();
		_exit(7);
	}
	/* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */
	require(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
	in_parent();
	keep(status);
}

/* The child shares the memory, and runs the C library's code. */
static TRACED void spawn_shell(void)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	require(keep(system("exit 7")) == 7 << 8);
}

/* In a static musl program, no constant gives the number of either of these system calls. */
static void read_and_set_user(void)
{
	FILE *file = fopen("/dev/null", "r");

	require(file && fgetc(file) == EOF && !fclose(file) && !setuid(getuid()));
}

static void leave_handler(int number)
{
	siglongjmp(landing, number);
}

static TRACED int jump_out(bool by_signal)
{
	if (by_signal)
		raise(SIGUSR2);
	else if (total)
		siglongjmp(landing, 1);
	return keep(0);
}

/*
 * The next call is deeper in the stack than the one that was left, so only the landing shows
 * that.
 */
static TRACED void jump_about(bool by_signal)
{
	if (!sigsetjmp(landing, by_signal))
		jump_out(by_signal);
	keep(alloca(keep(8192)));
	after_jump();
	keep(0);
}

static TRACED int jump_to_start(void)
{
	if (total)
		longjmp(early_landing, 1);
	return keep(0);
}

#ifdef PLUGIN
static TRACED void use_plugin(void)
{
	void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
	int (*work)(int rounds) = plugin ? dlsym(plugin, "plugin_catch_all") : NULL;

	require(work && work(ROUNDS) == ROUNDS && !dlclose(plugin));
}
#endif

int main(void)
{
	static pthread_t threads[OLD_THREADS];

	require(!sem_init(&started, 0, 0) && signal(SIGUSR2, leave_handler) != SIG_ERR);
	for (int i = 0; i < OLD_THREADS; i++)
		require(!pthread_create(&threads[i], NULL, old_thread, NULL));
	if (setjmp(early_landing)) {
		printf("total %d\n", total);
		return 0;
	}
	wait_for_go();

	for (int i = 0; i < OLD_THREADS; i++)
		sem_post(&started);
	for (int i = 0; i < OLD_THREADS; i++)
		pthread_join(threads[i], NULL);
	start_short_threads();
	cancel_thread();
	spawn_shell();
	read_and_set_user();
	for (int i = 0; i < ROUNDS; i++) {
		start_child(i % 2);
		jump_about(i % 2);
	}
	require(catch_all(ROUNDS) == ROUNDS);
#ifdef PLUGIN
	use_plugin();
#endif
	return keep(jump_to_start());
}
