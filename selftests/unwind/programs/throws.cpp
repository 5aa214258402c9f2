// SPDX-License-Identifier: GPL-2.0
/* C++ that unwinds through its t_* functions, and prints all that it notices of that. */
#include <atomic>
#include <pthread.h>
#include <stdexcept>
#include <sys/wait.h>

#include "scenario.h"

#define THREADS	4
#define ROUNDS	200
#define DEPTH	1000

struct noisy {
	const char *name;
	~noisy() { printf("~%s\n", name); }
};

struct counted {
	static std::atomic<int> destroyed;
	~counted() { destroyed++; }
};

std::atomic<int> counted::destroyed;

extern "C" {
void t_library_throw(void);
int t_library_catch(void (*callback)(void (*)(void)));

WHOLE int t_throw(int value)
{
	if (value)
		throw value;
	return 0;
}

WHOLE int t_tail(int value)
{
	return t_throw(value + 1);
}

WHOLE int t_destroy(int value)
{
	noisy local = { "t_destroy" };

	return t_tail(value) + 1;
}

WHOLE int t_rethrow(int value)
{
	try {
		return t_destroy(value);
	} catch (int) {
		puts("rethrowing");
		throw;
	}
}

/* Its values live in callee-saved registers, which the unwinder has to restore. */
WHOLE double t_catch(int (*thrower)(int), int a, int b, double x)
{
	int c = a * b, d = a - b;
	double y = x * x;

	try {
		thrower(a);
	} catch (int value) {
		printf("caught %d with %d %d %d %d %g\n", value, a, b, c, d, y);
	}
	return x + y;
}

WHOLE void t_call(void (*function)(void))
{
	noisy local = { "t_call" };

	/* A call could not move if it came first. */
	fflush(stdout);
	function();
}

WHOLE int t_recurse(int depth)
{
	counted local;

	return depth ? t_recurse(depth - 1) + 1 : t_throw(1);
}

WHOLE int t_owed(int value)
{
	noisy local = { "t_owed" };

	pause_at("@inside");
	return t_destroy(value);
}

WHOLE int t_owed_twice(int value)
{
	noisy local = { "t_owed_twice" };

	pause_at("@outer");
	return t_owed(value);
}

WHOLE int t_fork(int value)
{
	noisy local = { "t_fork" };
	int status;

	if (fork()) {
		wait(&status);
		printf("the child ended with %d\n", status);
		return 0;
	}
	return t_destroy(value);
}
}

static void basic()
{
	printf("%g\n", t_catch(t_throw, 3, 5, 1.5));
	printf("%g\n", t_catch(t_destroy, 7, 11, 2.5));
	printf("%g\n", t_catch(t_rethrow, 13, 17, 3.5));
}

static void libraries()
{
	t_library_catch(t_call);
}

static void deep()
{
	t_catch(t_recurse, DEPTH - 1, 1, 1);
	printf("%d destroyed\n", counted::destroyed.exchange(0));
}

extern "C" WHOLE void *t_throw_often(void *)
{
	for (int i = 0; i < ROUNDS; i++) {
		try {
			t_recurse(2);
		} catch (int) {
		}
	}
	return nullptr;
}

static void threads()
{
	pthread_t all[THREADS];

	for (pthread_t &thread : all)
		pthread_create(&thread, nullptr, t_throw_often, nullptr);
	for (pthread_t thread : all)
		pthread_join(thread, nullptr);
	printf("%d destroyed\n", counted::destroyed.exchange(0));
}

static void wait_for_cancel()
{
	for (;;)
		pause();
}

static void leave_thread()
{
	pthread_exit(nullptr);
}

static void *thread_main(void *function)
{
	noisy local = { "thread_main" };

	t_call(reinterpret_cast<void (*)()>(function));
	return nullptr;
}

static void cancel()
{
	pthread_t thread;

	pthread_create(&thread, nullptr, thread_main, reinterpret_cast<void *>(wait_for_cancel));
	pthread_cancel(thread);
	pthread_join(thread, nullptr);
	pthread_create(&thread, nullptr, thread_main, reinterpret_cast<void *>(leave_thread));
	pthread_join(thread, nullptr);
}

static void forked()
{
	pid_t parent = getpid();

	t_catch(t_fork, 1, 2, 3);
	if (getpid() != parent)
		_exit(0);
}

/* Nothing is hooked between the catch and the end of the sleep. */
static void late()
{
	try {
		t_destroy(1);
	} catch (int) {
		sleep(1);
	}
	t_throw(0);
}

int main(int, char **argv)
{
	static const scenario scenarios[] = {
		{ "basic", basic },
		{ "libraries", libraries },
		{ "deep", deep },
		{ "threads", threads },
		{ "cancel", cancel },
		{ "fork", forked },
		{ "late", late },
		{ "owed", [] { t_catch(t_owed, 1, 2, 3); } },
		{ "owed-twice", [] { t_catch(t_owed_twice, 1, 2, 3); } },
		{ "uncaught", [] { t_destroy(1); } },
		{}
	};

	return run_scenarios(argv + 1, scenarios);
}
