import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * Keeps orders joined to their customers, by the foreign-key join of two tables, until standard
 * input ends. Each line there is answered with the bytes written to internal topics so far.
 */
public final class ChangesJob {
    private static final LongAdder internalBytes = new LongAdder();
    private static String outputTopic;

    /** Counts keys, values and headers, as the checker does in the output. */
    public static final class Meter implements ProducerInterceptor<byte[], byte[]> {
        private static int size(byte[] bytes) {
            return bytes != null ? bytes.length : 0;
        }

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            if (!record.topic().equals(outputTopic)) {
                long bytes = size(record.key()) + size(record.value());
                for (Header header : record.headers()) {
                    bytes += header.key().length() + size(header.value());
                }
                internalBytes.add(bytes);
            }
            return record;
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    // There is one stream thread, so these are not shared.
    private final Codec orders;
    private final Codec customers;
    private final Codec output;
    private final Conversion fromOrder;
    private final int customerPosition;

    private ChangesJob(JsonNode dataset) {
        orders = new Codec(dataset.get("inputs").get(0));
        customers = new Codec(dataset.get("side"));
        output = new Codec(dataset.get("output"));
        fromOrder = new Conversion(orders.schema, new GenericData.Record(output.schema));
        customerPosition = output.schema.getField("customer").pos();
    }

    private Bytes customerOf(byte[] order) {
        return StreamsJob.keyOf(orders.decode(order).get("customer_id"));
    }

    private byte[] join(byte[] order, byte[] customer) {
        GenericRecord joined = fromOrder.apply(orders.decode(order));
        joined.put(customerPosition, customer != null ? customers.decode(customer) : null);
        return output.encode(joined);
    }

    private static Properties properties(JsonNode dataset) {
        Properties properties = StreamsJob.properties(dataset, outputTopic + "-streams");
        // The two tables' own topics serve as their changelogs.
        properties.put("topology.optimization", "all");
        // In memory, like avroweld's, where a cache in front would only cost. The join's own store
        // is scanned by prefix, so it stays a tree.
        properties.put(
                "dsl.store.suppliers.class",
                BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
        properties.put("statestore.cache.max.bytes", "0");
        // Room for a whole batch for each partition of the output and the internal topics.
        properties.put("producer.buffer.memory", Integer.toString(64 << 20));
        properties.put("producer.interceptor.classes", Meter.class.getName());
        return properties;
    }

    public static void main(String[] arguments) throws Exception {
        JsonNode dataset = new ObjectMapper().readTree(new File(arguments[0]));
        outputTopic = dataset.get("output").get("name").asText();
        Properties properties = properties(dataset);
        ChangesJob job = new ChangesJob(dataset);

        StreamsBuilder builder = new StreamsBuilder();
        KTable<Bytes, byte[]> orders =
                builder.table(dataset.get("inputs").get(0).get("name").asText(), HashStore.named("orders"));
        KTable<Bytes, byte[]> customers =
                builder.table(dataset.get("side").get("name").asText(), HashStore.named("customers"));
        orders.leftJoin(customers, job::customerOf, job::join).toStream().to(outputTopic);

        try (KafkaStreams streams = new KafkaStreams(builder.build(properties), properties)) {
            streams.start();
            BufferedReader questions = new BufferedReader(new InputStreamReader(System.in));
            while (questions.readLine() != null) {
                System.out.println(internalBytes.sum());
            }
        }
    }
}
