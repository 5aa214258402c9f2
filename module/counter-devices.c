// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the counter that the kernel keeps time by, if a process may be given its page.
 *
 * Nothing exported says which device that is, and reading one whose clock is gated can abort. So
 * each entry here picks the node that its driver picks and keeps clocked. Only then is it read, and
 * compared with the clock source. A stray pointer may read all the page, so no such read may
 * have an effect. Documentation/clocks.rst has what was found for each chip.
 */
#include <linux/moduleparam.h>
#include <linux/of.h>
#include <linux/of_address.h>

#include "counter.h"

#define OMAP_32K_SCHEME		GENMASK(31, 30)

static bool global_timer;
module_param(global_timer, bool, 0644);
MODULE_PARM_DESC(global_timer,
		 "Map the Cortex-A9's global timer, although a stray read of its page loses an interrupt");

/**
 * struct known_counter - a kind of counter
 * @name: for people
 * @compatibles: of the nodes that its driver takes
 * @machines: it is alone in its page on these; empty for all
 * @skip: how many such nodes the driver gives other work first
 * @offset: of the register
 * @counts_down: as in &counter_device
 * @is_allowed: a further test of the node; optional
 * @find_offset: in place of @offset; optional
 */
struct known_counter {
	const char *name;
	const char *compatibles[7];
	const char *machines[3];
	unsigned int skip;
	unsigned int offset;
	bool counts_down;
	bool (*is_allowed)(const struct device_node *node);
	unsigned int (*find_offset)(void __iomem *base);
};

/* Where the older hwmod code owns a module, the device tree does not tell whether it is idled. */
static bool omap_is_clocked(const struct device_node *node)
{
	return of_device_is_compatible(node->parent, "ti,sysc") &&
	       !of_find_property(node->parent, "ti,hwmods", NULL) &&
	       !of_find_property(node, "ti,hwmods", NULL);
}

static bool dmtimer_is_clocked(const struct device_node *node)
{
	return omap_is_clocked(node) && of_find_property(node, "ti,timer-alwon", NULL) &&
	       of_find_property(node->parent, "ti,no-idle", NULL) &&
	       of_find_property(node->parent, "ti,no-reset-on-init", NULL);
}

static unsigned int omap_32k_offset(void __iomem *base)
{
	return readl(base) & OMAP_32K_SCHEME ? 0x30 : 0x10;
}

/* Its page also has the interrupt controller's register that acknowledges by being read. */
static bool was_asked_for(const struct device_node *node)
{
	return READ_ONCE(global_timer);
}

static const struct known_counter known_counters[] = {
	{
		.name = "SP804 timer",
		.compatibles = { "arm,sp804" },
		.machines = { "arm,vexpress" },
		.offset = 0x24,
		.counts_down = true,
	}, {
		.name = "i.MX GPT",
		.compatibles = {
			"fsl,imx51-gpt", "fsl,imx53-gpt", "fsl,imx6q-gpt", "fsl,imx6dl-gpt",
			"fsl,imx6sl-gpt", "fsl,imx6sx-gpt",
		},
		.offset = 0x24,
	}, {
		/* A read can end this timer's own interrupt, which is masked. */
		.name = "DesignWare APB timer",
		.compatibles = {
			"snps,dw-apb-timer", "snps,dw-apb-timer-sp", "snps,dw-apb-timer-osc",
		},
		.machines = { "altr,socfpga-cyclone5", "altr,socfpga-arria5" },
		.skip = 1,
		.offset = 0x04,
		.counts_down = true,
	}, {
		.name = "DMTimer",
		.compatibles = { "ti,am335x-timer-1ms" },
		.machines = { "ti,am33xx", "ti,am43" },
		.offset = 0x28,
		.is_allowed = dmtimer_is_clocked,
	}, {
		.name = "OMAP 32 kHz counter",
		.compatibles = { "ti,omap-counter32k" },
		.machines = { "ti,omap3", "ti,omap4" },
		.is_allowed = omap_is_clocked,
		.find_offset = omap_32k_offset,
	}, {
		.name = "global timer",
		.compatibles = { "arm,cortex-a9-global-timer" },
		.is_allowed = was_asked_for,
	},
};

static bool is_compatible(const struct device_node *node, const char *const *names)
{
	while (*names && !of_device_is_compatible(node, *names))
		names++;
	return *names;
}

static bool fits_machine(const struct known_counter *known)
{
	struct device_node *root = of_find_node_by_path("/");
	bool fits = root && (!known->machines[0] || is_compatible(root, known->machines));

	of_node_put(root);
	return fits;
}

/* In the order of timer_probe(). */
static bool find_registers(const struct known_counter *known, struct resource *registers)
{
	unsigned int skip = known->skip;
	struct device_node *node;
	bool found;

	for_each_node_with_property(node, "compatible") {
		if (!is_compatible(node, known->compatibles) || !of_device_is_available(node) ||
		    skip--)
			continue;
		found = (!known->is_allowed || known->is_allowed(node)) &&
			!of_address_to_resource(node, 0, registers);
		of_node_put(node);
		return found;
	}
	return false;
}

bool counter_device_keeps_time(const struct counter_device *device,
			       struct system_time_snapshot *snapshot)
{
	u32 before = counter_device_read(device), span;

	take_time_snapshot(snapshot);
	/* Orders the clock source's relaxed read before ours. */
	rmb();
	span = counter_device_read(device) - before;
	return span <= S32_MAX && (u32)snapshot->cycles - before <= span;
}

static int try_counter(const struct known_counter *known, struct counter_device *device)
{
	struct system_time_snapshot snapshot;
	struct resource registers;
	unsigned int offset;

	if (!fits_machine(known) || !find_registers(known, &registers))
		return -ENODEV;
	/* Other devices would come before it in the page. */
	if (!PAGE_ALIGNED(registers.start) && known->is_allowed != was_asked_for)
		return -ENODEV;
	device->page = ioremap(ALIGN_DOWN(registers.start, PAGE_SIZE), PAGE_SIZE);
	if (!device->page)
		return -ENOMEM;

	offset = known->find_offset ? known->find_offset(device->page) : known->offset;
	device->name = known->name;
	device->address = registers.start + offset;
	device->counts_down = known->counts_down;
	if (counter_device_keeps_time(device, &snapshot))
		return 0;
	iounmap(device->page);
	return -ESTALE;
}

int counter_device_find(struct counter_device *device)
{
	int err = -ENODEV;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(known_counters) && err; i++) {
		int result = try_counter(&known_counters[i], device);

		if (result != -ENODEV)
			err = result;
	}
	return err;
}
