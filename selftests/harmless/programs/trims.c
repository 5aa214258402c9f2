// SPDX-License-Identifier: GPL-2.0
/*
 * Loses the patches of a function half way: by dropping its page ("drop"), and then dying
 * ("die"), or by mapping its file anew ("map"), and then waiting ("stay") or calling exec
 * ("exec"), or dying ("map-die"), or by writing the file's bytes back and dying ("write-die"). With
 * "data" it drops only a page that has none, and "data-die" then dies too.
 *
 * With "take" and one of the ways in take(), it takes away what the hook of that function needs.
 */
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

#include "own-syscall.h"
#include "tally.h"

TRACED void traced_work(void)
{
	tally();
}

static int map_anew(struct dl_phdr_info *program, size_t size __attribute__((__unused__)), void *page)
{
	unsigned long address = (unsigned long)page - program->dlpi_addr;
	__auto_type segment = program->dlpi_phdr;

	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	return mmap(page, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		    open("/proc/self/exe", O_RDONLY), segment->p_offset + address - segment->p_vaddr) == page;
}

static int write_back(struct dl_phdr_info *program, size_t size __attribute__((__unused__)),
		      void *page)
{
	unsigned long address = (unsigned long)page - program->dlpi_addr;
	__auto_type segment = program->dlpi_phdr;

	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	return !mprotect(page, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC) &&
	       pread(open("/proc/self/exe", O_RDONLY), page, getpagesize(),
		     segment->p_offset + address - segment->p_vaddr) > 0;
}

static bool take(const char *way, void *at, size_t size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;

	if (!strcmp(way, "mmap"))
		return mmap(at, size, PROT_NONE, flags | MAP_FIXED, -1, 0) == at;
	if (!strcmp(way, "mremap"))
		return mremap(mmap(NULL, size, PROT_NONE, flags, -1, 0), size, size,
			      MREMAP_MAYMOVE | MREMAP_FIXED, at) == at;
	if (!strcmp(way, "madvise"))
		return !madvise(at, size, MADV_DONTNEED);
	if (!strcmp(way, "instruction"))
		return !own_syscall(__NR_munmap, (long)at, (long)size, 0);
	return !munmap(at, size);
}

/* The program itself has no code that is in no file. */
static void evict(const char *way)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start[64], end[64];
	char line[512], *rest;
	int count = 0;

	require(maps);
	while (fgets(line, sizeof(line), maps) && count < 64) {
		start[count] = strtoul(line, &rest, 16);
		end[count] = strtoul(rest + 1, &rest, 16);
		count += !strncmp(rest, " r-xp", 5) && !strchr(rest, '/') && !strchr(rest, '[') &&
			 start[count] > (unsigned long)getpagesize();
	}
	require(count);
	while (count--)
		require(take(way, (void *)start[count], end[count] - start[count]));
}

int main(int argc, char **argv)
{
	void *page = (void *)((unsigned long)traced_work & -(unsigned long)getpagesize());

	wait_for_go();
	for (int i = 0; i < 100; i++)
		traced_work();
	if (is_mode(argc, argv, "data") || is_mode(argc, argv, "data-die"))
		page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (is_mode(argc, argv, "map") || is_mode(argc, argv, "stay") ||
	    is_mode(argc, argv, "exec") || is_mode(argc, argv, "map-die"))
		require(dl_iterate_phdr(map_anew, page));
	else if (is_mode(argc, argv, "write-die"))
		require(dl_iterate_phdr(write_back, page));
	else if (is_mode(argc, argv, "take"))
		evict(argv[2]);
	else
		require(!madvise(page, 1, MADV_DONTNEED));
	for (int i = 0; i < 100; i++)
		traced_work();
	if (argc > 1 && strstr(argv[1], "die"))
		raise(SIGKILL);
	if (is_mode(argc, argv, "stay"))
		pause();
	if (is_mode(argc, argv, "exec"))
		execlp("true", "true", NULL);
	return print_tallies();
}
