# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

# arch/ARCH.mk sets:
#   FLAVOURS, flavour-NAME   the ways to build the programs; the first is dynamic, with symbols
#   CXX_FLAVOURS             those that suit C++, and LIBRARY_SLED for its shared library
#   SAMPLERS, sampler-NAME   the kinds of sled whose hooks are interrupted
#   THROWERS, WALKERS        the ways to link other unwinders, from link-NAME below
#   FAULTERS, faulter-NAME   further ways to build the program that handles its faults
#   RAISERS                  the ways to link a program that has a personality routine for DWARF
#   INTERRUPTED              flags for a static program that throws out of signal handlers
#   UNREACHABLE              flags for a program whose unwinder cannot be told about pads, if any
#   SIGNED                   flags that sign return addresses, if any
#   GOARCH                   Go's name for it, if it has one
#   NOPS                     the usual sled for C
XRAY := -fxray-instrument -fxray-instruction-threshold=1
-include arch/$(ARCH).mk

FAULTERS	+= dynamic static resuming decoding
faulter-decoding := -DDECODES
faulter-resuming := -DRESUMES
faulter-static	:= -static
INDIRECT	:= gcc llvm nongnu llvm-inside llvm-static nongnu-static llvm-inside-stripped \
		   nongnu-inside-stripped

# A flavour with XRay sleds needs Clang, and links none of XRay's own runtime.
ifneq ($(and $(flavour-xray),$(shell command -v $(CLANG))),)
FLAVOURS += xray
CXX_FLAVOURS += xray
endif

GO := $(if $(GOARCH),$(shell command -v go))

TEST_PROGS := unwinding.sh everything.sh outlasting.sh samples.sh entry-only.sh go.sh unwinders.sh \
	faults.sh walkers.sh libunwind8.sh
TEST_PROGS_EXTENDED := lib.sh
USUAL_KIND := $(firstword $(FLAVOURS))
TEST_GEN_FILES := await $(FLAVOURS:%=bin/%/cancels) $(CXX_FLAVOURS:%=bin/%/throws) \
	bin/sandbox $(SAMPLERS:%=bin/samples-%) $(if $(CXX_FLAVOURS),bin/libthrows.so) \
	$(if $(UNREACHABLE),bin/unreachable) \
	$(if $(FLAVOURS),bin/usual bin/json-field bin/walker bin/walker-O0 bin/plain-cancels) \
	$(if $(FLAVOURS),$(FAULTERS:%=bin/faults-%) bin/faults-stripped) \
	$(if $(FLAVOURS),$(addprefix bin/indirect-gcc-,static stripped)) \
	$(RAISERS:%=bin/raiser-%) \
	$(if $(GO),bin/goroutines bin/goroutines-stripped bin/headroom) \
	$(if $(GO),$(addprefix bin/go-,harmless constant variable))

# Programs for LLVM's libunwind and for libunwind8, which scripts/toolchain fetches.
UNWINDERS := $(wildcard $(CACHE)/$(ARCH)/unwinders)
ifneq ($(and $(UNWINDERS),$(THROWERS),$(filter-out %-gnueabi,$(TRIPLET))),)
TEST_GEN_FILES += $(addprefix bin/,libunwind.so.1 libc++abi.so.1 libunwind.so.8 liblzma.so.5 libstranger.so \
	$(THROWERS:%=throws-%) $(WALKERS:%=frames-%) frames-host frames-one frames-signed frames-xom \
	libframes-gcc.so libframes-llvm.so libframes-nongnu.so libframes-hidden.so \
	libthrows-llvm.so libthrows-hidden.so interrupted interrupted-stripped \
	$(INDIRECT:%=indirect-%) libauditor.so libreporter.so libbreakpad.so \
	$(SAMPLERS:%=nongnu-samples-%))
endif
ifeq ($(CROSS)$(LIBC),)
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

