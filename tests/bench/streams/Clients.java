import com.fasterxml.jackson.databind.JsonNode;
import java.util.Properties;

/** The settings of Kafka's clients, which both peers share. */
final class Clients {
    /** As long as avroweld's transactions may grow under a backlog. */
    static final long BACKLOG_COMMIT_MS = 2000;

    static final int POLL_RECORDS = 5000;
    private static final int LARGEST_BATCH = 1_000_000;
    private static final int OPEN_BATCHES_BYTES = 12 << 20;

    private Clients() {}

    static Properties connection(JsonNode dataset) {
        Properties properties = new Properties();
        JsonNode route = dataset.hasNonNull("route") ? dataset.get("route") : dataset;
        properties.put("bootstrap.servers", route.get("bootstrap").asText());
        if (route.has("authority")) {
            properties.put("security.protocol", "SSL");
            properties.put("ssl.truststore.type", "PEM");
            properties.put("ssl.truststore.location", route.get("authority").asText());
        }
        // The system sizes socket buffers, as it does librdkafka's.
        properties.put("receive.buffer.bytes", "-1");
        properties.put("send.buffer.bytes", "-1");
        properties.put("enable.metrics.push", "false");
        return properties;
    }

    static Properties consumer(JsonNode dataset) {
        Properties properties = connection(dataset);
        properties.put("isolation.level", "read_committed");
        properties.put("check.crcs", "true");
        properties.put("max.poll.records", Integer.toString(POLL_RECORDS));
        properties.put("max.partition.fetch.bytes", Integer.toString(4 << 20));
        properties.put("fetch.max.bytes", Integer.toString(16 << 20));
        return properties;
    }

    static Properties producer(JsonNode dataset) {
        Properties properties = connection(dataset);
        // Each partition's open batch takes its whole size from `buffer.memory`.
        int batch = Math.min(LARGEST_BATCH, OPEN_BATCHES_BYTES / dataset.get("partitions").asInt());
        properties.put("batch.size", Integer.toString(batch));
        properties.put("linger.ms", "100");
        properties.put("max.request.size", Integer.toString(4 << 20));
        properties.put("compression.type", dataset.path("compression").asText("none"));
        return properties;
    }
}
