/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers the records that a filter lets through, and passes them on in batches. */
#ifndef RECORD_OUTLET_H
#define RECORD_OUTLET_H

#include <string.h>

#include "record/scanner.h"

#define OUTLET_SIZE	4096	/* halfwords */

/* For the release of a filter: no more events will come. */
#define ALL_TIME	(~0ULL)

/* Gets whole records. Once it has returned an error, so do the functions of its filter. */
typedef int (*outlet_output)(void *context, u32 stream, const u16 *records, size_t size);

struct outlet {
	outlet_output output;
	void *context;
	int err;
	u32 stream;		/* whose records it has */
	u16 *next;
	u16 records[OUTLET_SIZE];
};

static inline void outlet__init(struct outlet *outlet, outlet_output output, void *context)
{
	outlet->output = output;
	outlet->context = context;
	outlet->next = outlet->records;
}

static inline int outlet__flush(struct outlet *outlet)
{
	size_t size = (outlet->next - outlet->records) * sizeof(u16);

	if (size && !outlet->err)
		outlet->err = outlet->output(outlet->context, outlet->stream, outlet->records,
					     size);
	outlet->next = outlet->records;
	return outlet->err;
}

/* Where any one record may be put, with the notes that go before it. */
static inline u16 *outlet__room(struct outlet *outlet)
{
	if (outlet->next > outlet->records + OUTLET_SIZE - MAX_OPENING_SIZE)
		outlet__flush(outlet);
	return outlet->next;
}

static inline void outlet__pass(struct outlet *outlet, const u16 *record)
{
	outlet->next = mempcpy(outlet__room(outlet), record, record_size(record) * sizeof(u16));
}

#endif
