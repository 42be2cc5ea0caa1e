name: orders-all
mode: merge
kafka:
  bootstrap.servers: "${KAFKA_BOOTSTRAP:-my-cluster-kafka-bootstrap.kafka.svc:9093}"
  security.protocol: SASL_SSL
  ssl.ca.location: /etc/avroweld/credentials/kafka-ca.crt
  sasl.mechanism: SCRAM-SHA-512
  sasl.username: orders-all
  sasl.password: "${file:/etc/avroweld/credentials/kafka-password}"
registry:
  url: "${REGISTRY_URL:-https://schema-registry:8081}"
  username: orders-all
  password: "${file:/etc/avroweld/credentials/registry-password}"
inputs:
  - topic: orders.web
  - topic: orders.store
sides:
  - topic: customers
    match: {stream: customer_id, side: id}
    into: customer
enrich:
  max_state: 256MiB
output:
  topic: orders.all
  source_field: origin
dead_letter:
  topic: orders.dead
