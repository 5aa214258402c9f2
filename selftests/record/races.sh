#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Patches race with threads and signal handlers. Plain QEMU hides this; use --singlestep.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

# There an attach takes a quarter of a minute, and a fast timer would leave no time for it.
case ${SLEDTRACE_TARGET-} in *--singlestep*) export ROUNDS="${ROUNDS:-4}" TIMER_US=50000 ;; esac
: "${ROUNDS:=40}"

# On the lowest priority the threads still run on one CPU all the time, but delay nobody.
spare_recorder() {
	for thread in "/proc/$target/task"/*; do
		renice -n 19 -p "${thread##*/}" >/dev/null || return
	done
}

race() {
	start_target "bin/$1/busy" && spare_recorder || return
	go
	code=$(code_checksum "$target")
	for round in $(seq "$ROUNDS"); do
		start_recording --transport direct --no-wait || return
		if [ $((round % 2)) -eq 0 ]; then kill_recorder; else stop_recording || return; fi
	done
	start_recording && stop_recording && expect code "$code" "$(code_checksum "$target")" &&
		kill -TERM "$target" && finish_target
}

# The program holds a signal frame inside a sled, or just past a one-instruction one, as it is patched.
parked() {
	start_target "bin/$1/busy" parked && wait_for '^parked' "$OUTPUT" "$target" && spare_recorder &&
		start_recording && go && wait_for '^resumed' "$OUTPUT" "$target" && stop_recording &&
		kill -TERM "$target" && finish_target
}

case ${SLEDTRACE_TARGET-} in
host | '' | *--singlestep*) ;;
*) skip_all "it needs a board with --singlestep" ;;
esac

for flavour in $(flavours); do
	# A patch in ARM code replaces one instruction, so nothing can be inside it.
	[ "$flavour" != arm ] || continue
	check "$flavour: $ROUNDS attaches race with threads and handlers" race "$flavour"
	check "$flavour: a signal frame inside a sled resumes" parked "$flavour"
done

tap_done
