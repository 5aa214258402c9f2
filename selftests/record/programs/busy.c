// SPDX-License-Identifier: GPL-2.0
/*
 * Threads and a timer's handler call hooked functions and check every result, until SIGTERM.
 *
 *   gentle  leaves most of the CPU to the tracer
 *   parked  first catches a thread inside the sled, and holds its signal frame there until "go"
 */
#include <semaphore.h>
#include <sys/time.h>
#include <ucontext.h>

#include "nested.h"

#define THREADS 2

static volatile sig_atomic_t done, hunting;
static bool gentle;
static sem_t caught, release;
static __thread unsigned long long calls, handler_calls;

static UNTRACED unsigned long interrupted_at(const mcontext_t *machine)
{
#if defined(__arm__)
	return machine->arm_pc;
#elif defined(__aarch64__)
	return machine->pc;
#elif defined(__x86_64__)
	return machine->gregs[REG_RIP];
#else
	return machine->regs[27];
#endif
}

static void on_timer(int signal, siginfo_t *info, void *context)
{
	unsigned long sled = (unsigned long)inner & ~1UL;
	unsigned long offset = interrupted_at(&((ucontext_t *)context)->uc_mcontext) - sled;

	(void)info;
	if (hunting && offset >= 1 && offset <= 4 && offset != 4 * ((unsigned long)inner & 1)) {
		hunting = 0;
		sem_post(&caught);
		while (sem_wait(&release))
			;
		puts("resumed");
	}
	require(outer(signal) == OUTER_RESULT((unsigned int)signal));
	handler_calls += 3;
}

static void on_term(int signal)
{
	done = signal;
}

static void mask_timer(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	pthread_sigmask(how, &set, NULL);
}

/* The module brings in 32 KiB of a running thread's stack, at whichever attach first finds it so. */
static UNTRACED void __attribute__((__noinline__)) use_stack(void)
{
	volatile char room[0x10000];

	for (size_t i = 0; i < sizeof(room); i += 1024)
		room[i] = 0;
}

static void *worker(void *total)
{
	use_stack();
	mask_timer(SIG_UNBLOCK);
	for (unsigned int i = 0; !done; i++) {
		require(outer(i) == OUTER_RESULT(i));
		calls += 3;
		if (gentle && !(i % 2048))
			usleep(2000);
	}
	mask_timer(SIG_BLOCK);
	*(unsigned long long *)total = calls + handler_calls;
	return NULL;
}

int main(int argc, char **argv)
{
	struct sigaction timer = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct timeval interval = { .tv_usec = strtol(getenv("TIMER_US") ?: "5000", NULL, 10) };
	struct itimerval period = { interval, interval };
	unsigned long long totals[THREADS], total = 0;
	bool parked = is_mode(argc, argv, "parked");
	pthread_t threads[THREADS];

	gentle = is_mode(argc, argv, "gentle");
	hunting = parked;
	use_stack();
	sem_init(&caught, 0, 0);
	sem_init(&release, 0, 0);
	sigaction(SIGALRM, &timer, NULL);
	signal(SIGTERM, on_term);
	mask_timer(SIG_BLOCK);

	if (!parked)
		wait_for_go();
	for (int i = 0; i < THREADS; i++)
		require(!pthread_create(&threads[i], NULL, worker, &totals[i]));
	setitimer(ITIMER_REAL, &period, NULL);
	if (parked) {
		while (sem_wait(&caught))
			;
		puts("parked");
		wait_for_go();
		sem_post(&release);
	}

	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		total += totals[i];
	}
	printf("calls %llu\n", total);
	return 0;
}
