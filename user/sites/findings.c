// SPDX-License-Identifier: GPL-2.0
/* Keeps what is found out about an image and its functions, until the image is closed. */
#include <stdlib.h>

#include "sites/hooklist.h"
#include "sites/private.h"
#include "sites/syscalls.h"
#include "util/alloc.h"

const struct site_info no_site_info;

struct site_info *edit_site_info(struct function *function)
{
	if (!function->site_info)
		function->site_info = zalloc(1, sizeof(*function->site_info));
	return function->site_info;
}

void function__forget_sites(struct function *function)
{
	if (function->site_info)
		free(function->site_info->sites);
	free(function->site_info);
	function->site_info = NULL;
}

static void forget_functions(struct image *image)
{
	struct findings *findings = image__findings(image);

	image__forget_routines(image);
	for (size_t i = 0; i < image->nr_functions; i++)
		function__forget_sites(&image->functions[i]);
	free(findings->mcounts);
	findings->mcounts = NULL;
	findings->nr_mcounts = 0;
	free(findings->suspects);
	findings->suspects = NULL;
	findings->nr_suspects = 0;
	free(findings->readings);
	findings->readings = NULL;
	findings->mcounts_sought = false;
	findings->sleds_found = false;
	findings->surveyed = false;
	findings->moves_planned = false;
}

static void free_findings(struct analysis *analysis)
{
	struct findings *findings = container_of(analysis, struct findings, analysis);

	for (size_t i = 0; i < findings->nr_recognised; i++)
		function__forget_sites(&findings->recognised[i]);
	free(findings->recognised);
	for (size_t i = 0; i < findings->nr_syscalls; i++) {
		function__forget_sites(&findings->syscalls[i].before);
		function__forget_sites(&findings->syscalls[i].after);
	}
	free(findings->syscalls);
	hook_list__free(findings->types);
	free(findings);
}

struct findings *image__findings(const struct image *image)
{
	if (!image->file->analysis) {
		struct findings *findings = zalloc(1, sizeof(*findings));

		findings->analysis = (struct analysis){ forget_functions, free_findings };
		image->file->analysis = &findings->analysis;
	}
	return container_of(image->file->analysis, struct findings, analysis);
}
