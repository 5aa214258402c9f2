// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "hwtrace/file.h"
#include "hwtrace/ini.h"
#include "hwtrace/settings.h"
#include "util/alloc.h"
#include "util/log.h"

#define MAX_INI_SIZE	(1U << 20)
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

static char *trim(char *text)
{
	char *end;

	while (isspace((u8)*text))
		text++;
	for (end = text + strlen(text); end > text && isspace((u8)end[-1]);)
		*--end = '\0';
	return text;
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static void cut_comment(char *line)
{
	for (char *p = line; *p; p++) {
		if (*p == ';' || (*p == '#' && (p == line || isspace((u8)p[-1])))) {
			*p = '\0';
			return;
		}
	}
}

static int read_line(struct ini *ini, char *line, unsigned int number)
{
	struct ini_section *section;
	char *mark;

	cut_comment(line);
	line = trim(line);
	if (!*line)
		return 0;
	mark = strchr(line, *line == '[' ? ']' : '=');
	if (!mark || (*line != '[' && !ini->nr_sections))
		return log_error(EINVAL, "%s:%u: '%.60s' is neither a [section] nor a key=value in one\n"
				 "mend it, or start it with ';'", ini->path, number, line);
	*mark = '\0';
	if (*line == '[') {
		array_append(ini->sections, ini->nr_sections)->name = trim(line + 1);
		return 0;
	}
	section = &ini->sections[ini->nr_sections - 1];
	*array_append(section->entries, section->nr_entries) =
		(struct ini_entry){ trim(line), unquote(trim(mark + 1)), number };
	return 0;
}

static int read_lines(struct ini *ini)
{
	char *line = ini->text;
	int err = 0;

	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; *line && !err; number++) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (*end != '\0') + !strncmp(end, "\r\n", 2);

		*end = '\0';
		err = read_line(ini, line, number);
		line = next;
	}
	return err;
}

int ini__read(struct ini *ini, char *path)
{
	struct mapped_file file;
	int err;

	*ini = (struct ini){ .path = path };
	err = mapped_file__open(&file, path);
	if (err)
		return err;
	if (file.size > MAX_INI_SIZE) {
		err = log_error(EFBIG, "'%s' is over 1 MiB, too large for a snapshot's INI file", path);
	} else if (file.size && memchr(file.bytes, 0, file.size)) {
		err = log_error(EINVAL, "'%s' is binary or UTF-16\nsave it as UTF-8 text", path);
	} else {
		ini->text = str_format("%.*s", (int)file.size, file.size ? (char *)file.bytes : "");
		err = read_lines(ini);
	}
	mapped_file__close(&file);
	return err;
}

void ini__exit(struct ini *ini)
{
	for (size_t i = 0; i < ini->nr_sections; i++)
		free(ini->sections[i].entries);
	free(ini->sections);
	free(ini->text);
	free(ini->path);
}

const struct ini_section *ini__section(const struct ini *ini, const char *name)
{
	for (size_t i = 0; i < ini->nr_sections; i++) {
		if (!strcasecmp(ini->sections[i].name, name))
			return &ini->sections[i];
	}
	return NULL;
}

static const struct ini_entry *find_entry(const struct ini_section *section, const char *key)
{
	const struct ini_entry *entry;

	ini_section__for_each(section, entry) {
		if (!strcasecmp(entry->key, key))
			return entry;
	}
	return NULL;
}

const char *ini_section__value(const struct ini_section *section, const char *key)
{
	const struct ini_entry *entry = find_entry(section, key);

	return entry ? entry->value : NULL;
}

const char *ini__require(const struct ini *ini, const char *section, const char *key)
{
	const char *value = ini_section__value(ini__section(ini, section), key);

	if (value && *value)
		return value;
	log_info("%s: [%s] has no '%s'\nadd it, or take the snapshot again", ini->path, section, key);
	return NULL;
}

int ini__number(const struct ini *ini, const struct ini_section *section, const char *key,
		u64 *value)
{
	const struct ini_entry *entry = find_entry(section, key);

	if (!entry || parse_number(entry->value, value))
		return 0;
	return log_error(EINVAL, "%s:%u: %s is '%s', which is not a number\nwrite it like 0x8000",
			 ini->path, entry->line, key, entry->value);
}
