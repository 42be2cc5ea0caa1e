import com.fasterxml.jackson.databind.JsonNode;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;

/** One input's way to the output, for one thread. */
final class Lane {
    final Codec input;
    private final Codec side;
    private final Codec output;
    private final Conversion fromInput;
    private final Conversion fromSide;
    private final int customerPosition;

    Lane(JsonNode dataset, JsonNode topic) {
        input = new Codec(topic);
        side = dataset.hasNonNull("side") ? new Codec(dataset.get("side")) : null;
        output = new Codec(dataset.get("output"));
        GenericRecord target = new GenericData.Record(output.schema);
        fromInput = new Conversion(input.schema, target);
        fromSide = side != null ? new Conversion(side.schema, target) : null;
        customerPosition = side != null ? input.schema.getField("customer_id").pos() : -1;
    }

    byte[] convert(byte[] value) {
        return output.encode(fromInput.apply(input.decode(value)));
    }

    Long customerOf(GenericRecord order) {
        return (Long) order.get(customerPosition);
    }

    byte[] join(GenericRecord order, byte[] customer) {
        fromSide.apply(side.decode(customer));
        return output.encode(fromInput.apply(order));
    }
}
