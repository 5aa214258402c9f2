// SPDX-License-Identifier: GPL-2.0
/* The course of a capture, whichever way leads to the sink. */
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "hwtrace/coresight-private.h"
#include "sites/sources.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/now.h"
#include "util/stop.h"

#define DRAIN_PERIOD_NS		(20 * NSEC_PER_MSEC)
#define CODE_PERIOD_NS		(500 * NSEC_PER_MSEC)

static bool is_in_file(const struct capture *capture, const struct address_range *range)
{
	const struct mapping *mapping = process__mapping_at(capture->process, range->start);

	return mapping && mapping->path[0] == '/' && range->end <= mapping->end;
}

/* perf follows the threads and streams, but only ETMv4's driver applies its filters. */
static const struct coresight_backend *choose_backend(const struct capture *capture)
{
	bool perf = !access(CORESIGHT_PMU, F_OK) && capture__has_perf_sink(capture);

	for (size_t i = 0; i < capture->nr_ranges; i++)
		perf &= etm_is_v4(capture->sources[0].registers.protocol) &&
			is_in_file(capture, &capture->ranges[i]);
	if (capture->options->way != CORESIGHT_AUTO)
		perf = capture->options->way == CORESIGHT_PERF;
	return perf ? &coresight_perf : &coresight_sysfs;
}

int capture__store_units(struct capture *capture)
{
	int err = 0;

	for (size_t i = 0; !err && i < capture->nr_sources; i++)
		err = store_unit(capture->writer, capture->sources[i].cpu,
				 &capture->sources[i].registers);
	capture->units_changed = false;
	return err;
}

static int store_description(struct capture *capture, const struct coresight_backend *backend)
{
	const struct image *program = capture->process->objects[0].image;
	struct utsname system = {};
	struct trace_info info = {
		.pid = capture->process->pid,
		.machine = program->machine,
		.address_bits = program->is_64bit ? 64 : 32,
		.command = capture->process->command,
		.kernel = system.release,
		.attach = "etm",
		.transport = backend->name,
		.clock_hz = capture->options->timestamp_hz,
		.start_unix_ns = clock_ns(CLOCK_REALTIME),
	};
	int err;

	uname(&system);
	err = trace_writer__info(capture->writer, &info) ?: capture__store_units(capture);
	capture__visit_threads(capture, capture__store_thread);
	return err ?: min(capture__store_code(capture), 0) ?: trace_writer__mark(capture->writer, 0);
}

static int update_code(struct capture *capture)
{
	int result = capture__store_code(capture);

	capture->code_changed |= result > 0;
	return min(result, 0);
}

/* Returns the enum trace_end_reason. */
static int watch(struct capture *capture, const struct coresight_backend *backend)
{
	u64 now = now_ns(), code_checked = now;
	u64 deadline = capture->options->duration_ns ? now + capture->options->duration_ns : ~0ULL;
	int err = 0;

	while (!err && now < deadline) {
		struct timespec pause = { .tv_nsec = (long)min(deadline - now, DRAIN_PERIOD_NS) };

		nanosleep(&pause, NULL);
		if (stop_requested())
			return TRACE_END_INTERRUPTED;
		if (!capture__target_lives(capture))
			return TRACE_END_TARGET_GONE;
		capture__visit_threads(capture, capture__store_thread);
		if (now - code_checked >= CODE_PERIOD_NS) {
			err = update_code(capture) ?: trace_writer__mark(capture->writer, 0);
			code_checked = now_ns();
		}
		if (!err && backend->drain)
			err = backend->drain(capture);
		now = now_ns();
	}
	return err ?: TRACE_END_DURATION;
}

static void report_result(const struct capture *capture)
{
	log_info("captured %llu bytes of trace in %s", capture->bytes, capture->options->output);
	if (!capture->bytes)
		log_warn("the sink stayed empty\n"
			 "the selected code did not run, or the firmware forbids tracing");
	if (capture->code_changed)
		log_warn("the target's code changed during the capture\n"
			 "trace from around that time may not decode");
}

/* Takes over capture->writer. */
static int run(struct capture *capture)
{
	const struct coresight_backend *backend = choose_backend(capture);
	int reason, err = backend->start(capture) ?: store_description(capture, backend);
	struct trace_end end = {};

	if (err) {
		backend->stop(capture);
		backend->finish(capture, false);
		trace_writer__discard(capture->writer);
		return err;
	}
	log_info("capturing %s trace of process %d through %s ...",
		 etm_protocol_name(capture->sources[0].registers.protocol), capture->process->pid,
		 backend->name);
	reason = watch(capture, backend);
	backend->stop(capture);
	err = reason < 0 ? reason : update_code(capture);
	err = backend->finish(capture, !err) ?: err;
	end.reason = err ? TRACE_END_ERROR : reason;
	err = trace_writer__finish(capture->writer, &end) ?: err;
	if (!err)
		report_result(capture);
	return err;
}

static int run_guarded(struct capture *capture)
{
	struct saved_settings *settings;
	int err;

	catch_stop_signals();
	err = saved_settings__take(capture, &settings);
	if (err)
		return err;
	err = trace_writer__create(capture->options->output, (struct trace_storage){},
				   &capture->writer) ?: run(capture);
	return saved_settings__restore(settings) ?: err;
}

void capture__free(struct capture *capture)
{
	for (size_t i = 0; i < capture->nr_sources; i++)
		free(capture->sources[i].folder);
	for (size_t i = 0; i < capture->nr_sinks; i++)
		free(capture->sinks[i]);
	if (capture->process)
		process__close(capture->process);
	map__clear(&capture->threads);
	free(capture->sources);
	free(capture->sinks);
	free(capture->ranges);
}

int coresight_capture(struct coresight_options *options)
{
	struct capture capture = { .options = options };
	int err = process__open(options->pid, &capture.process) ?: capture__find_devices(&capture) ?:
		  capture__plan_ranges(&capture, &options->filter) ?: run_guarded(&capture);

	capture__free(&capture);
	return err;
}
