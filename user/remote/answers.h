/* SPDX-License-Identifier: GPL-2.0 */
/* Answers the recorder's queries from the PC's files. */
#ifndef REMOTE_ANSWERS_H
#define REMOTE_ANSWERS_H

#include <stdio.h>

#include "elf/image.h"
#include "filter/filter.h"
#include "remote/query.h"

/* Each pointer may be NULL. */
struct pc_files {
	const char *sysroot;
	const char *hooks;	/* the text of a hook list */
	struct filter *typed;	/* the functions whose values are wanted */
	/* Prints a hook list with the types of those in @image. */
	void (*print_types)(FILE *out, struct image *image, struct filter *typed);
};

struct answers {
	struct pc_files files;
	const char *version;
	char *debug_path;	/* of the latest file that was asked for, or NULL */
	char *board_path;
	FILE *code;		/* what the board has sent of that, or NULL */
	bool has_lost_code;

	char first_unknown[PATH_MAX];	/* of the stripped files that the sysroot lacks */
};

/* @query has NULs after what has come of it. */
void answers__take(struct answers *answers, struct link *link, const struct query *query);
void answers__free(struct answers *answers);

/* Ends a reply, as a failure if @err has been reported. */
void send_result(struct link *link, int err);

#endif
