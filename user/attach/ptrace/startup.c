// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "attach/ptrace/borrow.h"
#include "attach/ptrace/startup.h"
#include "util/alloc.h"

/* The count of arguments, their pointers, those of the environment, and the auxiliary vector. */
static void parse_stack(struct startup *startup, unsigned long sp, const unsigned long *words,
			size_t count)
{
	size_t i = words[0] + 2;

	startup->argv = sp + sizeof(long);
	startup->envp = sp + i * sizeof(long);
	while (i < count && words[i])
		i++;
	for (i++; i + 1 < count && words[i] != AT_NULL; i += 2) {
		if (words[i] == AT_ENTRY) {
			startup->entry = words[i + 1];
			startup->entry_slot = sp + (i + 1) * sizeof(long);
		} else if (words[i] == AT_EXECFN) {
			startup->path = words[i + 1];
		} else if (words[i] == AT_BASE) {
			startup->has_loader = words[i + 1];
		} else if (words[i] == AT_SECURE) {
			startup->secure = words[i + 1];
		}
	}
}

int startup__read(struct startup *startup, const struct tracee *thread)
{
	const struct mapping *stack;
	unsigned long *words, sp;
	struct regs regs;
	int err = tracee__get_regs(thread, &regs);

	*startup = (struct startup){};
	sp = regs.words[remote.sp];
	stack = process__mapping_at(thread->process, sp);
	if (err || !stack)
		return err ?: -EFAULT;
	words = zalloc(1, stack->end - sp);
	err = process__read(thread->process, sp, words, stack->end - sp);
	if (!err)
		parse_stack(startup, sp, words, (stack->end - sp) / sizeof(long));
	free(words);
	return err ?: startup->entry ? 0 : -ENOEXEC;
}

bool program_is_privileged(pid_t pid)
{
	struct stat file;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (stat(path, &file))
		return false;
	/* Without the group's right to execute, the second bit once meant mandatory locking. */
	return (file.st_mode & S_ISUID) || ((file.st_mode & S_ISGID) && (file.st_mode & 0010)) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

/* The path may be a script's, or that of a descriptor which the exec has closed. */
static bool path_names_program(const struct startup *startup, const struct process *process)
{
	char given[PATH_MAX] = "", *path, *program;
	struct stat named, running;
	bool same;

	if (pread(process->mem_fd, given, sizeof(given) - 1, (off_t)startup->path) <= 0)
		return false;
	path = str_format("/proc/%d/%s/%s", process->pid, *given == '/' ? "root" : "cwd", given);
	program = str_format("/proc/%d/exe", process->pid);
	same = !stat(path, &named) && !stat(program, &running) &&
	       named.st_dev == running.st_dev && named.st_ino == running.st_ino;
	free(program);
	free(path);
	return same;
}

int startup__repeat_alone(const struct startup *startup, struct tracee *thread)
{
	struct remote_call exec = {
		.args = { startup->path, startup->argv, startup->envp }, .number = __NR_execve,
	};

	if (!path_names_program(startup, thread->process))
		return -ENOENT;
	return borrow__send_off(thread, thread->process->mem_fd, &exec);
}
