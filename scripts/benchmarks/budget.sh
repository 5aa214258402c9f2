# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The measuring half of 'scripts/bench --budget', for the host and the board alike. It runs in a
# folder that has programs/ and python/, and the other files that it names.

set -e
: "${SLEDTRACE:=sledtrace}" "${SCALE:=1}" "${ROUNDS:=18}" "${REPEATS:=1}" "${CLOCK:=elapsed}"
export LD_LIBRARY_PATH="$PWD/programs/lib:$PWD/python/libraries" PYTHONHOME="$PWD/python/usr"

record() {
	"$SLEDTRACE" record -o trace "$@" 2>messages || {
		cat messages >&2
		exit 1
	}
}

# Each of these two runs its program under the words that it is given, and prints the elapsed and
# the CPU time of each round.
sqlite3() {
	{
		sed "s/SCALE/$SCALE/" budget-table.sql
		seq "$ROUNDS" | while read -r _; do cat budget-round.sql; done
	} | "$@" programs/bin/sqlite3 -init /dev/null | awk '/^Run Time/ { print $4, $6 + $8 }'
}

python() {
	"$@" python/usr/bin/python3.11 -S budget-work.py "$SCALE" "$ROUNDS"
}

# The budget has settled by the last third of the rounds. The best of those is the least disturbed.
settled() {
	tail -n $((ROUNDS / 3)) | awk -v clock="$CLOCK" '{ print clock == "cpu" ? $2 : $1 }' |
		sort -n | head -n 1
}

# slowdown PROGRAM: runs alone and traced take turns, so that they meet the same conditions.
slowdown() {
	: >alone
	: >traced
	for _ in $(seq "$REPEATS"); do
		"$1" | settled >>alone
		"$1" record -f '*' --max-overhead 10% -- | settled >>traced
	done
	"$SLEDTRACE" report --json -i trace >report.json
	rm trace
	awk -v name="$1" -v alone="$(sort -n alone | head -n 1)" -v traced="$(sort -n traced | head -n 1)" \
		-v hooked="$(sed -n 's/.*tracing \([0-9]*\) function.*/\1/p' messages)" '
		/"lost":/ { lost = $2 + 0 }
		/"name":/ { called++ }
		/"name":/ && match($0, /"dropped_at_ns": [0-9]*/) {
			dropped++
			at = substr($0, RSTART + 17, RLENGTH - 17) / 1e9
			if (at > last) last = at
		}
		END {
			printf "%-8s %4.1f%% slower; %d of %d functions dropped, the last at %.1f s; ",
				name, 100 * (traced / alone - 1), dropped, hooked, last
			printf "%.1f%% stayed hooked, and %.0f%% of the %d that ran; %d calls lost\n",
				100 - 100 * dropped / hooked, 100 - 100 * dropped / called, called, lost
		}' report.json
}

# error PROGRAM LABEL: of the function that makes 2,000 tiny calls, by the best run of each kind.
# The runs are short, so that on a busy machine some are not preempted.
error() {
	for _ in $(seq $((REPEATS * 5))); do
		"./$1" 4 | sed 's/elapsed/alone/'
		record -f outer -f tiny -- "./$1" 4 >/dev/null
		"$SLEDTRACE" report --json -i trace | sed -n \
			's/.*"name": "outer".*"total_ns": \([0-9]*\).*"corrected_total_ns": \([0-9]*\).*/run \1 \2/p'
		rm trace
	done | awk -v label="$2" -v calls=8000 '
		$1 == "alone" && (!alone || $2 < alone) { alone = $2 }
		$1 == "run" && (!measured || $2 < measured) { measured = $2; shown = $3 }
		END {
			printf "%-22s %6.1f ns untraced, %6.1f measured, %6.1f shown: off by %+.1f%%\n",
				label, alone / calls, measured / calls, shown / calls, 100 * (shown / alone - 1)
		}'
}

error loop-1 "1 multiplication"
error loop-10 "10 multiplications"
error loop-100 "100 multiplications"
slowdown sqlite3
slowdown python
