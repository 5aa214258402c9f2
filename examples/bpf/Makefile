# SPDX-License-Identifier: GPL-2.0
#
# For a board, set CC, and have CPPFLAGS and LDFLAGS name its libbpf. See Documentation/bpf.rst.

O	?= .
CLANG	?= clang
BPFTOOL	?= bpftool
CFLAGS	?= -O2 -Wall
LDLIBS	?= -lbpf -lelf -lz

# The BPF program takes its headers from where $(CC) does.
INCLUDES = $(addprefix -idirafter ,$(shell $(CC) $(CPPFLAGS) -E -v - </dev/null 2>&1 | \
	sed -n '/<\.\.\.> search starts/,/^End of search/s/^ //p'))

$(O)/latency: latency.c latency.h $(O)/latency.skel.h
	$(CC) $(CPPFLAGS) -I$(O) $(CFLAGS) $(LDFLAGS) $< $(LDLIBS) -o $@

$(O)/latency.skel.h: $(O)/latency.bpf.o
	$(BPFTOOL) gen skeleton $< name latency_bpf >$@

$(O)/latency.bpf.o: latency.bpf.c latency.h
	$(CLANG) -target bpfel -mcpu=v2 -O2 -g -Wall -nostdinc $(INCLUDES) -c $< -o $@

.DELETE_ON_ERROR:
