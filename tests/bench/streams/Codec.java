import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** A topic's framed Avro values, for one thread. All that can be reused is, records too. */
final class Codec {
    private static final int PREFIX_SIZE = 5;

    final Schema schema;
    private final int schemaId;
    private final byte[] prefix;
    private final DatumReader<GenericRecord> reader;
    private final GenericDatumWriter<GenericRecord> writer;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(bytes, null);
    private BinaryDecoder decoder;
    private GenericRecord record;

    Codec(JsonNode topic) {
        this(topic, null);
    }

    /** Decodes to a record of `onlyField` alone, unless that is null. */
    @SuppressWarnings("unchecked")
    Codec(JsonNode topic, String onlyField) {
        try {
            schema = new Schema.Parser().parse(new File(topic.get("schema").asText()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        schemaId = topic.get("schema_id").asInt();
        prefix = ByteBuffer.allocate(PREFIX_SIZE).put((byte) 0).putInt(schemaId).array();
        Schema wanted = schema;
        if (onlyField != null) {
            Schema.Field field = new Schema.Field(onlyField, schema.getField(onlyField).schema());
            wanted = Schema.createRecord(schema.getFullName(), null, null, false, List.of(field));
        }
        reader = new GenericData().setFastReaderEnabled(true).createDatumReader(schema, wanted);
        writer = new GenericDatumWriter<>(schema);
    }

    /** The result is valid until the next call. */
    GenericRecord decode(byte[] value) {
        if (value[0] != 0 || ByteBuffer.wrap(value).getInt(1) != schemaId) {
            throw new IllegalArgumentException("a value has another schema");
        }
        int size = value.length - PREFIX_SIZE;
        decoder = DecoderFactory.get().binaryDecoder(value, PREFIX_SIZE, size, decoder);
        try {
            record = reader.read(record, decoder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return record;
    }

    byte[] encode(GenericRecord value) {
        bytes.reset();
        try {
            encoder.writeFixed(prefix);
            writer.write(value, encoder);
            encoder.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
