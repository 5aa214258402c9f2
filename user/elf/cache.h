/* SPDX-License-Identifier: GPL-2.0 */
/* The images of the files that were last used, so that each new process need not read them again. */
#ifndef ELF_CACHE_H
#define ELF_CACHE_H

#include <sys/stat.h>

#include "elf/image.h"

#define MAX_CACHED_IMAGES 48

struct image_cache {
	struct cached_image {
		struct image *image;
		struct stat file;
	} entries[MAX_CACHED_IMAGES];	/* the latest first */
	size_t count;
};

/* The image, to be closed, of the file that @fd and @path are; or NULL. @cache may be NULL too. */
struct image *image_cache__find(struct image_cache *cache, int fd, const char *path);

/* For an image whose sleds have been found. */
void image_cache__add(struct image_cache *cache, struct image *image);
void image_cache__free(struct image_cache *cache);

#endif
