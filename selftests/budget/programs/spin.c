// SPDX-License-Identifier: GPL-2.0
/*
 * usage: spin [PLUGIN]
 *
 * Calls tiny functions without a pause, from several threads, and checks every result. Each
 * SIGUSR1 starts the next phase:
 *
 *   1  hot() and named() are hot, and beneath each of their batches lies one call of cold()
 *   2  a child makes one batch; with a PLUGIN, its plugin_hot() is hot from now on
 *   3  another library is loaded, and the program prints its counts and ends
 */
#include <dlfcn.h>
#include <sys/wait.h>

#include "../../record/programs/program.h"

#define BATCH		100000
#define NR_THREADS	2

typedef unsigned int step_fn(unsigned int x);

static step_fn *plugin_hot, *plugin_cold;
static unsigned long nr_cold, nr_named, nr_plugin_cold;
static bool ending;

TRACED unsigned int hot(unsigned int x)
{
	return keep(x + 3) + 0x1000;
}

TRACED unsigned int named(unsigned int x)
{
	return keep(x + 5) + 0x2000;
}

TRACED void cold(void)
{
	__atomic_add_fetch(&nr_cold, 1, __ATOMIC_RELAXED);
}

TRACED void batch(void)
{
	step_fn *other = __atomic_load_n(&plugin_hot, __ATOMIC_ACQUIRE);

	for (unsigned int i = 0; i < BATCH; i++) {
		require(hot(i) == i + 0x1003);
		require(i % 4 || named(i) == i + 0x2005);
		require(!other || other(i) == ((i * 7 + 3) ^ 0x1234));
	}
	__atomic_add_fetch(&nr_named, BATCH / 4, __ATOMIC_RELAXED);
	cold();
	if (other) {
		plugin_cold(0);
		__atomic_add_fetch(&nr_plugin_cold, 1, __ATOMIC_RELAXED);
	}
}

static UNTRACED void *spin(void *unused)
{
	while (!__atomic_load_n(&ending, __ATOMIC_RELAXED))
		batch();
	return unused;
}

static UNTRACED void run_child(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		batch();
		_exit(0);
	}
	require(waitpid(child, &status, 0) == child && !status);
	printf("child %d\n", child);
}

static UNTRACED void load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	require(library);
	plugin_cold = dlsym(library, "plugin_cold");
	__atomic_store_n(&plugin_hot, dlsym(library, "plugin_hot"), __ATOMIC_RELEASE);
}

UNTRACED int main(int argc, char **argv)
{
	pthread_t threads[NR_THREADS];

	wait_for_go();
	for (int i = 0; i < NR_THREADS; i++)
		require(!pthread_create(&threads[i], NULL, spin, NULL));
	await_signal();
	run_child();
	if (argc > 1)
		load(argv[1]);
	puts("second phase");
	await_signal();
	require(dlopen("libm.so.6", RTLD_NOW));
	__atomic_store_n(&ending, true, __ATOMIC_RELAXED);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("cold %lu\nnamed %lu\nplugin_cold %lu\n", nr_cold, nr_named, nr_plugin_cold);
	return 0;
}
