// SPDX-License-Identifier: GPL-2.0
#include "sites/method.h"
#include "sites/routine.h"

#define NO_SLED		"it has no sled; name it with -f to hook it all the same"
#define NOT_A_LEAF \
	"its instructions cannot move, and no exception could pass a uretprobe in it; for durations, rebuild it with a sled"

static bool selects_any_without_site(const struct image *image, struct filter *filter)
{
	for (size_t i = 0; i < image->nr_functions; i++) {
		const struct function *function = &image->functions[i];

		if (!site_info(function)->nr_sites && filter__selects(filter, function))
			return true;
	}
	return false;
}

void image__prepare(struct image *image, struct filter *filter, enum plan_method method)
{
	if (filter__wants_discovered(filter, image))
		image__discover(image);
	if (method == METHOD_UPROBE || !selects_any_without_site(image, filter))
		return;
	image__plan_moves(image);
	for (size_t i = 0; i < image->nr_functions; i++) {
		struct function *function = &image->functions[i];

		if (site_info(function)->is_suspected && filter__selects(filter, function))
			image__clear_suspects(image, function);
	}
}

static struct choice choose_site(const struct image *image, const struct function *function)
{
	const struct site_info *info = site_info(function);
	u8 role = info->sites->role;
	bool diverts = role == SITE_ENTRY || role == SITE_ENTRY_FRAMED;
	const char *problem = diverts ? image__reader_problem(image, function) : NULL;

	return (struct choice){
		.kind = info->moved ? HOOK_BY_MOVING : HOOK_BY_SLED,
		.entry_only = problem || role == SITE_ENTRY_ONLY,
		.problem = problem ?: info->problem,
	};
}

static struct choice choose_uprobe(const struct image *image, const struct function *function)
{
	struct probing probing = image__plan_probes(image, function);

	return (struct choice){
		.kind = probing.problem ? HOOK_REFUSED : HOOK_BY_UPROBE,
		.entry_only = !probing.problem && probing.exit_problem,
		.problem = probing.problem ?: probing.exit_problem,
		.probing = probing,
	};
}

/* Nobody has asked for this uprobe, so it must be safe whatever the program does later. */
static struct choice fall_back(const struct image *image, const struct function *function)
{
	struct choice choice = choose_uprobe(image, function);

	if (choice.kind == HOOK_BY_UPROBE && choice.probing.uretprobe &&
	    !site_info(function)->leaf) {
		choice.entry_only = true;
		choice.problem = NOT_A_LEAF;
	} else if (!choice.entry_only) {
		choice.problem = site_info(function)->move_problem;
	}
	return choice;
}

struct choice image__choose(const struct image *image, const struct function *function,
			    enum plan_method method)
{
	const struct site_info *info = site_info(function);
	struct choice choice = { HOOK_REFUSED, .problem = info->move_problem ?:
				 NO_SLED };

	if (info->nr_sites && !(info->moved && (method == METHOD_UPROBE || info->loops)))
		return choose_site(image, function);
	if (method == METHOD_UPROBE)
		choice = choose_uprobe(image, function);
	else if (method == METHOD_AUTO && info->move_problem &&
		 !info->loops)
		choice = fall_back(image, function);

	/* Mending its sled is the best way out. */
	if (info->problem && !info->moved && !choice.entry_only)
		choice.problem = info->problem;
	return choice;
}
