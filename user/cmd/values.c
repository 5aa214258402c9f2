// SPDX-License-Identifier: GPL-2.0
/* The values of options: PIDs, durations, sizes and choices. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "cmd/cmd.h"

#define NSEC_PER_SEC 1000000000ULL

const struct option_choice method_choices[] = {
	{ .name = "auto", .value = SLEDTRACE_METHOD_AUTO },
	{ .name = "uprobe", .value = SLEDTRACE_METHOD_UPROBE },
	{ .name = "patch", .value = SLEDTRACE_METHOD_PATCH },
	{}
};

void refuse_value(const struct argument *argument, const char *valid)
{
	usage_error("%s: '%s' is not %s", argument->name, argument->text, valid);
}

void store_number(const struct argument *argument, uint64_t number)
{
	uint32_t narrow = (uint32_t)number;

	if (argument->option->size == sizeof(number))
		memcpy(argument->field, &number, sizeof(number));
	else
		memcpy(argument->field, &narrow, sizeof(narrow));
}

static void store_within_limits(const struct argument *argument, uint64_t number)
{
	const struct option_spec *option = argument->option;

	if (option->valid && (!number || number < option->least || number > option->most))
		refuse_value(argument, option->valid);
	store_number(argument, number);
}

void parse_flag(const struct argument *argument)
{
	*(bool *)argument->field = true;
}

void parse_text(const struct argument *argument)
{
	*(const char **)argument->field = argument->text;
}

void parse_folder(const struct argument *argument)
{
	struct stat status;

	if (stat(argument->text, &status) || !S_ISDIR(status.st_mode))
		refuse_value(argument, "a folder");
	parse_text(argument);
}

/* ssh would take one that begins with a dash for an option. */
void parse_remote(const struct argument *argument)
{
	if (!*argument->text || *argument->text == '-')
		refuse_value(argument, "a host, such as root@board");
	argument->remote->host = argument->text;
}

void parse_list(const struct argument *argument)
{
	add_string(argument->field, argument->text);
}

void parse_pid(const struct argument *argument)
{
	char *end;
	long long pid = strtoll(argument->text, &end, 10);

	if (!isdigit((unsigned char)*argument->text) || *end || pid < 1 || pid > INT_MAX)
		refuse_value(argument, "a process ID, such as 1234");
	store_number(argument, pid);
}

void parse_count(const struct argument *argument)
{
	char *end;
	uint64_t number = strtoull(argument->text, &end, 10);

	store_within_limits(argument, *end ? 0 : number);
}

struct unit_suffix {
	const char *suffix;
	uint64_t scale;
};

static const struct unit_suffix time_units[] = {
	{ "ns", 1 }, { "us", 1000 }, { "ms", 1000000 },
	{ "", NSEC_PER_SEC }, { "s", NSEC_PER_SEC },
	{ "m", 60 * NSEC_PER_SEC }, { "h", 3600 * NSEC_PER_SEC }, {}
};

/* A decimal number and one of @units, or less than 0 if @text is anything else. */
static double read_number(const char *text, const struct unit_suffix *units)
{
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double number = strtod(text, &end);

	if (!digits || end != text + digits)
		return -1;
	for (; units->suffix; units++) {
		double value = number * (double)units->scale;

		if (!strcasecmp(end, units->suffix))
			return value < 0x1p62 ? value : -1;
	}
	return -1;
}

/* The same, but 0 for anything else. */
static uint64_t read_scaled(const char *text, const struct unit_suffix *units)
{
	double value = read_number(text, units);

	return value > 0 ? (uint64_t)value : 0;
}

uint64_t duration_of(const char *option, const char *text)
{
	uint64_t ns = read_scaled(text, time_units);

	if (!ns)
		usage_error("%s: '%s' is not a duration, such as 5, 0.5 or 200ms", option, text);
	return ns;
}

void parse_duration(const struct argument *argument)
{
	store_number(argument, duration_of(argument->name, argument->text));
}

/* Both are rounded, so that the digits of a call's start name that very nanosecond. */
void parse_window(const struct argument *argument)
{
	const char *plus = strchrnul(argument->text, '+');
	double start = read_number(keep_text(argument->text, plus - argument->text), time_units);
	double length = *plus ? read_number(plus + 1, time_units) : -1;

	if (start < 0 || length < 0.5)
		refuse_value(argument, "a start and a length, such as 2.5s+10ms");
	*(struct sledtrace_window *)argument->field = (struct sledtrace_window){
		(uint64_t)(start + 0.5), (uint64_t)(length + 0.5)
	};
}

uint64_t size_of(const char *option, const char *text)
{
	static const struct unit_suffix units[] = {
		{ "", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 },
		{ "KB", 1 << 10 }, { "MB", 1 << 20 }, { "GB", 1 << 30 },
		{ "KiB", 1 << 10 }, { "MiB", 1 << 20 }, { "GiB", 1 << 30 }, {}
	};
	uint64_t size = read_scaled(text, units);

	if (!size)
		usage_error("%s: '%s' is not a size, such as 65536, 512K or 10M", option, text);
	return size;
}

void parse_size(const struct argument *argument)
{
	store_within_limits(argument, size_of(argument->name, argument->text));
}

/* A bare 0.1 might be meant as a tenth. */
uint32_t budget_of(const struct argument *argument)
{
	static const struct unit_suffix units[] = { { "%", 10000000 }, { "", 10000000 }, {} };
	uint64_t ppm = (read_scaled(argument->text, units) + 500) / 1000;

	if (!strcasecmp(argument->text, "off"))
		return SLEDTRACE_NO_BUDGET;
	if (ppm < SLEDTRACE_BUDGET_MIN || ppm > SLEDTRACE_BUDGET_MAX ||
	    (ppm < 10000 && !strchr(argument->text, '%')))
		refuse_value(argument, "a percentage from 0.1% to 1000%, such as 10%, or off");
	return (uint32_t)ppm;
}

/* With no value, it is the first. */
void parse_choice(const struct argument *argument)
{
	const struct option_spec *option = argument->option;
	char valid[128] = "";

	for_each_choice(choice, option->choices) {
		size_t used = strlen(valid);

		if (!argument->text || !strcasecmp(argument->text, choice->name)) {
			store_number(argument, choice->value);
			return;
		}
		snprintf(valid + used, sizeof(valid) - used, "%s%s", used ? ", " : "",
			 choice->name);
	}
	usage_error("--%s: '%s' is not one of: %s", option->name, argument->text, valid);
}
