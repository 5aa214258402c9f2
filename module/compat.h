/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. features.sh finds out what this one has. */
#ifndef SLEDTRACE_COMPAT_H
#define SLEDTRACE_COMPAT_H

#include "headers.h"
#include "kernel-has.h"

#if KERNEL_VERSION(4, 19, 0) > LINUX_VERSION_CODE
#error "sledtrace needs Linux 4.19 or later"
#endif

#if KERNEL_HAS_ACCESS_OK_TYPE
#define user_range_ok(address, size)	access_ok(VERIFY_WRITE, address, size)
#else
#define user_range_ok(address, size)	access_ok(address, size)
#endif

#if KERNEL_HAS_TOTALRAM_FUNCTION
#define ram_pages()			totalram_pages()
#else
#define ram_pages()			totalram_pages
#endif

/* Back-pressure needs a tracepoint that BPF can write to. */
#if defined(CONFIG_BPF_EVENTS) && KERNEL_HAS_WRITABLE_TRACEPOINTS
#define HAVE_FORWARDING			1
#else
#define HAVE_FORWARDING			0
#endif

#define KERNEL_PREEMPTS			(IS_ENABLED(CONFIG_PREEMPT) || IS_ENABLED(CONFIG_PREEMPTION))

#if !KERNEL_HAS_KTHREAD_USE_MM
/* Under a kernel thread's own limit, an arm64 core with UAO and PAN cannot reach user memory. */
static inline void kthread_use_mm(struct mm_struct *mm)
{
	use_mm(mm);
	set_fs(USER_DS);
}

static inline void kthread_unuse_mm(struct mm_struct *mm)
{
	set_fs(KERNEL_DS);
	unuse_mm(mm);
}
#endif

/* These two go together, even where the second exists without the first. */
#if !KERNEL_HAS_PIN_USER_PAGES
#define pin_user_pages_unlocked		get_user_pages_unlocked
#define unpin_user_page			put_page
#endif

#if !KERNEL_HAS_MMAP_LOCK
#define mmap_read_lock(mm)		down_read(&(mm)->mmap_sem)
#define mmap_read_unlock(mm)		up_read(&(mm)->mmap_sem)
#define mmap_write_lock(mm)		down_write(&(mm)->mmap_sem)
#define mmap_write_unlock(mm)		up_write(&(mm)->mmap_sem)
#endif

#if KERNEL_HAS_VMALLOC_PROT
#define vmalloc_with(size, gfp)		__vmalloc(size, gfp, PAGE_KERNEL)
#else
#define vmalloc_with(size, gfp)		__vmalloc(size, gfp)
#endif

#if !KERNEL_HAS_KMAP_LOCAL
#define kmap_local_page			kmap_atomic
#define kunmap_local			kunmap_atomic
#endif

/* Where a charge to a control group is kept in the page's map count, it cannot be mapped. */
#define GFP_MAPPABLE			(KERNEL_HAS_KMEMCG_PAGE_TYPE ? GFP_KERNEL : GFP_KERNEL_ACCOUNT)

#if KERNEL_HAS_MREMAP_FLAGS
#define MREMAP_PARAMETERS		struct vm_area_struct *vma, unsigned long flags
#else
#define MREMAP_PARAMETERS		struct vm_area_struct *vma
#endif

/* Gone since 5.15. */
#ifndef VM_DENYWRITE
#define VM_DENYWRITE			0
#endif

#if !KERNEL_HAS_CACHES_CLEAN_INVAL_POU
#define caches_clean_inval_pou		__flush_icache_range
#endif

#if !KERNEL_HAS_TASK_IS_RUNNING
#define task_is_running(task)		(READ_ONCE((task)->state) == TASK_RUNNING)
#endif

#if !KERNEL_HAS_VM_FLAGS_SET
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags)	((vma)->vm_flags &= ~(flags))
#endif

#if !KERNEL_HAS_RT_OR_DL_TASK
#define rt_or_dl_task			rt_task
#endif

/* The old queue is deprecated where the new one exists. */
#if !KERNEL_HAS_SYSTEM_DFL_WQ
#define system_dfl_wq			system_unbound_wq
#endif

#if !KERNEL_HAS_HARD_HRTIMERS
#define HRTIMER_MODE_REL_HARD		HRTIMER_MODE_REL
#endif

#if !KERNEL_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#if KERNEL_HAS_SNAPSHOT_ID
#define take_time_snapshot(snapshot)	ktime_get_snapshot_id(CLOCK_MONOTONIC, snapshot)
#define snapshot_raw_ns(snapshot)	ktime_to_ns((snapshot)->monoraw)
#else
#define take_time_snapshot(snapshot)	ktime_get_snapshot(snapshot)
#define snapshot_raw_ns(snapshot)	ktime_to_ns((snapshot)->raw)
#endif

#if KERNEL_HAS_SYSCALL_ARGUMENT_RANGE
#define current_syscall_arguments(to)	syscall_get_arguments(current, current_pt_regs(), 0, 6, to)
#else
#define current_syscall_arguments(to)	syscall_get_arguments(current, current_pt_regs(), to)
#endif

/* Before 5.2, only arm64 has this. */
#ifndef untagged_addr
#define untagged_addr(address)		(address)
#endif

/* Since 5.13. */
#ifndef VM_UFFD_MINOR
#define VM_UFFD_MINOR			0
#endif

/* Only arm64 has this, and no other kernel runs 32-bit code that the tool hooks. */
#ifndef compat_user_mode
#define compat_user_mode(regs)		false
#endif

/* The code that a handler returns to, without the Thumb bit. */
#ifdef __ARCH_HAS_SA_RESTORER
#define restorer_of(action)		((unsigned long)(action)->sa_restorer & ~1UL)
#else
#define restorer_of(action)		0UL
#endif

#endif
