#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each kind of cause, in 20 recordings of 20.

# shellcheck source=selftests/explain/lib.sh
. ./lib.sh

for run in $(seq 20); do
	check "recording $run" play "$PLANTED"
	[ "$run" != 1 ] || require_rights
	for scene in $PLANTED; do
		check_scene "$scene" is_explained "$scene"
	done
done
tap_done
