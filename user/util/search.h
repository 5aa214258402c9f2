/* SPDX-License-Identifier: GPL-2.0 */
/* Binary search for a place, where bsearch() finds only a match. */
#ifndef UTIL_SEARCH_H
#define UTIL_SEARCH_H

#include "util/base.h"

/* How many of the @count elements of @array, which is sorted by @member, have it at most @key. */
#define count_up_to(array, count, member, key) ({		\
	size_t low_ = 0, high_ = (count);			\
								\
	while (low_ < high_) {					\
		size_t middle_ = low_ + (high_ - low_) / 2;	\
								\
		if ((array)[middle_].member <= (key))		\
			low_ = middle_ + 1;			\
		else						\
			high_ = middle_;			\
	}							\
	low_;							\
})

#endif
