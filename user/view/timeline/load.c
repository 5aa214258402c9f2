// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/duration.h"
#include "util/log.h"
#include "view/timeline/load.h"

#define NR_SLOTS	(1U << 16)

/* A span that a window cuts gains an event, and marks at both ends. */
#define LOAD_OF_A_CUT	8

static u64 round_time(u32 index)
{
	static const u8 digits[] = { 5, 1, 2 };
	u64 ns = index ? digits[index % 3] : 0;

	for (; index > 3; index -= 3)
		ns *= 10;
	return ns;
}

static u32 greatest_round_time(u64 ns)
{
	u32 index = 0;

	for (; ns >= 10 && index + 4 < NR_ROUND_TIMES; ns /= 10)
		index += 3;
	return min(index + (ns >= 1) + (ns >= 2) + (ns >= 5), NR_ROUND_TIMES - 1U);
}

static void halve_resolution(struct viewer_load *load)
{
	for (size_t i = 0; i < NR_SLOTS / 2; i++)
		load->by_time[i] = load->by_time[2 * i] + load->by_time[2 * i + 1];
	memset(load->by_time + NR_SLOTS / 2, 0, NR_SLOTS / 2 * sizeof(*load->by_time));
	load->shift++;
}

void viewer_load__add(struct viewer_load *load, u64 ns, u64 duration_ns, u32 events, u32 values)
{
	u32 weight = events + values;

	ns -= min(ns, load->origin_ns);
	load->by_time = load->by_time ?: zalloc(NR_SLOTS, sizeof(*load->by_time));
	while (ns >> load->shift >= NR_SLOTS)
		halve_resolution(load);
	load->by_time[ns >> load->shift] += weight;
	load->total += weight;
	if (duration_ns != KEPT_WITH_ITS_END)
		load->by_duration[greatest_round_time(duration_ns)] += weight;
}

void viewer_load__add_beginning(struct viewer_load *load, u64 duration_ns, u32 values)
{
	load->by_duration[greatest_round_time(duration_ns)] += 1 + values;
}

/* The longest that fits wherever it begins, or 0. It may touch one more slot than it is long. */
static u64 fitting_length(const struct viewer_load *load, u64 capacity)
{
	u64 sum = load->nr_open * LOAD_OF_A_CUT;
	u32 slots = NR_SLOTS, first = 0;

	for (u32 last = 0; last < NR_SLOTS; last++) {
		for (sum += load->by_time[last]; sum > capacity && first <= last; first++) {
			slots = min(slots, last - first);
			sum -= load->by_time[first];
		}
	}
	return slots > 1 ? round_time(greatest_round_time((u64)(slots - 1) << load->shift)) : 0;
}

static u64 fitting_duration(const struct viewer_load *load, u64 capacity)
{
	u64 sum = load->nr_open * LOAD_OF_A_CUT, fitting = 0;

	for (u32 i = NR_ROUND_TIMES - 1; i && sum + load->by_duration[i] <= capacity; i--) {
		sum += load->by_duration[i];
		fitting = round_time(i);
	}
	return fitting;
}

/* That of a window which holds the first event. */
static u64 first_start(const struct viewer_load *load, u64 length_ns)
{
	u64 slot = 0;

	while (!load->by_time[slot])
		slot++;
	return load->origin_ns + (slot << load->shift) / length_ns * length_ns;
}

void viewer_load__warn(const struct viewer_load *load, u64 capacity)
{
	u64 length_ns, duration_ns;

	if (!capacity || load->total <= capacity)
		return;
	length_ns = fitting_length(load, capacity);
	duration_ns = fitting_duration(load, capacity);
	log_warn("this timeline is too large for Perfetto in a browser: %.1f times what surely fits",
		 max((double)load->total / (double)capacity, 1.1));
	if (length_ns)
		log_info("any window of %s fits, as with --time %s+%s",
			 format_ns_exactly(length_ns).text,
			 format_ns_exactly(first_start(load, length_ns)).text,
			 format_ns_exactly(length_ns).text);
	if (duration_ns)
		log_info("the longer calls fit, with --min-duration %s",
			 format_ns_exactly(duration_ns).text);
	if (!length_ns && !duration_ns)
		log_info("choose a short window with --time, or one thread with 'sledtrace cut'");
}

void viewer_load__free(struct viewer_load *load)
{
	free(load->by_time);
}
