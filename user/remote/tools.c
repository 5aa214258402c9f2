// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/open.h"
#include "remote/tools.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/log.h"

#define TOOLS_VARIABLE	"SLEDTRACE_TOOLS"

struct tool_search {
	const struct arch *arch;
	const char *version;
	struct board_tool *best;
	char *stale;		/* the first of another version */
};

void board_tool__close(struct board_tool *tool)
{
	if (tool->data)
		munmap((void *)tool->data, tool->size);
	free(tool->path);
	*tool = (struct board_tool){};
}

static bool is_static(const struct board_tool *tool)
{
	Elf *elf = elf__open_memory(tool->data, tool->size);
	GElf_Phdr segment = {};

	for (int i = 0; segment.p_type != PT_INTERP && gelf_getphdr(elf, i, &segment); i++)
		;
	elf_end(elf);
	return segment.p_type != PT_INTERP;
}

static bool map_file(struct board_tool *tool)
{
	int fd = open_if_regular(tool->path);
	void *data;

	if (fd < 0)
		return false;
	tool->size = lseek(fd, 0, SEEK_END);
	data = mmap(NULL, tool->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	close(fd);
	tool->data = data == MAP_FAILED ? NULL : data;
	return tool->data;
}

/* Takes over @path. One that needs libraries is kept only until a static one is found. */
static void try_path(struct tool_search *search, char *path)
{
	struct board_tool tool = { .path = realpath(path, NULL) ?: str_copy(path) };

	free(path);
	if (search->best->is_static || elf__identify(tool.path).machine != search->arch->machine ||
	    !map_file(&tool))
		goto close;
	if (!memmem(tool.data, tool.size, search->version, strlen(search->version) + 1)) {
		search->stale = search->stale ?: str_copy(tool.path);
		goto close;
	}
	tool.is_static = is_static(&tool);
	if (tool.is_static || !search->best->data) {
		board_tool__close(search->best);
		*search->best = tool;
		return;
	}
close:
	board_tool__close(&tool);
}

/* A 64-bit build has its 32-bit one beside it. */
static void try_tree(struct tool_search *search, const char *tree)
{
	static const char *const folders[] = {
#define ARCH(name) (#name)
#include "arch/list.h"
#undef ARCH
	};
	const char *name = search->arch->name;

	try_path(search, str_format("%s/%s/sledtrace", tree, name));
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		try_path(search, str_format("%s/%s/sledtrace-%s", tree, folders[i], name));
}

int board_tool__open(struct board_tool *tool, const struct arch *arch, const char *version)
{
	struct tool_search search = { arch, version, tool, NULL };
	char *self = realpath("/proc/self/exe", NULL), *folder = str_copy(dirname(self));
	const char *above = dirname(self), *chosen = getenv(TOOLS_VARIABLE);
	char *installed = str_format("%s/lib/sledtrace", above);
	int err = 0;

	board_tool__close(tool);
	if (chosen && *chosen) {
		try_tree(&search, chosen);
	} else {
		try_tree(&search, above);
		try_tree(&search, installed);
		try_path(&search, str_format("%s/sledtrace-%s", folder, arch->name));
		try_path(&search, str_copy("/proc/self/exe"));
	}
	if (!tool->data && search.stale)
		err = log_error(ESTALE, "%s is another version of sledtrace than this one\n"
				"build it again with 'make ARCH=%s'", search.stale, arch->name);
	else if (!tool->data)
		err = log_error(ENOENT, "the board needs a sledtrace for %s, and there is no %s/%s/sledtrace\n"
				"build it with 'make ARCH=%s'; 'make install' then installs it too",
				arch->name, chosen && *chosen ? chosen :
				strcmp(strrchr(folder, '/') ?: "", "/bin") ? above : installed,
				arch->name, arch->name);
	free(search.stale);
	free(installed);
	free(folder);
	free(self);
	return err;
}
