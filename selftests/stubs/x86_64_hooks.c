// SPDX-License-Identifier: GPL-2.0
/* Runs each kind of hook in this process, on the function of record/arch/x86_64-registers.S. */
#include "../kselftest_harness.h"

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#undef ARRAY_SIZE
#include "abi/codec.h"
#include "arch/native.h"
#include "clock/clock.h"
#include "plan/instance.h"

#define CALLS		3000	/* past a block, where the C code runs again */
#define ALL_ACCESS	(PROT_READ | PROT_WRITE | PROT_EXEC)

unsigned long call_and_compare(unsigned long seed);
extern u8 *const __start___patchable_function_entries[];

static const struct geometry geometry = { 1, SLEDTRACE_AREA_ALIGN, 16 };
static u8 memory[1 << 20] __aligned(SLEDTRACE_AREA_ALIGN);
static struct instance instance;
static u32 id = 7;

struct tally {
	unsigned int entries, lone_entries, exits;
};

static void add_hook(const struct site *site, u8 *stub)
{
	native.stubs->stub(site, (unsigned long)stub, site_call_word(site, id),
			   instance__hook(&instance, site), stub);
	native.stubs->branch(site, (unsigned long)stub, (u8 *)site->address);
}

/* The function's own return stands in for mcount, and a paired entry goes on at an exit sled. */
static void hook(u8 role, u8 resume, u32 clock_source)
{
	u64 sled = (unsigned long)__start___patchable_function_entries[0];
	struct site exit = { .address = (unsigned long)memory, .role = SITE_EXIT,
			     .resume = RESUME_RETURN };
	struct site site = { .address = sled, .callee = sled + 5, .role = role, .resume = resume,
			     .next = role == SITE_ENTRY_PAIRED ? exit.address : sled + 5,
			     .frame.base = 7 };

	if (mprotect(memory, sizeof(memory), ALL_ACCESS) ||
	    mprotect((void *)ALIGN_DOWN(sled, STUB_PAGE), sled % STUB_PAGE + 5, ALL_ACCESS))
		abort();
	instance__init(&instance, &geometry, (unsigned long)memory + SLEDTRACE_AREA_ALIGN);
	for (unsigned int i = 0; i < PART_HEADER; i++)
		memcpy((void *)instance.parts[i].address, (void *)instance.parts[i].data,
		       instance.parts[i].data_size);
	*instance.runtime.gate = (struct gate){
		.session = 1, .whole_session = 1, .pid = getpid(), .clock = clock_source,
		.max_rings = geometry.nr_lanes,
	};
	add_hook(&site, memory + STUB_MAX_BYTES);
	add_hook(&exit, memory + STUB_PAGE);
}

static struct tally count_events(void)
{
	const struct sledtrace_area *area = instance.runtime.area;
	const u16 *record = instance.runtime.state->lanes[0]->data;
	const u16 *end = record + area->rings[0].head / sizeof(u16);
	struct tally tally = {};

	for (; record < end; record += record_size(record)) {
		tally.exits += record_tag(record) == EVENT_EXIT;
		if (!record_is_entry(record))
			continue;
		tally.entries += entry_call(record) == id;
		tally.lone_entries += entry_call(record) == (id | ENTRY_NO_EXIT);
	}
	return tally;
}

static unsigned long call_many(void)
{
	unsigned long changed = 0;

	for (unsigned long i = 0; i < CALLS; i++)
		changed |= call_and_compare(i * 0x9e3779b9);
	return changed;
}

FIXTURE(site) {
};

FIXTURE_VARIANT(site) {
	u8 role, resume;
};

FIXTURE_VARIANT_ADD(site, entry) { SITE_ENTRY, RESUME_SKIP };
FIXTURE_VARIANT_ADD(site, fentry) { SITE_ENTRY, RESUME_CALL };
FIXTURE_VARIANT_ADD(site, entry_only) { SITE_ENTRY_ONLY, RESUME_SKIP };
FIXTURE_VARIANT_ADD(site, paired) { SITE_ENTRY_PAIRED, RESUME_SKIP };

FIXTURE_SETUP(site)
{
}

FIXTURE_TEARDOWN(site)
{
}

