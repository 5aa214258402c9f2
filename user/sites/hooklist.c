// SPDX-License-Identifier: GPL-2.0
/* Documentation/stripped.rst has the format. */
#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "elf/build.h"
#include "elf/clones.h"
#include "sites/hooklist.h"
#include "sites/private.h"
#include "util/alloc.h"
#include "util/log.h"
#include "util/text.h"

#define MAGIC		"sledtrace-hooks"
#define VERSION		"2"
#define FIRST_VERSION	"1"	/* it has no types */
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define BLANKS		" \t\r\n\f\v"
#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define MAX_LIST_MIB	64

/* For a file with no build ID, this and its checksum stand in the place of one. */
#define BY_CODE		"code:"

struct listed_file {
	const char *build_id;
	const char *name;
	struct symbol *symbols;
	size_t nr_symbols;
	struct hook_list_line *lines;
	size_t nr_lines;
	bool used;
};

struct hook_list {
	const char *path;
	char *text;		/* every name points into this */
	struct listed_file *files;
	size_t nr_files;
	bool has_header;
};

static const struct {
	const char *keyword;
	u8 nr_numbers;
	u8 in_hex;		/* a bit for each that is written so */
} line_forms[] = {
	[LISTED_TYPE] = { "type", 5, 0 },
	[LISTED_MEMBER] = { "member", 3, 0 },
	[LISTED_CONSTANT] = { "constant", 1, BIT(0) },
	[LISTED_SIGNATURE] = { "signature", 3, BIT(0) },
	[LISTED_PARAMETER] = { "parameter", 4, BIT(1) },
	[LISTED_ERRNO] = { "errno", 2, BIT(0) | BIT(1) },
};

/* Undoes print_word(). Returns NULL at the end of the line, or at a comment. */
static char *next_word(char **rest)
{
	char *word = strtok_r(NULL, BLANKS, rest), *to = word;

	if (!word || *word == '#') {
		*rest += strlen(*rest);
		return NULL;
	}
	for (const char *from = word; *from; to++) {
		/* No name holds a zero byte, which would cut it short or leave it empty. */
		bool escape = !strncmp(from, "\\x", 2) && strspn(from + 2, HEX_DIGITS) >= 2 &&
			      strncmp(from + 2, "00", 2) != 0;

		*to = escape ? (char)strtoul((char[]){ from[2], from[3], 0 }, NULL, 16) : *from;
		from += escape ? 4 : 1;
	}
	*to = '\0';
	return word;
}

static bool parse_number(const char *word, int base, u64 *number)
{
	char *end;

	if (!word || !isxdigit((u8)*word))
		return false;
	errno = 0;
	*number = strtoull(word, &end, base);
	return !*end && !errno;
}

/* Each of these returns what is wrong with the line, or NULL. */
static const char *parse_header(struct hook_list *list, const char *keyword, char **rest)
{
	const char *version = next_word(rest);

	list->has_header = true;
	if (strcasecmp(keyword, MAGIC) != 0 || !version || next_word(rest))
		return "a hook list starts with '" MAGIC " " VERSION "'";
	if (strcmp(version, VERSION) != 0 && strcmp(version, FIRST_VERSION) != 0)
		return "this sledtrace reads only versions " FIRST_VERSION " and " VERSION;
	return NULL;
}

static bool is_identity(const char *word)
{
	if (!strncasecmp(word, BY_CODE, strlen(BY_CODE)))
		word += strlen(BY_CODE);
	return *word && !word[strspn(word, HEX_DIGITS)];
}

static const char *parse_file(struct hook_list *list, char **rest)
{
	struct listed_file *file = array_append(list->files, list->nr_files);

	file->build_id = next_word(rest);
	file->name = next_word(rest);
	if (!file->name || !is_identity(file->build_id) || next_word(rest))
		return "expected 'file BUILD-ID NAME'";
	return NULL;
}

