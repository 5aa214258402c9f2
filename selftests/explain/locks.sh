#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each kind of lock. Only glibc notes every mutex's holder, and waits inside a condition variable.

# shellcheck source=selftests/explain/lib.sh
. ./lib.sh

check "the scenes are recorded" play 'lock inheritance member heap chain rwlock condition semaphore'
require_rights
if [ "$(printed libc)" = glibc ]; then
	HELD='"held": true' CONDITION='"symbol": "data_ready"'
else
	HELD='!"held"' CONDITION='!"symbol"'
fi

mutex() {
	names lock lock '"symbol": "cfg_lock"' '"thread": "low"' "$HELD" \
		'"thread_function": "reload_config"'
}

chain() {
	names chain lock '"symbol": "log_lock"' '"thread": "mid"' &&
		mentions '"level": 1, "of": "mid".*"cfg_lock".*"thread": "low"' \
			'"level": 2, "of": "low".*"running"'
}

heap() {
	address=$(printed heap_lock)
	names heap lock '!"symbol"' "\"address\": \"${address%?}"
}

deadlock() {
	start_target "$BIN/late" deadlock && start_recording --why --trigger step_deadlock:10ms &&
		go && finish_recording && explain
	set -- $?
	end_target
	[ "$1" = 0 ] && has "$first" '"symbol": "log_lock"' '"ongoing": true' "$HELD" || return
	[ "$(printed libc)" = glibc ] || { mentions '"thread": "mid".*"cfg_lock"'; return; }
	mentions '"deadlock"' '"thread": "rt".*"log_lock".*"holder": "mid"' \
		'"thread": "mid".*"cfg_lock".*"holder": "rt"'
}

check "a mutex" mutex
check "inheritance prevents the inversion" names inheritance lock '"symbol": "pi_lock"' \
	'"held": true' '"priority": 10' '"inherited_priority": 80' '!inversion'
check "a mutex inside a structure" names member lock '"symbol": "state"' '!"offset": 0,'
check "a mutex on the heap" heap
check "a chain of two" chain
check "a rwlock" names rwlock lock '"symbol": "table_lock"' '"thread": "low"'
check "a condition variable" names condition lock "$CONDITION" '"thread": "low"' '!"held"'
check "a semaphore" names semaphore lock '"symbol": "work_done"' '"thread": "low"' '!"held"'
check "a deadlock" deadlock
tap_done
