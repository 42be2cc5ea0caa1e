import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.Stores;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/** Joins orders to a global table of customers in RocksDB. Runs of one name share their state. */
public final class DiskJob {
    private static final long POLL_MS = 20;
    private static final String MEMORY = "bench.max.state.bytes";

    /** One cache bounds blocks, indexes, filters and memtables. Streams adds the Bloom filter. */
    public static final class BoundedMemory implements RocksDBConfigSetter {
        private static final int SHARD_BITS = 2;
        private Cache cache;
        private WriteBufferManager memtables;

        @Override
        public void setConfig(String store, Options options, Map<String, Object> settings) {
            long bytes = Long.parseLong(settings.get(MEMORY).toString());
            cache = new LRUCache(bytes, SHARD_BITS, false, 0.5);
            memtables = new WriteBufferManager(bytes / 2, cache);
            BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
            table.setBlockCache(cache);
            table.setCacheIndexAndFilterBlocks(true);
            table.setCacheIndexAndFilterBlocksWithHighPriority(true);
            // A large file's whole index or filter would push all else out of the cache.
            table.setIndexType(IndexType.kTwoLevelIndexSearch);
            table.setPartitionFilters(true);
            table.setPinTopLevelIndexAndFilter(true);
            options.setTableFormatConfig(table);
            options.setWriteBufferManager(memtables);
            options.setWriteBufferSize(bytes / 4);
        }

        @Override
        public void close(String store, Options options) {
            memtables.close();
            cache.close();
        }
    }

    private final JsonNode dataset;
    private final LongAdder processed = new LongAdder();
    // There is one stream thread, so these are not shared.
    private final Codec orders;
    private final Codec customers;
    private final Codec output;
    private final Conversion fromOrder;
    private final Conversion fromCustomer;

    private DiskJob(JsonNode dataset) {
        this.dataset = dataset;
        orders = new Codec(dataset.get("inputs").get(0));
        customers = new Codec(dataset.get("side"));
        output = new Codec(dataset.get("output"));
        GenericRecord target = new GenericData.Record(output.schema);
        fromOrder = new Conversion(orders.schema, target);
        fromCustomer = new Conversion(customers.schema, target);
    }

    private byte[] join(GenericRecord order, byte[] customer) {
        processed.increment();
        fromCustomer.apply(customers.decode(customer));
        return output.encode(fromOrder.apply(order));
    }

    private Topology topology() {
        StreamsBuilder builder = new StreamsBuilder();
        GlobalKTable<Bytes, byte[]> table =
                builder.globalTable(
                        dataset.get("side").get("name").asText(),
                        Materialized.<Bytes, byte[]>as(Stores.persistentKeyValueStore("customers"))
                                .withCachingDisabled());
        builder.<Bytes, byte[]>stream(dataset.get("inputs").get(0).get("name").asText())
                .mapValues(orders::decode)
                .join(table, (key, order) -> StreamsJob.keyOf(order.get("customer_id")), this::join)
                .to(dataset.get("output").get("name").asText());
        return builder.build();
    }

    private long committed(Admin admin) throws Exception {
        String input = dataset.get("inputs").get(0).get("name").asText();
        return admin.listConsumerGroupOffsets(dataset.get("name").asText())
                .partitionsToOffsetAndMetadata().get().entrySet().stream()
                .filter(entry -> entry.getKey().topic().equals(input))
                .map(Map.Entry::getValue).mapToLong(OffsetAndMetadata::offset).sum();
    }

    /** Counts from the start to the last commit: neither building the topology nor closing it. */
    private Cost run() throws Exception {
        long total = dataset.get("inputs").get(0).get("count").asLong();
        Properties properties = StreamsJob.properties(dataset, dataset.get("name").asText());
        properties.put("state.dir", dataset.get("state").asText());
        properties.put("rocksdb.config.setter", BoundedMemory.class);
        properties.put(MEMORY, dataset.get("max_state").asText());
        properties.put("global.consumer.max.poll.records", "10000");
        // Or the next run would wait for this one's session to end.
        properties.put("group.instance.id", "only");
        try (Admin admin = Admin.create(Clients.connection(dataset));
                KafkaStreams streams = new KafkaStreams(topology(), properties)) {
            Cost start = Cost.now();
            streams.start();
            while (processed.sum() < total || committed(admin) < total) {
                if (!streams.state().isRunningOrRebalancing()) {
                    throw new IllegalStateException("Kafka Streams is " + streams.state());
                }
                Thread.sleep(POLL_MS);
            }
            return Cost.since(start);
        }
    }

    public static void main(String[] arguments) {
        Cost.serve(dataset -> new DiskJob(dataset).run());
    }
}
