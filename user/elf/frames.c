// SPDX-License-Identifier: GPL-2.0
/* The formats are those of the Linux Standard Base, of ARM's EHABI, and of the C++ personality. */
#include "cfi/cursor.h"
#include "cfi/dwarf.h"
#include "elf/file.h"
#include "elf/frames.h"
#include "elf/machine.h"
#include "util/alloc.h"
#include "util/search.h"

#define PE_FORMAT		0x07
#define PE_ULEB128		0x01
#define PE_SIGNED		0x08
#define PE_BASE			0x70
#define PE_PC_RELATIVE		0x10
#define PE_DATA_RELATIVE	0x30

#define DEBUG_CIE_ID		0xffffffff
#define EXIDX_ENTRY_BYTES	8
#define EXIDX_CANTUNWIND	1
#define EHABI_COMPACT		BIT(31)

/* A cursor that knows the address of its bytes. */
struct reader {
	const struct image *image;
	struct cursor cursor;
	const u8 *start;
	u64 address;		/* of @start */
	u64 got;		/* some pointers in .eh_frame are relative to it, as on Nios II */
};

struct cie {
	struct cursor whole;
	struct cfi_program program;	/* without the FDE's part */
	u8 address_encoding;
	u8 lsda_encoding;
	bool has_data;
	bool is_signal_frame;
	bool starts_inside;
};

static struct reader reader_at(const struct image *image, u64 address)
{
	size_t size;
	const u8 *bytes = image__bytes(image, address, &size) ?: image->file->data;

	return (struct reader){ image, { bytes, bytes + size, false }, bytes, address, 0 };
}

static u64 here(const struct reader *reader)
{
	return reader->address + (reader->cursor.next - reader->start);
}

static struct reader take(struct reader *reader, size_t size)
{
	struct reader part = *reader;

	part.cursor = cursor__take(&reader->cursor, size);
	return part;
}

static u32 read_word(struct reader *reader)
{
	return cursor__number(&reader->cursor, 4);
}

/* Zero stays zero, whatever it is relative to. */
static u64 read_pointer(struct reader *reader, u8 encoding)
{
	static const u8 widths[PE_FORMAT + 1] = { [2] = 2, [3] = 4, [4] = 8 };
	unsigned int format = encoding & PE_FORMAT, width;
	u64 base = (encoding & PE_BASE) == PE_PC_RELATIVE ? here(reader) :
		   (encoding & PE_BASE) == PE_DATA_RELATIVE ? reader->got : 0, value = 0;

	if (format == PE_ULEB128) {
		value = cursor__leb(&reader->cursor, encoding & PE_SIGNED);
	} else {
		width = widths[format] ?: reader->image->is_64bit ? 8 : 4;
		for (unsigned int i = 0; i < width; i++)
			value |= (u64)cursor__byte(&reader->cursor) << 8 * i;
		if ((encoding & PE_SIGNED) && width != 8)
			value = width == 2 ? (s64)(s16)value : (s64)(s32)value;
	}
	return value ? base + value : 0;
}

static void read_landing_pads(struct frames *frames, struct reader lsda, u64 function)
{
	u8 encoding = cursor__byte(&lsda.cursor);
	u64 base = encoding == DW_EH_PE_omit ? function : read_pointer(&lsda, encoding);
	struct reader table;

	if (cursor__byte(&lsda.cursor) != DW_EH_PE_omit)
		cursor__uleb(&lsda.cursor);
	encoding = cursor__byte(&lsda.cursor);
	table = take(&lsda, cursor__uleb(&lsda.cursor));

	/* No file has more of them than bytes, unless its tables overlap. */
	for (u64 covered = 0; cursor__left(&table.cursor) && !table.cursor.overrun &&
	     frames->nr_landing_pads < lsda.image->file->size;) {
		u64 start = read_pointer(&table, encoding), size = read_pointer(&table, encoding);
		u64 pad = read_pointer(&table, encoding);

		cursor__uleb(&table.cursor);
		/* Call sites are in order. What is not belongs to another language. */
		if (start < covered || !size)
			return;
		covered = start + size;
		if (pad)
			*array_append(frames->landing_pads, frames->nr_landing_pads) = base + pad;
	}
}

