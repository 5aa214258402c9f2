#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each kind of cause, once.

# shellcheck source=selftests/explain/lib.sh
. ./lib.sh

check "the scenes are recorded" play "$PLANTED"
require_rights
for scene in $PLANTED; do
	check_scene "$scene" is_explained "$scene"
done

# Neither the holder nor its preempter makes a traced call.
triggered() {
	start_target "$BIN/late" healthy inversion &&
		start_recording --why -f 'step_*' --trigger step_inversion:30ms && go &&
		finish_target && finish_recording && explain &&
		is_first inversion lock '"symbol": "cfg_lock"' '"thread": "low"' '"inversion": true'
}

check "a trigger in a process that was running" triggered
tap_done
