# What tests run on. Depend on $(VENV) to run $(PYTHON), and on $(JARS) to use $(CLASSPATH).
# $(WITH_STACK) COMMAND runs a command with a real Kafka and registry named in its environment.

VENV_DIR ?= build/venv
VENV := $(VENV_DIR)/installed
PYTHON := PYTHONPATH=$(CURDIR)/tests $(VENV_DIR)/bin/python
JARS := build/jars.linked
CLASSPATH := build/jars/*
STACK := PYTHONPATH=tests python3 -m stack
WITH_STACK := tests/stack/with-stack env

# The version in the image, which is Debian 13's.
SHIPPED_RDKAFKA_VERSION := 2.8.0
SHIPPED_RDKAFKA := build/rdkafka-shipped/lib/librdkafka.so.1
NEWEST_RDKAFKA := build/rdkafka-newest/lib/librdkafka.so.1

PACKAGES_STACK := python3 python3-venv maven default-jdk-headless
PACKAGES_TEST += $(PACKAGES_STACK)
.PHONY: stack-up stack-down

$(VENV): tests/requirements.txt
	test -x $(VENV_DIR)/bin/pip || python3 -m venv $(VENV_DIR)
	$(VENV_DIR)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(JARS): tests/stack/pom.xml
	@$(STACK) link-jars build/jars
	@touch $@

build/rdkafka-%/lib/librdkafka.so.1:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/rdkafka-$* --override-channels \
		--channel conda-forge librdkafka$(if $(filter shipped,$*),=$(SHIPPED_RDKAFKA_VERSION))

stack-up: ## start Kafka and a schema registry on loopback; see build/stack.env
	@deploy/install-packages $(PACKAGES_STACK)
	@$(STACK) up build/stack

stack-down: ## stop them and delete their data
	@$(STACK) down build/stack

# Without their folder the servers could no longer be found.
clean: $(if $(wildcard build/stack.env),stack-down)