/* An assembler moves the rules that come before a function's first instruction to its CIE. */
static bool is_as_after_call(struct cursor rules, u8 pushed)
{
	u8 rule = cursor__byte(&rules);

	cursor__uleb(&rules);
	if (rule == DW_CFA_def_cfa && cursor__uleb(&rules) != pushed)
		return false;
	if (pushed && cursor__byte(&rules))
		cursor__uleb(&rules);
	while (cursor__left(&rules)) {
		if (cursor__byte(&rules) != DW_CFA_nop)
			return false;
	}
	return true;
}

static struct cie read_cie(struct reader reader, u8 pushed)
{
	struct cie cie = { .lsda_encoding = DW_EH_PE_omit };
	const u8 *start = reader.cursor.next;
	struct reader entry = take(&reader, read_word(&reader));
	struct cursor letters;
	u8 version, letter;

	cie.whole = (struct cursor){ start, entry.cursor.end, false };
	read_word(&entry);
	version = cursor__byte(&entry.cursor);
	letters = entry.cursor;
	while (cursor__byte(&entry.cursor))
		continue;
	/* The sizes of an address and of a segment. */
	cursor__take(&entry.cursor, version >= 4 ? 2 : 0);
	cie.program.code_factor = cursor__uleb(&entry.cursor);
	cie.program.data_factor = (s32)cursor__sleb(&entry.cursor);
	cie.program.return_column = version == 1 ? cursor__byte(&entry.cursor) :
						   cursor__uleb(&entry.cursor);

	while ((letter = cursor__byte(&letters))) {
		if (letter == 'z')
			cursor__uleb(&entry.cursor);
		else if (letter == 'P')
			read_pointer(&entry, cursor__byte(&entry.cursor));
		else if (letter == 'L')
			cie.lsda_encoding = cursor__byte(&entry.cursor);
		else if (letter == 'R')
			cie.address_encoding = cursor__byte(&entry.cursor);
		cie.has_data |= letter == 'z';
		cie.is_signal_frame |= letter == 'S';
	}
	cie.program.initial = entry.cursor;
	cie.starts_inside = cie.is_signal_frame || !is_as_after_call(entry.cursor, pushed);
	return cie;
}

static void read_rules(struct unwind_entry *frame, struct cursor rules)
{
	u8 first;

	do {
		first = cursor__byte(&rules);
	} while (!rules.overrun && (first == DW_CFA_nop || first == DW_CFA_remember_state));
	frame->changes = !rules.overrun;
	frame->starts_inside |= frame->changes && first != DW_CFA_AARCH64_negate_ra_state &&
				(first & ~DW_CFA_OPERAND_MASK) != DW_CFA_advance_loc &&
				(first < DW_CFA_advance_loc1 || first > DW_CFA_advance_loc4);
}

static void read_fde(struct frames *frames, struct reader entry, const struct cie *cie)
{
	struct unwind_entry frame = { .source = cie->whole, .starts_inside = cie->starts_inside };
	struct reader data;
	u64 lsda;

	frame.address = read_pointer(&entry, cie->address_encoding);
	frame.size = read_pointer(&entry, cie->address_encoding & PE_FORMAT);
	data = take(&entry, cie->has_data ? cursor__uleb(&entry.cursor) : 0);
	if (entry.cursor.overrun || !frame.size)
		return;
	frame.rules = entry.cursor;
	read_rules(&frame, entry.cursor);
	*array_append(frames->frames, frames->count) = frame;

	lsda = cie->lsda_encoding == DW_EH_PE_omit ? 0 : read_pointer(&data, cie->lsda_encoding);
	if (lsda)
		read_landing_pads(frames, reader_at(entry.image, lsda), frame.address);
}

static void read_eh_frame(struct frames *frames, struct reader section, u8 pushed)
{
	struct cie cie = {};
	u64 cie_address = 0;

	while (cursor__left(&section.cursor)) {
		struct reader entry = take(&section, read_word(&section));
		u64 from = here(&entry);
		u32 distance = read_word(&entry);

		if (!distance)
			continue;
		if (from - distance != cie_address) {
			cie_address = from - distance;
			cie = read_cie(reader_at(section.image, cie_address), pushed);
		}
		read_fde(frames, entry, &cie);
	}
}

