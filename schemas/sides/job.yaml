# Every shop's orders in time order, each with its customer and, by the customer's
# region, its country.
name: orders-full
mode: merge
kafka:
  bootstrap.servers: ${KAFKA_BOOTSTRAP:-localhost:9092}
registry:
  url: ${REGISTRY_URL:-http://localhost:8081}
inputs:
  - pattern: 'orders\..*'
merge:
  order: time
sides:
  - topic: customers
    fields: [name, region_id]
    match: {stream: customer_id, side: id}
    into: customer
  - topic: regions
    fields: [country]
    match: {stream: customer.region_id, side: id}
output:
  topic: orders.full
  drop: [customer.region_id]
