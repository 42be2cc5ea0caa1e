SEED ?= 1
FAULTS ?= 1000
BACKLOG ?= 3000000

TESTS += test-chaos
.PHONY: test-chaos chaos soak

test-chaos: build/avroweld $(VENV) ## run each kind of fault once, on three brokers
	$(PYTHON) -m pytest --quiet tests/chaos
	$(PYTHON) -m chaos

chaos: packages-test build/avroweld $(VENV) ## the long fault run; takes SEED, FAULTS and BACKLOG
	$(PYTHON) -m chaos --seed $(SEED) --faults $(FAULTS) --backlog $(BACKLOG)

soak: packages-test build/avroweld $(VENV) ## watch memory and file descriptors for ten minutes
	$(PYTHON) -m chaos.soak
