/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sledtrace

#if !defined(SLEDTRACE_TRACEPOINT_H) || defined(TRACE_HEADER_MULTI_READ)
#define SLEDTRACE_TRACEPOINT_H

#include <linux/tracepoint.h>

#include "uapi/sledtrace.h"

DECLARE_EVENT_CLASS(sledtrace_batch_class,
		    TP_PROTO(struct sledtrace_batch *batch),
		    TP_ARGS(batch),
		    TP_STRUCT__entry(__field(u32, ring) __field(u32, size)),
		    TP_fast_assign(__entry->ring = batch->ring; __entry->size = batch->size;),
		    TP_printk("ring=%u size=%u", __entry->ring, __entry->size));

/* Only the BPF pass of define_trace.h defines this, and it undefines it again. */
#ifndef DEFINE_EVENT_WRITABLE
#define DEFINE_EVENT_WRITABLE(template, call, proto, args, size) \
	DEFINE_EVENT(template, call, PARAMS(proto), PARAMS(args))
#endif

DEFINE_EVENT_WRITABLE(sledtrace_batch_class, sledtrace_batch,
		      TP_PROTO(struct sledtrace_batch *batch),
		      TP_ARGS(batch),
		      sizeof(struct sledtrace_batch));

/* For the user's own programs. The arguments are an ABI: see include/sledtrace-bpf.h. */
TRACE_EVENT(sledtrace_events,
	    TP_PROTO(unsigned long block, u32 start, u32 end, u32 pid, u32 session, u32 ring,
		     u64 scale,
		     u32 slot, u32 round),
	    TP_ARGS(block, start, end, pid, session, ring, scale, slot, round),
	    TP_STRUCT__entry(__field(u32, pid) __field(u32, ring) __field(u32, round)),
	    TP_fast_assign(__entry->pid = pid; __entry->ring = ring; __entry->round = round;),
	    TP_printk("pid=%u ring=%u round=%u", __entry->pid, __entry->ring, __entry->round));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE tracepoint
#include <trace/define_trace.h>
