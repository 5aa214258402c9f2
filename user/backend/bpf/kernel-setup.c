// SPDX-License-Identifier: GPL-2.0
/* Fits bpf/kernel.bpf.c to this kernel, and attaches what of it the kernel has a place for. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "arch/native.h"
#include "backend/bpf/kernel.h"
#include "proc/allowance.h"
#include "util/alloc.h"
#include "util/cpus.h"
#include "util/limit.h"
#include "util/perf-ring.h"

/* A real-time thread may keep us from reading for all of its slow call. */
#define MAX_RING_BYTES		(4U << 20)
#define ALL_RINGS_BYTES		(16ULL << 20)
#define PERIOD_NS		(20 * NSEC_PER_MSEC)

void bpf_watch__detach(struct bpf_watch *bpf, size_t kept)
{
	while (bpf->nr_links > kept)
		close(bpf->links[--bpf->nr_links]);
}

static int attach_to(struct bpf_watch *bpf, const struct bpf_program *program,
		     const char *tracepoint)
{
	int fd = bpf_raw_tracepoint_open(tracepoint, bpf_program__fd(program));

	if (fd < 0)
		return -errno;
	*array_append(bpf->links, bpf->nr_links) = fd;
	return 0;
}

static int attach(struct bpf_watch *bpf, const struct bpf_program *program)
{
	return attach_to(bpf, program, strchr(bpf_program__section_name(program), '/') + 1);
}

static int attach_to_counter(struct bpf_watch *bpf, const struct bpf_program *program, u32 counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = counter,
		.sample_period = 1, .sample_type = PERF_SAMPLE_ADDR,
	};

	for (size_t cpu = 0; cpu < nr_cpu_ids(); cpu++) {
		int fd = perf_event__open(&attr, -1, (int)cpu);

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return -errno;
		*array_append(bpf->links, bpf->nr_links) = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)))
			return -errno;
	}
	return 0;
}

/* Here and below, an end is attached before its start, so that nothing is left open for good. */
static int attach_syscalls(struct bpf_watch *bpf)
{
	return attach(bpf, bpf->programs->progs.on_return) ?:
	       attach(bpf, bpf->programs->progs.on_syscall);
}

static int attach_faults(struct bpf_watch *bpf)
{
	const typeof(bpf->programs->progs) *progs = &bpf->programs->progs;

	return attach_to_counter(bpf, progs->on_minor_fault, PERF_COUNT_SW_PAGE_FAULTS_MIN) ?:
	       attach_to_counter(bpf, progs->on_major_fault, PERF_COUNT_SW_PAGE_FAULTS_MAJ) ?:
	       attach_to_counter(bpf, progs->on_fault, PERF_COUNT_SW_PAGE_FAULTS);
}

/* A kernel has only the vectors that it is configured for. */
static int attach_interrupts(struct bpf_watch *bpf)
{
	const typeof(bpf->programs->progs) *progs = &bpf->programs->progs;

	for (const char *const *vector = native.interrupt_vectors; vector && *vector; vector++) {
		char *entry = str_format("%s_entry", *vector),
			      *exit = str_format("%s_exit", *vector);

		if (!attach_to(bpf, progs->on_irq_exit, exit))
			attach_to(bpf, vector == native.interrupt_vectors ? progs->on_timer_vector :
									    progs->on_other_vector,
									    entry);
		free(entry);
		free(exit);
	}
	return attach(bpf, progs->on_irq_exit) ?: attach(bpf, progs->on_irq) ?:
	       attach(bpf, progs->on_softirq_exit) ?: attach(bpf, progs->on_softirq);
}

static void attach_source(struct bpf_watch *bpf, int (*attach_all)(struct bpf_watch *bpf),
			  u32 source, const char *absence)
{
	size_t before = bpf->nr_links;
	int err = attach_all(bpf);

	if (!err)
		return;
	bpf_watch__detach(bpf, before);
	kernel_watch__leave_out(&bpf->watch, source, failure_reason(absence, err));
}

static int attach_programs(struct bpf_watch *bpf)
{
	const typeof(bpf->programs->progs) *progs = &bpf->programs->progs;
	int err = attach(bpf, progs->on_free) ?: attach(bpf, progs->on_exit) ?:
		  attach(bpf, progs->on_wakeup) ?: attach(bpf, progs->on_switch);

	if (err || !bpf->watch.request.why)
		return err;
	/* A kernel with one CPU or without RT mutexes may lack these, and has no such events. */
	attach(bpf, progs->on_migrate);
	attach(bpf, progs->on_inheritance);
	attach(bpf, progs->on_new_task);
	attach_source(bpf, attach_syscalls, KERNEL_HAS_SYSCALLS,
		      "no system calls, which need the raw_syscalls tracepoints");
	attach_source(bpf, attach_faults, KERNEL_HAS_FAULTS,
		      "no page faults, which need perf's software events");
	attach_source(bpf, attach_interrupts, KERNEL_HAS_INTERRUPTS,
		      "no interrupts, which need the irq tracepoints");
	return attach(bpf, progs->on_waking);
}

