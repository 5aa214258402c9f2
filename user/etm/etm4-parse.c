// SPDX-License-Identifier: GPL-2.0
/* The instruction trace packets of ETMv4 (Arm IHI 0064, "Descriptions of Trace Protocols"). */
#include "etm/fields.h"

#define CONTEXT_64BIT		0x10
#define CONTEXT_NON_SECURE	0x20
#define CONTEXT_VMID		0x40
#define CONTEXT_ID		0x80

/* Atom headers from 0xc0 up: the atoms, oldest in bit 0, under a marker bit. */
#define ATOMS(count, atoms)	(BIT(count) | (atoms))
#define RUN(passed, last)	ATOMS((passed) + 1, (BIT(passed) - 1) | (last) << (passed))

static const u32 atom_headers[64] = {
	/* format 6, ending in E */
	RUN(3, 1), RUN(4, 1), RUN(5, 1), RUN(6, 1), RUN(7, 1), RUN(8, 1), RUN(9, 1),
	RUN(10, 1), RUN(11, 1), RUN(12, 1), RUN(13, 1), RUN(14, 1), RUN(15, 1), RUN(16, 1),
	RUN(17, 1), RUN(18, 1), RUN(19, 1), RUN(20, 1), RUN(21, 1), RUN(22, 1), RUN(23, 1),
	ATOMS(5, 0x00), ATOMS(5, 0x0a), ATOMS(5, 0x15),			/* format 5 */
	ATOMS(2, 0), ATOMS(2, 1), ATOMS(2, 2), ATOMS(2, 3),		/* format 2 */
	ATOMS(4, 0xe), ATOMS(4, 0x0), ATOMS(4, 0xa), ATOMS(4, 0x5),	/* format 4 */
	/* format 6, ending in N */
	RUN(3, 0), RUN(4, 0), RUN(5, 0), RUN(6, 0), RUN(7, 0), RUN(8, 0), RUN(9, 0),
	RUN(10, 0), RUN(11, 0), RUN(12, 0), RUN(13, 0), RUN(14, 0), RUN(15, 0), RUN(16, 0),
	RUN(17, 0), RUN(18, 0), RUN(19, 0), RUN(20, 0), RUN(21, 0), RUN(22, 0), RUN(23, 0),
	ATOMS(5, 0x1e),							/* format 5 */
	ATOMS(1, 0), ATOMS(1, 1),					/* format 1 */
	ATOMS(3, 0), ATOMS(3, 1), ATOMS(3, 2), ATOMS(3, 3),		/* format 3 */
	ATOMS(3, 4), ATOMS(3, 5), ATOMS(3, 6), ATOMS(3, 7),
};

static void set_marked_atoms(struct etm_packet *packet, u32 marked)
{
	u32 count = 31 - __builtin_clz(marked);

	set_atoms(packet, marked ^ BIT(count), count);
}

static void set_count(struct etm_packet *packet, u32 count)
{
	packet->fields |= ETM_HAS_COUNT;
	packet->count = count;
}

static const u8 *read_count(const u8 *p, struct etm_packet *packet)
{
	packet->fields |= ETM_HAS_COUNT;
	return read_varying(p, 5, &packet->count);
}

static const u8 *skip_varying(const u8 *p)
{
	u32 value;

	return read_varying(p, 5, &value);
}

/* Address and Q headers name the form of their address in the same low four bits. */
static const u8 *read_address_form(const struct stream *stream, const u8 *p, u8 form,
				   struct etm_packet *packet)
{
	const struct location *last = stream->history.addresses;
	bool thumb = form == 0x6 || form == 0xb || form == 0xe;
	unsigned int bits = thumb ? 8 : 9;
	u64 value = (p[0] & ~MORE) << (bits - 7);
	u32 word;

