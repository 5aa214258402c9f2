// SPDX-License-Identifier: GPL-2.0
#include "elf/linkage.h"
#include "plan/libc.h"
#include "plan/prototypes.h"
#include "source/calling.h"
#include "source/listed.h"
#include "util/alloc.h"

struct prototypes {
	const struct image *image;
	enum libc_kind libc;
	bool is_shared_libc;
	u32 word_size;
	struct listed_types *listed;
	struct signatures *dwarf;
	bool has_sought_dwarf;
};

struct prototypes *prototypes__open(const struct image *image, const struct hook_list *list)
{
	struct prototypes *prototypes = zalloc(1, sizeof(*prototypes));
	size_t nr_exports;

	prototypes->image = image;
	prototypes->libc = image__libc(image);
	free(image__exports(image, "_exit", &nr_exports));
	prototypes->is_shared_libc = prototypes->libc != LIBC_UNKNOWN && nr_exports;
	prototypes->word_size = image->is_64bit ? sizeof(u64) : sizeof(u32);
	list = image__types(image) ?: list;
	prototypes->listed = list ? listed_types__open(list, image) : NULL;
	return prototypes;
}

void prototypes__close(struct prototypes *prototypes)
{
	if (!prototypes)
		return;
	listed_types__close(prototypes->listed);
	signatures__close(prototypes->dwarf);
	free(prototypes);
}

static struct signatures *dwarf_of(struct prototypes *prototypes)
{
	if (!prototypes->has_sought_dwarf)
		prototypes->dwarf = signatures__open(prototypes->image);
	prototypes->has_sought_dwarf = true;
	return prototypes->dwarf;
}

static struct signature *find_in_table(const struct prototypes *prototypes,
				       const struct function *function)
{
	struct signature *signature = NULL;

	if (prototypes->libc != LIBC_UNKNOWN && !function->unit)
		signature = signature__of_libc(function, prototypes->word_size,
					       prototypes->libc == LIBC_MUSL);
	if (signature)
		calling__place(prototypes->image, function, signature);
	return signature;
}

/* A static program may have a function of its own by such a name, which its DWARF would tell. */
struct signature *prototypes__find_built_in(struct prototypes *prototypes,
					    const struct function *function)
{
	return prototypes->is_shared_libc ? find_in_table(prototypes, function) : NULL;
}

struct signature *prototypes__find(struct prototypes *prototypes, const struct function *function,
				   const char **problem)
{
	struct signature *signature = prototypes__find_built_in(prototypes, function);

	if (signature)
		return signature;
	signature = signatures__find(dwarf_of(prototypes), function, problem);
	if (signature)
		calling__place(prototypes->image, function, signature);
	return signature ?: listed_types__find(prototypes->listed, function) ?:
	       find_in_table(prototypes, function);
}

u32 prototypes__doubts(struct prototypes *prototypes, const struct function *function)
{
	return calling__doubts(dwarf_of(prototypes), prototypes->image, function) |
	       image__listed_doubts(prototypes->image, function);
}

/* "=errno" leaves the type of the result to whoever else knows it. */
static const struct type *result_type(struct prototypes *prototypes,
				      const struct function *function)
{
	const char *problem;
	struct signature *known = prototypes__find(prototypes, function, &problem);
	const struct type *type = known ? known->result.type : NULL;

	signature__free(known);
	return type && type__is_scalar(type) ? type : named_type("int", prototypes->word_size);
}

struct signature *prototypes__from_types(struct prototypes *prototypes,
					 const struct function *function, const char *types,
					 const char **problem)
{
	u32 doubts = prototypes__doubts(prototypes, function);
	struct signature *signature;

	if (doubts & ~DOUBT_RESULT) {
		*problem = "it is not called in the usual way, so types do not say where its values are";
		return NULL;
	}
	signature = signature__parse(types, prototypes->word_size);
	signature->doubts = doubts;
	if (signature->has_errno && !signature->result.type)
		signature->result.type = result_type(prototypes, function);
	calling__place(prototypes->image, function, signature);
	return signature;
}
