// SPDX-License-Identifier: GPL-2.0
/*
 * usage: mutate SEED ROUNDS FILE [HOOK-LIST]
 *
 * Reads seeded corruptions of FILE, or of a hook list for it, and prints how many were accepted.
 */
#include <assert.h>
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cfi/rule.h"
#include "elf/build.h"
#include "elf/image.h"
#include "sites/hooklist.h"
#include "sites/routine.h"
#include "sites/sites.h"
#include "sites/sources.h"
#include "sites/syscalls.h"
#include "sites/unwind-table.h"
#include "source/listed.h"
#include "source/value.h"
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

/* Most changes leave a line well formed, so that its numbers reach the code that uses them. */
static size_t corrupt_text(u8 *text, size_t size)
{
	static const char *const pieces[] = {
		"", " ", "\n", "\r", "#", "\\x", "\\x00", " \\x00 ", "\\xff", "\xef\xbb\xbf", "0x",
		"-", "ffffffff", "99999999999999999", " 18446744073709551615 ", "\nifunc ",
		"\nentry-only ", "\nfile ", "\nsledtrace-hooks 1\n", "\nmember ", "\nparameter ",
	};

	for (size_t count = 1 + below(4); count && size > 1; count--) {
		const char *piece = pieces[below(ARRAY_SIZE(pieces))];
		size_t offset = below(size), cut = below(2), length = strlen(piece);

		if (below(3)) {
			for (int tries = 0; tries < 20 && !isdigit(text[offset]); tries++)
				offset = below(size);
			text[offset] = '0' + below(10);
			continue;
		}
		memmove(text + offset + length, text + offset + cut, size - offset - cut);
		for (size_t i = 0; i < length; i++)
			text[offset + i] = piece[i];
		size += length - cut;
	}
	return size;
}

/* Whatever the file says, a site may only name bytes that it has. */
static void check_function(const struct image *image, const struct function *function)
{
	assert(*function->name);
	assert(site_info(function)->nr_sites || !site_info(function)->sled ||
	       site_info(function)->problem);
	free(image__plan_probes(image, function).exits);
	image__reader_problem(image, function);
	for (size_t i = 0; i < site_info(function)->nr_sites; i++) {
		const struct site *site = &site_info(function)->sites[i];
		struct code code = image__code(image, site->address, site->thumb);

		assert(code.size >= site->size && !memcmp(code.bytes, site->bytes, site->size));
		assert(site->next - site->address >= site->size);
	}
}

/* Names of the signature itself, so that most expressions lead somewhere. */
static char *some_expression(const struct signature *signature)
{
	static const char *const pieces[] = { "*", "->", ".", "[1]", "[9999999]", "[:", "4]", "]",
					      "arg1" };
	const struct type *type = signature->arguments[below(signature->nr_arguments)].type;
	char *text = str_format("%sarg%zu", below(8) ? "" : "*",
				1 + below(signature->nr_arguments));

	for (size_t count = below(5); count; count--) {
		const struct type *whole = type->target ?: type;
		const struct type_member *member = whole->nr_members && below(4) ?
						   &whole->members[below(whole->nr_members)] : NULL;
		char *longer = member && member->name ? str_format("%s->%s", text, member->name) :
			       str_format("%s%s", text, pieces[below(ARRAY_SIZE(pieces))]);

		type = member ? member->type : type;
		free(text);
		text = longer;
	}
	return text;
}

/* Whatever the list says, each value has a fetch, and that ends with its last step. */
static void check_values(const struct signature *signature)
{
	struct value_set *set = zalloc(1, sizeof(*set));

	for (int i = 0; i < 8 && signature->nr_arguments; i++) {
		char *text = some_expression(signature);

		free(value_set__add_named(set, signature, text, expression__length(text)));
		free(text);
	}
	value_set__add_arguments(set, signature);
	value_set__add_results(set, signature);
	for (const struct call_value *value = set->arguments;
	     value && value < set->arguments + set->nr_arguments; value++) {
		assert(value->nr_steps && value->nr_steps <= MAX_VALUE_STEPS);
		for (u32 i = 0; i < value->nr_steps; i++)
			assert(step_is_last(value->steps[i]) == (i + 1 == value->nr_steps));
	}
	value_set__free(set);
}

static void check_signatures(const struct image *image, const struct hook_list *list)
{
	struct listed_types *types = list ? listed_types__open(list, image) : NULL;

	for (size_t i = 0; i < image->nr_functions; i++) {
		struct signature *signature = listed_types__find(types, &image->functions[i]);

		if (signature)
			check_values(signature);
		signature__free(signature);
	}
	listed_types__close(types);
}

/* The runtime trusts the table, so it must lead nowhere outside itself. */
static void check_unwind_table(const struct image *image)
{
	size_t size;
	struct unwind_table *table = image__unwind_table(image, 1, &size);
	size_t nr_rows = (table->rules - table->rows) / sizeof(struct unwind_row);

	assert(table->rules + table->nr_rules * sizeof(struct unwind_rule) == size);
	for (size_t i = 0; i <= (table->size >> UNWIND_BUCKET_SHIFT) + 1; i++)
		assert(table->index[i] < nr_rows);
	free(table);
}

static int as_file(const u8 *bytes, size_t size)
{
	int fd = memfd_create("mutant", 0);
	ssize_t written = write(fd, bytes, size);

	assert(written == (ssize_t)size);
	return fd;
}

static u32 any_kind(u32 number)
{
	return number;
}

static bool is_accepted(int fd, struct hook_list *list)
{
	struct image *image;
	int err;

	if (image__open(fd, "mutant", &image))
		return false;
	err = image__add_sources(image, &(struct symbol_sources){ .hook_list = list });
	if (!err) {
		image__find_sleds(image);
		image__build(image);
		if (!below(4))
			check_unwind_table(image);
		image__discover(image);
		image__plan_moves(image);
		image__recognise(image, &(size_t){ 0 });
		image__syscalls(image, any_kind, &(size_t){ 0 });
		for (size_t i = 0; i < image->nr_functions; i++)
			check_function(image, &image->functions[i]);
		check_signatures(image, list);
	}
	image__close(image);
	return !err;
}

static bool is_list_accepted(int fd, const char *program)
{
	char *path = str_format("/proc/self/fd/%d", fd);
	struct hook_list *list = NULL;
	bool accepted = !hook_list__read(path, &list) && is_accepted(open(program, O_RDONLY), list) &&
			!hook_list__check_used(list, program);

	hook_list__free(list);
	free(path);
	close(fd);
	return accepted;
}

int main(int argc, char **argv)
{
	static u8 original[MAX_FILE_BYTES], mutant[2 * MAX_FILE_BYTES];
	long accepted = 0;
	ssize_t size;

	if (argc != 4 && argc != 5)
		return 2;
	seed[0] = strtoul(argv[1], NULL, 10);
	size = read(open(argv[argc - 1], O_RDONLY), original, sizeof(original));
	if (size < 64 || size == sizeof(original))
		return 2;
	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		size_t kept = below(32) ? (size_t)size : below(size);

		memcpy(mutant, original, size);
		if (argc == 5) {
			accepted += is_list_accepted(as_file(mutant, corrupt_text(mutant, kept)), argv[3]);
		} else {
			corrupt(mutant, size);
			accepted += is_accepted(as_file(mutant, kept), NULL);
		}
	}
	printf("%ld\n", accepted);
	return 0;
}