static const char *parse_function(struct hook_list *list, const char *keyword, char **rest)
{
	struct symbol symbol = {
		.ifunc = !strcasecmp(keyword, "ifunc"),
		.entry_only = !strcasecmp(keyword, "entry-only"),
		.is_rival = !strcasecmp(keyword, "folded"),
		.doubts = !strcasecmp(keyword, "no-values") ? DOUBT_CONVENTION :
			  !strcasecmp(keyword, "no-result") ? DOUBT_RESULT : 0,
	};
	struct listed_file *file;

	symbol.listed = symbol.ifunc || symbol.entry_only || !strcasecmp(keyword, "function");
	if (!symbol.listed && !symbol.is_rival && !symbol.doubts)
		return "expected 'file', 'function', 'entry-only', 'ifunc', 'folded', 'no-values' or 'no-result'";
	if (!list->nr_files)
		return "a function must follow its 'file' line";
	file = &list->files[list->nr_files - 1];
	if (parse_number(next_word(rest), 16, &symbol.address) &&
	    parse_number(next_word(rest), 10, &symbol.size))
		symbol.name = next_word(rest);
	if (!symbol.name)
		return "expected 'function ADDRESS SIZE NAME...'";
	for (; symbol.name; symbol.name = next_word(rest))
		*array_append(file->symbols, file->nr_symbols) = symbol;
	return NULL;
}

static const char *parse_description(struct hook_list *list, enum hook_list_line_kind kind,
				     char **rest)
{
	struct hook_list_line line = { .kind = kind };
	struct listed_file *file;

	if (!list->nr_files)
		return "a type or a signature must follow its 'file' line";
	file = &list->files[list->nr_files - 1];
	for (unsigned int i = 0; i < line_forms[kind].nr_numbers; i++) {
		if (!parse_number(next_word(rest), line_forms[kind].in_hex & BIT(i) ? 16 : 10,
				  &line.numbers[i]))
			return "a number is missing, or is not one";
	}
	line.name = next_word(rest);
	*array_append(file->lines, file->nr_lines) = line;
	return next_word(rest) ? "it has more than one name" : NULL;
}

static const char *parse_line(struct hook_list *list, char *line)
{
	const char *keyword = next_word(&line);

	if (!keyword)
		return NULL;
	if (!list->has_header || !strcasecmp(keyword, MAGIC))
		return parse_header(list, keyword, &line);
	if (!strcasecmp(keyword, "file"))
		return parse_file(list, &line);
	for (size_t kind = 0; kind < ARRAY_SIZE(line_forms); kind++) {
		if (!strcasecmp(keyword, line_forms[kind].keyword))
			return parse_description(list, kind, &line);
	}
	return parse_function(list, keyword, &line);
}

int hook_list__load(const char *path, char **text)
{
	FILE *file = fopen(path, "re");
	size_t size = 0, limit = (size_t)MAX_LIST_MIB << 20;
	int err;

	if (!file)
		return log_error(errno, "cannot open %s: %s", path, strerror(errno));
	for (size_t room = BUFSIZ; size <= limit && !feof(file) && !ferror(file); room *= 2) {
		room = min(room, limit + 1);
		*text = resize(*text, room + 1, 1);
		size += fread(*text + size, 1, room - size, file);
		(*text)[size] = '\0';
	}
	err = ferror(file) ? errno : 0;
	fclose(file);
	if (err)
		return log_error(err, "cannot read %s: %s", path, strerror(err));
	if (size > limit)
		return log_error(EFBIG, "%s is larger than the %d MiB that a hook list may have",
				 path, MAX_LIST_MIB);
	if (!*text || strlen(*text) != size)
		return log_error(EINVAL, "%s is not a hook list, or is not saved as UTF-8\n"
				 "write one with 'sledtrace list --hooks'", path);
	return 0;
}

