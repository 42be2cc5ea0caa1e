# Each order as one document, with its customer and its lines. A change to any of the
# three tables writes the order again, and a deleted order gets a tombstone.
name: order-documents
mode: merge
kafka:
  bootstrap.servers: ${KAFKA_BOOTSTRAP:-localhost:9092}
registry:
  url: ${REGISTRY_URL:-http://localhost:8081}
inputs:
  - topic: orders
sides:
  - topic: customers
    fields: [name]
    match: {stream: customer_id, side: id}
    into: customer
  - topic: order_lines
    fields: [sku, quantity]
    match: {stream: id, side: order_id}
    into: lines
    collect: true
    order_by: line_no
enrich:
  emit: changes
output:
  topic: orders.documents
