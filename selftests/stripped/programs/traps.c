// SPDX-License-Identifier: GPL-2.0
/* Code with places that look like entries and are none. Each real_* function must be found. */
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define KEPT __attribute__((__noinline__, __used__))
#else
#define KEPT __attribute__((__noipa__))
#endif

static volatile int sink;

/* A pointer to data among the code, which reads as a return in every instruction set. */
extern const unsigned int table_in_text[] __attribute__((__visibility__("hidden")));
asm(".pushsection .text.table, \"ax\"; .balign 16; .type table_in_text, %object; table_in_text:\n"
	".long 0x477020c3, 0xe12fff1e, 0xd65f03c0, 0xf800283a; .popsection");

static KEPT __attribute__((__cold__)) void complain(void)
{
	sink = 3;
}

/* GCC gives it a cold part, and jumps there before it has a frame. */
static KEPT int real_split(int x)
{
	if (x == 12345) {
		complain();
		complain();
		return sink;
	}
	return x * 3 + sink;
}

/* A cold case, which only the table leads to. */
static KEPT int real_switch(int x)
{
	switch (x) {
	case 0: return sink + 1;
	case 1: return sink * 7;
	case 2: return sink ^ 9;
	case 3:
		complain();
		complain();
		return sink;
	case 4: return sink - 3;
	case 5: return sink >> 2;
	case 6: return sink / 5;
	}
	return 0;
}

/* It has no frame, the loader makes pointers to its labels, and the last of those only returns. */
static KEPT int real_interpreter(const unsigned char *code, int value)
{
	static const void *const labels[] = { &&add, &&twice, &&negate, &&halt };

	goto *labels[*code++];
add:
	value += *code++;
	goto *labels[*code++];
twice:
	value *= 2;
	goto *labels[*code++];
negate:
	value = -value;
	goto *labels[*code++];
halt:
	return value + sink * 5;
}

/* Its callers are not told that it never returns, so they have code and literals that never run. */
static KEPT void real_die(const char *why)
{
	puts(why);
	exit(1);
}

static KEPT double real_literals(double x)
{
	if (x < 0) {
		real_die("negative");
		printf("%f %d\n", x * 1.2345678, sink + 0x47704770);
	}
	return x * 3.14159 + (sink ^ 0x4770b500);
}

static KEPT int real_callback(const void *a, const void *b)
{
	return real_split(*(const int *)a) - real_split(*(const int *)b);
}

static KEPT void real_in_table(void)
{
	printf("%d\n", sink);
	sink++;
}

static void (*volatile handlers[])(void) = { real_in_table };

static KEPT unsigned int real_reader(const unsigned int *table)
{
	return table[sink & 1] + 1;
}

int main(int argc, char **argv)
{
	int numbers[] = { 3, argc, 2 };

	(void)argv;
	qsort(numbers, 3, sizeof(*numbers), real_callback);
	handlers[0]();
	printf("%d %d %f %x\n", real_interpreter((const unsigned char[]){ 0, 5, 1, 2, 3 }, argc),
	       real_switch(argc), real_literals(argc), real_reader(table_in_text));
	return 0;
}
