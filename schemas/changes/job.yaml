# Each order as one document, with its customer and its lines, from Debezium's topics. A change
# to any of the three tables writes the order again, and a deleted order gets a tombstone.
name: order-documents
mode: merge
kafka:
  bootstrap.servers: ${KAFKA_BOOTSTRAP:-localhost:9092}
registry:
  url: ${REGISTRY_URL:-http://localhost:8081}
inputs:
  - {topic: shop.orders, unwrap: debezium}
sides:
  - {topic: shop.customers, unwrap: debezium, fields: [name],
     match: {stream: customer_id, side: id}, into: customer}
  - {topic: shop.order_lines, unwrap: debezium, fields: [sku, quantity],
     match: {stream: id, side: order_id}, into: lines, collect: true, order_by: id}
enrich: {emit: changes}
output: {topic: orders.documents}