# They come after it, and so find the runtime in the cache.
$(OUTPUT)/bin/go-%: programs/sandbox.go | $(OUTPUT)/bin/goroutines
	$(Q)mkdir -p $@.d && cp $< $@.d/ && echo 'package main; const kind = "$*"' >$@.d/kind.go
	$(call say,GO) CGO_ENABLED=0 GOARCH=$(GOARCH) GOCACHE=$(OUTPUT)/go-cache $(GO) build \
		-trimpath -ldflags=-s -o $@ $@.d/*.go

$(OUTPUT)/bin/plain-cancels: programs/cancels.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/bin/unreachable: programs/cancels.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(UNREACHABLE) -DSTATIC $< -o $@

$(OUTPUT)/bin/libthrows.so: programs/library.cpp $(HEADERS)
	$(call say,CXX) $(CXX) $(COMMON) $(LIBRARY_SLED) -fPIC -shared $< -o $@

$(OUTPUT)/bin/samples-%: programs/samples.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -fasynchronous-unwind-tables $(sampler-$*) -c $< -o $@.o
	$(call say,LD) $(CC) $(COMMON) $@.o $(filter-out $(NOT_FOR_SAMPLERS),$(sampler-$*)) -o $@

$(OUTPUT)/bin/sandbox: ../record/programs/sandbox.c
	$(call say,CC) $(CC) -D_GNU_SOURCE -O2 -pthread $< -o $@

$(OUTPUT)/bin/walker: programs/walker.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) $< -o $@

$(OUTPUT)/bin/walker-O0: programs/walker.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O0 $< -o $@

whole			= -Wl,--whole-archive $1 -Wl,--no-whole-archive
link-llvm		= -DLLVM -I$(UNWINDERS)/llvm -Wl,--no-as-needed $(UNWINDERS)/llvm/libunwind.so.1
link-nongnu		= -DNONGNU -I$(UNWINDERS)/nongnu -Wl,-rpath-link,$(UNWINDERS)/nongnu \
			  -Wl,--no-as-needed $(UNWINDERS)/nongnu/libunwind.so.8
link-llvm-inside	= -DLLVM -I$(UNWINDERS)/llvm $(call whole,$(UNWINDERS)/llvm/libunwind.a)
link-llvm-static	= -static -Wl,--eh-frame-hdr $(link-llvm-inside)
link-llvm-stripped	= -s $(link-llvm-static)
link-nongnu-static	= -DNONGNU -I$(UNWINDERS)/nongnu -static -Wl,--eh-frame-hdr \
			  -Wl,-u,pthread_once,-u,pthread_key_create,-u,pthread_setspecific \
			  $(call whole,$(UNWINDERS)/nongnu/libunwind.a) $(UNWINDERS)/nongnu/liblzma.a
link-nongnu-stripped	= -s $(link-nongnu-static)
link-llvm-inside-stripped = -s $(link-llvm-inside)
link-nongnu-inside-stripped = -s -no-pie $(filter-out -static,$(link-nongnu-static))
link-gcc-static		= -static
link-gcc-gold		= -static -fuse-ld=gold -fno-use-linker-plugin -Wl,--eh-frame-hdr
link-gcc-stripped	= -static -s
link-hidden		= -static-libgcc
abi-llvm		= $(UNWINDERS)/llvm/libc++abi.so.1
abi-llvm-static		= $(UNWINDERS)/llvm/libc++abi.a
WALKING			:= $(COMMON) $(NOPS) -funwind-tables

$(OUTPUT)/bin/libunwind.so.1 $(OUTPUT)/bin/libc++abi.so.1: $(OUTPUT)/bin/%: $(UNWINDERS)/llvm/%
	$(call say,COPY) cp $< $@

$(OUTPUT)/bin/libunwind.so.8 $(OUTPUT)/bin/liblzma.so.5: $(OUTPUT)/bin/%: $(UNWINDERS)/nongnu/%
	$(call say,COPY) cp $< $@

$(OUTPUT)/%.o: programs/%.cpp $(HEADERS)
	$(call say,CXX) $(CXX) $(COMMON) -fPIC -c $< -o $@

$(OUTPUT)/bin/throws-%: $(OUTPUT)/throws.o $(OUTPUT)/library.o
	$(call say,LD) $(CC) -pthread $^ $(abi-$*) $(link-$*) $(if $(abi-$*),,-lstdc++) -o $@

$(OUTPUT)/bin/libthrows-llvm.so: $(OUTPUT)/library.o
	$(call say,LD) $(CC) -shared $^ $(abi-llvm) $(link-llvm) -o $@

$(OUTPUT)/bin/libthrows-hidden.so: $(OUTPUT)/library.o
	$(call say,LD) $(CC) -shared $^ $(abi-llvm-static) $(link-llvm-inside) -Wl,--exclude-libs,ALL -s -o $@

$(OUTPUT)/bin/frames-host: programs/frames-host.c $(HEADERS)
	$(call say,CC) $(CC) $(WALKING) $< -o $@

$(OUTPUT)/bin/frames-one $(OUTPUT)/bin/frames-signed: programs/frames-host.c $(HEADERS)
	$(call say,CC) $(CC) $(WALKING) $(if $(filter %-signed,$@),$(SIGNED)) -DONE_NAMESPACE $< -o $@

$(OUTPUT)/bin/frames-xom: $(OUTPUT)/bin/frames-gcc execute-only
	$(call say,GEN) ./execute-only $< $@

$(OUTPUT)/bin/frames-%: programs/frames-host.c programs/frames.c $(HEADERS)
	$(call say,CC) $(CC) $(WALKING) -DLINKED $(filter %.c,$^) $(link-$*) -o $@

$(OUTPUT)/bin/libframes-%.so: programs/frames.c $(HEADERS)
	$(call say,CC) $(CC) $(WALKING) -fPIC -shared $< $(link-$*) -o $@

$(OUTPUT)/bin/indirect-%: programs/indirect.c $(HEADERS)
	$(call say,CC) $(CC) $(WALKING) $(if $(findstring -,$*),,-DBY_NAME) $< $(link-$*) \
		$(if $(filter gcc,$*),-Xlinker --no-as-needed -lgcc_s) -o $@

$(OUTPUT)/bin/raiser-%: programs/raiser.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -fasynchronous-unwind-tables $< $(link-$*) -o $@

$(OUTPUT)/bin/nongnu-samples-%: $(OUTPUT)/bin/samples-%
	$(call say,LD) $(CC) $(COMMON) $<.o $(filter-out $(NOT_FOR_SAMPLERS),$(sampler-$*)) $(link-nongnu) -o $@

$(OUTPUT)/bin/libauditor.so $(OUTPUT)/bin/libreporter.so: $(OUTPUT)/bin/lib%.so: programs/%.c
	$(call say,CC) $(CC) $(COMMON) -fPIC -shared $< -o $@

$(OUTPUT)/bin/libbreakpad.so: programs/reporter.c
	$(call say,CC) $(CC) $(COMMON) -DBREAKPAD -fPIC -shared $< -o $@

$(OUTPUT)/bin/faults-%: programs/faults.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(faulter-$*) $< -o $@

$(OUTPUT)/bin/faults-stripped: $(OUTPUT)/bin/faults-static
	$(call say,STRIP) $(OBJCOPY) --strip-all $< $@

$(OUTPUT)/bin/libstranger.so: programs/stranger.c
	$(call say,CC) $(CC) $(COMMON) -fPIC -shared $< -o $@

$(OUTPUT)/bin/interrupted: programs/interrupted.cpp $(HEADERS)
	$(call say,CXX) $(CXX) $(COMMON) -fnon-call-exceptions $(INTERRUPTED) \
		-DNOPS=$(lastword $(subst =, ,$(NOPS))) $< -o $@

$(OUTPUT)/bin/interrupted-stripped: $(OUTPUT)/bin/interrupted
	$(call say,STRIP) $(OBJCOPY) --strip-all $< $@

.SECONDARY: $(OUTPUT)/throws.o $(OUTPUT)/library.o

$(OUTPUT)/bin/headroom: programs/headroom.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/write-cfi: write-cfi.c $(ARCHIVE)
	$(call say,CC) $(link-test) -ldw -lelf -o $@
