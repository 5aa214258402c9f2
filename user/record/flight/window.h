/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of a flight recorder: the latest events of each stream, within one budget. */
#ifndef RECORD_FLIGHT_WINDOW_H
#define RECORD_FLIGHT_WINDOW_H

#include "record/flight/alarm.h"
#include "trace/kernel-format.h"
#include "trace/writer.h"

#define MIN_WINDOW_SIZE	(64U << 10)

struct window;

/* Checks each call that ends against @alarm. Once that has rung, later events are not taken. */
struct window *window__new(size_t size, struct alarm *alarm);

/* Has the calls that stay open say what the forgotten ones have cost them. */
void window__charge_calls(struct window *window, const u64 *call_overhead);
void window__free(struct window *window);

/* Goes on taking events after the alarm has rung, until they fill a quarter of the window. */
void window__keep_sequel(struct window *window);

/* The reading up to which no event has been turned away, nor, unless @all_came, is yet to come. */
u64 window__whole_until(const struct window *window, bool all_came);

/* Says whose @stream is, before its events, if there are several processes. */
void window__add_stream(struct window *window, u32 stream, u32 process);

/*
 * No more events will come. Once the stream's last ones are forgotten, so is the stream. Until
 * then, @extra bytes that others keep for its sake count against the budget too.
 */
void window__end_stream(struct window *window, u32 stream, size_t extra);

/* Adds the processes of which it has streams to the keys of @processes. */
void window__list_processes(const struct window *window, struct map *processes);

/* Forgets at least @bytes, or all. False if there was nothing to forget. */
bool window__shrink(struct window *window, u64 bytes);

/* The calls that were lost in streams which it has forgotten, and does not write. */
u64 window__dropped_losses(const struct window *window);

void window__events(struct window *window, u32 stream, const u16 *records, size_t size);

/* A window takes either of these, and not both. */
void window__switch(struct window *window, const struct trace_switch *record);
void window__kernel_event(struct window *window, const struct kernel_head *element);

/* Switches from before the reading @time were lost. */
void window__lose_switches(struct window *window, u64 time);

/* Every event from before the reading @time has come. */
void window__mark(struct window *window, u64 time);

/*
 * Checks the calls that were open at the last mark. One only seems to be if its thread has
 * died or its exit was dropped, so @is_current is asked before the alarm is rung.
 */
void window__check_open_calls(struct window *window, u64 margin_ns,
			      bool (*is_current)(void *context, u32 stream, u32 tid), void *context);

/* Whether @stream has got past the alarm, and takes no more. */
bool window__has_closed(const struct window *window, u32 stream);

/*
 * Writes @flight, with what only the window knows filled in, and then all that is kept. If there
 * are several processes, @numbers has the number that each has in this file.
 */
int window__write(struct window *window, struct trace_flight flight, const struct map *numbers,
		  struct trace_writer *writer);

#endif
