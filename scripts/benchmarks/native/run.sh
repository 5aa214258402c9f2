# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# 'scripts/bench --native': builds the programs that measure.py runs.

NATIVE=$TOP/scripts/benchmarks/native
NOPS=-fpatchable-function-entry=5
XRAY=(-fxray-instrument -fxray-instruction-threshold=1)

# build_loop NAME SOURCE COMPILER FLAG...: only SOURCE has sleds.
build_loop() {
	local name=$1 source=$2

	shift 2
	"$@" -O2 -c "$source" -o "$name.o"
	# Linking with -pg would start gprof's timer as well.
	"${@/#-pg/-O2}" -pthread loop.o "$name.o" -o "$name"
}

# One function, copied as assembly: the compiler would take minutes over so many.
build_watch() {
	echo 'int NAME(int x) { return x * 1234567 + (x >> 3); }' |
		gcc -O2 $NOPS -fno-asynchronous-unwind-tables -fno-ident -S -xc - -o - |
		awk -v count="$1" '!/\.file/ { text = text $0 "\n" } END {
			for (i = 0; i < count; i++) {
				copy = text
				gsub(/NAME/, "f" i, copy)
				gsub(/\.LPFE/, ".Lsled" i "_", copy)
				gsub(/"awo",@progbits,[^\n]*/, "\"aw\",@progbits", copy)
				printf "%s", copy
			}
		}' >many.s
	gcc -O2 -I"$TOP/user" "$NATIVE/watch.c" many.s -o "watch-$1"
}

build_native() {
	local callee=$NATIVE/../callee.c

	gcc -O2 -D_GNU_SOURCE -I"$TOP/user" -c "$NATIVE/loop.c" "$NATIVE/flight-recorder.c"
	mv flight-recorder.o start.o
	build_loop plain "$callee" gcc
	build_loop floor "$NATIVE/floor.c" gcc
	build_loop nops "$callee" gcc $NOPS
	build_loop pg "$callee" gcc -pg
	build_loop tail "$NATIVE/tail.c" gcc $NOPS
	build_loop tree "$NATIVE/tree.c" gcc $NOPS
	build_loop tree-pg "$NATIVE/tree.c" gcc -pg
	build_loop xray "$callee" clang "${XRAY[@]}"
	clang "${XRAY[@]}" -pthread loop.o xray.o start.o -o flight-recorder
	build_loop integer "$NATIVE/arguments.c" gcc -g $NOPS
	build_loop literal "$NATIVE/arguments.c" gcc -g $NOPS -DLITERAL
	build_loop heap-text "$NATIVE/arguments.c" gcc -g $NOPS -DHEAP
	build_loop allocate "$NATIVE/allocate.c" gcc
	build_watch 10000
	build_watch 100000
}

bench_native() {
	local part

	for part; do
		[[ $part =~ ^(calls|threads|report|window|export|attach|values|heap|when)$ ]] ||
			usage_error "unknown part '$part'"
	done
	[ "$(uname -m)" = x86_64 ] || die "--native measures x86-64, and this machine is $(uname -m)"
	"$TOP/scripts/toolchain" x86_64 --kernel none >/dev/null
	need_packages bpftrace heaptrack libclang-rt-dev ltrace python3 time uftrace
	make -s -j"$JOBS" -C "$TOP"

	rm -rf "$TOP/build/bench/native"
	mkdir -p "$TOP/build/bench/native"
	cd "$TOP/build/bench/native" || exit
	build_native
	SLEDTRACE=$TOP/build/x86_64/sledtrace python3 -B "$NATIVE/measure.py" "$@"
}
