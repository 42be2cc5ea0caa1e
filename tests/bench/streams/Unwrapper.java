import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.Utf8;

/** The `cdc` case for one shard and thread. It decodes only the row, and skips the envelope. */
final class Unwrapper {
    private static final int FILTERED_ONE_IN = 10;
    private static final byte[] DIGITS = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);

    private final Codec input;
    private final Codec output;
    private final Codec keys;
    private final Conversion fromRow;
    private final GenericRecord key;
    private final int idPosition;
    private final int emailPosition;
    private final MessageDigest sha256;
    private final byte[] hex = new byte[64];
    private final Utf8 hash = new Utf8(hex);
    private GenericRecord row;

    Unwrapper(JsonNode dataset, JsonNode topic) {
        input = new Codec(topic, "after");
        output = new Codec(dataset.get("output"));
        keys = new Codec(dataset.get("output").get("key"));
        Schema rows = input.schema.getField("after").schema().getTypes().get(1);
        fromRow = new Conversion(rows, new GenericData.Record(output.schema));
        key = new GenericData.Record(keys.schema);
        key.put("shard", new Utf8(topic.get("name").asText().split("\\.")[1]));
        idPosition = rows.getField("id").pos();
        emailPosition = output.schema.getField("email").pos();
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Whether the event's row passes the filter. If so, `key` and `value` are its. */
    boolean take(byte[] event) {
        row = (GenericRecord) input.decode(event).get(0);
        return (Long) row.get(idPosition) % FILTERED_ONE_IN != 0;
    }

    byte[] key() {
        key.put(1, row.get(idPosition));
        return keys.encode(key);
    }

    byte[] value() {
        GenericRecord result = fromRow.apply(row);
        Utf8 email = (Utf8) result.get(emailPosition);
        sha256.update(email.getBytes(), 0, email.getByteLength());
        byte[] digest = sha256.digest();
        for (int i = 0; i < digest.length; i++) {
            hex[2 * i] = DIGITS[digest[i] >> 4 & 15];
            hex[2 * i + 1] = DIGITS[digest[i] & 15];
        }
        result.put(emailPosition, hash);
        return output.encode(result);
    }
}
