// SPDX-License-Identifier: GPL-2.0
/* Times a function in this process, plain and then hooked by the real runtime. */
#include <sys/mman.h>
#include <unistd.h>

#include "arch/native.h"
#include "inject/overhead.h"
#include "plan/instance.h"
#include "util/alloc.h"
#include "util/now.h"

#define ROUNDS		4
#define CALLS		500

static const struct geometry geometry = {
	.nr_lanes = 1,
	.ring_size = SLEDTRACE_AREA_ALIGN,
	.nr_buckets = 16,
};

_Static_assert(ROUNDS * CALLS * 10 < SLEDTRACE_AREA_ALIGN / 2, "nobody drains this ring");

static bool protect_code(void *code, size_t size)
{
	__builtin___clear_cache(code, (char *)code + size);
	return !mprotect(code, size, PROT_READ | PROT_EXEC);
}

/* The best round is the one that was not interrupted. */
static u64 time_calls(void (*function)(void))
{
	u64 best = ~0ULL;

	for (unsigned int round = 0; round < ROUNDS; round++) {
		u64 start = now_ns();

		for (unsigned int i = 0; i < CALLS; i++)
			function();
		best = min(best, now_ns() - start);
	}
	return best;
}

static bool load_instance(struct instance *instance, u8 *base, u32 clock_source)
{
	const struct sledtrace_mapping *code = &instance->parts[PART_CODE];

	instance__init(instance, &geometry, (unsigned long)base);
	for (unsigned int i = 0; i < PART_HEADER; i++) {
		const struct sledtrace_mapping *part = &instance->parts[i];

		memcpy((void *)(unsigned long)part->address, (void *)(unsigned long)part->data,
		       part->data_size);
	}
	instance__free(instance);
	*instance->runtime.gate = (struct gate){
		.session = 1, .whole_session = 1, .pid = getpid(), .clock = clock_source,
		.doorbell = DOORBELL_NONE, .max_rings = 1,
	};
	return protect_code((void *)(unsigned long)code->address, code->size);
}

static void unmap_lanes(const struct runtime *runtime)
{
	for_each_lane(lane, runtime->state) {
		if (lane->data)
			munmap(lane->data, runtime->ring_size);
		munmap(lane, sizeof(*lane));
	}
}

/* The two copies of the function take the first two pages, and the stub follows. */
static u64 measure(u8 *memory, size_t code_size, u32 clock_source)
{
	u8 *plain = memory, *hooked = memory + STUB_PAGE, *stub = hooked + STUB_PAGE;
	struct site site = { .role = SITE_ENTRY };
	struct instance instance;
	u64 with, without;

	if (!load_instance(&instance, memory + code_size, clock_source))
		return 0;
	native.sample_function(plain, &site);
	native.sample_function(hooked, &site);
	native.stubs->stub(&site, (unsigned long)stub, 0, instance__hook(&instance, &site), stub);
	native.stubs->branch(&site, (unsigned long)stub, (u8 *)(unsigned long)site.address);
	if (!protect_code(memory, code_size))
		return 0;

	without = time_calls((void (*)(void))plain);
	with = time_calls((void (*)(void))hooked);
	unmap_lanes(&instance.runtime);
	return with > without ? (with - without) * 1000 / CALLS : 0;
}

u64 measure_overhead_ps(u32 clock_source)
{
	size_t size = 2ULL * SLEDTRACE_AREA_ALIGN + geometry__size(&geometry);
	u8 *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	u64 overhead;

	if (memory == MAP_FAILED)
		return 0;
	overhead = measure(memory + (-(unsigned long)memory % SLEDTRACE_AREA_ALIGN),
			   SLEDTRACE_AREA_ALIGN, clock_source);
	munmap(memory, size);
	return overhead;
}
