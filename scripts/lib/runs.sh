# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# For scripts/check. A run is one suite on one target, and is known by its index in these arrays.
# It has the folder $scratch/INDEX, where it leaves its totals.

run_suite=() run_target=() run_options=() run_name=() run_log=()

# How long each run took when it last passed.
SECONDS_TAKEN=$CACHE/check-seconds

# Hardening that no test is about, and that takes a tenth or more of an emulated board's time.
QUICK_KERNEL='mitigations=off randomize_kstack_offset=off'

# add_run SUITE 'TARGET[ --all]' RUNNER-OPTIONS
add_run() {
	local name="$1 on $2" folder=$scratch/${#run_suite[@]}

	[ "$1" != lint ] || name=lint
	run_suite+=("$1") run_target+=("${2% --all}") run_options+=("$3") run_name+=("$name")
	run_log+=("$LOGS/$more${name//[^a-zA-Z0-9._]/-}.log")
	mkdir "$folder"
	echo "0 1 0 $name (it did not end)" >"$folder/totals"
}

expected_seconds() {
	local seconds

	seconds=$(cat "$SECONDS_TAKEN/${run_log[$1]##*/}" 2>/dev/null || true)
	[[ $seconds =~ ^[0-9]+$ ]] ||
		seconds=$(awk -F '\t' -v name="${run_name[$1]}" '$2 == name { print $1 }' \
			scripts/lib/usual-seconds)
	echo "${seconds:-30}"
}

totals() {
	echo "$1 passed, $2 failed$([ "$3" = 0 ] || echo ", $3 skipped")"
}

# conclude RUN STATUS SECONDS: reads its log. Failing without a failed test, as a broken build or
# a kernel warning does, counts as one.
conclude() {
	local log=${run_log[$1]} name=${run_name[$1]} ok bad skips

	rm -rf "$scratch/$1/tests"
	read -r ok bad skips < <(sed -En \
		's/^# All [a-z]+: ([0-9]+) passed, ([0-9]+) failed, ([0-9]+) skipped$/\1 \2 \3/p' "$log" |
		tail -n 1) || ok=0 bad=1 skips=0
	[ "$2" = 0 ] || [ "$bad" != 0 ] || bad=1
	echo "$ok $bad $skips $name (${log#"$TOP"/})" >"$scratch/$1/totals"
	mkdir -p "$SECONDS_TAKEN"
	[ "$bad" != 0 ] || echo "$3" >"$SECONDS_TAKEN/${log##*/}"

	{
		[ "$bad" = 0 ] || sed -E '/^(# )?ok |^# # +(RUN|OK) /d' "$log" | tail -n 100
		grep -E '^# ok .*# SKIP' "$log" || true
		printf '%-52s %s (%d s)\n' "$name" "$(totals "$ok" "$bad" "$skips")" "$3"
	} >"$scratch/$1/output"
	cat "$scratch/$1/output"
}

# install_suite RUN ARCH [KERNEL]: builds its suite into its folder.
install_suite() {
	local libc=()

	if [[ ${run_target[$1]} =~ --libc\ ([^ ]+) ]]; then
		libc=("LIBC=${BASH_REMATCH[1]}")
		scripts/toolchain "$2" --kernel none --libc "${BASH_REMATCH[1]}" >/dev/null || return
		[[ ${run_target[$1]} != host* ]] || libc+=(ON_HOST=1)
	fi
	mkdir -p "build/$2"
	flock "build/$2/lock" make -s -j"$JOBS" -C selftests ARCH="$2" KERNEL="${3:-6.1}" \
		"${libc[@]}" TARGETS="${run_suite[$1]}" INSTALL_PATH="$scratch/$1/tests" install
}

# run_tests RUN TOOL
run_tests() {
	# shellcheck disable=SC2086 # a list of options
	SLEDTRACE=$2 SLEDTRACE_SOURCE=$TOP SLEDTRACE_TARGET=host \
		"$scratch/$1/tests/run_kselftest.sh" ${run_options[$1]}
}

# A report fails it, even if no test minds how the tool ended.
run_sanitized() {
	local out=$TOP/build/$host/selftests/sanitized reports=$scratch/$1/reports status=0

	make -s -j"$JOBS" -C "selftests/${run_suite[$1]}" sanitized || return
	# Some tests run the tool as another user.
	chmod a+x "$scratch" "$scratch/$1"
	mkdir -m 1777 "$reports"
	# LeakSanitizer uses ptrace, which the tests that trace the tool would deny it.
	ASAN_OPTIONS=detect_leaks=0:log_path=$reports/asan \
		UBSAN_OPTIONS=print_stacktrace=1:log_path=$reports/ubsan \
		run_tests "$1" "$out/sledtrace" || status=$?
	! grep -rh '' "$reports" && return $status
}

run_on_host() {
	local start=$SECONDS status=0

	case ${run_name[$1]} in
	lint) scripts/lint ;;
	*' --sanitize'*) install_suite "$1" "$host" && run_sanitized "$1" ;;
	*) install_suite "$1" "$host" && run_tests "$1" "$TOP/build/$host/sledtrace" ;;
	esac </dev/null >"${run_log[$1]}" 2>&1 || status=$?
	conclude "$1" $status $((SECONDS - start))
}