	switch (form) {
	case 0x0 ... 0x2:
		set_address(packet, last[form].address, last[form].isa);
		return p;
	case 0x5 ... 0x6:
		if (*p++ & MORE) {
			value |= *p++ << bits;
			bits += 8;
		}
		break;
	case 0xa ... 0xb:
	case 0xd ... 0xe:
		value |= (u16)(p[1] << bits) | p[2] << 16 | (u32)p[3] << 24;
		p += 4;
		bits = 32;
		if (form >= 0xd) {
			p = read_fixed(p, 4, &word);
			value |= (u64)word << 32;
			bits = 64;
		}
		break;
	default:
		packet->kind = ETM_PACKET_BAD;
		return p;
	}
	set_address(packet, replace_low_bits(last->address, value, bits),
		    thumb ? ETM_ISA_THUMB : ETM_ISA_ARM);
	return p;
}

static const u8 *read_context(const struct stream *stream, const u8 *p, struct etm_packet *packet)
{
	u8 information = *p++;

	packet->fields |= ETM_HAS_STATE;
	packet->context.level = information & 3;
	packet->context.is_64bit = information & CONTEXT_64BIT;
	packet->context.secure = !(information & CONTEXT_NON_SECURE);
	if (information & CONTEXT_VMID) {
		packet->fields |= ETM_HAS_VMID;
		p = read_fixed(p, stream->config.vmid_size, &packet->context.vmid);
	}
	return information & CONTEXT_ID ? read_context_id(stream, p, packet) : p;
}

static const u8 *read_q(const struct stream *stream, const u8 *p, u8 form,
			struct etm_packet *packet)
{
	packet->kind = ETM_PACKET_Q;
	if (!stream->config.q_elements || form == 0xd || form == 0xe) {
		packet->kind = ETM_PACKET_BAD;
		return p;
	}
	if (form == 0xf)
		return p;
	if (form != 0xc)
		p = read_address_form(stream, p, form, packet);
	return read_count(p, packet);
}

static const u8 *read_extension(const u8 *p, struct etm_packet *packet)
{
	if (*p == 0x00)
		packet->kind = ETM_PACKET_ASYNC;
	else if (*p == 0x03)
		packet->kind = ETM_PACKET_DISCARD;
	else if (*p == 0x05)
		packet->kind = ETM_PACKET_OVERFLOW;
	return p + 1;
}

static const u8 *read_trace_info(const u8 *p, struct etm_packet *packet)
{
	u32 sections;

	packet->kind = ETM_PACKET_TRACE_INFO;
	packet->count = 0;
	packet->cycles = 0;
	p = read_varying(p, 5, &sections);
	if (sections & BIT(0))		/* what is enabled */
		p = skip_varying(p);
	if (sections & BIT(1))		/* the key for data trace */
		p = skip_varying(p);
	if (sections & BIT(2))
		p = read_count(p, packet);
	if (sections & BIT(3))
		p = read_varying(p, 5, &packet->cycles);
	return p;
}

static const u8 *read_exception(const u8 *p, struct etm_packet *packet)
{
	u8 first = *p++;

	packet->kind = ETM_PACKET_EXCEPTION;
	packet->fields |= ETM_HAS_EXCEPTION | ((first & 0x41) == 0x40 ? ETM_AT_TARGET : 0);
	packet->exception = first >> 1 & 0x1f;
	if (first & MORE)
		packet->exception |= (*p++ & 0x1f) << 5;
	return p;
}

static const u8 *read_cycles(const struct stream *stream, const u8 *p, u8 header,
			     struct etm_packet *packet)
{
	u32 cycles, commit = 0;

	packet->kind = ETM_PACKET_CYCLES;
	if (header >= 0x10) {				/* format 3 */
		commit = (header >> 2 & 3) + 1;
		cycles = header & 3;
	} else if (header <= 0x0d) {			/* format 2 */
		commit = (*p >> 4) + (header & 1 ? stream->config.max_speculation - 15 : 1);
		cycles = *p++ & 0xf;
	} else {					/* format 1 */
		if (stream->config.cycles_commit)
			p = read_varying(p, 5, &commit);
		cycles = 0;
		if (header == 0x0e)
			p = read_varying(p, 3, &cycles);
	}
	if (header != 0x0f)
		set_cycles(packet, stream->history.cycle_threshold + cycles);
	if (stream->config.cycles_commit)
		set_count(packet, commit);
	return p;
}

