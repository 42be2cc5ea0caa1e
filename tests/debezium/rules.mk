# Real PostgreSQL and real Debezium. It takes minutes and a download, so `make test` leaves it out.

.PHONY: test-debezium

test-debezium: build/avroweld $(VENV) ## compare the output with PostgreSQL, through real Debezium
	@deploy/install-packages postgresql $(PACKAGES_STACK)
	$(WITH_STACK) $(PYTHON) -m pytest tests/debezium $(PYTEST_ARGS)
