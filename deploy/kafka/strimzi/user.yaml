apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: orders-all
spec:
  authentication:
    type: scram-sha-512 # Strimzi puts the password in a Secret of the same name
  authorization:
    type: simple
    acls:
      - resource: {type: group, name: orders-all, patternType: literal}
        operations: [Read]
      - resource: {type: group, name: orders-all-avroweld-replay, patternType: literal}
        operations: [Read] # for `replay`
      - resource: {type: transactionalId, name: orders-all-, patternType: prefix}
        operations: [Write]
      - resource: {type: topic, name: orders.web, patternType: literal}
        operations: [Read, DescribeConfigs]
      - resource: {type: topic, name: orders.store, patternType: literal}
        operations: [Read, DescribeConfigs]
      - resource: {type: topic, name: orders.all, patternType: literal}
        operations: [Write, DescribeConfigs] # and Read, under `emit: changes`
      - resource: {type: topic, name: orders.dead, patternType: literal}
        operations: [Write, DescribeConfigs, Read] # Read is for `replay`
      # A join needs this for each side:
      # - resource: {type: topic, name: customers, patternType: literal}
      #   operations: [Read, DescribeConfigs]
      # A `pattern` sees only the topics that a right covers:
      # - resource: {type: topic, name: orders., patternType: prefix}
      #   operations: [Read, DescribeConfigs]
