name: ${NAME}
mode: append
guarantee: at_least_once
commit_interval: 100 ms
keys: avro
kafka:
  bootstrap.servers: [a:9092, "${BROKER:-b:9092}"]
  sasl.password: ${file:secret}
registry:
  url: https://registry.invalid/path
  username: user
  password: $${literal
  headers: {X-Extra: one}
vars: {salt: "${file:salt}"}
inputs:
  - &head
    topic: history
    subjects: [history-value]
    start: 2020-04-08T21:08:24Z
    until: {0: 10, 1: 20}
    where: total > 0 AND ship.city <> 'x'
    compute: {card: "md5($vars.salt || card)", shop: $topic}
    fields: [id, total, ship.city]
    rename: {total: amount}
    cast: {id: long, total: "decimal(10,2)"}
  - {topic: live, start: latest, drop: [card]}
sides:
  - {topic: people, where: active, match: {stream: [upper(shop), id], side: [shop, id + 1]}}
append: {layout: merge}
schema: {on_conflict: widen}
output:
  topic: all
  subject: all-value
  record_name: shop.Order
  source_field: origin
  where: |
    amount IS NOT NULL -- a comment
  compute: {twice: amount * 2}
  on_filtered: tombstone
dead_letter: {topic: dead, max_consecutive: 10}
http: {listen: "127.0.0.1:0"}
