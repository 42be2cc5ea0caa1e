import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import org.apache.avro.generic.GenericRecord;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.lineage.DefaultKafkaDatasetFacet;
import org.apache.flink.connector.kafka.lineage.DefaultKafkaDatasetIdentifier;
import org.apache.flink.connector.kafka.lineage.KafkaDatasetFacet;
import org.apache.flink.connector.kafka.lineage.KafkaDatasetFacetProvider;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * The benchmark's backlogs in Flink, on a cluster inside this JVM. Source, work and sink are one
 * chain with object reuse, so Flink neither serializes nor copies a record.
 */
public final class FlinkJob {
    private static final class AsItIs
            implements KafkaRecordDeserializationSchema<ConsumerRecord<byte[], byte[]>> {
        @Override
        public void deserialize(
                ConsumerRecord<byte[], byte[]> record, Collector<ConsumerRecord<byte[], byte[]>> out) {
            out.collect(record);
        }

        @Override
        public TypeInformation<ConsumerRecord<byte[], byte[]>> getProducedType() {
            return TypeInformation.of(new TypeHint<ConsumerRecord<byte[], byte[]>>() {});
        }
    }

    /** Names its topic, which the sink needs in order to reuse transactional ids. */
    private static final class ToTopic
            implements KafkaRecordSerializationSchema<ProducerRecord<byte[], byte[]>>,
                    KafkaDatasetFacetProvider {
        private final String topic;

        ToTopic(String topic) {
            this.topic = topic;
        }

        @Override
        public ProducerRecord<byte[], byte[]> serialize(
                ProducerRecord<byte[], byte[]> record, KafkaSinkContext context, Long timestamp) {
            return record;
        }

        @Override
        public Optional<KafkaDatasetFacet> getKafkaDatasetFacet() {
            return Optional.of(
                    new DefaultKafkaDatasetFacet(DefaultKafkaDatasetIdentifier.ofTopics(List.of(topic))));
        }
    }

    /** Null drops the record. */
    private interface Step
            extends Function<ConsumerRecord<byte[], byte[]>, ProducerRecord<byte[], byte[]>> {}

    private static final class Work
            extends RichFlatMapFunction<ConsumerRecord<byte[], byte[]>, ProducerRecord<byte[], byte[]>> {
        private final String description;
        private transient Map<String, Step> steps;
        private transient String output;

        Work(JsonNode dataset) {
            description = dataset.toString();
        }

        @Override
        public void open(OpenContext context) throws IOException {
            JsonNode dataset = new ObjectMapper().readTree(description);
            output = dataset.get("output").get("name").asText();
            steps = new HashMap<>();
            for (JsonNode input : dataset.get("inputs")) {
                steps.put(input.get("name").asText(), stepOf(dataset, input));
            }
        }

        private Step stepOf(JsonNode dataset, JsonNode input) {
            if (dataset.get("unwraps").asBoolean()) {
                Unwrapper rows = new Unwrapper(dataset, input);
                return record -> rows.take(record.value()) ? result(record, rows.key(), rows.value()) : null;
            }
            Lane lane = new Lane(dataset, input);
            if (!dataset.hasNonNull("side")) {
                return record -> result(record, record.key(), lane.convert(record.value()));
            }
            Map<Long, byte[]> customers = readTable(dataset);
            return record -> {
                GenericRecord order = lane.input.decode(record.value());
                return result(record, record.key(), lane.join(order, customers.get(lane.customerOf(order))));
            };
        }

        private ProducerRecord<byte[], byte[]> result(ConsumerRecord<?, ?> source, byte[] key, byte[] value) {
            return new ProducerRecord<>(output, null, source.timestamp(), key, value, source.headers());
        }

        @Override
        public void flatMap(ConsumerRecord<byte[], byte[]> record, Collector<ProducerRecord<byte[], byte[]>> out) {
            ProducerRecord<byte[], byte[]> result = steps.get(record.topic()).apply(record);
            if (result != null) {
                out.collect(result);
            }
        }
    }

    private FlinkJob() {}

