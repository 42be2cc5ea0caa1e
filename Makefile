# `make` builds build/avroweld; `make help` lists the rest.
#
# Each tests/*/rules.mk and deploy/rules.mk adds its own targets. To join `make test` or
# `make lint`, it appends one to TESTS or LINTS; PACKAGES_TEST takes the Debian packages it needs.

VERSION := $(shell sed -n 's/.*AVROWELD_VERSION "\(.*\)"/\1/p' service/base/version.h)

PACKAGES_BUILD := gcc libc6-dev pkg-config librdkafka-dev libavro-dev libmicrohttpd-dev \
	libcurl4-openssl-dev libjansson-dev libyaml-dev libxxhash-dev libgmp-dev libmimalloc-dev \
	libunistring-dev uuid-dev libpcre2-dev libssl-dev librocksdb-dev
PACKAGES_TEST :=
PACKAGES_LINT :=
TESTS :=
LINTS :=

MODULES := rdkafka avro-c libmicrohttpd libcurl jansson yaml-0.1 libxxhash gmp uuid libpcre2-8 \
	libcrypto
# Asked on first use, because `make demo` may have to install pkg-config before it can answer.
MODULE_CFLAGS = $(eval MODULE_CFLAGS := $$(shell pkg-config --cflags $(MODULES)))$(MODULE_CFLAGS)
MODULE_LIBS = $(eval MODULE_LIBS := $$(shell pkg-config --libs $(MODULES)))$(MODULE_LIBS)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough \
	$(if $(WERROR),-Werror)
COMMON_CFLAGS = -std=c11 -D_GNU_SOURCE -I. -pthread $(WARNINGS) $(MODULE_CFLAGS) $(CPPFLAGS)
COMMON_LIBS = $(MODULE_LIBS) -lrocksdb -lunistring -lresolv -pthread -lm $(LDLIBS)

CFLAGS ?= -O2 -g
# Packing pairs of pointers or counters into vector registers slows the work on each record.
RELEASE_FLAGS = $(CFLAGS) -flto=auto -fno-tree-slp-vectorize -fPIE -D_FORTIFY_SOURCE=2 \
	-fstack-protector-strong -fstack-clash-protection
RELEASE_LIBS = -pie -Wl,-z,relro,-z,now,-z,noexecstack $(LDFLAGS) \
	-Wl,--push-state,--no-as-needed -lmimalloc -Wl,--pop-state $(COMMON_LIBS)
ASAN_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
ASAN_LIBS = $(COMMON_LIBS)
TSAN_FLAGS := -O1 -g -fsanitize=thread
TSAN_LIBS = $(COMMON_LIBS)

MAIN := service/cli/main.c
LIB_SOURCES := $(sort $(wildcard lib/*/*.c))
SERVICE_SOURCES := $(filter-out $(MAIN),$(sort $(wildcard service/*/*.c)))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory
.PHONY: all demo test lint clean help packages-build packages-test packages-lint

all: build/avroweld ## build build/avroweld

# One build of the program and its two archives: $(1) is its folder, $(2) names its flags.
define flavour
$(1)/obj/%.o: %.c
	@mkdir -p $$(@D)
	@echo "  CC   $$@"
	@$$(CC) $$(COMMON_CFLAGS) $$($(2)_FLAGS) -MMD -MP -c $$< -o $$@
$(1)/obj/service/cli/examples.o: $(wildcard schemas/*/*)
$(1)/libavroweld.a: $(LIB_SOURCES:%.c=$(1)/obj/%.o)
$(1)/libservice.a: $(SERVICE_SOURCES:%.c=$(1)/obj/%.o)
$(1)/avroweld: $(MAIN:%.c=$(1)/obj/%.o) $(1)/libservice.a $(1)/libavroweld.a
	@echo "  LINK $$@"
	@$$(CC) $$($(2)_FLAGS) $$^ $$($(2)_LIBS) -o $$@
endef
$(eval $(call flavour,build,RELEASE))
$(eval $(call flavour,build/asan,ASAN))
$(eval $(call flavour,build/tsan,TSAN))

# Appends to a new archive, since replacing would go by file name and folders share some.
build/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

# The stack comes first, as the others name its variables among their prerequisites.
include $(wildcard tests/stack/rules.mk)
include $(filter-out tests/stack/%,$(sort $(wildcard tests/*/rules.mk deploy/rules.mk)))
-include $(shell find build -name '*.d' -path '*/obj/*' 2>/dev/null)

JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

demo: packages-build ## install what is missing, build, and run the demo
	@$(MAKE) $(JOBS) all
	build/avroweld demo

test: packages-test ## install what is missing, and run all tests
	@$(MAKE) $(JOBS) all unit-programs
	@$(MAKE) -j1 test-unit $(filter-out test-unit,$(TESTS))

lint: packages-lint ## run the linters, and check the direction of includes
	@$(MAKE) $(JOBS) --keep-going --output-sync $(LINTS)

packages-build: PACKAGES = $(PACKAGES_BUILD)
packages-test: PACKAGES = $(PACKAGES_BUILD) $(PACKAGES_TEST)
packages-lint: PACKAGES = $(PACKAGES_BUILD) $(PACKAGES_TEST) $(PACKAGES_LINT)
packages-test: ## install the Debian packages that the tests need
packages-build packages-test packages-lint:
	@deploy/install-packages $(sort $(PACKAGES))

clean: ## remove build/
	rm -rf build

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 22
