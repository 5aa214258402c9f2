// SPDX-License-Identifier: GPL-2.0
#include "source/type.h"
#include "util/alloc.h"

const struct type unknown_type = { .kind = TYPE_OTHER };

const struct type *type__complete(const struct type *type)
{
	void (*complete)(struct type *type) = type->complete;

	if (complete) {
		((struct type *)type)->complete = NULL;
		complete((struct type *)type);
	}
	return type;
}

static bool find_member(const struct type *type, const char *name, size_t length,
			struct type_member *found, unsigned int *visits)
{
	if (++*visits > MAX_TYPE_NESTING * MAX_TYPE_NESTING)
		return false;
	type__complete(type);
	for (u32 i = 0; i < type->nr_members; i++) {
		*found = type->members[i];
		if (found->name && !strncmp(found->name, name, length) && !found->name[length])
			return true;
	}
	for (u32 i = 0; i < type->nr_members; i++) {
		const struct type_member *member = &type->members[i];

		if (!member->name && find_member(member->type, name, length, found, visits)) {
			found->first_bit += member->first_bit;
			return true;
		}
	}
	return false;
}

bool type__find_member(const struct type *type, const char *name, size_t length,
		       struct type_member *found)
{
	return find_member(type, name, length, found, &(unsigned int){ 0 });
}

void type__release(struct type *type)
{
	while (type->nr_members)
		free(type->members[--type->nr_members].name);
	free(type->members);
	type->members = NULL;
	enumerators__free(type->enumerators, type->nr_enumerators);
	type->enumerators = NULL;
	type->nr_enumerators = 0;
}
