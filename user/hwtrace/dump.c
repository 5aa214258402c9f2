// SPDX-License-Identifier: GPL-2.0
/* A plain copy of a sink's contents. The command line says everything else. */
#include <sys/stat.h>
#include <unistd.h>

#include "hwtrace/input.h"
#include "util/log.h"

static int dump_open(struct hwtrace *hwtrace)
{
	const struct hwtrace_options *options = hwtrace->options;
	const struct etm_registers *registers = &options->settings.registers;
	const char *missing = unit_settings__missing(&options->settings, false);
	struct stat status;

	if (!stat(hwtrace->path, &status) && S_ISDIR(status.st_mode))
		return log_error(EISDIR, "'%s' is a folder with no snapshot.ini\n"
				 "name a snapshot's folder, or a file", hwtrace->path);
	if (!options->settings.given)
		return log_error(EINVAL, "'%s' is not a snapshot, a perf.data or an 'etm capture' file\n"
				 "if it is a sink dump, give the trace unit's registers with --reg",
				 hwtrace->path);
	if (missing)
		return log_error(EINVAL, "%s trace cannot be read without %s\n"
				 "add --reg %s=VALUE; sysfs shows it under the unit's mgmt/ or trcidr/",
				 etm_protocol_name(registers->protocol), missing, missing);
	if (registers->trace_id >= NR_TRACE_IDS)
		return log_error(EINVAL, "no source has trace ID %#x\n"
				 "give one from 0x1 to 0x6f, or none to decode all", registers->trace_id);
	if (registers->trace_id || options->format == SINK_RAW || etm_registers__problem(registers))
		return hwtrace__add_unit(hwtrace, registers, NULL, NO_CPU, NULL);
	hwtrace->any_unit = registers;
	return 0;
}

static int dump_run(struct hwtrace *hwtrace)
{
	u64 size;
	int err, fd = open_regular_file(hwtrace->path, &size);

	if (fd < 0)
		return fd;
	hwtrace__begin_buffer(hwtrace, hwtrace->options->format);
	if (hwtrace->nr_units)
		hwtrace__route(hwtrace, hwtrace->units[0]);
	err = hwtrace__feed_file(hwtrace, fd, hwtrace->path, 0, size);
	close(fd);
	return err;
}

const struct input_kind dump_input = {
	.open = dump_open,
	.run = dump_run,
};
