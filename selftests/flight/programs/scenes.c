// SPDX-License-Identifier: GPL-2.0
/* usage: scenes MODE [COUNT] */
#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "../../record/programs/program.h"

#define NAP_US		50000

static pthread_barrier_t turn;
static long count;

TRACED long leaf(long x)
{
	return keep(x + 1);
}

TRACED long work(long x)
{
	return keep(leaf(x));
}

TRACED long after(long x)
{
	return keep(x + 1);
}

TRACED void nap(void)
{
	require(!usleep(NAP_US));
}

TRACED void busy(void)
{
	for (long i = 0; i < count; i++)
		work(i);
}

/* Its entry is long forgotten by the time that it returns. */
TRACED void outer(void)
{
	nap();
	busy();
	keep(0);
}

TRACED void stall(void (*how)(void))
{
	how();
	keep(0);
}

TRACED void spin(void)
{
	struct timespec used;

	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	while (!used.tv_sec && used.tv_nsec < 4 * NAP_US * 1000);
}

TRACED void crash(void)
{
	raise(SIGSEGV);
	keep(0);
}

TRACED void load(void)
{
	require(dlopen(getenv("PLUGIN"), RTLD_NOW));
}

static UNTRACED void hang(void)
{
	for (;;)
		pause();
}

static UNTRACED void linger(void)
{
	require(!usleep(NAP_US));
	puts("lingering");
	hang();
}

static UNTRACED void toil(void)
{
	puts("toiling");
	for (;;)
		work(0);
}

static UNTRACED void die(void)
{
	syscall(SYS_exit, 0);
}

static UNTRACED void *run(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

static UNTRACED pthread_t start(void (*function)(void))
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run, function));
	return thread;
}

static UNTRACED void stall_and_die(void)
{
	stall(die);
}

static UNTRACED void call_once(void)
{
	work(0);
}

/* The quiet thread is there first, and its call is the oldest of all. */
static UNTRACED void quiet(void)
{
	nap();
	pthread_join(start(busy), NULL);
}

static UNTRACED void slow(void)
{
	busy();
	stall(nap);
	for (long i = 0; i < count; i++)
		after(i);
	hang();
}

static UNTRACED void rounds(void (*function)(void))
{
	for (int round = 1;; round++) {
		function();
		printf("round %d\n", round);
		await_signal();
	}
}

static UNTRACED void churn(void)
{
	for (long i = 0; i < count; i++)
		pthread_join(start(call_once), NULL);
	for (long i = 0; i < 100 * count; i++)
		work(i);
}

static UNTRACED void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	require(!sched_setaffinity(0, sizeof(one), &one));
}

static UNTRACED void contend(void)
{
	pthread_t rival;

	keep_to_one_cpu();
	rival = start(spin);
	pthread_join(start(spin), NULL);
	pthread_join(rival, NULL);
	nap();
}

TRACED void take_turns(void)
{
	for (long i = 0; i < count; i++)
		pthread_barrier_wait(&turn);
}

/* Each turn takes a switch. The last thread lives wholly in the time after them. */
static UNTRACED void thrash(void)
{
	pthread_t rival;

	keep_to_one_cpu();
	require(!pthread_barrier_init(&turn, NULL, 2));
	rival = start(take_turns);
	take_turns();
	pthread_join(rival, NULL);
	pthread_join(start(nap), NULL);
}

static UNTRACED void stand_by(void)
{
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
}

static UNTRACED void stall_and_stand_by(void)
{
	stall(stand_by);
}

/* Another thread is inside a call for all the time that this one loads a library. */
static UNTRACED void load_beside_another(void)
{
	pthread_t other;

	require(!pthread_barrier_init(&turn, NULL, 2));
	other = start(stall_and_stand_by);
	pthread_barrier_wait(&turn);
	load();
	pthread_barrier_wait(&turn);
	pthread_join(other, NULL);
}

static UNTRACED void family(void)
{
	pid_t child = fork();

	outer();
	if (child)
		waitpid(child, NULL, 0);
}

UNTRACED int main(int argc, char **argv)
{
	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	wait_for_go();
	if (is_mode(argc, argv, "outer")) {
		outer();
	} else if (is_mode(argc, argv, "quiet")) {
		quiet();
	} else if (is_mode(argc, argv, "slow")) {
		slow();
	} else if (is_mode(argc, argv, "hang")) {
		stall(hang);
	} else if (is_mode(argc, argv, "linger")) {
		stall(linger);
	} else if (is_mode(argc, argv, "toil")) {
		stall(toil);
	} else if (is_mode(argc, argv, "load")) {
		load_beside_another();
	} else if (is_mode(argc, argv, "die")) {
		pthread_join(start(stall_and_die), NULL);
		sleep(1);
	} else if (is_mode(argc, argv, "crash")) {
		busy();
		stall(crash);
	} else if (is_mode(argc, argv, "rounds")) {
		rounds(busy);
	} else if (is_mode(argc, argv, "churn")) {
		rounds(churn);
	} else if (is_mode(argc, argv, "contend")) {
		contend();
	} else if (is_mode(argc, argv, "thrash")) {
		thrash();
	} else if (is_mode(argc, argv, "thrash-rounds")) {
		rounds(thrash);
	} else if (is_mode(argc, argv, "family")) {
		family();
	}
	return 0;
}
