// SPDX-License-Identifier: GPL-2.0
/* The cs_etm PMU, after coresight-etm-perf.c: the sink is copied out when the event stops. */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "standin.h"

struct aux_buffer {
	void **pages;
	size_t size;
	bool told_ids[NR_SOURCES];
};

static DEFINE_PER_CPU(struct perf_output_handle, handles);
static struct pmu pmu;

/* Exported only by the kernels whose CoreSight drivers allocate trace IDs. */
static void (*report_id)(struct perf_event *event, u64 trace_id);

static int event_init(struct perf_event *event)
{
	return event->attr.type == pmu.type ? 0 : -ENOENT;
}

static void *setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct aux_buffer *buffer;

	if (overwrite || (event->attr.config2 && event->attr.config2 != SINK_ID))
		return NULL;
	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);
	if (buffer)
		*buffer = (struct aux_buffer){ pages, nr_pages * PAGE_SIZE };
	standin_log("perf config %#llx sink %#llx %s\n", event->attr.config, event->attr.config2,
		    event->attr.exclude_kernel ? "user" : "any");
	return buffer;
}

static void free_aux(void *buffer)
{
	kfree(buffer);
}

static void event_start(struct perf_event *event, int flags)
{
	struct perf_output_handle *handle = this_cpu_ptr(&handles);
	struct source *source = &sources[smp_processor_id()];
	struct aux_buffer *buffer;

	event->hw.state = PERF_HES_STOPPED;
	if (protocol == 3 && (event->attr.config & ~ETMCR_PERF_OPTIONS))
		return;
	buffer = perf_aux_output_begin(handle, event);
	if (!buffer)
		return;
	event->hw.state = 0;

	/* Whatever was set through sysfs is overwritten. */
	source_set_defaults(source);
	source->config.settings[MODE] |= event->attr.exclude_kernel << 30;
	source->config.control = event->attr.config;
	source_program(source);
	perf_event_addr_filters_sync(event);
	if (dynamic_ids && report_id && !buffer->told_ids[source->cpu])
		report_id(event, source_trace_id(source));
	buffer->told_ids[source->cpu] = true;
}

static void event_stop(struct perf_event *event, int flags)
{
	struct perf_output_handle *handle = this_cpu_ptr(&handles);
	const struct aux_buffer *buffer;
	const u8 *bytes;
	bool wrapped;
	size_t size;

	if (event->hw.state == PERF_HES_STOPPED)
		return;
	event->hw.state = PERF_HES_STOPPED;
	buffer = perf_get_aux(handle);
	size = sink_take(&bytes, &wrapped);
	if (wrapped || size > handle->size)
		perf_aux_output_flag(handle, PERF_AUX_FLAG_TRUNCATED);
	size = min_t(size_t, size, handle->size & ~15UL);
	for (size_t i = 0; i < size; i++) {
		size_t at = (handle->head + i) % buffer->size;

		((u8 *)buffer->pages[at / PAGE_SIZE])[at % PAGE_SIZE] = bytes[i];
	}
	perf_aux_output_end(handle, size);
}

static int event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
	if (!(flags & PERF_EF_START))
		return 0;
	event_start(event, 0);
	return event->hw.state ? -EINVAL : 0;
}

static void event_read(struct perf_event *event)
{
}

static int filters_validate(struct list_head *filters)
{
	return 0;
}

/* Only the ETMv4 driver goes on to use them. */
static void filters_sync(struct perf_event *event)
{
	const struct perf_addr_filter_range *range = event->addr_filter_ranges;

	for (int i = 0; protocol == 4 && i < event->addr_filters.nr_file_filters; i++)
		standin_log("perf include %#lx %#lx\n", range[i].start, range[i].start + range[i].size);
}

static ssize_t sink_id_show(struct device *device, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "0x%08x\n", SINK_ID);
}

PMU_FORMAT_ATTR(contextid, "config:14");

static struct device_attribute sink_id = __ATTR(etb0, 0444, sink_id_show, NULL);
static struct attribute *sink_attrs[] = { &sink_id.attr, NULL };
static struct attribute *format_attrs[] = { &format_attr_contextid.attr, NULL };
static const struct attribute_group sink_group = { .name = "sinks", .attrs = sink_attrs };
static const struct attribute_group format_group = { .name = "format", .attrs = format_attrs };
static const struct attribute_group *groups[] = { &sink_group, &format_group, NULL };

static struct pmu pmu = {
	.module = THIS_MODULE,
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
	.attr_groups = groups,
	.task_ctx_nr = perf_sw_context,
	.event_init = event_init,
	.setup_aux = setup_aux,
	.free_aux = free_aux,
	.start = event_start,
	.stop = event_stop,
	.add = event_add,
	.del = event_stop,
	.read = event_read,
	.addr_filters_validate = filters_validate,
	.addr_filters_sync = filters_sync,
	.nr_addr_filters = 16,
};

int standin_pmu_init(void)
{
	report_id = symbol_get(perf_report_aux_output_id);
	return perf_pmu_register(&pmu, "cs_etm", -1);
}

void standin_pmu_exit(void)
{
	perf_pmu_unregister(&pmu);
}
