# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := calls.py uprobes.py format.py encoding.py writer.py output.py gmon.py exports.py processes.py \
	      figures.py annotations.py filters.py sources.py tracer.py jsonl.py live.py fuzz.py \
	      overhead.py coarse.py thresholds.py windows.py explain.py perfetto.py tui.py
TEST_GEN_PROGS := load
TEST_GEN_FILES := mktrace sledtrace-sanitized
TEST_FILES := tracegen.py console.py annotated.py kernelgen.py longtrace.py terminal.py \
	      ticker.c profiled.c samples

include ../lib.mk

$(OUTPUT)/mktrace: mktrace.c $(ARCHIVE)
	$(call say,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) $^ $(ALL_LDLIBS) -o $@
