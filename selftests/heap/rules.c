// SPDX-License-Identifier: GPL-2.0
/*
 * The compiler's tables and the walk of the instructions are two accounts of the same frames. In
 * each architecture's C library, they must agree wherever both have one.
 */
#include <unistd.h>

#include "../kselftest_harness.h"

#undef ARRAY_SIZE
#include "abi/heap.h"
#include "sites/call-frames.h"
#include "sites/walk.h"
#include "util/alloc.h"
#include "util/search.h"

struct stretch_rule {
	u64 start, end;
	struct unwind_rule rule;
};

struct comparison {
	struct stretch_rule *tables;
	size_t count;
	size_t agreed, differed, unknown;
};

static void add_table(u64 start, u64 end, const struct unwind_rule *rule, void *context)
{
	struct comparison *all = context;

	*array_append(all->tables, all->count) = (struct stretch_rule){ start, end, *rule };
}

static bool never(u64 address __maybe_unused, void *context __maybe_unused)
{
	return false;
}

static bool agree(const struct unwind_rule *table, const struct unwind_rule *code)
{
	bool same = table->return_at == code->return_at &&
		    (table->base != code->base || table->cfa == code->cfa);

	for (size_t i = 0; i < NR_FRAME_POINTERS; i++)
		same &= table->saved_at[i] == code->saved_at[i] || code->saved_at[i] == UNWIND_LOST;
	return same;
}

static void compare_call(u64 start __maybe_unused, u64 end, const struct unwind_rule *rule,
			 void *context)
{
	struct comparison *all = context;
	size_t count = count_up_to(all->tables, all->count, start, end - PLACE_BEFORE_RETURN);
	const struct stretch_rule *table = count ? &all->tables[count - 1] : NULL;

	if (!table || end > table->end || table->rule.base < UNWIND_FROM_SP ||
	    table->rule.is_indirect)
		return;
	if (rule->base < UNWIND_FROM_SP) {
		all->unknown++;
	} else if (agree(&table->rule, rule)) {
		all->agreed++;
	} else if (all->differed++ < 20) {
		fprintf(stderr,
			"# %#llx: the table has %u%+d, return at %d; the code %u%+d, at %d\n", end,
		       table->rule.base, table->rule.cfa, table->rule.return_at, rule->base,
		       rule->cfa,
		       rule->return_at);
	}
}

FIXTURE(library) {
};

FIXTURE_VARIANT(library) {
	const char *path;
};

FIXTURE_VARIANT_ADD(library, arm) { "/usr/arm-linux-gnueabihf/lib/libc.so.6" };
FIXTURE_VARIANT_ADD(library, arm64) { "/usr/aarch64-linux-gnu/lib/libc.so.6" };
FIXTURE_VARIANT_ADD(library, x86_64) { "/lib/x86_64-linux-gnu/libc.so.6" };

FIXTURE_SETUP(library)
{
}

FIXTURE_TEARDOWN(library)
{
}

TEST_F(library, tables_agree_with_code)
{
	struct unwind_registers registers;
	struct comparison all = {};
	const struct frames *frames;
	const struct arch *arch;
	struct image *image;

	if (access(variant->path, R_OK))
		SKIP(return, "%s is not installed", variant->path);
	ASSERT_EQ(0, image__open_path(variant->path, &image));
	arch = image__arch(image);
	if (!arch->effects->decode)
		SKIP(return, "this build cannot decode %s", arch->name);
	registers = (struct unwind_registers){
		arch->stack_pointer, { arch->frame_pointers[0], arch->frame_pointers[1] }
	};
	frames = &image__routines(image)->outline.frames;
	for (size_t i = 0; i < frames->count; i++)
		frames__visit_rules(frames, i, image, &registers, add_table, &all);
	image__visit_call_frames(image, false, never, compare_call, &all);
	TH_LOG("%zu calls agree, %zu differ, %zu are unknown", all.agreed, all.differed,
	       all.unknown);
	EXPECT_GT(all.agreed, 3000U);
	EXPECT_LE(all.differed, all.agreed / 1000);
	EXPECT_LE(all.unknown, all.agreed / 200);
	free(all.tables);
	image__close(image);
}

TEST_HARNESS_MAIN
