// SPDX-License-Identifier: GPL-2.0
/* The bus, the sink, and /dev/standin: trace goes in, and a log of what was programmed comes out. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "standin.h"

#define MAX_TRACE	SZ_128K
#define BARRIER_WORD	0x7fffffff

unsigned int protocol = 3, trace_id = 0x10, control, id = 0x411cf312, ccer = 0x34c01ac2;
module_param(protocol, uint, 0444);
MODULE_PARM_DESC(protocol, "3 for the ETMv3 and PTM driver, 4 for that of ETMv4");
module_param(trace_id, uint, 0444);
MODULE_PARM_DESC(trace_id, "of CPU 0; each further CPU's is 2 more");
module_param(control, uint, 0444);
MODULE_PARM_DESC(control, "if not 0, what ETMCR always holds, to match the trace that is played");
module_param(id, uint, 0444);
module_param(ccer, uint, 0444);

bool dynamic_ids;
module_param(dynamic_ids, bool, 0444);
MODULE_PARM_DESC(dynamic_ids, "trace IDs are allocated while tracing, as since Linux 6.3");

static unsigned int sink_size = SZ_4K;
module_param(sink_size, uint, 0444);

struct source sources[NR_SOURCES];

static struct bus_type bus = { .name = "coresight" };
static struct device *sink;
static bool sink_chosen;
static int sink_users;

static u8 played[MAX_TRACE] __aligned(4), dump[MAX_TRACE];
static size_t nr_played;
static char log_text[SZ_4K];
static size_t log_size;
static DEFINE_SPINLOCK(lock);

void standin_log(const char *fmt, ...)
{
	unsigned long flags;
	va_list args;

	va_start(args, fmt);
	spin_lock_irqsave(&lock, flags);
	log_size += vscnprintf(log_text + log_size, sizeof(log_text) - log_size, fmt, args);
	spin_unlock_irqrestore(&lock, flags);
	va_end(args);
}

size_t sink_take(const u8 **bytes, bool *wrapped)
{
	size_t size = xchg(&nr_played, 0);

	*wrapped = size > sink_size;
	*bytes = played;
	if (!*wrapped)
		return size;
	*bytes = played + size - sink_size;
	memset32((u32 *)*bytes, BARRIER_WORD, 4);
	return sink_size;
}

/* Like an ETB, it always yields its whole memory. */
static void sink_dump(void)
{
	const u8 *bytes;
	bool wrapped;
	size_t size = sink_take(&bytes, &wrapped);

	memset(dump, 0, sink_size);
	memcpy(dump, bytes, size);
}

int sink_start(void)
{
	if (!sink_chosen)
		return -EINVAL;
	sink_users++;
	return 0;
}

void sink_stop(void)
{
	if (!--sink_users)
		sink_dump();
}

static ssize_t sink_read(struct file *file, char __user *to, size_t size, loff_t *offset)
{
	if (sink_users)
		sink_dump();
	return simple_read_from_buffer(to, size, offset, dump, sink_size);
}

static ssize_t enable_sink_show(struct device *device, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%u\n", sink_chosen);
}

static ssize_t enable_sink_store(struct device *device, struct device_attribute *attr,
				 const char *text, size_t size)
{
	return kstrtobool(text, &sink_chosen) ?: size;
}
static DEVICE_ATTR_RW(enable_sink);

static struct attribute *sink_attrs[] = { &dev_attr_enable_sink.attr, NULL };
ATTRIBUTE_GROUPS(sink);

/* One write is one stretch of trace. */
static ssize_t play(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	if (size > MAX_TRACE || size % 16)
		return -EINVAL;
	if (copy_from_user(played, from, size))
		return -EFAULT;
	smp_store_release(&nr_played, size);	/* pairs with the xchg() in sink_take() */
	return size;
}

static ssize_t read_log(struct file *file, char __user *to, size_t size, loff_t *offset)
{
	return simple_read_from_buffer(to, size, offset, log_text, log_size);
}

static const struct file_operations sink_fops = { .owner = THIS_MODULE, .read = sink_read };
static const struct file_operations standin_fops = {
	.owner = THIS_MODULE, .read = read_log, .write = play,
};

static struct miscdevice sink_file = { MISC_DYNAMIC_MINOR, SINK_NAME, &sink_fops };
static struct miscdevice standin_file = { MISC_DYNAMIC_MINOR, "standin", &standin_fops };

static void release(struct device *device)
{
	kfree(device);
}

static struct device *add_device(const char *name, const struct attribute_group **groups,
				 void *data)
{
	struct device *device = kzalloc(sizeof(*device), GFP_KERNEL | __GFP_NOFAIL);

	device->bus = &bus;
	device->groups = groups;
	device->release = release;
	dev_set_name(device, "%s", name);
	dev_set_drvdata(device, data);
	WARN_ON(device_register(device));
	return device;
}

/* A warning fails the board, so there is nothing to unwind. */
static int __init standin_init(void)
{
	int err = sink_size > MAX_TRACE ? -EINVAL : bus_register(&bus);

	if (err)
		return err;
	for (int cpu = 0; cpu < NR_SOURCES; cpu++) {
		char name[] = { 'e', 't', 'm', '0' + cpu, '\0' };

		sources[cpu].cpu = cpu;
		sources[cpu].control = control;
		source_set_defaults(&sources[cpu]);
		sources[cpu].device = add_device(name, protocol == 4 ? etm4_groups : etm3_groups,
						 &sources[cpu]);
	}
	sink = add_device(SINK_NAME, sink_groups, NULL);
	WARN_ON(misc_register(&sink_file));
	WARN_ON(misc_register(&standin_file));
	WARN_ON(standin_pmu_init());
	return 0;
}

static void __exit standin_exit(void)
{
	standin_pmu_exit();
	misc_deregister(&standin_file);
	misc_deregister(&sink_file);
	device_unregister(sink);
	for (int cpu = 0; cpu < NR_SOURCES; cpu++)
		device_unregister(sources[cpu].device);
	bus_unregister(&bus);
}

module_init(standin_init);
module_exit(standin_exit);
MODULE_DESCRIPTION("A stand-in for CoreSight, for sledtrace's tests");
MODULE_LICENSE("GPL");
