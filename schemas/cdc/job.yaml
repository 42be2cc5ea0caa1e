# Two shards of one table, read from Debezium's change events into one compacted
# topic. Their ids overlap, so the shard is a part of the key.
name: customers-all
mode: merge
kafka:
  bootstrap.servers: ${KAFKA_BOOTSTRAP:-localhost:9092}
registry:
  url: ${REGISTRY_URL:-http://localhost:8081}
inputs:
  - pattern: '(eu|us)\.public\.customers'
    unwrap: debezium
    key_format: avro
    compute:
      shard: split_part($topic, '.', 1)
      email: sha256(lower(email))
output:
  topic: customers.all
  key: {shard: shard, id: id}
