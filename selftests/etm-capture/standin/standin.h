/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stand-in for CoreSight on boards that have none, for tests only. It offers
 * the sysfs, /dev and perf interfaces of drivers/hwtracing/coresight/, with
 * their quirks. Its "trace" is whatever is written to /dev/standin.
 */
#ifndef STANDIN_H
#define STANDIN_H

#include <linux/device.h>

#define NR_SOURCES	2
#define NR_COMPARATORS	4
#define SINK_NAME	"etb0"
#define SINK_ID		0x5a17c0de

#define ETMCR_PERF_OPTIONS	(BIT(12) | BIT(28) | BIT(29))

enum setting {
	MODE, SYNC_PERIOD, TRIGGER_EVENT, EVENT_VINST, NS_EXLEVEL, ADDR_IDX, NR_SETTINGS
};

/* What the driver keeps, and writes to the hardware when the source is enabled. */
struct config {
	unsigned long settings[NR_SETTINGS];
	unsigned long addresses[NR_COMPARATORS], access[NR_COMPARATORS];
	bool is_range[NR_COMPARATORS / 2];
	u32 selected, excluded;		/* a bit for each pair */
	bool exclude_mode;		/* ETMv3: the selected pairs are left out */
	u32 control;
};

struct source {
	struct device *device;
	int cpu;
	bool enabled;
	u32 control;			/* the register, as last programmed */
	struct config config;
};

extern struct source sources[NR_SOURCES];
extern unsigned int protocol, trace_id, control, id, ccer;
extern bool dynamic_ids;

/* main.c */
void __printf(1, 2) standin_log(const char *fmt, ...);
int sink_start(void);
void sink_stop(void);

/* Takes what was played since the last call, as a 4 KB sink would keep it. */
size_t sink_take(const u8 **bytes, bool *wrapped);

/* source.c */
extern const struct attribute_group *etm3_groups[], *etm4_groups[];
void source_set_defaults(struct source *source);
void source_program(struct source *source);
u32 source_trace_id(const struct source *source);

/* pmu.c */
int standin_pmu_init(void);
void standin_pmu_exit(void);

#endif
