// SPDX-License-Identifier: GPL-2.0
/*
 * Lets processes read the kernel's counter, where the processor has none of its own. Beside the
 * register's page they get a struct sledtrace_counter, which this keeps up to date.
 *
 * Every mapping holds a file that holds the counter, so none outlives it or the module.
 */
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/pm_domain.h>

#include "counter.h"
#include "recording.h"

#define UPDATE_NS	(250 * NSEC_PER_MSEC)
#define MEASURE_US	10000
/* Half a wrap then takes 17 updates. */
#define MAX_HZ		500000000
/* As with jiffies, the low word wraps early, so that code which forgets that does not last. */
#define FIRST_WRAP_S	2

/* The counter was read between these two times of CLOCK_MONOTONIC_RAW. */
struct moment {
	u64 earliest_ns;
	u64 latest_ns;
	u32 count;
};

/* Guards all below, but @last and @reading, which are the timer's for as long as that runs. */
static DEFINE_MUTEX(counter_lock);
static unsigned int users;
static struct counter_device device;
static struct sledtrace_counter *shared;
static struct hrtimer timer;
static struct moment last;
static u64 reading;

static struct moment take_moment(void)
{
	struct moment now;

	now.earliest_ns = ktime_get_raw_ns();
	now.count = counter_device_read(&device);
	now.latest_ns = ktime_get_raw_ns();
	return now;
}

static void publish(void)
{
	WRITE_ONCE(shared->coarse, reading >> SLEDTRACE_COUNTER_SHIFT);
	WRITE_ONCE(shared->generation, shared->generation + 1);
}

/* Another clock source may be jiffies, which are coarse and fall behind if a tick is lost. */
static bool has_kept_pace(const struct moment *now)
{
	u32 ticks = now->count - last.count;
	u64 counted = div_u64((u64)ticks * NSEC_PER_SEC, shared->hz);
	u64 most = now->latest_ns - last.earliest_ns, least = now->earliest_ns - last.latest_ns;
	u64 slack = most / 64 + 2 * TICK_NSEC;

	return ticks < S32_MAX - BIT(SLEDTRACE_COUNTER_SHIFT) && counted + slack >= least &&
	       (counted <= most + slack || (shared->flags & SLEDTRACE_COUNTER_REPLACED));
}

static void update(void)
{
	struct moment now = take_moment();
	struct system_time_snapshot snapshot;

	if (!counter_device_keeps_time(&device, &snapshot))
		WRITE_ONCE(shared->flags, shared->flags | SLEDTRACE_COUNTER_REPLACED);
	if (!has_kept_pace(&now))
		WRITE_ONCE(shared->flags, shared->flags | SLEDTRACE_COUNTER_FAILED);
	reading += now.count - last.count;
	last = now;
	publish();
}

static enum hrtimer_restart on_timer(struct hrtimer *unused)
{
	update();
	hrtimer_forward_now(&timer, UPDATE_NS);
	return HRTIMER_RESTART;
}

/* Makes the present count stand for @reading. No process may be reading the counter. */
static void start(const struct moment *now)
{
	last = *now;
	/* The complement of a register is its negative, less one. */
	shared->offset = (u32)reading - now->count - device.counts_down;
	publish();
	/* In the interrupt itself, where no real-time thread can hold it up. */
	hrtimer_start(&timer, UPDATE_NS, HRTIMER_MODE_REL_HARD);
}

/* These two run while tasks are frozen. A notifier would hear of a resume only after the thaw. */
static int before_suspend(struct device *unused)
{
	mutex_lock(&counter_lock);
	if (users && hrtimer_cancel(&timer))
		update();
	mutex_unlock(&counter_lock);
	return 0;
}

/* The counter may have stopped, run on or been reset. Readings go by the kernel's clock instead. */
static void after_resume(struct device *unused)
{
	struct moment now;

	mutex_lock(&counter_lock);
	if (users && !hrtimer_active(&timer)) {
		now = take_moment();
		reading += mul_u64_u32_div(now.earliest_ns - last.earliest_ns, shared->hz,
					   NSEC_PER_SEC);
		start(&now);
	}
	mutex_unlock(&counter_lock);
}

static struct dev_pm_domain sleep_watch = {
	.ops = { .prepare = before_suspend, .complete = after_resume },
};

/*
 * The kernel works out each snapshot's time from its count, so two of them give the rate
 * exactly.
 */
static int measure_rate(u32 *hz)
{
	struct system_time_snapshot first, second;
	u64 ns, rate;

	if (!counter_device_keeps_time(&device, &first))
		return -ESTALE;
	usleep_range(MEASURE_US, 2 * MEASURE_US);
	if (!counter_device_keeps_time(&device, &second))
		return -ESTALE;
	ns = snapshot_raw_ns(&second) - snapshot_raw_ns(&first);
	rate = (u64)(u32)(second.cycles - first.cycles) * NSEC_PER_SEC;
	rate = ns ? div64_u64(rate + ns / 2, ns) : 0;
	*hz = rate;
	return rate && rate <= MAX_HZ ? 0 : -ERANGE;
}

static void tear_down(void)
{
	free_page((unsigned long)shared);
	iounmap(device.page);
}

static int set_up(void)
{
	int err = counter_device_find(&device);
	struct moment now;

	if (err)
		return err;
	shared = (void *)get_zeroed_page(GFP_KERNEL);
	err = shared ? measure_rate(&shared->hz) : -ENOMEM;
	if (err) {
		tear_down();
		return err;
	}

	shared->sign = device.counts_down ? -1 : 1;
	shared->position = PAGE_SIZE + offset_in_page(device.address);
	snprintf(shared->name, sizeof(shared->name), "%s", device.name);
	reading = BIT_ULL(32) - FIRST_WRAP_S * shared->hz;
	dev_pm_domain_set(sledtrace_device(), &sleep_watch);
	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	now = take_moment();
	start(&now);
	return 0;
}

int counter_get(void)
{
	int err = 0;

	BUILD_BUG_ON(2 * PAGE_SIZE != SLEDTRACE_COUNTER_SIZE);
	mutex_lock(&counter_lock);
	if (!users)
		err = set_up();
	if (!err)
		users++;
	mutex_unlock(&counter_lock);
	return err;
}

void counter_put(void)
{
	mutex_lock(&counter_lock);
	if (!--users) {
		hrtimer_cancel(&timer);
		tear_down();
	}
	mutex_unlock(&counter_lock);
}

/* The caller's file holds the counter. No mprotect() can make this writable or executable. */
int counter_mmap(struct vm_area_struct *vma)
{
	pgprot_t prot;

	if (!(vma->vm_flags & VM_SHARED) || (vma->vm_flags & VM_WRITE) ||
	    vma->vm_end - vma->vm_start != SLEDTRACE_COUNTER_SIZE)
		return -EINVAL;
	vm_flags_clear(vma, VM_MAYWRITE | VM_EXEC | VM_MAYEXEC);
	prot = vm_get_page_prot(vma->vm_flags);
	vma->vm_page_prot = prot;
	return remap_pfn_range(vma, vma->vm_start, virt_to_phys(shared) >> PAGE_SHIFT, PAGE_SIZE,
			       prot) ?:
	       io_remap_pfn_range(vma, vma->vm_start + PAGE_SIZE, device.address >> PAGE_SHIFT,
				  PAGE_SIZE, pgprot_device(prot));
}
