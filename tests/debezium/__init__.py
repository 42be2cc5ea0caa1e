"""Jobs that read real Debezium, compared with the databases that it reads."""
