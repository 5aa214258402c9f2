/* SPDX-License-Identifier: GPL-2.0 */
/* Durations, colours and quoted strings, as all the views print them. */
#ifndef VIEW_PRINT_H
#define VIEW_PRINT_H

#include <stdio.h>

#include "trace/trace.h"
#include "util/duration.h"
#include "util/text.h"

/* Wide enough for a duration under 1000 s with its mark. */
#define DURATION_WIDTH	11

/* "12.345 us". @value is in @unit. @mark goes in front: "", or ">" or "<" for a bound. */
struct brief format_duration(enum trace_unit unit, u64 value, const char *mark);

/* With no mark and no padding, for use in a sentence; and that from ticks. */
struct brief format_in_words(enum trace_unit unit, u64 value);
struct brief format_ticks(const struct trace *trace, u64 ticks);

const char *unit_name(enum trace_unit unit);

/* For JSON, and for people. */
const char *outcome_key(enum call_outcome outcome);
const char *outcome_words(enum call_outcome outcome);

/* What follows "waited 2 ms", for a WAIT_*. */
const char *wait_words(u32 cause);

/* A space and a column of a table. With no @mark, the time is unknown. */
void print_time_cell(FILE *out, const struct trace *trace, u64 ticks, const char *mark);

/* The mark of a sum over calls. That it is at least 0 is worth saying only if any @returned. */
static inline const char *bound_mark(u64 ticks, bool partial, bool returned)
{
	if (!ticks && !returned)
		return NULL;
	return partial ? ">" : "";
}

/* Whether taking this many @ticks out of what was @measured changes that by over 1%. */
static inline bool is_estimate(u64 measured, u64 ticks)
{
	return ticks > measured / 100;
}

/* @mark with the sign of an estimate, if it is for one. NULL stays NULL. */
const char *estimate_mark(const char *mark, bool estimate);

#define ESTIMATE_LEGEND \
	"'~' marks an estimate, with the tracer's overhead taken out; --raw gives the measured times"

/* The mark of a time less the waiting in it, or NULL if that is no bound either way. */
const char *running_mark(bool time_partial, bool lacks_switches);

/* Escape sequences, all empty unless standard output is a terminal that wants colour. */
struct colours {
	const char *heading, *alert, *reset;
};

const struct colours *stdout_colours(void);

/* Whatever text_print() would escape appears as the same \xNN text. */
void print_xml_text(FILE *out, const char *s);

#endif
