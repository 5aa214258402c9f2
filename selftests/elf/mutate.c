// SPDX-License-Identifier: GPL-2.0
/* mutate FILE ROUNDS: reads seeded corruptions of FILE, and prints how many were accepted. */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/image.h"
#include "util/alloc.h"

#define MAX_FILE_BYTES (1 << 20)

static unsigned short seed[3] = { 1, 2, 3 };

static size_t below(size_t limit)
{
	return nrand48(seed) % limit;
}

/* Padding is left alone, and the ELF header gets more than its share. */
static size_t choose_offset(const u8 *bytes, size_t size)
{
	size_t offset = below(8) ? below(size) : below(64);

	for (int tries = 0; tries < 20 && !bytes[offset]; tries++)
		offset = below(size);
	return offset;
}

static void corrupt(u8 *bytes, size_t size)
{
	static const u8 edges[] = { 0x00, 0x7f, 0x80, 0xff };

	for (size_t count = 1 + below(1 << below(8)); count; count--) {
		size_t offset = choose_offset(bytes, size), how = below(4);

		if (how == 0)
			bytes[offset] ^= BIT(below(8));
		else if (how == 1)
			bytes[offset] = below(256);
		else if (how == 2)
			memset(bytes + offset, edges[below(4)], min(1 + below(8), size - offset));
		else
			memmove(bytes + offset, bytes + choose_offset(bytes, size - 4),
				min((size_t)4, size - offset));
	}
}

/* Whatever the file says, a site may only name bytes that it has. */
static void check_function(const struct image *image, const struct function *function)
{
	assert(*function->name);
	assert(function->nr_sites || !function->sled || function->problem);
	free(image__plan_probes(image, function).exits);
	for (size_t i = 0; i < function->nr_sites; i++) {
		const struct site *site = &function->sites[i];
		struct code code = image__code(image, site->address, site->thumb);

		assert(code.size >= site->size && !memcmp(code.bytes, site->bytes, site->size));
		assert(site->next - site->address >= site->size);
	}
}

static bool is_accepted(const u8 *bytes, size_t size)
{
	int fd = memfd_create("mutant", 0);
	ssize_t written = write(fd, bytes, size);
	struct image *image;

	assert(written == (ssize_t)size);
	if (image__open(fd, "mutant", &image))
		return false;
	image__find_sleds(image);
	image__plan_moves(image);
	for (size_t i = 0; i < image->nr_functions; i++)
		check_function(image, &image->functions[i]);
	image__close(image);
	return true;
}

int main(int argc, char **argv)
{
	static u8 original[MAX_FILE_BYTES], mutant[MAX_FILE_BYTES];
	long accepted = 0;
	ssize_t size;

	if (argc != 3)
		return 2;
	size = read(open(argv[1], O_RDONLY), original, sizeof(original));
	if (size < 64 || size == sizeof(original))
		return 2;
	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		memcpy(mutant, original, size);
		corrupt(mutant, size);
		accepted += is_accepted(mutant, below(32) ? (size_t)size : below(size));
	}
	printf("%ld\n", accepted);
	return 0;
}
