# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := pages.py perfetto.py capacity.py
TEST_PROGS_EXTENDED := chromium.py ../views/tracegen.py ../views/annotated.py \
	../views/kernelgen.py ../views/longtrace.py
TEST_GEN_FILES := mktrace busy

include ../lib.mk

$(OUTPUT)/mktrace: ../views/mktrace.c $(ARCHIVE)
	$(call say,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) $^ $(ALL_LDLIBS) -o $@
