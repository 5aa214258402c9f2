/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the fields that we use of Perfetto's messages, from its protos/perfetto/trace/. */
#ifndef VIEW_TIMELINE_PERFETTO_FIELDS_H
#define VIEW_TIMELINE_PERFETTO_FIELDS_H

enum {
	/* Trace */
	PF_PACKET = 1,

	/* TracePacket, and TracePacketDefaults */
	PF_CLOCK_SNAPSHOT = 6,
	PF_TIMESTAMP = 8,
	PF_SEQUENCE_ID = 10,
	PF_TRACK_EVENT = 11,
	PF_INTERNED_DATA = 12,
	PF_SEQUENCE_FLAGS = 13,
	PF_COMPRESSED_PACKETS = 50,
	PF_TIMESTAMP_CLOCK_ID = 58,
	PF_DEFAULTS = 59,
	PF_TRACK_DESCRIPTOR = 60,

	/* ClockSnapshot, and its Clock */
	PF_CLOCKS = 1,
	PF_CLOCK_ID = 1,
	PF_CLOCK_TIMESTAMP = 2,
	PF_CLOCK_IS_INCREMENTAL = 3,

	/* InternedData, and each of its entries */
	PF_INTERNED_CATEGORIES = 1,
	PF_INTERNED_NAMES = 2,
	PF_INTERNED_ANNOTATION_NAMES = 3,
	PF_INTERNED_ANNOTATION_STRINGS = 29,
	PF_INTERNED_IID = 1,
	PF_INTERNED_TEXT = 2,

	/* TrackEvent, and TrackEventDefaults */
	PF_EVENT_CATEGORY_IIDS = 3,
	PF_EVENT_ANNOTATIONS = 4,
	PF_EVENT_TYPE = 9,
	PF_EVENT_NAME_IID = 10,
	PF_EVENT_TRACK_UUID = 11,
	PF_EVENT_NAME = 23,
	PF_EVENT_FLOW_IDS = 47,
	PF_EVENT_TERMINATING_FLOW_IDS = 48,

	/* DebugAnnotation */
	PF_ANNOTATION_NAME_IID = 1,
	PF_ANNOTATION_BOOL = 2,
	PF_ANNOTATION_INT = 4,
	PF_ANNOTATION_DOUBLE = 5,
	PF_ANNOTATION_STRING = 6,
	PF_ANNOTATION_STRING_IID = 17,

	/* TrackDescriptor */
	PF_TRACK_UUID = 1,
	PF_TRACK_NAME = 2,
	PF_TRACK_PROCESS = 3,
	PF_TRACK_THREAD = 4,
	PF_TRACK_PARENT_UUID = 5,

	/* ProcessDescriptor and ThreadDescriptor */
	PF_PID = 1,
	PF_TID = 2,
	PF_THREAD_NAME = 5,
	PF_PROCESS_NAME = 6,
};

#define PF_STATE_CLEARED	1

#define PF_SLICE_BEGIN		1
#define PF_SLICE_END		2
#define PF_INSTANT		3

/* The trace's clock by default, and the first of those that are a sequence's own. */
#define PF_CLOCK_BOOTTIME	6
#define PF_CLOCK_OF_SEQUENCE	64

#endif