static u32 prel31(u64 from, u32 word)
{
	return from + insn_signed(word, 31);
}

/* A personality routine's address is followed by unwinding instructions, and then by its table. */
static void read_exidx(struct frames *frames, struct reader section)
{
	while (cursor__left(&section.cursor) >= EXIDX_ENTRY_BYTES) {
		u64 from = here(&section);
		u32 function = prel31(from, read_word(&section)) & ~1U;
		struct cursor inline_word = { section.cursor.next, section.cursor.next + 4, false };
		u32 word = read_word(&section);
		struct reader extab = reader_at(section.image, prel31(from + 4, word));
		struct unwind_entry *frame = array_append(frames->frames, frames->count);

		frame->address = function;
		if (word != EXIDX_CANTUNWIND)
			frame->source = word & EHABI_COMPACT ? inline_word : extab.cursor;
		if (word == EXIDX_CANTUNWIND || ((word | read_word(&extab)) & EHABI_COMPACT))
			continue;
		take(&extab, (size_t)(read_word(&extab) >> 24) * 4);
		read_landing_pads(frames, extab, function);
	}
}

static int compare_frames(const void *a, const void *b)
{
	return compare(((const struct unwind_entry *)a)->address,
		       ((const struct unwind_entry *)b)->address);
}

static struct reader section_named(const struct image *image, const char *name)
{
	GElf_Shdr header;
	bool found = image__next_named(image, NULL, name, &header);
	struct reader reader = reader_at(image, found ? header.sh_addr : 0);

	return take(&reader, found ? header.sh_size : 0);
}

/* The entries from @address on, for as long as each is a CIE or points back to one among them. */
static struct extent entries_from(const struct image *image, u64 address)
{
	struct reader reader = reader_at(image, address);
	struct extent extent = { address, 0 };
	u32 length;

	while ((length = read_word(&reader)) && length <= cursor__left(&reader.cursor)) {
		struct reader entry = take(&reader, length);

		if (read_word(&entry) > extent.size + sizeof(length))
			break;
		extent.size = here(&reader) - address;
	}
	return extent;
}

/* GCC links a static program without the index. Its table is the longest run that starts as a CIE does. */
static struct extent search_entries(const struct image *image, u8 version, struct extent best)
{
	const u8 mark[] = { 0, 0, 0, 0, version, 'z' };
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		struct code data = { .address = header.p_vaddr };
		const u8 *found;

		if (header.p_type == PT_LOAD)
			data.bytes = image__bytes(image, data.address, &data.size);
		while (data.size && (found = memmem(data.bytes, data.size, mark, sizeof(mark)))) {
			struct extent run;

			data = code__skip(data, found - data.bytes);
			run = entries_from(image, data.address - sizeof(u32));
			if (run.size > best.size)
				best = run;
			data = code__skip(data, min(max((size_t)run.size, sizeof(mark)), data.size));
		}
	}
	return best;
}

struct extent frames__locate(const struct image *image)
{
	struct extent index = image__segment(image, PT_GNU_EH_FRAME);
	struct reader reader = reader_at(image, index.address);
	u32 encodings = read_word(&reader);

	if (index.size)
		return entries_from(image, read_pointer(&reader, encodings >> 8));
	if (image__uses_exidx(image))
		return (struct extent){};
	return search_entries(image, 3, search_entries(image, 1, (struct extent){}));
}

void frames__read(struct frames *frames, const struct image *image, u8 pushed_by_call)
{
	struct reader eh_frame = section_named(image, ".eh_frame");

	*frames = (struct frames){};
	eh_frame.got = image__named_extent(image, ".got").address;
	read_eh_frame(frames, eh_frame, pushed_by_call);
	read_exidx(frames, section_named(image, ".ARM.exidx"));
	if (frames->count)
		qsort(frames->frames, frames->count, sizeof(*frames->frames), compare_frames);
}

