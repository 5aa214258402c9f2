# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

# arch/ARCH.mk sets:
#   FLAVOURS, flavour-NAME   the ways to build the programs; the first is dynamic, with symbols
#   CXX_FLAVOURS             those that suit C++, and LIBRARY_SLED for its shared library
#   SAMPLERS, sampler-NAME   the kinds of sled whose hooks are interrupted
#   UNREACHABLE              flags for a program whose unwinder cannot be told about pads, if any
#   GOARCH                   Go's name for it, if it has one
#   NOPS                     the usual sled for C
XRAY := -fxray-instrument -fxray-instruction-threshold=1
-include arch/$(ARCH).mk

# A flavour with XRay sleds needs Clang, and links none of XRay's own runtime.
ifneq ($(and $(flavour-xray),$(shell command -v $(CLANG))),)
FLAVOURS += xray
CXX_FLAVOURS += xray
endif

GO := $(if $(GOARCH),$(shell command -v go))

TEST_PROGS := unwinding.sh everything.sh outlasting.sh samples.sh entry-only.sh go.sh
TEST_PROGS_EXTENDED := lib.sh
USUAL_KIND := $(firstword $(FLAVOURS))
TEST_GEN_FILES := await $(FLAVOURS:%=bin/%/cancels) $(CXX_FLAVOURS:%=bin/%/throws) \
	$(SAMPLERS:%=bin/samples-%) $(if $(CXX_FLAVOURS),bin/libthrows.so) \
	$(if $(UNREACHABLE),bin/unreachable) \
	$(if $(FLAVOURS),bin/usual bin/json-field bin/walker bin/walker-O0 bin/plain-cancels) \
	$(if $(GO),bin/goroutines bin/goroutines-stripped bin/headroom)
ifeq ($(CROSS),)
TEST_PROGS += symfile.sh cfi.sh
TEST_GEN_FILES += write-cfi
endif

include ../lib.mk
include ../record/shared.mk

HEADERS := $(wildcard programs/*.h) Makefile $(wildcard arch/$(ARCH).mk)
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -O2 -pthread
is-static = $(filter -static%,$(flavour-$*))

$(OUTPUT)/bin/%/cancels: programs/cancels.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(flavour-$*) $(if $(is-static),-DSTATIC) $< -o $@

$(OUTPUT)/bin/%/throws: programs/throws.cpp $(OUTPUT)/bin/libthrows.so $(HEADERS)
	$(call say,CXX) $(CXX) $(COMMON) $(flavour-$*) $< \
		$(if $(is-static),programs/library.cpp,-L$(OUTPUT)/bin -lthrows) -o $@

$(OUTPUT)/bin/xray/cancels: programs/cancels.c $(HEADERS)
	$(call say,CC) $(CLANG) --target=$(TRIPLET) $(COMMON) $(flavour-xray) -c $< -o $@.o
	$(Q)$(CC) -pthread $@.o -o $@

$(OUTPUT)/bin/xray/throws: programs/throws.cpp $(OUTPUT)/bin/libthrows.so $(HEADERS)
	$(call say,CXX) $(CLANG) --target=$(TRIPLET) $(COMMON) $(flavour-xray) -c $< -o $@.o
	$(Q)$(CXX) -pthread $@.o -L$(OUTPUT)/bin -lthrows -o $@

$(OUTPUT)/bin/goroutines $(OUTPUT)/bin/goroutines-stripped: programs/goroutines.go
	$(call say,GO) CGO_ENABLED=0 GOARCH=$(GOARCH) GOCACHE=$(OUTPUT)/go-cache $(GO) build \
		-ldflags=$(if $(filter %-stripped,$@),-s,-w) -o $@ $<

$(OUTPUT)/bin/plain-cancels: programs/cancels.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/bin/unreachable: programs/cancels.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(UNREACHABLE) -DSTATIC $< -o $@

$(OUTPUT)/bin/libthrows.so: programs/library.cpp $(HEADERS)
	$(call say,CXX) $(CXX) $(COMMON) $(LIBRARY_SLED) -fPIC -shared $< -o $@

$(OUTPUT)/bin/samples-%: programs/samples.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -fasynchronous-unwind-tables $(sampler-$*) $< -o $@

$(OUTPUT)/bin/walker: programs/walker.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) $< -o $@

$(OUTPUT)/bin/walker-O0: programs/walker.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O0 $< -o $@

$(OUTPUT)/bin/headroom: programs/headroom.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/write-cfi: write-cfi.c $(ARCHIVE)
	$(call say,CC) $(link-test) -ldw -lelf -o $@
