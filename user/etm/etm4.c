// SPDX-License-Identifier: GPL-2.0
/*
 * ETMv4 packets become elements, and elements drive the follower once they are
 * certain. Most cores trace nothing speculatively, and then that is at once.
 */
#include <string.h>

#include "etm/protocol.h"

static void arrive(struct stream *stream, u64 address, bool thumb)
{
	struct follower *follower = &stream->follower;

	/* Only the context tells ARM from A64. */
	if (!stream->has_context)
		return;
	if (follower->context.is_64bit)
		follower__arrive(follower, address, ETM_ISA_A64);
	else
		follower__arrive(follower, (u32)address, thumb ? ETM_ISA_THUMB : ETM_ISA_ARM);
}

static void execute_context(struct stream *stream, const struct element *element)
{
	if (!(element->fields & ETM_HAS_STATE))
		return;
	stream->has_context = true;
	follower__set_context(&stream->follower, &element->context, element->fields);
}

static void execute_exception(struct stream *stream, const struct element *element)
{
	struct follower *follower = &stream->follower;

	if (element->fields & ETM_AT_TARGET) {
		execute_context(stream, element);
		follower__leave(follower);
		arrive(stream, element->value, element->thumb);
	} else {
		follower__run_to(follower, follower->context.is_64bit ? element->value :
									(u32)element->value, false);
		execute_context(stream, element);
	}
	follower__event(follower, ETM_EVENT_EXCEPTION, element->exception);
	follower__leave(follower);
}

/* A context may follow the address that it belongs to. */
static void execute_lone_context(struct stream *stream, const struct element *element)
{
	struct follower *follower = &stream->follower;
	bool had_context = stream->has_context, was_64bit = follower->context.is_64bit;

	execute_context(stream, element);
	if (!(element->fields & ETM_HAS_ADDRESS))
		return;
	if (!had_context ||
	    (follower->position == POSITION_KNOWN && was_64bit != follower->context.is_64bit)) {
		follower__leave(follower);
		arrive(stream, element->value, element->thumb);
	}
}

static void execute(struct stream *stream, const struct element *element)
{
	struct follower *follower = &stream->follower;

	switch (element->kind) {
	case ELEMENT_ATOM:
		follower__waypoints(follower, element->value, 1);
		break;
	case ELEMENT_EXCEPTION:
		execute_exception(stream, element);
		break;
	case ELEMENT_Q:
		follower__lose(follower, ETM_GAP_OPAQUE);
		break;
	case ELEMENT_ADDRESS:
		execute_context(stream, element);
		arrive(stream, element->value, element->thumb);
		break;
	case ELEMENT_CONTEXT:
		execute_lone_context(stream, element);
		break;
	case ELEMENT_TRACE_ON:
		follower__leave(follower);
		follower__clear_returns(follower);
		follower__event(follower, ETM_EVENT_TRACE_ON, 0);
		break;
	case ELEMENT_EXCEPTION_RETURN:
		follower__event(follower, ETM_EVENT_EXCEPTION_RETURN, 0);
		break;
	case ELEMENT_TRACE_INFO:
		/*
		 * An address follows, so an awaited target need not be settled. But a
		 * predicted return gets none, and an atom that comes first is then a gap.
		 */
		if (follower->position == POSITION_AWAITED && !stream->config.return_stack)
			follower__leave(follower);
		follower__clear_returns(follower);
		break;
	default:
		follower__event(follower, ETM_EVENT_TIMESTAMP, element->value);
	}
}

static void commit(struct stream *stream, u32 count)
{
	const struct element *element;

	stream->damaged |= !speculation__commit(&stream->speculation, count);
	while ((element = speculation__next(&stream->speculation)))
		execute(stream, element);
}

static void add(struct stream *stream, const struct element *element)
{
	struct speculation *speculation = &stream->speculation;
	u32 limit = stream->config.max_speculation;

	if (!limit) {
		execute(stream, element);
		return;
	}
	stream->damaged |= !speculation__add(speculation, element);
	/* What is older than the core can speculate is committed without a packet. */
	commit(stream, speculation->depth - min(speculation->depth, limit));
}

static void add_atoms(struct stream *stream, const struct etm_packet *packet)
{
	if (!stream->config.max_speculation) {
		follower__waypoints(&stream->follower, packet->atoms, packet->nr_atoms);
		return;
	}
	for (u32 i = 0; i < packet->nr_atoms; i++) {
		struct element atom = { .kind = ELEMENT_ATOM, .value = packet->atoms >> i & 1 };

		add(stream, &atom);
	}
}

static void add_plain(struct stream *stream, enum element_kind kind, u64 value)
{
	struct element element = { .kind = kind, .value = value };

	add(stream, &element);
}

static void add_address(struct stream *stream, const struct etm_packet *packet)
{
	struct location *history = stream->history.addresses;
	struct element element = {
		.kind = ELEMENT_ADDRESS,
		.value = packet->address,
		.thumb = packet->isa == ETM_ISA_THUMB,
		.fields = packet->fields,
		.context = packet->context,
	};

	history[2] = history[1];
	history[1] = history[0];
	history[0] = (struct location){ packet->address, packet->isa };
	if (!stream->started)
		return;
	if (stream->in_exception) {
		element.kind = ELEMENT_EXCEPTION;
		element.exception = stream->exception;
		element.fields |= stream->exception_fields;
		stream->in_exception = false;
	}
	stream->after_address = element.kind == ELEMENT_ADDRESS;
	add(stream, &element);
}

static void add_context(struct stream *stream, const struct etm_packet *packet)
{
	const struct location *last = stream->history.addresses;
	struct element element = {
		.kind = ELEMENT_CONTEXT,
		.value = last->address,
		.thumb = last->isa == ETM_ISA_THUMB,
		.fields = packet->fields | (stream->after_address ? ETM_HAS_ADDRESS : 0),
		.context = packet->context,
	};

	add(stream, &element);
}

static void resolve(struct stream *stream, const struct etm_packet *packet)
{
	struct speculation *speculation = &stream->speculation;

	if (packet->fields & ETM_HAS_ATOMS)
		add_atoms(stream, packet);
	if (packet->fields & ETM_HAS_COUNT)
		stream->damaged |= !speculation__cancel(speculation, packet->count);
	if (packet->fields & ETM_MISPREDICTS)
		stream->damaged |= !speculation__mispredict(speculation);
	commit(stream, 0);
}

/* Whatever was never committed is not known to have run. */
static void discard(struct stream *stream)
{
	speculation__cancel(&stream->speculation, stream->speculation.depth);
	commit(stream, 0);
	stream->in_exception = false;
	stream->after_address = false;
}

static void apply_trace_info(struct stream *stream, const struct etm_packet *packet)
{
	memset(&stream->history, 0, sizeof(stream->history));
	stream->history.cycle_threshold = packet->cycles;
	stream->after_address = false;
	if (!stream->started) {
		speculation__reset(&stream->speculation,
				   min(packet->count, stream->config.max_speculation));
		stream->has_context = false;
		stream->started = true;
	}
	add_plain(stream, ELEMENT_TRACE_INFO, 0);
}

static void apply_rare(struct stream *stream, const struct etm_packet *packet)
{
	switch (packet->kind) {
	case ETM_PACKET_TRACE_ON:
		stream->after_address = false;
		add_plain(stream, ELEMENT_TRACE_ON, 0);
		break;
	case ETM_PACKET_CONTEXT:
		add_context(stream, packet);
		break;
	case ETM_PACKET_EXCEPTION:
		stream->in_exception = true;
		stream->exception = packet->exception;
		stream->exception_fields = packet->fields;
		break;
	case ETM_PACKET_EXCEPTION_RETURN:
		add_plain(stream, ELEMENT_EXCEPTION_RETURN, 0);
		break;
	case ETM_PACKET_TIMESTAMP:
		stream->history.timestamp = packet->timestamp;
		add_plain(stream, ELEMENT_TIMESTAMP, packet->timestamp);
		break;
	case ETM_PACKET_CYCLES:
	case ETM_PACKET_COMMIT:
		if (packet->fields & ETM_HAS_CYCLES)
			stream->follower.totals.cycles += packet->cycles;
		if ((packet->fields & ETM_HAS_COUNT) && stream->config.max_speculation)
			commit(stream, packet->count);
		break;
	case ETM_PACKET_CANCEL:
	case ETM_PACKET_MISPREDICT:
		resolve(stream, packet);
		break;
	case ETM_PACKET_DISCARD:
		discard(stream);
		follower__leave(&stream->follower);
		break;
	case ETM_PACKET_OVERFLOW:
		discard(stream);
		follower__lose(&stream->follower, ETM_GAP_OVERFLOW);
		break;
	case ETM_PACKET_Q:
		stream->after_address = false;
		add_plain(stream, ELEMENT_Q, 0);
		if (packet->fields & ETM_HAS_ADDRESS)
			add_address(stream, packet);
		break;
	default:
		break;
	}
}

static void etm4_apply(struct stream *stream, const struct etm_packet *packet)
{
	if (packet->kind == ETM_PACKET_ATOMS && stream->started) {
		stream->after_address = false;
		if (stream->in_exception)
			stream->damaged = true;
		else
			add_atoms(stream, packet);
	} else if (packet->kind == ETM_PACKET_ADDRESS) {
		add_address(stream, packet);
	} else if (packet->kind == ETM_PACKET_TRACE_INFO) {
		apply_trace_info(stream, packet);
	} else if (stream->started) {
		apply_rare(stream, packet);
	}
}

const struct protocol etm4_protocol = {
	.sync_zeros = 11,
	.parse = etm4_parse,
	.apply = etm4_apply,
	.finish = discard,
};