/* The context has the registers and the period first. The verifier wants a constant offset. */
static void place_fault_address(struct bpf_program *program, u32 regs_size)
{
	struct bpf_insn *code = (struct bpf_insn *)bpf_program__insns(program);

	for (size_t i = 0; i < bpf_program__insn_cnt(program); i++) {
		if (code[i].off == FAULT_ADDRESS_MARK)
			code[i].off = (s16)(regs_size + sizeof(u64));
	}
}

static void place_arguments(struct kernel_settings *settings)
{
	u32 word = settings->task.word_size, first = ~0U, last = 0;

	for (int i = 0; i < NR_SYSCALL_ARGUMENTS; i++) {
		first = min(first, (u32)native.syscall_arguments[i]);
		last = max(last, (u32)native.syscall_arguments[i]);
	}
	settings->registers_offset = first * word;
	settings->registers_size = (last + 1 - first) * word;
	for (size_t i = 0; i < ARRAY_SIZE(settings->argument_offsets); i++)
		settings->argument_offsets[i] = (native.syscall_arguments[i] - first) * word;
	settings->address_mask = ~0UL;
}

static const char *prepare_why(struct bpf_watch *bpf)
{
	struct kernel_settings *settings = &bpf->programs->rodata->settings;

	settings->why = true;
	settings->task = find_task_layout();
	if (!settings->task.word_size)
		return "the kernel refuses to run a BPF program for us, which needs root and Linux 5.10";
	if (!settings->task.ids || !settings->task.priority)
		kernel_watch__leave_out(&bpf->watch,
					KERNEL_HAS_PRIORITIES | (settings->task.ids ? 0 :
								 KERNEL_HAS_RUNS),
					settings->task.ids ? "no priorities: the kernel's tasks are laid out in an unknown way" :
					"no names of wakers or preempters: the kernel's tasks are laid out in an unknown way");
	memcpy(settings->classes, bpf->watch.classes, sizeof(settings->classes));
	place_arguments(settings);
	place_fault_address(bpf->programs->progs.on_fault, settings->task.word_size > sizeof(long) ?
			    native.wide_regs_size : native.regs_size);
	bpf->watch.period_ns = PERIOD_NS;
	raise_file_limit();
	return NULL;
}

static void prepare_off_cpu(const struct kernel_bpf *programs)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, programs->obj)
		bpf_program__set_autoload(program, program == programs->progs.on_switch ||
					  program == programs->progs.on_wakeup ||
					  program == programs->progs.on_exit ||
					  program == programs->progs.on_free);
}

static size_t ring_pages(const struct bpf_watch *bpf)
{
	size_t least = switch_ring_pages(), pages = MAX_RING_BYTES / getpagesize();
	u64 room;

	if (!bpf->watch.request.why)
		return least;
	room = min(ALL_RINGS_BYTES, memory_allowance() / 4) / nr_online_cpus() / getpagesize();
	while (pages > least && pages > room)
		pages /= 2;
	return pages;
}

const char *bpf_watch__set_up(struct bpf_watch *bpf)
{
	const char *problem = perf__probe_bpf();
	int err;

	if (problem)
		return problem;
	libbpf_set_print(NULL);
	bpf->programs = kernel_bpf__open();
	if (!bpf->programs)
		return failure_reason("cannot open the BPF program", errno);
	bpf->programs->rodata->settings.has_filter = is_in_initial_pid_namespace();
	bpf_map__set_max_entries(bpf->programs->maps.cpus, nr_cpu_ids());
	if (bpf->watch.request.why)
		problem = prepare_why(bpf);
	else
		prepare_off_cpu(bpf->programs);
	if (problem)
		return problem;
	err = kernel_bpf__load(bpf->programs);
	if (err)
		return failure_reason("the kernel refuses a BPF tracing program", err);
	bpf->buffer = open_cpu_rings(bpf_map__fd(bpf->programs->maps.output), ring_pages(bpf), NULL,
				     bpf_watch__take, bpf);
	if (!bpf->buffer)
		return failure_reason("cannot open perf rings", errno);
	err = attach_programs(bpf);
	return err ? failure_reason("cannot attach to the scheduler's tracepoints", err) : NULL;
}