    /**
     * As a lookup join with a full cache would. Flink's own state would cost a shuffle, and a copy
     * of the table at each checkpoint.
     */
    private static Map<Long, byte[]> readTable(JsonNode dataset) {
        String topic = dataset.get("side").get("name").asText();
        ByteArrayDeserializer bytes = new ByteArrayDeserializer();
        Map<Long, byte[]> rows = new HashMap<>();
        try (var consumer = new KafkaConsumer<>(Clients.consumer(dataset), bytes, bytes)) {
            List<TopicPartition> partitions =
                    consumer.partitionsFor(topic).stream()
                            .map(each -> new TopicPartition(topic, each.partition()))
                            .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
                for (ConsumerRecord<byte[], byte[]> row : consumer.poll(Duration.ofSeconds(1))) {
                    rows.put(Long.valueOf(new String(row.key(), StandardCharsets.US_ASCII)), row.value());
                }
            }
        }
        return rows;
    }

    private static JobGraph graph(JsonNode dataset) {
        String name = dataset.get("output").get("name").asText();
        KafkaSource<ConsumerRecord<byte[], byte[]>> source =
                KafkaSource.<ConsumerRecord<byte[], byte[]>>builder()
                        .setProperties(Clients.consumer(dataset))
                        .setProperty("register.consumer.metrics", "false")
                        .setGroupId(name)
                        .setTopics(dataset.get("inputs").findValuesAsText("name"))
                        .setStartingOffsets(OffsetsInitializer.earliest())
                        .setBounded(OffsetsInitializer.latest())
                        .setDeserializer(new AsItIs())
                        .build();
        Properties producing = Clients.producer(dataset);
        producing.put("register.producer.metrics", "false");
        producing.put("transaction.timeout.ms", "60000"); // a broker refuses Flink's hour
        KafkaSink<ProducerRecord<byte[], byte[]>> sink =
                KafkaSink.<ProducerRecord<byte[], byte[]>>builder()
                        .setKafkaProducerConfig(producing)
                        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                        .setTransactionalIdPrefix(name)
                        .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING)
                        .setRecordSerializer(new ToTopic(name))
                        .build();
        StreamExecutionEnvironment job =
                new StreamExecutionEnvironment(Configuration.fromMap(Map.of(
                        "parallelism.default", "1",
                        "pipeline.object-reuse", "true",
                        "execution.checkpointing.mode", "EXACTLY_ONCE",
                        "execution.checkpointing.interval", Clients.BACKLOG_COMMIT_MS + " ms",
                        "restart-strategy.type", "none")));
        job.fromSource(source, WatermarkStrategy.noWatermarks(), "inputs")
                .flatMap(new Work(dataset))
                .sinkTo(sink);
        JobGraph graph = job.getStreamGraph().getJobGraph();
        if (graph.getNumberOfVertices() != 1) {
            throw new IllegalStateException("the operators are not one chain");
        }
        return graph;
    }

    /** Counts from the job's submission to its end: neither its graph nor the cluster's start. */
    private static Cost run(MiniCluster cluster, JsonNode dataset) throws Exception {
        JobGraph graph = graph(dataset);
        Cost start = Cost.now();
        cluster.executeJobBlocking(graph);
        return Cost.since(start);
    }

    public static void main(String[] arguments) throws Exception {
        String loopback = "127.0.0.1";
        Configuration settings =
                Configuration.fromMap(Map.of(
                        "io.tmp.dirs", arguments[0],
                        "web.tmpdir", arguments[0],
                        "jobmanager.bind-host", loopback,
                        "taskmanager.bind-host", loopback,
                        "rest.address", loopback,
                        "rest.bind-address", loopback,
                        "rest.bind-port", "0",
                        // One chain needs next to none.
                        "taskmanager.memory.network.min", "4mb",
                        "taskmanager.memory.network.max", "4mb"));
        MiniClusterConfiguration shape =
                new MiniClusterConfiguration.Builder()
                        .setConfiguration(settings)
                        .setCommonBindAddress(loopback)
                        .build();
        try (MiniCluster cluster = new MiniCluster(shape)) {
            cluster.start();
            Cost.serve(dataset -> run(cluster, dataset));
        }
    }
}
