// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "elf/cache.h"
#include "elf/file.h"

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static void put_first(struct image_cache *cache, size_t free_slot, struct cached_image entry)
{
	memmove(cache->entries + 1, cache->entries, free_slot * sizeof(entry));
	cache->entries[0] = entry;
	entry.image->other_users++;
}

/* Another process may choose other implementations for its IFUNCs. */
struct image *image_cache__find(struct image_cache *cache, int fd, const char *path)
{
	struct stat file;

	if (!cache || fstat(fd, &file))
		return NULL;
	for (size_t i = 0; i < cache->count; i++) {
		struct image *image = cache->entries[i].image;

		if (is_unchanged(&cache->entries[i].file, &file) && !strcmp(image->path, path) &&
		    !image->file->ifuncs_resolved) {
			put_first(cache, i, cache->entries[i]);
			return image;
		}
	}
	return NULL;
}

void image_cache__add(struct image_cache *cache, struct image *image)
{
	struct cached_image entry = { .image = image };

	if (!cache || fstat(image->file->fd, &entry.file))
		return;
	if (cache->count == MAX_CACHED_IMAGES)
		image__close(cache->entries[--cache->count].image);
	put_first(cache, cache->count++, entry);
}

void image_cache__free(struct image_cache *cache)
{
	while (cache->count)
		image__close(cache->entries[--cache->count].image);
}
