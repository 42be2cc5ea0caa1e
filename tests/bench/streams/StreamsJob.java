import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;

/**
 * The benchmark's jobs in Kafka Streams. Each line of standard input names a dataset to run, and is
 * answered with what that cost; so all runs but the first find the JVM warm.
 */
public final class StreamsJob {
    private static final long POLL_MS = 20;

    /** One input's way to the output, for one thread. */
    private static final class Lane {
        final Codec input;
        final Codec side;
        final Codec output;
        final Conversion fromInput;
        final Conversion fromSide;

        Lane(JsonNode dataset, JsonNode topic) {
            input = new Codec(topic);
            side = dataset.hasNonNull("side") ? new Codec(dataset.get("side")) : null;
            output = new Codec(dataset.get("output"));
            GenericRecord target = new GenericData.Record(output.schema);
            fromInput = new Conversion(input.schema, target);
            fromSide = side != null ? new Conversion(side.schema, target) : null;
        }

        byte[] convert(byte[] value) {
            return output.encode(fromInput.apply(input.decode(value)));
        }

        byte[] join(GenericRecord order, byte[] customer) {
            fromSide.apply(side.decode(customer));
            return output.encode(fromInput.apply(order));
        }
    }

    private record Cost(double cpu, double wall) {
        static Cost now() {
            Duration cpu = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
            return new Cost(cpu.toNanos() / 1e9, System.nanoTime() / 1e9);
        }
    }

    private final JsonNode dataset;
    private final LongAdder processed = new LongAdder();
    private double cpuSeconds;
    private double wallSeconds;

    private StreamsJob(JsonNode dataset) {
        this.dataset = dataset;
    }

    static Properties properties(JsonNode dataset, String applicationId) {
        Properties properties = new Properties();
        properties.put("application.id", applicationId);
        properties.put("bootstrap.servers", dataset.get("bootstrap").asText());
        properties.put("state.dir", dataset.get("folder").asText() + "/state");
        properties.put("default.key.serde", Serdes.BytesSerde.class);
        properties.put("default.value.serde", Serdes.ByteArraySerde.class);
        properties.put("processing.guarantee", "exactly_once_v2");
        properties.put("commit.interval.ms", "100");
        // Like avroweld, it does not wait to interleave the inputs by time.
        properties.put("max.task.idle.ms", "-1");
        // The system sizes socket buffers, as it does librdkafka's.
        properties.put("receive.buffer.bytes", "-1");
        properties.put("send.buffer.bytes", "-1");
        properties.put("producer.batch.size", "1000000");
        properties.put("producer.compression.type", "none");
        return properties;
    }

    private Topology topology(List<JsonNode> inputs) {
        StreamsBuilder builder = new StreamsBuilder();
        for (JsonNode input : inputs) {
            ThreadLocal<Lane> lane = ThreadLocal.withInitial(() -> new Lane(dataset, input));
            KStream<Bytes, byte[]> stream = builder.stream(input.get("name").asText());
            KStream<Bytes, byte[]> results =
                    dataset.hasNonNull("side")
                            ? enrich(builder, stream, lane)
                            : stream.mapValues(value -> lane.get().convert(value));
            results.peek((key, value) -> processed.increment())
                    .to(dataset.get("output").get("name").asText());
        }
        return builder.build();
    }

    /** A global table, because the stream is not keyed by the customer. */
    private KStream<Bytes, byte[]> enrich(
            StreamsBuilder builder, KStream<Bytes, byte[]> orders, ThreadLocal<Lane> lane) {
        GlobalKTable<Bytes, byte[]> customers =
                builder.globalTable(
                        dataset.get("side").get("name").asText(),
                        Materialized.<Bytes, byte[]>as(Stores.inMemoryKeyValueStore("customers"))
                                .withCachingDisabled());
        return orders.mapValues(value -> lane.get().input.decode(value))
                .join(
                        customers,
                        (key, order) -> keyOf(order.get("customer_id")),
                        (order, customer) -> lane.get().join(order, customer));
    }

    static Bytes keyOf(Object id) {
        return Bytes.wrap(id.toString().getBytes(StandardCharsets.US_ASCII));
    }

    private static long committed(Admin admin, String group) throws Exception {
        return admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().values()
                .stream().mapToLong(OffsetAndMetadata::offset).sum();
    }

    /** Counts from the start to the last commit: neither building the topology nor closing it. */
    private void run(Admin admin, List<JsonNode> inputs, String applicationId) throws Exception {
        long total = inputs.stream().mapToLong(input -> input.get("count").asLong()).sum();
        processed.reset();
        Properties properties = properties(dataset, applicationId);
        try (KafkaStreams streams = new KafkaStreams(topology(inputs), properties)) {
            Cost start = Cost.now();
            streams.start();
            while (processed.sum() < total || committed(admin, applicationId) < total) {
                if (!streams.state().isRunningOrRebalancing()) {
                    throw new IllegalStateException("Kafka Streams is " + streams.state());
                }
                Thread.sleep(POLL_MS);
            }
            Cost end = Cost.now();
            cpuSeconds += end.cpu - start.cpu;
            wallSeconds += end.wall - start.wall;
        }
    }

    /** Kafka Streams cannot order its inputs, so an append is one application after another. */
    private void run() throws Exception {
        List<JsonNode> inputs = new ArrayList<>();
        dataset.get("inputs").forEach(inputs::add);
        int together = dataset.get("mode").asText().equals("append") ? 1 : inputs.size();
        String name = dataset.get("output").get("name").asText();
        Properties connection = new Properties();
        connection.put("bootstrap.servers", dataset.get("bootstrap").asText());
        try (Admin admin = Admin.create(connection)) {
            for (int i = 0; i < inputs.size(); i += together) {
                run(admin, inputs.subList(i, i + together), name + "-" + i);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader paths = new BufferedReader(new InputStreamReader(System.in));
        for (String path = paths.readLine(); path != null; path = paths.readLine()) {
            StreamsJob job = new StreamsJob(new ObjectMapper().readTree(new File(path)));
            job.run();
            System.gc(); // so that no run pays for the table of the one before
            System.out.printf(
                    Locale.ROOT, "{\"cpu_s\": %f, \"wall_s\": %f}%n", job.cpuSeconds, job.wallSeconds);
        }
    }
}
