// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hwtrace/file.h"
#include "hwtrace/perf-file.h"
#include "util/alloc.h"
#include "util/log.h"

#define MAGIC			"PERFILE2"
#define PIPE_HEADER_SIZE	16
#define MAX_EVENTS		4096

#define FEATURE_TRACING_DATA	1
#define FEATURE_BUILD_ID	2

struct file_section {
	u64 offset;
	u64 size;
};

struct perf_header {
	char magic[8];
	u64 size;
	u64 attr_size;
	struct file_section attrs, data, event_types;
	u64 features[4];
};

bool perf_file__recognises(const char *path)
{
	char magic[sizeof(MAGIC)] = "";
	struct stat status;
	bool found;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	found = read(fd, magic, strlen(MAGIC)) > 0 && !strcmp(magic, MAGIC);
	close(fd);
	return found;
}

static bool read_at(const struct perf_file *file, u64 offset, void *buffer, size_t size)
{
	return offset <= file->size && pread(file->fd, buffer, size, offset) == (ssize_t)size;
}

static struct perf_section clip(const struct perf_file *file, struct file_section section)
{
	u64 offset = min(section.offset, file->size);

	return (struct perf_section){ offset, offset + min(section.size, file->size - offset) };
}

void perf_file__add_event(struct perf_file *file, struct fields fields)
{
	struct perf_event_attr attr = {};

	memcpy(&attr, fields.next, min(fields.left, sizeof(attr)));
	if (file->nr_events < MAX_EVENTS)
		*array_append(file->events, file->nr_events) = (struct perf_event_format){
			attr.type, attr.sample_id_all ? attr.sample_type : 0
		};
}

static void read_sections(struct perf_file *file, const struct perf_header *header)
{
	struct perf_section attrs = clip(file, header->attrs);
	u64 table = header->data.offset + header->data.size;
	u8 attr[PERF_ATTR_SIZE_VER0];
	struct file_section build_ids;

	for (; header->attr_size >= sizeof(attr) && attrs.end - attrs.offset >= header->attr_size;
	     attrs.offset += header->attr_size) {
		if (read_at(file, attrs.offset, attr, sizeof(attr)))
			perf_file__add_event(file, (struct fields){ .next = attr, .left = sizeof(attr) });
	}

	/* perf writes the size last, so it is 0 if perf was killed. */
	file->data = clip(file, (struct file_section){ header->data.offset,
						       header->data.size ?: ~0ULL });
	file->cut_off = file->data.end - file->data.offset != header->data.size;
	if (header->features[0] & BIT(FEATURE_TRACING_DATA))
		table += sizeof(build_ids);
	if (!file->cut_off && (header->features[0] & BIT(FEATURE_BUILD_ID)) &&
	    read_at(file, table, &build_ids, sizeof(build_ids)))
		file->build_ids = clip(file, build_ids);
}

int perf_file__open(struct perf_file *file, const char *path)
{
	struct perf_header header = {};

	*file = (struct perf_file){ .path = path };
	file->fd = open_regular_file(path, &file->size);
	if (file->fd < 0)
		return file->fd;
	if (read_at(file, 0, &header, PIPE_HEADER_SIZE) && header.size == PIPE_HEADER_SIZE)
		file->data = (struct perf_section){ PIPE_HEADER_SIZE, file->size };
	else if (header.size >= sizeof(header) && read_at(file, 0, &header, sizeof(header)))
		read_sections(file, &header);
	else
		return log_error(EINVAL, "the header of '%s' is damaged\ncopy or record it again", path);
	return 0;
}

void perf_file__close(struct perf_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	free(file->events);
}

bool perf_file__next(struct perf_file *file, struct perf_section *section,
		     struct perf_record *record)
{
	struct perf_event_header *header = &record->header;
	u64 left = section->end - section->offset, extra = 0;
	struct fields peek;

	if (!left)
		return false;
	if (!read_at(file, section->offset, header, sizeof(*header)) ||
	    header->size < sizeof(*header) || header->size > left ||
	    !read_at(file, section->offset + sizeof(*header), record->bytes,
		     header->size - sizeof(*header))) {
		file->cut_off = true;
		section->offset = section->end;
		return false;
	}
	record->fields = (struct fields){
		.next = record->bytes,
		.left = header->size - sizeof(*header),
	};
	record->bytes[record->fields.left] = '\0';

	peek = record->fields;
	if (header->type == RECORD_AUXTRACE)
		extra = fields__u64(&peek);
	else if (header->type == RECORD_HEADER_TRACING_DATA)
		extra = fields__u32(&peek);
	file->cut_off |= extra > left - header->size;
	record->payload.offset = section->offset + header->size;
	record->payload.end = record->payload.offset + min(extra, left - header->size);
	section->offset = record->payload.end;
	return true;
}

void perf_file__sample_id(const struct perf_file *file, const struct perf_record *record, u32 type,
			  u32 *tid, u32 *cpu)
{
	const u64 middle = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	const u64 all = PERF_SAMPLE_TID | middle | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	struct fields id = { .next = record->bytes, .left = record->header.size - 8U };
	u64 format = 0;

	for (size_t i = 0; i < file->nr_events; i++) {
		if (file->events[i].type == type)
			format = file->events[i].sample_type;
	}
	fields__take(&id, id.left - 8UL * __builtin_popcountll(format & all));
	*tid = format & PERF_SAMPLE_TID ? fields__u64(&id) >> 32 : ~0U;
	fields__take(&id, 8UL * __builtin_popcountll(format & middle));
	*cpu = format & PERF_SAMPLE_CPU ? fields__u32(&id) : ~0U;
}