/* A call at the site pushes over the first word of the red zone, with or without a hook. */
#define EXPECT_CALLS(changed, returns) do {						\
	struct tally tally = count_events();						\
											\
	EXPECT_EQ(0, (changed) & ~(variant->resume == RESUME_CALL ? 1UL << 16 : 0));	\
	EXPECT_EQ((returns) ? CALLS : 0, tally.entries);				\
	EXPECT_EQ((returns) ? CALLS : 0, tally.exits);					\
	EXPECT_EQ((returns) ? 0 : CALLS, tally.lone_entries);				\
} while (0)

TEST_F(site, keeps_everything)
{
	unsigned long changed;

	hook(variant->role, variant->resume, CLOCK_SOURCE_COUNTER);
	changed = call_many();
	EXPECT_CALLS(changed, variant->role != SITE_ENTRY_ONLY);
}

TEST_F(site, keeps_everything_across_a_system_call)
{
	unsigned long changed;

	hook(variant->role, variant->resume, CLOCK_SOURCE_SYSCALL);
	changed = call_many();
	EXPECT_CALLS(changed, variant->role != SITE_ENTRY_ONLY);
}

TEST_F(site, keeps_every_bit_of_a_long_id)
{
	unsigned long changed;

	id = 0x123456;
	hook(variant->role, variant->resume, CLOCK_SOURCE_COUNTER);
	changed = call_many();
	EXPECT_CALLS(changed, variant->role != SITE_ENTRY_ONLY);
}

static inline __attribute__((__always_inline__)) void set_thread_pointer(unsigned long value)
{
	long number = __NR_arch_prctl;

	asm volatile("syscall" : "+a" (number) : "D" (ARCH_SET_FS), "S" (value)
		     : "rcx", "r11", "memory");
}

/* The first word after the hook table says whether the kernel allows rdfsbase. */
TEST_F(site, needs_no_thread_pointer_and_no_rdfsbase)
{
	unsigned long changed, own;

	ASSERT_EQ(0, syscall(__NR_arch_prctl, ARCH_GET_FS, &own));
	hook(variant->role, variant->resume, CLOCK_SOURCE_COUNTER);
	((u32 *)(instance.runtime.landmark.address + RUNTIME_SIZE))[NR_HOOKS] = 0;
	set_thread_pointer(0);
	changed = call_many();
	set_thread_pointer(own);
	EXPECT_CALLS(changed, variant->role != SITE_ENTRY_ONLY);
}

/* Few machines have one, so each rdssp is replaced by a stand-in that finds one. */
TEST_F(site, diverts_nothing_under_a_shadow_stack)
{
	static const u8 rdssp[] = { 0xf3, 0x48, 0x0f, 0x1e, 0xc8 }, found[] = { 0xb8, 1, 0, 0, 0 };
	unsigned long changed;
	u8 *code;

	hook(variant->role, variant->resume, CLOCK_SOURCE_COUNTER);
	while ((code = memmem((void *)instance.parts[PART_CODE].address,
			      instance.parts[PART_CODE].size, rdssp, sizeof(rdssp))))
		memcpy(code, found, sizeof(found));
	changed = call_many();
	EXPECT_CALLS(changed, variant->role == SITE_ENTRY_PAIRED);
	EXPECT_EQ(0, instance.runtime.state->pads_used);
}

/* Against a second measurement that is a hundred times as long. */
TEST(the_rate_of_the_tsc_is_right_to_ten_parts_in_a_million)
{
	struct clock clock;
	const char *problem = clock__init_counter(&clock);
	double ns[2] = {}, ticks[2] = {};

	if (problem)
		SKIP(return, "%s", problem);
	for (int i = 0; i < 2; i++) {
		struct timespec time;
		u64 before;

		sleep(i);
		do {
			before = native.read_counter();
			clock_gettime(CLOCK_MONOTONIC_RAW, &time);
		} while (native.read_counter() - before > clock.hz / 1000000);
		ticks[i] = (double)before;
		ns[i] = (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
	}
	EXPECT_GT(10, labs((long)((ticks[1] - ticks[0]) / (ns[1] - ns[0]) * 1e15 /
				  (double)clock.hz - 1e6)));
}

TEST_HARNESS_MAIN