static const u8 *read_resolution(const u8 *p, u8 header, struct etm_packet *packet)
{
	static const u8 atoms[] = { ATOMS(0, 0), ATOMS(1, 1), ATOMS(2, 3), ATOMS(1, 0) };

	packet->kind = header == 0x2d ? ETM_PACKET_COMMIT : ETM_PACKET_CANCEL;
	if (header >= 0x2f)
		packet->fields |= ETM_MISPREDICTS;
	if (header <= 0x2f)
		return read_count(p, packet);

	set_marked_atoms(packet, atoms[header & (header >= 0x38 ? 1 : 3)]);
	if (header >= 0x38)
		set_count(packet, (header >> 1 & 3) + 2);
	else if (header >= 0x34)
		set_count(packet, 1);
	else
		packet->kind = ETM_PACKET_MISPREDICT;
	return p;
}

/* The results of conditional instructions that are not branches do not affect the flow. */
static const u8 *skip_condition(const u8 *p, u8 header, struct etm_packet *packet)
{
	packet->kind = ETM_PACKET_CONDITION;
	switch (header) {
	case 0x40 ... 0x46:
	case 0x48 ... 0x4a:
	case 0x4c ... 0x4e:
		return p;
	case 0x50 ... 0x5f:
	case 0x6d:
		return p + 1;
	case 0x68 ... 0x6b:
		return skip_varying(skip_varying(p));
	case 0x6c:
	case 0x6e ... 0x6f:
		return skip_varying(p);
	default:
		packet->kind = ETM_PACKET_BAD;
		return p;
	}
}

static const u8 *read_rare_packet(const struct stream *stream, const u8 *p, u8 header,
				  struct etm_packet *packet)
{
	packet->kind = ETM_PACKET_BAD;
	switch (header) {
	case 0x00:
		return read_extension(p, packet);
	case 0x01:
		return read_trace_info(p, packet);
	case 0x02 ... 0x03:
		packet->kind = ETM_PACKET_TIMESTAMP;
		p = read_timestamp(stream, p, packet);
		/* Its cycle count overlaps the next cycle count packet's, so it is left out. */
		return header & 1 ? skip_varying(p) : p;
	case 0x04:
		packet->kind = ETM_PACKET_TRACE_ON;
		return p;
	case 0x06:
		return read_exception(p, packet);
	case 0x07:
		packet->kind = ETM_PACKET_EXCEPTION_RETURN;
		return p;
	case 0x0c ... 0x1f:
		return read_cycles(stream, p, header, packet);
	case 0x20 ... 0x2c:
		if (stream->config.data)
			packet->kind = ETM_PACKET_DATA;
		return p;
	case 0x2d ... 0x3f:
		return read_resolution(p, header, packet);
	case 0x40 ... 0x6f:
		return stream->config.conditions ? skip_condition(p, header, packet) : p;
	case 0x70:
	case 0x88:		/* a timestamp marker */
		if (stream->config.minor_version >= (header == 0x70 ? 3 : 6))
			packet->kind = ETM_PACKET_IGNORE;
		return p;
	case 0x71 ... 0x7f:
		packet->kind = ETM_PACKET_EVENT;
		return p;
	case 0x80 ... 0x81:
		packet->kind = ETM_PACKET_CONTEXT;
		return header & 1 ? read_context(stream, p, packet) : p;
	case 0x82 ... 0x83:
	case 0x85 ... 0x86:
		packet->kind = ETM_PACKET_ADDRESS;
		p = read_address_form(stream, p, (header & 0xf) + 8, packet);
		return read_context(stream, p, packet);
	case 0xa0 ... 0xaf:
		return read_q(stream, p, header & 0xf, packet);
	default:
		return p;
	}
}

const u8 *etm4_parse(const struct stream *stream, const u8 *bytes, struct etm_packet *packet)
{
	u8 header = *bytes++;

	if (header >= 0xc0) {
		packet->kind = ETM_PACKET_ATOMS;
		set_marked_atoms(packet, atom_headers[header - 0xc0]);
		return bytes;
	}
	if (header >> 4 == 0x9) {
		packet->kind = ETM_PACKET_ADDRESS;
		return read_address_form(stream, bytes, header & 0xf, packet);
	}
	return read_rare_packet(stream, bytes, header, packet);
}