# Runs can share a boot if this is the same. The module comes and goes between them.
board_of() {
	echo "${run_target[$1]/ --no-module/}"
}

# boot RUN...: runs as many as it can in one boot, and leaves the others in $pending.
boot() {
	local board folder=$scratch/$1/suites console=$LOGS/${more}boot-$1.log status=0 run
	local start=$SECONDS last result seconds room=$((256 << 10))

	read -ra board <<<"$(board_of "$1")"
	# In KiB. Files are in RAM, and twice over during the boot.
	[ "${board[0]}" != nios2 ] || room=$((32 << 10))
	mkdir "$folder"
	cp scripts/guest/run-suites "$folder"
	for run; do
		room=$((room - $(du -sk "$scratch/$run/tests" | cut -f 1)))
		[ "$room" -ge 0 ] || [ "$run" = "$1" ] || break
		ln -s "$scratch/$run/tests" "$folder/$run"
		echo "$run|${run_target[$run]}|${run_options[$run]}" >>"$folder/plan"
	done
	scripts/board "${board[@]}" --no-module --append "$QUICK_KERNEL" \
		--timeout $((1800 + 600 * $#)) --put "$folder" -- \
		suites/run-suites </dev/null >"$console" 2>&1 || status=$?

	# Whatever the board says or suffers after the last one has begun belongs to that one.
	last=$(sed -n 's/^# check: begin //p' "$console" | tail -n 1)
	pending=()
	for run; do
		if [ -z "$last" ]; then
			cp "$console" "${run_log[$run]}"
			conclude "$run" 1 $((SECONDS - start))
		elif grep -qax "# check: begin $run" "$console"; then
			awk -v run="$run" '/^# check: begin / { ours = $4 == run } ours && !/^# check: /' \
				"$console" >>"${run_log[$run]}"
			read -r result seconds < <(sed -n "s/^# check: end $run //p" "$console") ||
				result=1 seconds=$((SECONDS - start))
			[ "$run" != "$last" ] || [ $status = 0 ] || result=$status
			conclude "$run" "$result" "$seconds"
		else
			pending+=("$run")
		fi
	done
	rm "$console"
}

# run_on_board RUN...
run_on_board() {
	local arch=${run_target[$1]%% *} kernel=6.1 pending=() run start

	[[ ! ${run_target[$1]} =~ --kernel\ ([^ ]+) ]] || kernel=${BASH_REMATCH[1]}
	for run; do
		start=$SECONDS
		if { scripts/toolchain "$arch" --kernel "$kernel" >/dev/null &&
			install_suite "$run" "$arch" "$kernel"; } </dev/null >"${run_log[$run]}" 2>&1; then
			pending+=("$run")
		else
			conclude "$run" 1 $((SECONDS - start))
		fi
	done
	while [ ${#pending[@]} != 0 ]; do
		boot "${pending[@]}"
	done
}