static struct cursor debug_frame_of(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = elf ? next_section_named(elf, NULL, ".debug_frame", &header) : NULL;
	const Elf_Data *data;

	if (!section || (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
		return (struct cursor){};
	data = elf_getdata(section, NULL);
	if (!data || !data->d_buf)
		return (struct cursor){};
	return (struct cursor){ data->d_buf, (const u8 *)data->d_buf + data->d_size, false };
}

/* Unlike in .eh_frame, an FDE has its CIE's offset in the section. */
void frames__read_debug(struct frames *frames, const struct image *image)
{
	struct reader section = { image, debug_frame_of(image->file->elf), NULL, 0, 0 }, rest;

	*frames = (struct frames){};
	if (!section.cursor.next)
		section.cursor = debug_frame_of(image->file->debug);
	section.start = section.cursor.next;
	for (rest = section; cursor__left(&rest.cursor);) {
		struct reader entry = take(&rest, read_word(&rest)), common = section;
		u32 offset = read_word(&entry);
		size_t count = frames->count;
		struct cie cie;

		if (offset == DEBUG_CIE_ID)
			continue;
		take(&common, offset);
		cie = read_cie(common, 0);
		if (!cie.has_data)
			read_fde(frames, entry, &cie);
		/* The linker has dropped its function. */
		if (frames->count > count && !frames->frames[count].address)
			frames->count = count;
	}
}

/* The first byte of an entry names its personality routine, or counts its further words. */
static struct unwind_rule ehabi_rule(struct cursor words, const struct unwind_registers *registers)
{
	struct cursor rest = words;
	u32 first = cursor__number(&rest, 4), more = 0, first_bytes = 3;

	if (!(first & EHABI_COMPACT)) {
		words = rest;
		more = cursor__number(&rest, 4) >> 24;
	} else if (first >> 24 != EHABI_COMPACT >> 24) {
		more = first >> 16 & 0xff;
		first_bytes = 2;
	}
	return ehabi__run(cursor__take(&words, 4 * (1 + (size_t)more)), first_bytes, registers);
}

void frames__visit_rules(const struct frames *frames, size_t index, const struct image *image,
			 const struct unwind_registers *registers, rule_visitor visit, void *context)
{
	const struct unwind_entry *frame = &frames->frames[index];
	struct unwind_rule rule = {};
	struct cie cie;

	if (!cursor__left(&frame->source))
		return;
	if (!frame->size) {
		rule = ehabi_rule(frame->source, registers);
		visit(frame->address, index + 1 < frames->count ? frame[1].address : image__code_end(image),
		      &rule, context);
		return;
	}
	cie = read_cie((struct reader){ image, frame->source, frame->source.next, 0, 0 }, 0);
	cie.program.instructions = frame->rules;
	cie.program.start = frame->address - image__thumb_bit(image, frame->address);
	cie.program.end = cie.program.start + frame->size;
	/* What a signal has interrupted is not at a call. */
	if (cie.is_signal_frame)
		visit(cie.program.start, cie.program.end, &rule, context);
	else
		cfi_program__run(&cie.program, registers, visit, context);
}

void frames__free(struct frames *frames)
{
	free(frames->frames);
	free(frames->landing_pads);
}

size_t frames__up_to(const struct frames *frames, u64 address)
{
	return count_up_to(frames->frames, frames->count, address, address);
}

/* False if it is not understood. */
static bool skip_rule(struct cursor *rules)
{
	u8 rule = cursor__byte(rules);

	switch (rule & ~DW_CFA_OPERAND_MASK ?: rule) {
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		cursor__take(rules, 1 << (rule - DW_CFA_advance_loc1));
		return true;
	case DW_CFA_def_cfa:
		cursor__uleb(rules);
		fallthrough;
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_offset:
	case DW_CFA_GNU_args_size:
		cursor__uleb(rules);
		return true;
	case DW_CFA_expression:
		cursor__uleb(rules);
		fallthrough;
	case DW_CFA_def_cfa_expression:
		cursor__take(rules, cursor__uleb(rules));
		return true;
	default:
		return rule == DW_CFA_nop || rule == DW_CFA_remember_state ||
		       rule == DW_CFA_restore_state || rule == DW_CFA_AARCH64_negate_ra_state ||
		       rule >= DW_CFA_advance_loc;
	}
}

bool frame__saves(const struct unwind_entry *frame, u8 reg)
{
	struct cursor rules = frame->rules;

	while (cursor__left(&rules)) {
		if (*rules.next == (DW_CFA_offset | reg))
			return true;
		if (!skip_rule(&rules))
			break;
	}
	return false;
}