static int parse(struct hook_list *list)
{
	char *rest = list->text;

	if (!strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		rest += strlen(BYTE_ORDER_MARK);
	for (size_t number = 1; rest; number++) {
		size_t length = strcspn(rest, "\r\n");
		char *line = rest;
		const char *problem;

		rest = line[length] ? line + length + 1 + !strncmp(line + length, "\r\n", 2) : NULL;
		line[length] = '\0';
		problem = parse_line(list, line);
		if (problem)
			return log_error(EINVAL, "%s, line %zu: %s\n"
					 "write the list with 'sledtrace list --hooks'", list->path,
					 number, problem);
	}
	return list->nr_files ? 0 : log_error(EINVAL, "%s lists no functions", list->path);
}

int hook_list__parse(const char *path, char *text, struct hook_list **result)
{
	struct hook_list *list = zalloc(1, sizeof(*list));
	int err;

	list->path = path;
	list->text = text;
	err = parse(list);
	if (err)
		hook_list__free(list);
	else
		*result = list;
	return err;
}

int hook_list__read(const char *path, struct hook_list **list)
{
	char *text = NULL;
	int err = hook_list__load(path, &text);

	if (!err && text)
		return hook_list__parse(path, text, list);
	free(text);
	return err;
}

void hook_list__free(struct hook_list *list)
{
	if (!list)
		return;
	for (size_t i = 0; i < list->nr_files; i++) {
		free(list->files[i].symbols);
		free(list->files[i].lines);
	}
	free(list->files);
	free(list->text);
	free(list);
}

static int adopt(const struct hook_list *list, struct listed_file *file, struct image *image)
{
	file->used = true;
	for (size_t i = 0; i < file->nr_symbols; i++) {
		const struct symbol *symbol = &file->symbols[i];

		if (!image__code(image, symbol->address, false).size)
			return log_error(ESTALE, "%s puts '%s' outside the code of %s\n"
					 "write the list again", list->path, symbol->name,
					 image->path);
		*array_append(image->file->listed, image->file->nr_listed) = *symbol;
	}
	return 0;
}

static char *identity_of(const struct image *image)
{
	return image->build_id_size ? image__build_id_text(image) :
				      str_format(BY_CODE "%016llx", image__build(image).checksum);
}

static bool is_by_code(const struct listed_file *file)
{
	return !strncasecmp(file->build_id, BY_CODE, strlen(BY_CODE));
}

/* The checksum is not worked out for a list that has only build IDs. */
static bool is_for(const struct listed_file *file, const struct image *image)
{
	char *id = is_by_code(file) == !image->build_id_size ? identity_of(image) : NULL;
	bool is_same = id && !strcasecmp(file->build_id, id);

	free(id);
	return is_same;
}

int hook_list__apply(struct hook_list *list, struct image *image)
{
	const struct listed_file *namesake = NULL;
	bool found = false;
	char *id;
	int err = 0;

	for (size_t i = 0; i < list->nr_files && !err; i++) {
		struct listed_file *file = &list->files[i];

		if (is_for(file, image)) {
			found = true;
			err = adopt(list, file, image);
		} else if (!strcmp(basename(file->name), basename(image->path))) {
			namesake = file;
		}
	}
	if (!namesake || found)
		return err;
	id = identity_of(image);
	err = log_error(ESTALE, "%s is for another build of %s: it has %s%s, not %s\n"
			"write the list again, from the file that is running", list->path,
			image->path,
			is_by_code(namesake) ? "" : "build ID ", namesake->build_id, id);
	free(id);
	return err;
}

struct hook_list_line *hook_list__lines(const struct hook_list *list, const struct image *image,
					size_t *count)
{
	struct hook_list_line *lines = NULL;

	*count = 0;
	for (const struct listed_file *file = list->files; file < list->files + list->nr_files;
	     file++) {
		if (!file->nr_lines || !is_for(file, image))
			continue;
		lines = resize(lines, *count + file->nr_lines, sizeof(*lines));
		memcpy(lines + *count, file->lines, file->nr_lines * sizeof(*lines));
		*count += file->nr_lines;
	}
	return lines;
}

void image__give_types(struct image *image, struct hook_list *list)
{
	hook_list__free(image__findings(image)->types);
	image__findings(image)->types = list;
}

const struct hook_list *image__types(const struct image *image)
{
	return image__findings(image)->types;
}

u32 image__listed_doubts(const struct image *image, const struct function *function)
{
	const struct hook_list *list = image__types(image);
	u32 doubts = 0;

	for (size_t i = 0; list && i < list->files->nr_symbols; i++) {
		if (list->files->symbols[i].address == (function->address | function->thumb))
			doubts |= list->files->symbols[i].doubts;
	}
	return doubts;
}

int hook_list__check_used(const struct hook_list *list, const char *where)
{
	size_t used = 0;

	for (size_t i = 0; i < list->nr_files; i++)
		used += list->files[i].used;
	if (!used)
		return log_error(ESTALE, "%s is for another build: nothing in %s has %s%s\n"
				 "write the list again, from the file that is running", list->path,
				 where, is_by_code(list->files) ? "" : "build ID ",
				 list->files->build_id);
	for (size_t i = 0; i < list->nr_files; i++) {
		if (!list->files[i].used)
			log_warn("%s names %s, but that build is not loaded in %s", list->path,
				 list->files[i].name, where);
	}
	return 0;
}

/* Whatever bytes a name holds, it stays one word of text. */
static void print_word(FILE *out, const char *word)
{
	fputc(' ', out);
	while (*word) {
		size_t length = strchr(" #\\", *word) ? 0 : text_char_length(word);

		if (length)
			fwrite(word, 1, length, out);
		else
			fprintf(out, "\\x%02x", (u8)*word);
		word += length ?: 1;
	}
}

void hook_list__print_header(FILE *out)
{
	fputs(MAGIC " " VERSION "\n", out);
}

void hook_list__print_file(FILE *out, const struct image *image)
{
	char *id = identity_of(image);

	fprintf(out, "file %s", id);
	print_word(out, basename(image->path));
	fputc('\n', out);
	free(id);
}

static void print_line(FILE *out, const char *keyword, const struct function *function,
		       const char *name, const char *const *others, size_t nr_others)
{
	fprintf(out, "%s 0x%llx %llu", keyword, function->address | function->thumb, function->size);
	print_word(out, name);
	for (size_t i = 0; i < nr_others; i++)
		print_word(out, others[i]);
	fputc('\n', out);
}

void hook_list__print_function(FILE *out, const struct function *function, u32 doubts)
{
	bool entry_only = site_info(function)->nr_sites &&
			  site_info(function)->sites->role == SITE_ENTRY_ONLY;
	size_t nr_folded;
	const char **folded = function__folded_names(function, &nr_folded);

	print_line(out, function->ifunc ? "ifunc" : entry_only ? "entry-only" : "function", function,
		   function->name, function->aliases, function->nr_aliases);
	if (folded)
		print_line(out, "folded", function, folded[0], folded + 1, nr_folded - 1);
	/* A clone's name says as much. */
	if (doubts && symbol__piece(function->name, NULL) == PIECE_WHOLE)
		print_line(out, doubts == DOUBT_RESULT ? "no-result" : "no-values", function,
			   function->name, NULL, 0);
	free(folded);
}

void hook_list__print_line(FILE *out, const struct hook_list_line *line)
{
	fputs(line_forms[line->kind].keyword, out);
	for (unsigned int i = 0; i < line_forms[line->kind].nr_numbers; i++)
		fprintf(out, line_forms[line->kind].in_hex & BIT(i) ? " 0x%llx" : " %llu",
			line->numbers[i]);
	if (line->name && *line->name)
		print_word(out, line->name);
	fputc('\n', out);
}
