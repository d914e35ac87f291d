# Builds the module for the installed nginx. docs/development.md describes every target.

NGINX_SRC ?= /usr/share/nginx/src
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)
# Debian's python3-* packages belong to this interpreter, whichever comes first on the PATH.
PYTHON ?= /usr/bin/python3

ifdef SANITIZE
BUILD := build/sanitize
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
# Were nginx to unload the module on exit, a leak report could name none of its functions.
override LDFLAGS += -Wl,-z,nodelete
else
BUILD := build
endif

MODULE := $(BUILD)/ngx_http_solrstream_module.so
ARCHIVE := $(BUILD)/libsolrstream.a
NGINX_TREE := build/nginx-src
MODULE_TABLE := $(NGINX_TREE)/objs/ngx_http_solrstream_module_modules.c

find_sources = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c' -o -name '*.cc'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))

ENGINE_SOURCES := $(call find_sources,engine evaluators)
GLUE_SOURCES := $(call find_sources,nginx ngx_http_solrstream_module.c)
UNIT_SOURCES := $(wildcard t/unit/test_*.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard t/unit/*.c))
UNIT_TESTS := $(UNIT_SOURCES:t/unit/%.c=$(BUILD)/unit/%)

# The engine runs on coroutine stacks with one guard page, which a large frame must not jump over.
# Fused multiply-add would round differently from Java.
COMMON_FLAGS := -I. -fPIC -Wall -Wextra -Werror -fstack-clash-protection -ffp-contract=off
ENGINE_FLAGS := -D_GNU_SOURCE -fvisibility=hidden
# nginx defines _GNU_SOURCE itself, and its callbacks have parameters that a module has no use for.
GLUE_FLAGS := -Wno-unused-parameter \
    $(addprefix -isystem $(NGINX_TREE)/,objs src/core src/event src/event/modules src/event/quic src/os/unix \
                                        src/http src/http/modules src/http/v2 src/http/v3)
LIBS = $(shell scripts/libraries)

ifndef V
.SILENT:
endif
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-print-directory --no-builtin-rules
BESIDE_SOLR := bench bench-shapes bench-clients bench-math bench-operators bench-scalars
ALONE := bench-responsiveness bench-scale
.PHONY: all engine unit http pipelines statements reference demo demo-stop test bench-engine lint tidy clean FORCE $(BESIDE_SOLR) $(ALONE)

all: $(MODULE)
engine: $(ARCHIVE)

# nginx's configure writes the headers that describe the installed binary, and the table of modules.
$(MODULE_TABLE): config $(NGINX_SRC)/conf_flags
	echo "  CONFIGURE nginx"
	rm -rf $(NGINX_TREE) && mkdir -p build && cp -rL $(NGINX_SRC) $(NGINX_TREE)
	cd $(NGINX_TREE) && SOLRSTREAM_MAKE=true bash -c \
	    '. ./conf_flags && ./configure "$${NGX_CONF_FLAGS[@]}" --add-dynamic-module=../..' >configure.log 2>&1 \
	    || { tail configure.log; exit 1; }

PART_FLAGS = $(ENGINE_FLAGS)
GLUE_OBJECTS := $(call objects,$(GLUE_SOURCES) $(MODULE_TABLE))
$(GLUE_OBJECTS): PART_FLAGS = $(GLUE_FLAGS)
$(GLUE_OBJECTS): $(MODULE_TABLE)

$(BUILD)/obj/%.c.o: %.c
	echo "  CC $<"
	mkdir -p $(@D)
	$(CC) -std=gnu11 $(COMMON_FLAGS) $(PART_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.cc.o: %.cc
	echo "  CXX $<"
	mkdir -p $(@D)
	$(CXX) -std=c++17 $(COMMON_FLAGS) $(PART_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Changes when a source is added or removed, so that no stale object stays linked in.
$(BUILD)/sources: FORCE
	mkdir -p $(@D)
	echo $(ENGINE_SOURCES) $(GLUE_SOURCES) | cmp -s - $@ || echo $(ENGINE_SOURCES) $(GLUE_SOURCES) >$@

$(ARCHIVE): $(call objects,$(ENGINE_SOURCES)) $(BUILD)/sources
	rm -f $@
	$(AR) qcs $@ $(filter %.o,$^)

# Only nginx's own symbols may be left for the loader to find.
$(MODULE): $(GLUE_OBJECTS) $(ARCHIVE) scripts/libraries
	echo "  LINK $@"
	$(CC) -shared $(SANITIZERS) $(LDFLAGS) -o $@ $(GLUE_OBJECTS) $(ARCHIVE) $(LIBS)
	! ldd -r $@ | grep 'undefined symbol' | grep -v 'symbol: ngx_'

$(BUILD)/unit/%: $(call objects,t/unit/%.c $(UNIT_SUPPORT)) $(ARCHIVE)
	mkdir -p $(@D)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

unit: $(UNIT_TESTS)
	status=0; for test in $^; do $$test || status=1; done; exit $$status

$(BUILD)/bench-engine: $(call objects,t/bench/engine.c $(UNIT_SUPPORT)) $(ARCHIVE)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

bench-engine: $(BUILD)/bench-engine
	$<

$(BUILD)/list-functions: $(call objects,scripts/reference/list_functions.c) $(ARCHIVE)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBS)

reference: $(BUILD)/list-functions
	PYTHONPATH=scripts $(PYTHON) -m reference $<

http: $(MODULE) $(BUILD)/list-functions
	SOLRSTREAM_MODULE=$(MODULE) $(PYTHON) -m pytest $(ARGS)

# Long runs of the random pipelines and statements; SEED chooses the first.
PIPELINES ?= 3000
pipelines: $(MODULE)
	PIPELINES=$(PIPELINES) $(MAKE) http ARGS="-q t/http/test_pipelines.py $(ARGS)"

STATEMENTS ?= 3000
statements: $(MODULE)
	STATEMENTS=$(STATEMENTS) $(MAKE) http ARGS="-q t/http/test_statements.py $(ARGS)"

# These install packages first, so they leave the building to a second make, which finds them there.
demo:
	scripts/install-packages build run
	$(MAKE) -j$(JOBS) all
	scripts/demo

demo-stop:
	scripts/demo --stop

test:
	scripts/install-packages build run test
	$(MAKE) -j$(JOBS) --output-sync SANITIZE= all unit
	$(MAKE) SANITIZE= http
	$(MAKE) -j$(JOBS) --output-sync SANITIZE=1 all unit
	$(MAKE) SANITIZE=1 http

bench: SCRIPT = workloads.py t/acceptance/workloads.toml
bench-shapes: SCRIPT = workloads.py t/bench/shapes.toml
bench-math: SCRIPT = beside_solr.py
bench-clients bench-operators bench-scalars bench-responsiveness bench-scale: SCRIPT = $(@:bench-%=%).py

$(BESIDE_SOLR):
	scripts/install-packages build run bench
	$(MAKE) -j$(JOBS) all
	scripts/benchmark t/bench/$(SCRIPT) $(if $(ONLY),--only $(ONLY)) $(ARGS)

$(ALONE):
	scripts/install-packages build run
	$(MAKE) -j$(JOBS) all
	PYTHONPATH=scripts:t/acceptance $(PYTHON) t/bench/$(SCRIPT) $(ARGS)

lint:
	scripts/install-packages build lint
	status=0; scripts/lint $(FILES) || status=1; \
	    $(MAKE) -j$(JOBS) --keep-going --output-sync tidy || status=1; exit $$status

TIDY_SOURCES := $(filter %.c %.cc,$(or $(FILES),$(ENGINE_SOURCES) $(GLUE_SOURCES) $(call find_sources,t scripts)))
# At the default of 225,000 steps for each function, the analyzer takes several times as long.
ANALYZER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=40000

tidy: $(TIDY_SOURCES:%=tidy/%)
$(GLUE_SOURCES:%=tidy/%): PART_FLAGS = $(GLUE_FLAGS)
$(GLUE_SOURCES:%=tidy/%): $(MODULE_TABLE)

tidy/%: % FORCE
	echo "  TIDY $<"
	clang-tidy --quiet $< -- $(if $(filter %.cc,$<),-std=c++17,-std=gnu11) -I. $(PART_FLAGS) $(ANALYZER_FLAGS) \
	    -fno-caret-diagnostics

# The record of the demo's processes is in build/ too.
clean:
	$(if $(wildcard build/run/demo),scripts/demo --stop)
	rm -rf build

-include $(patsubst %.o,%.d,$(call objects,$(ENGINE_SOURCES) $(GLUE_SOURCES) $(call find_sources,t/unit t/bench scripts)))
