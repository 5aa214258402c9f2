// SPDX-License-Identifier: GPL-2.0
/*
 * Cache maintenance for code written through the kernel's mapping of a user page:
 * the only part of the module that differs by architecture. The kernel's own
 * helper for this, copy_to_user_page(), is not exported.
 *
 * All of it runs with interrupts off and the other CPUs stopped, so no IPIs.
 *
 *   forget_alias()	drops data-cache lines that the user's address may have
 *   publish()		makes the written bytes visible to instruction fetches
 *   cache_sync_cpu()	makes this CPU fetch afresh
 */
#include "recording.h"

#if defined(CONFIG_ARM)
#include <asm/cachetype.h>
#include <asm/cputype.h>

/* ARM11 data caches alias. Later ones do not, and there is nothing to forget. */
static void forget_alias(unsigned long address, size_t size)
{
	if (cache_is_vipt_aliasing())
		__cpuc_flush_kern_all();
}

static void publish(void *text, unsigned long address, size_t size)
{
	__cpuc_flush_dcache_area(text, size);
}

/* On these cores, invalidating the whole instruction cache can fail. */
static bool has_erratum_411920(void)
{
	unsigned int part = read_cpuid_part();

	return IS_ENABLED(CONFIG_ARM_ERRATA_411920) &&
	       (part == ARM_CPU_PART_ARM1136 || part == ARM_CPU_PART_ARM1156 ||
		part == ARM_CPU_PART_ARM1176);
}

/*
 * Instruction caches are often indexed by the user's address, so all of it must go. The kernel's
 * workaround for the erratum is not exported by itself, but the flush of all caches ends in it.
 */
void cache_sync_cpu(void *unused)
{
	if (has_erratum_411920())
		__cpuc_flush_kern_all();
	else
		asm volatile("mcr p15, 0, %0, c7, c5, 0	@ ICIALLU" : : "r" (0) : "memory");
	asm volatile("mcr p15, 0, %0, c7, c5, 6	@ BPIALL" : : "r" (0) : "memory");
	dsb();
	isb();
}

#elif defined(CONFIG_ARM64)

/* Data caches never alias. */
static void forget_alias(unsigned long address, size_t size)
{
}

/* This is flush_icache_range() without its IPI. */
static void publish(void *text, unsigned long address, size_t size)
{
	caches_clean_inval_pou((unsigned long)text, (unsigned long)text + size);
}

/* Some instruction caches, such as Cortex-A53's, are indexed by the user's address. */
void cache_sync_cpu(void *unused)
{
	asm volatile("ic iallu" : : : "memory");
	dsb(nsh);
	isb();
}

#elif defined(CONFIG_NIOS2)

/* Both caches are direct-mapped and flushed by index, so any address of the colour will do. */
static void forget_alias(unsigned long address, size_t size)
{
	flush_dcache_range(address, address + size);
}

static void publish(void *text, unsigned long address, size_t size)
{
	flush_dcache_range((unsigned long)text, (unsigned long)text + size);
	flush_dcache_range(address, address + size);
}

/* There is one CPU, and flush_dcache_range() has flushed its instruction cache and pipeline. */
void cache_sync_cpu(void *unused)
{
}

#elif defined(CONFIG_X86_64)
#include <asm/sync_core.h>

/* The caches are physical, and instruction fetches see every store. */
static void forget_alias(unsigned long address, size_t size)
{
}

static void publish(void *text, unsigned long address, size_t size)
{
}

/* What has been fetched already is dropped only by a serializing instruction. */
void cache_sync_cpu(void *unused)
{
	sync_core();
}

#else
#error "sledtrace has no cache maintenance for this architecture"
#endif

/* Writes @code, which lies within @page, where the target has it at @address. */
void cache_write_code(struct page *page, unsigned long address, const void *code, size_t size)
{
	u8 *base = kmap_local_page(page);
	u8 *text = base + offset_in_page(address);

	forget_alias(address, size);
	memcpy(text, code, size);
	publish(text, address, size);
	kunmap_local(base);
}
