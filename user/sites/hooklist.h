/* SPDX-License-Identifier: GPL-2.0 */
/* A text file that carries chosen functions' symbols from the host to a stripped board. */
#ifndef SITES_HOOKLIST_H
#define SITES_HOOKLIST_H

#include <stdio.h>

#include "elf/image.h"

struct hook_list;

/* The lines that describe values. source/listed.c gives them their meaning. */
enum hook_list_line_kind {
	LISTED_TYPE,
	LISTED_MEMBER,
	LISTED_CONSTANT,
	LISTED_SIGNATURE,
	LISTED_PARAMETER,
	LISTED_ERRNO,
};

struct hook_list_line {
	enum hook_list_line_kind kind;
	const char *name;	/* or NULL */
	u64 numbers[5];
};

/* Reports what is wrong with the file, and in which line. */
int hook_list__read(const char *path, struct hook_list **list);
void hook_list__free(struct hook_list *list);

/* The same in two steps. @text starts as NULL, and is the caller's until the second takes it. */
int hook_list__load(const char *path, char **text);
int hook_list__parse(const char *path, char *text, struct hook_list **list);

/* Gives @image the symbols that are listed for it; -ESTALE if they are for another build. */
int hook_list__apply(struct hook_list *list, struct image *image);

/* Those that are for @image, to be freed. Sets @count. Their names last as long as @list. */
struct hook_list_line *hook_list__lines(const struct hook_list *list, const struct image *image,
					size_t *count);

/* An image may own a list about itself alone, which chooses nothing and only describes values. */
void image__give_types(struct image *image, struct hook_list *list);
const struct hook_list *image__types(const struct image *image);
u32 image__listed_doubts(const struct image *image, const struct function *function);

/* Warns of each file that no image has claimed, and fails if that is all of them. */
int hook_list__check_used(const struct hook_list *list, const char *where);

/* A list is its header, and then each file followed by its functions. */
void hook_list__print_header(FILE *out);
void hook_list__print_file(FILE *out, const struct image *image);
/* @doubts are those of calling__doubts(). */
void hook_list__print_function(FILE *out, const struct function *function, u32 doubts);
void hook_list__print_line(FILE *out, const struct hook_list_line *line);

#endif
