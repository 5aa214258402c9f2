/* SPDX-License-Identifier: GPL-2.0 */
/* Runs subject.c and 'sledtrace record' for this suite's tests. What goes wrong aborts the test. */
#ifndef RIG_H
#define RIG_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "util/base.h"

#define DEVICE		"/dev/sledtrace"
#define NOBODY		65534

/* For the harness. The rig has its own limit on each round, however many there are. */
#define TIME_LIMIT	86400

#define must(condition) ({								\
	if (!(condition))								\
		give_up(__FILE__, __LINE__, #condition);				\
})

struct subject {
	pid_t pid;
	int orders;
	int answers;
};

struct recording {
	pid_t pid;
	int messages_fd;
	size_t length;
	char messages[4096];
};

/* Shows @circumstances and the last recording's messages too. */
extern char circumstances[64];
void give_up(const char *file, int line, const char *condition) __attribute__((__noreturn__));

/* The number in the environment variable @name, or else @usual. */
unsigned long setting(const char *name, unsigned long usual);

/* The path of @name in a folder that anyone may use, and that the program's exit removes. */
char *scratch(const char *name);

/* Runs a command line, and returns its exit status. Its output replaces that in @output. */
int shell(const char *format, ...) __attribute__((__format__(printf, 1, 2)));
extern char output[0x10000];

/* Why 'record @options' cannot work on this machine, or NULL. */
const char *obstacle(const char *options);

/* Who the processes that are started from now on run as, if not as we do. */
extern uid_t subject_user, recorder_user;

void subject__start(struct subject *subject, const char *program);
void subject__send(struct subject *subject, const char *order);
bool subject__has_answered(const struct subject *subject, int timeout_ms);
unsigned long subject__answer(struct subject *subject);
unsigned long subject__ask(struct subject *subject, const char *order);
/* It must have found all its results right. */
void subject__finish(struct subject *subject);
/* Whether its code in memory is that in its files. */
bool subject__is_pristine(const struct subject *subject);
/* Whether it has code that is from no file, as it has for good once it has been hooked. */
bool subject__has_stubs(const struct subject *subject);
/* Where the module is not there to do it, removes what a killed recorder has left. */
void subject__detach(const struct subject *subject);

/* True in the child, which is to be the recorder. */
bool recording__fork(struct recording *recording);
/* With @stepped, the recorder waits for recording__run_to(). It writes scratch("trace"). */
void recording__start(struct recording *recording, const struct subject *subject,
		      const char *options, bool stepped);
/* Holds it as it begins its system call number @count. Returns how many it has begun. */
unsigned int recording__run_to(struct recording *recording, unsigned int count);
void recording__release(struct recording *recording);
/* False if it ends without having said @text. */
bool recording__await(struct recording *recording, const char *text);
/* Returns its wait status. */
int recording__finish(struct recording *recording);

/* The usual start and end: until the hooks are live, and by SIGTERM. */
void recording__begin(struct recording *recording, const struct subject *subject,
		      const char *options);
int recording__end(struct recording *recording);

#define HOOKS_ARE_LIVE	"sledtrace: tracing "

/* From 'report --json' of the trace, which is left in @output: its calls of @function. */
unsigned long reported_calls(const char *function);

#endif
