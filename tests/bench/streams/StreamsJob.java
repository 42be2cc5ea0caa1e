import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** The benchmark's backlogs in Kafka Streams, on one stream thread. */
public final class StreamsJob {
    private static final long POLL_MS = 10;

    private interface Step {
        /** Null drops the record. */
        Record<Bytes, byte[]> apply(Record<Bytes, byte[]> record);
    }

    /** Takes a step, and commits at once after the last record. */
    private final class Counted extends ContextualProcessor<Bytes, byte[], Bytes, byte[]> {
        private final Step step;

        Counted(Step step) {
            this.step = step;
        }

        @Override
        public void process(Record<Bytes, byte[]> record) {
            Record<Bytes, byte[]> result = step.apply(record);
            if (result != null) {
                context().forward(result);
            }
            if (++processed == total) {
                context().commit();
                allProcessed.countDown();
            }
        }
    }

    private final JsonNode dataset;
    private final CountDownLatch allProcessed = new CountDownLatch(1);
    private long total;
    private long processed;

    private StreamsJob(JsonNode dataset) {
        this.dataset = dataset;
        dataset.get("inputs").forEach(input -> total += input.get("count").asLong());
    }

    static Properties properties(JsonNode dataset, String applicationId) {
        Properties properties = Clients.connection(dataset);
        properties.putAll(Clients.consumer(dataset));
        properties.putAll(Clients.producer(dataset));
        properties.remove("isolation.level"); // it follows from the guarantee
        properties.put("application.id", applicationId);
        properties.put("state.dir", dataset.get("folder").asText() + "/state");
        properties.put("default.key.serde", Serdes.BytesSerde.class);
        properties.put("default.value.serde", Serdes.ByteArraySerde.class);
        properties.put("processing.guarantee", "exactly_once_v2");
        properties.put("commit.interval.ms", "100");
        // Like avroweld, it does not wait to interleave the inputs by time.
        properties.put("max.task.idle.ms", "-1");
        // Or each large poll would pause its partition.
        properties.put("buffered.records.per.partition", 2 * Clients.POLL_RECORDS);
        return properties;
    }

    private Topology topology() {
        StreamsBuilder builder = new StreamsBuilder();
        for (JsonNode input : dataset.get("inputs")) {
            KStream<Bytes, byte[]> stream = builder.stream(input.get("name").asText());
            KStream<Bytes, byte[]> results =
                    dataset.hasNonNull("side")
                            ? enrich(builder, stream, new Lane(dataset, input))
                            : process(stream, stepOf(input));
            results.to(dataset.get("output").get("name").asText());
        }
        return builder.build();
    }

    private KStream<Bytes, byte[]> process(KStream<Bytes, byte[]> stream, Step step) {
        return stream.process(() -> new Counted(step));
    }

    private Step stepOf(JsonNode input) {
        if (!dataset.get("unwraps").asBoolean()) {
            Lane lane = new Lane(dataset, input);
            return record -> record.withValue(lane.convert(record.value()));
        }
        Unwrapper rows = new Unwrapper(dataset, input);
        return record ->
                rows.take(record.value())
                        ? new Record<>(Bytes.wrap(rows.key()), rows.value(), record.timestamp(), record.headers())
                        : null;
    }

    /** A global table, because the stream is not keyed by the customer. */
    private KStream<Bytes, byte[]> enrich(
            StreamsBuilder builder, KStream<Bytes, byte[]> orders, Lane lane) {
        GlobalKTable<Bytes, byte[]> customers =
                builder.globalTable(
                        dataset.get("side").get("name").asText(), HashStore.named("customers"));
        KStream<Bytes, byte[]> joined =
                orders.mapValues(lane.input::decode)
                        .join(customers, (key, order) -> keyOf(lane.customerOf(order)), lane::join);
        return process(joined, record -> record);
    }

    static Bytes keyOf(Object id) {
        return Bytes.wrap(id.toString().getBytes(StandardCharsets.US_ASCII));
    }

    private static long committed(Admin admin, String group) throws Exception {
        return admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().values()
                .stream().mapToLong(OffsetAndMetadata::offset).sum();
    }

    /** Counts from the start to the last commit: neither building the topology nor closing it. */
    private Cost run() throws Exception {
        String name = dataset.get("output").get("name").asText();
        Properties properties = properties(dataset, name);
        properties.put("commit.interval.ms", Clients.BACKLOG_COMMIT_MS);
        Properties direct = new Properties();
        direct.put("bootstrap.servers", dataset.get("bootstrap").asText());
        try (Admin admin = Admin.create(direct);
                KafkaStreams streams = new KafkaStreams(topology(), properties)) {
            Cost start = Cost.now();
            streams.start();
            while (!allProcessed.await(1, TimeUnit.SECONDS) || committed(admin, name) < total) {
                if (!streams.state().isRunningOrRebalancing()) {
                    throw new IllegalStateException("Kafka Streams is " + streams.state());
                }
                Thread.sleep(POLL_MS);
            }
            return Cost.since(start);
        }
    }

    public static void main(String[] arguments) {
        Cost.serve(dataset -> new StreamsJob(dataset).run());
    }
}
