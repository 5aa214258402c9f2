// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdio.h>

#include "remote/bootstrap.h"
#include "util/alloc.h"
#include "util/log.h"

#define FOLDERS		"/tmp /dev/shm /run /var/tmp"

#define PADDING		"                                "

/* Keeps the copy from taking the last of a folder that the target may be using too. */
#define SPARE_KIB	256

/*
 * The login shell may be csh or fish, so this has no quote mark, newline or backslash, and a space
 * after each exclamation mark.
 *
 * The architecture is that of /bin/sh, since a 64-bit kernel may have a 32-bit user space.
 * The shell drops the zeros from the start of that ELF header, which then ends with the machine.
 *
 * The copy loses its name before it gets its bytes, so that nothing can ever be left behind; only
 * NFS keeps the folder until the file is closed. head may read ahead, so the client sends nothing
 * until it is asked.
 */
static const char script[] =
	"exec 5>&2 2>/dev/null; m=" LINK_MAGIC "; "
	"for t in sledtrace /usr/local/bin/sledtrace; do $t --agent $1 && exit; done; v=$1; "
	"take() { head -c $1; }; "
	"take 1 </bin/sh >/dev/null || take() { dd bs=1 count=$1; }; "
	"echo \"${m}M0020$(take 20 </bin/sh) $(uname -m)" PADDING "\"; "
	"read n k || exit; "
	"(while sleep 1 >/dev/null && echo ${m}B0000; do :; done) 5>&- & b=$! ; "
	"end() { kill $b; exec 4<&-; rmdir \"$d\"; }; trap end EXIT; "
	"is_fit() { "
		"set -- $(df -Pk \"$d\" | tail -n 1); "
		"[ \"$2\" -gt 0 ] && [ \"$4\" -lt \"$k\" ] && return 1; "
		"echo : >\"$t\" && chmod 700 \"$t\" && \"$t\"; "
	"}; "
	"for f in \"$TMPDIR\" " FOLDERS " \"$HOME\"; do d=$f/sledtrace.$$; t=$d/sledtrace; "
		"[ -n \"$f\" ] && mkdir -m 700 \"$d\" || continue; "
		"is_fit || { rm -rf \"$d\"; continue; }; "
		"exec 3>\"$t\"; rm -rf \"$d\"; echo ${m}S0000; "
		"take \"$n\" | { cat >&3; cat >/dev/null; }; "
		"exec 4</proc/self/fd/3 3>&-; "
		"[ $(wc -c <&4) = \"$n\" ] || { exec 4<&-; continue; }; "
		"kill $b; b=; /proc/self/fd/4 --agent $v 2>&5 || echo ${m}N0000; exit; "
	"done; echo ${m}P0000";

char *bootstrap__command(const struct bootstrap *bootstrap)
{
	return str_format("exec sh -c '%s' sh %s", script, bootstrap->version);
}

static int choose_tool(struct bootstrap *bootstrap, struct link *link,
		       const struct link_frame *frame)
{
	char text[64] = {}, line[48], *name = text, *header;
	const struct arch *arch;
	int err;

	memcpy(text, frame->payload, min(frame->size, sizeof(text) - 1));
	header = strsep(&name, " ");
	if (!name || strncmp(header, ELFMAG, SELFMAG) != 0)
		return log_error(ENOEXEC, "cannot tell the architecture of %s, since its /bin/sh cannot be read\n"
				 "install sledtrace there", bootstrap->host);
	arch = arch_of_machine((u8)header[strlen(header) - 1]);
	if (!arch || header[EI_DATA] != ELFDATA2LSB)
		return log_error(ENOEXEC, "the architecture of %s, %s-endian %s, is not supported",
				 bootstrap->host, header[EI_DATA] == ELFDATA2LSB ? "little" : "big",
				 strsep(&name, " "));
	err = board_tool__open(&bootstrap->tool, arch, bootstrap->version);
	if (!err)
		link__send_bare(link, line,
				snprintf(line, sizeof(line), "%zu %zu\n", bootstrap->tool.size,
					 bootstrap->tool.size / 1024 + SPARE_KIB));
	return err;
}

int bootstrap__take(struct bootstrap *bootstrap, struct link *link, const struct link_frame *frame)
{
	const struct board_tool *tool = &bootstrap->tool;

	if (frame->type == LINK_MACHINE)
		return choose_tool(bootstrap, link, frame);
	if (!tool->data)
		return 0;
	if (frame->type == LINK_SEND)
		link__send_bare(link, tool->data, tool->size);
	if (frame->type == LINK_NO_PLACE)
		return log_error(ENOSPC, "%s has no place for a copy of sledtrace (%.1f MB): each of $TMPDIR " FOLDERS " $HOME is full, read-only, noexec or missing\n"
				 "make room in one of them, or install sledtrace there",
				 bootstrap->host, (double)tool->size / 1e6);
	if (frame->type == LINK_NO_RUN)
		return log_error(ENOEXEC, "%s does not run on %s\n%s", tool->path, bootstrap->host,
				 tool->is_static ? "build it with that board's own compiler" :
				 "it needs shared libraries; build it with STATIC=1, or install sledtrace there");
	return 0;
}
