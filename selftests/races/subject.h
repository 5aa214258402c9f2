/* SPDX-License-Identifier: GPL-2.0 */
/* What subject.c and vandal.c share. */
#ifndef SUBJECT_H
#define SUBJECT_H

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define NO_SLED		__attribute__((__patchable_function_entry__(0)))

#define require(condition) ({								\
	if (!(condition)) {								\
		fprintf(stderr, "# %s:%d: not true: %s\n", __FILE__, __LINE__, #condition);\
		_exit(3);								\
	}										\
})

/* Maps memory of its own there, unless the place is taken. Returns how many bytes. */
unsigned long occupy(unsigned long start, unsigned long end, int protection);
/* All of that must still hold what it was given. */
void check_occupied(void);

/* Whatever is mapped after the survey is the tracer's. Eviction returns how many bytes that was. */
unsigned long survey_own_memory(void);
unsigned long evict_tracer(bool occupy_its_place);

/* @how is "OFFSET SIZE BYTE", within the ring area. A BYTE of -1 stands for random ones. */
unsigned long scribble(char *how);
/* Until the first ring's consumer has found it damaged. */
unsigned long await_damage_mark(void);

#endif
