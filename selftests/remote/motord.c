// SPDX-License-Identifier: GPL-2.0
/*
 * motord loop		steps for ever, and prints a line at each step. The file "state" says
 *			whether its code is "intact" or "hooked".
 * motord COUNT [WORD]...	steps COUNT times, prints each WORD, and runs ./plugin.so
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct request {
	int length;
	const char *topic;
};

static __attribute__((noipa)) int control_step(const struct request *request, int speed)
{
	return request->length * speed + request->topic[speed % 4];
}

static const struct request request = { 7, "wheel" };

static void *volatile kept;

static __attribute__((noipa)) void keep_memory(void)
{
	kept = malloc(1234);
}

static void tell(const char *state)
{
	FILE *file = fopen("state.new", "w");

	if (!file)
		exit(1);
	fprintf(file, "%s %d\n", state, getpid());
	fclose(file);
	rename("state.new", "state");
}

static void loop(void)
{
	const void *code = (const void *)((uintptr_t)control_step & ~(uintptr_t)1);
	char original[8];
	int was_hooked = -1;

	memcpy(original, code, sizeof(original));
	for (;;) {
		int is_hooked = !!memcmp(original, code, sizeof(original));

		if (is_hooked != was_hooked)
			tell(is_hooked ? "hooked" : "intact");
		was_hooked = is_hooked;
		printf("%d\n", control_step(&request, 3));
		fflush(stdout);
		usleep(10000);
	}
}

int main(int argc, char **argv)
{
	int (*run)(int value);

	if (!strcmp(argv[1], "loop"))
		loop();
	for (int i = 0; i < strtol(argv[1], NULL, 10); i++)
		control_step(&request, i);
	for (int i = 2; i < argc; i++)
		printf("<%s>", argv[i]);
	keep_memory();
	run = dlsym(dlopen("./plugin.so", RTLD_NOW), "plugin_run");
	return run(1) != 16;
}
