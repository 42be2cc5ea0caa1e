#include "service/job/settings.h"

#define JOB(member) .offset = offsetof(struct job, member)
#define JOB_ARRAY(member, count) JOB(member), .count_offset = offsetof(struct job, count)
#define INPUT(member) .offset = offsetof(struct job_input, member)
#define INPUT_ARRAY(member, count) INPUT(member), .count_offset = offsetof(struct job_input, count)
#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})
#define RANGE(kind, least, most) .quantity = (kind), .minimum = (least), .maximum = (most)

#define MINUTE_MS 60000LL
#define DAY_MS (MINUTE_MS * 60 * 24)

/* A section's rows are read in this order: `kafka` is checked against `guarantee` and
 * `commit_interval`, `sides` follow `inputs`, and `enrich.stream` is checked against `inputs`.
 * A row below "inputs[]" serves `sides` too; its `use` says for which entries it is valid. */
const struct setting settings[] = {
    {"", SETTING_SECTION, .help = "An avroweld job."},
    {"name", SETTING_TEXT, JOB(name), .is_required = true,
     .help = "The consumer group, and the start of the transactional id. Replicas with the same "
             "name share the work."},
    {"mode", SETTING_WORD, JOB(mode), .words = job_mode_names, .is_required = true,
     .help = "Interleave the inputs, emit them one after another, or join one with the others' "
             "last events."},
    {"guarantee", SETTING_WORD, JOB(guarantee), .words = job_guarantee_names,
     .fallback = "exactly_once",
     .help = "Whether output and offsets are committed together, in a Kafka transaction."},
    {"commit_interval", SETTING_QUANTITY, JOB(commit_interval_ms),
     RANGE(QUANTITY_DURATION, 1, 5 * MINUTE_MS), .fallback = "100ms",
     .help = "How long records gather before a commit. A `read_committed` reader sees them that "
             "much later. Under a backlog a commit may wait for up to 2 s."},
    {"keys", SETTING_WORD, JOB(keys), WORDS("bytes", "avro"), .fallback = "bytes",
     .help = "With `avro`, a merge or an append reconciles the `TOPIC-key` subjects and re-encodes "
             "each key, and a join compares keys as decoded values."},
    {"replica", SETTING_TEXT, JOB(replica),
     .derived = "the host name and the first number free on it",
     .help = "The end of the transactional id. It must differ between live replicas. With one that "
             "survives restarts, such as a StatefulSet's pod name, a crashed replica's open "
             "transaction is aborted at once, not after `transaction.timeout.ms`."},
    {"kafka", SETTING_KAFKA, JOB(kafka), .is_required = true,
     .help = "librdkafka properties, for the consumer and the producer alike. `bootstrap.servers` "
             "is required. A list is joined with commas."},

    {"registry", SETTING_SECTION, .is_required = true, .help = "The schema registry."},
    {"registry.url", SETTING_TEXT, JOB(registry.url), .is_required = true,
     .help = "One `http` or `https` URL. It may carry a path, and `USER:PASSWORD@`."},
    {"registry.username", SETTING_TEXT, JOB(registry.username), .secrecy = SETTING_PRIVATE,
     .help = "The user, or API key, for basic authentication."},
    {"registry.password", SETTING_TEXT, JOB(registry.password), .secrecy = SETTING_SECRET,
     .help = "The password, or API secret, for basic authentication."},
    {"registry.token", SETTING_TEXT, JOB(registry.token), .secrecy = SETTING_SECRET,
     .help = "A bearer token, in place of a user and password."},
    {"registry.oauth", SETTING_SECTION,
     .help = "Bearer tokens by OAuth's client credentials grant, renewed as they expire. It needs "
             "`token_url`, `client_id` and `client_secret`."},
    {"registry.oauth.token_url", SETTING_TEXT, JOB(registry.oauth.token_url),
     .help = "The `https` or `http` URL of the token endpoint."},
    {"registry.oauth.client_id", SETTING_TEXT, JOB(registry.oauth.client_id),
     .secrecy = SETTING_PRIVATE, .help = "The client's id."},
    {"registry.oauth.client_secret", SETTING_TEXT, JOB(registry.oauth.client_secret),
     .secrecy = SETTING_SECRET, .help = "The client's secret."},
    {"registry.oauth.scope", SETTING_TEXT, JOB(registry.oauth.scope),
     .help = "The scopes to ask for, with spaces between them."},
    {"registry.oauth.ca_file", SETTING_TEXT, JOB(registry.oauth.ca_file),
     .derived = "`registry.tls.ca_file`",
     .help = "A PEM file of the certificate authorities to trust for the token server."},
    {"registry.headers", SETTING_HEADERS, JOB(registry.headers),
     .help = "Up to 100 more HTTP headers for every request. Their values count as secrets."},
    {"registry.timeout", SETTING_QUANTITY, JOB(registry.timeout_ms),
     RANGE(QUANTITY_DURATION, 1, 10 * MINUTE_MS), .fallback = "10s",
     .help = "How long one request may take."},
    {"registry.tls", SETTING_SECTION,
     .help = "For an `https` URL. The server's certificate is always verified."},
    {"registry.tls.ca_file", SETTING_TEXT, JOB(registry.tls.ca_file), .derived = "the system's",
     .help = "A PEM file of the certificate authorities to trust."},
    {"registry.tls.certificate_file", SETTING_TEXT, JOB(registry.tls.certificate_file),
     .help = "A PEM file with the client's certificate."},
    {"registry.tls.key_file", SETTING_TEXT, JOB(registry.tls.key_file),
     .help = "A PEM file with the client's private key, unless the certificate's file holds it."},
    {"registry.tls.key_password", SETTING_TEXT, JOB(registry.tls.key_password),
     .secrecy = SETTING_SECRET, .help = "The password of that key."},

    {"vars", SETTING_VARS, JOB(vars),
     .help = "Strings for expressions to use as `$vars.NAME`. They count as secrets."},

    {"inputs", SETTING_INPUTS, .is_required = true,
     .help = "The topics to read. An append needs two or more, and so does an enrichment with no "
             "`sides`. Only sides may share a topic with another entry."},
    {"inputs[]", SETTING_SECTION, .help = "One topic to read."},
    {"inputs[].topic", SETTING_TOPIC, INPUT(topic),
     .help = "The topic. It must exist. Required, unless there is a `pattern`."},
    {"inputs[].pattern", SETTING_PATTERN, INPUT(pattern), .use = SETTING_ON_MERGED,
     .help = "In place of `topic`, a regular expression (PCRE2) for the whole name. Each topic "
             "that matches, now or later, is an input with these settings; but never the output, "
             "the dead letters, or a topic that another input names or matches first."},
    {"inputs[].subjects", SETTING_SUBJECTS, INPUT_ARRAY(subjects, subject_count), .minimum = 1,
     .derived = "`[TOPIC-value]`", .help = "The subjects that hold the topic's value schemas."},
    {"inputs[].key_format", SETTING_WORD, INPUT(key_format),
     WORDS("bytes", "string", "int", "long", "avro"), .derived = "the job's `keys`",
     .help = "How to read the topic's keys, for `$key` and so that they compare by value. `int` "
             "and `long` are "
             "big-endian. It does not change the keys that are written."},
    {"inputs[].framing", SETTING_WORD, INPUT(framing), WORDS("confluent", "apicurio"),
     .fallback = "confluent",
     .help = "How values and Avro keys name their schema. `apicurio` reads Apicurio 2's 8-byte "
             "global id, from its header or else after a zero byte."},
    {"inputs[].unwrap", SETTING_WORD, INPUT(unwrap), WORDS("none", "debezium"), .fallback = "none",
     .help = "With `debezium` the topic is read as the table's rows, not as change events. All "
             "paths apply to the row, which is `after`."},
    {"inputs[].on_delete", SETTING_WORD, INPUT(on_delete), WORDS("tombstone", "row", "drop"),
     .fallback = "tombstone", .use = SETTING_ON_UNWRAPPED_INPUTS,
     .help = "What a delete gives: one tombstone, the row `before` as it is written, or nothing. "
             "In a side a delete always retracts."},
    {"inputs[].replica_identity", SETTING_WORD, INPUT(replica_identity), WORDS("default", "full"),
     .fallback = "default", .use = SETTING_ON_UNWRAPPED,
     .help = "Say `full` if the table's replica identity is FULL, as only then is `before` true. "
             "`output.key` then reads it for a delete, and for an update that changes the key."},
    {"inputs[].placeholder", SETTING_TEXT, INPUT(placeholder),
     .fallback = "__debezium_unavailable_value", .use = SETTING_ON_UNWRAPPED,
     .help = "The connector's `unavailable.value.placeholder`, which stands for a large column "
             "that an update left unchanged. It is never written."},
    {"inputs[].start", SETTING_POSITION, INPUT(start), WORDS("earliest", "latest"),
     .fallback = "earliest",
     .help = "The first record to read, inclusive. It is resolved once, when the job first starts; "
             "a side's at every start."},
    {"inputs[].until", SETTING_POSITION, INPUT(until), WORDS("end"), .fallback = "end",
     .use = SETTING_ON_HEADS,
     .help = "Where the input ends, exclusive. `end` is each partition's end when the job first "
             "starts. A time must be in the past."},
    {"inputs[].aliases", SETTING_RENAMES, INPUT_ARRAY(aliases, alias_count),
     .help =
         "Fields that the producer renamed with no Avro alias, each by its old path and its new "
         "name, as in `{ship.zip: postcode}`. The versions of the value and of the key then fold "
         "as if it had one."},
    {"inputs[].where", SETTING_EXPRESSION, INPUT(step.where),
     .help =
         "Keeps only the records for which this is true. It reads the input's own fields, "
         "selected or not. In a side, a record that fails it retracts what its key last wrote."},
    {"inputs[].compute", SETTING_EXPRESSIONS, INPUT(step.compute),
     .help = "Top-level fields made from the input's own, whatever `fields` says. Each replaces a "
             "selected field of its name, or else comes last."},
    {"inputs[].fields", SETTING_PATHS, INPUT_ARRAY(selection.fields, selection.field_count),
     .minimum = 1, .derived = "all",
     .help = "The fields to keep. Naming a record keeps all of it; naming a child keeps it inside "
             "its parent."},
    {"inputs[].drop", SETTING_PATHS, INPUT_ARRAY(selection.drops, selection.drop_count),
     .help = "The fields to leave out."},
    {"inputs[].rename", SETTING_RENAMES, INPUT_ARRAY(selection.renames, selection.rename_count),
     .help = "A new last component for each path, as in `{ship.zip: postcode}`."},
    {"inputs[].cast", SETTING_CASTS, INPUT_ARRAY(selection.casts, selection.cast_count),
     WORDS("boolean", "int", "long", "float", "double", "bytes", "string", "uuid", "date",
           "time-millis", "time-micros", "timestamp-millis", "timestamp-micros", "timestamp-nanos",
           "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos",
           "big-decimal", "decimal(10,2)"),
     .help = "A primitive or logical type for each path, such as `long`, `timestamp-millis` or "
             "`\"decimal(10,2)\"`. A value that does not convert exactly is a bad record."},
    {"inputs[].match", SETTING_MATCH, INPUT(match), WORDS("key"), .use = SETTING_ON_SIDES,
     .help = "Makes the side a table, looked up by record key or by fields. Without it the side is "
             "a signal: its one last event."},
    {"inputs[].match.stream", SETTING_MATCH_PATHS,
     INPUT_ARRAY(match.stream_paths, match.path_count), .minimum = 1, .is_required = true,
     .help = "The stream's field, or an expression, to look up by; several make a composite key."},
    {"inputs[].match.side", SETTING_MATCH_PATHS, INPUT_ARRAY(match.side_paths, match.path_count),
     .minimum = 1, .is_required = true,
     .help = "The side's field or expression, or several, that must have the same text form."},
    {"inputs[].as_of", SETTING_WORD, INPUT(as_of), WORDS("event_time", "now"),
     .derived = "`event_time` for a signal, `now` for a table", .use = SETTING_ON_SIDES,
     .help = "Whether a record gets the last event at or before its own timestamp, or the newest "
             "one read."},
    {"inputs[].on_miss", SETTING_WORD, INPUT(on_miss), WORDS("drop", "keep", "dead_letter"),
     .derived = "`drop` for a signal, `keep` for a table", .use = SETTING_ON_SIDES,
     .help = "What becomes of a record that finds no event: nothing is emitted, the side's fields "
             "are null, or it is a bad record."},
    {"inputs[].wait", SETTING_QUANTITY, INPUT(wait_ms), RANGE(QUANTITY_DURATION, 0, DAY_MS),
     .fallback = "0s", .use = SETTING_ON_SIDES,
     .help = "How long a record that misses is held, with its partition behind it, for its match "
             "to arrive. Then `on_miss` applies."},
    {"inputs[].into", SETTING_FIELD_NAME, INPUT(into), .use = SETTING_ON_SIDES,
     .help = "Nests the side's fields in one record of this name, which must be free. A miss under "
             "`keep` makes that one field null."},
    {"inputs[].collect", SETTING_BOOLEAN, INPUT(collects), .fallback = "false",
     .use = SETTING_ON_SIDES,
     .help =
         "Makes `into` an array of every live row that matches, one for each record key. None "
         "is a miss, which under `keep` gives `[]`. Needs a `match` by fields and `as_of: now`."},
    {"inputs[].order_by", SETTING_EXPRESSION_LIST, INPUT(order_by), .use = SETTING_ON_SIDES,
     .help = "What collected rows are ordered by, before their keys: expressions on the side's own "
             "fields, after `cast`. Each is ascending, with nulls last."},
    {"inputs[].partitioned", SETTING_BOOLEAN, INPUT(is_partitioned), .fallback = "false",
     .use = SETTING_ON_SIDES,
     .help = "Splits the side among the replicas: each holds the partitions whose numbers it has "
             "of the inputs, which must be partitioned alike. Needs `match: key`, and uses the "
             "`range` assignor."},
    {"sides", SETTING_SIDES,
     .help = "Topics to join to the result of any mode, in order. Each takes the settings of "
             "`inputs[]` that suit a side. Here `match.stream` reads the row so far, by output "
             "names, so one side can look up by another's field."},

    {"schema", SETTING_SECTION, .help = "How schemas are reconciled."},
    {"schema.on_conflict", SETTING_WORD, JOB(on_conflict), WORDS("string", "widen", "fail"),
     .fallback = "string",
     .help = "What a field with different types becomes: a string of each value's text form, the "
             "narrowest type that holds every value exactly, or an error."},

    {"output", SETTING_SECTION, .is_required = true, .help = "Where results go."},
    {"output.topic", SETTING_TOPIC, JOB(output.topic), .is_required = true,
     .help = "The topic to write. It must exist, and cannot be an input."},
    {"output.subject", SETTING_TEXT, JOB(output.subject), .derived = "`TOPIC-value`",
     .help = "The subject under which the output schema is registered."},
    {"output.record_name", SETTING_FULL_NAME, JOB(output.record_name),
     .derived = "the published name, else the first input's",
     .help = "The output record's full name, such as `shop.Order`."},
    {"output.source_field", SETTING_FIELD_NAME, JOB(output.source_field),
     .help = "Adds a string field of this name, holding the name of the input topic."},
    {"output.where", SETTING_EXPRESSION, JOB(output.step.where),
     .help = "Keeps only the rows for which this is true, once all sides are joined. It reads "
             "fields by their output names."},
    {"output.compute", SETTING_EXPRESSIONS, JOB(output.step.compute),
     .help = "Top-level fields made from the whole row. Each replaces a field of its name, or else "
             "comes last."},
    {"output.key", SETTING_KEY, JOB(output.key), .derived = "the record's own",
     .help = "A new key, made from the whole row and `output.compute`'s results. One expression "
             "gives its text form. A map gives an Avro record, registered as `TOPIC-key`, whose "
             "schema never changes."},
    {"output.on_filtered", SETTING_WORD, JOB(output.on_filtered), WORDS("drop", "tombstone"),
     .fallback = "drop",
     .help = "What a keyed record gives if `where`, `output.where` or `on_miss: drop` removes it. "
             "With a tombstone, a row that stops qualifying leaves a compacted output. "
             "Under `emit: changes` it is always `tombstone`, and `drop` is refused."},
    {"output.drop", SETTING_PATHS, JOB_ARRAY(output.drops, output.drop_count),
     .help = "The fields to leave out once all sides are joined, by their output names."},

    {"dead_letter", SETTING_SECTION, .help = "Where bad records go."},
    {"dead_letter.topic", SETTING_TOPIC, JOB(dead_letter.topic),
     .help = "The topic for bad records. Without one, the first bad record stops the service."},
    {"dead_letter.max_consecutive", SETTING_QUANTITY, JOB(dead_letter.max_consecutive),
     RANGE(QUANTITY_COUNT, 0, INT64_MAX), .fallback = "1000",
     .help = "More bad records than this in a row, from one partition, stop the service."},

    {"merge", SETTING_SECTION, .use = SETTING_IN_MERGE, .help = "How inputs are merged."},
    {"merge.order", SETTING_WORD, JOB(merge.order), WORDS("arrival", "time"), .fallback = "arrival",
     .help = "Whether a replica takes records as they come, or always the earliest of its "
             "partitions by Kafka timestamp. `time` uses the `range` assignor."},

    {"append", SETTING_SECTION, .use = SETTING_IN_APPEND, .help = "How inputs are appended."},
    {"append.layout", SETTING_WORD, JOB(append.layout), WORDS("identical", "merge"),
     .fallback = "identical",
     .help = "Whether the inputs must have the same fields in the same order, or are reconciled as "
             "in a merge."},

    {"enrich", SETTING_SECTION, .use = SETTING_WITH_SIDES, .help = "How sides are joined."},
    {"enrich.stream", SETTING_STREAM, JOB(enrich.stream), .derived = "the first input",
     .use = SETTING_IN_ENRICH,
     .help = "The topic of the input to enrich. The other inputs are sides."},
    {"enrich.emit", SETTING_WORD, JOB(enrich.emit), WORDS("stream", "changes"),
     .fallback = "stream",
     .help = "With `changes` the output is a table that is kept up to date: each input is a table "
             "by record key, and a change on any side writes the affected rows again."},
    {"enrich.history", SETTING_QUANTITY, JOB(enrich.history_ms),
     RANGE(QUANTITY_DURATION, 0, 36500 * DAY_MS), .fallback = "1h",
     .help = "How far out of order records may be and still get the right event by `event_time`."},
    {"enrich.max_state", SETTING_QUANTITY, JOB(enrich.max_state_bytes),
     RANGE(QUANTITY_SIZE, 1, INT64_MAX), .fallback = "512MiB",
     .help = "The memory that all sides together may take, with the inputs under `emit: changes`. "
             "Past it the service commits and exits, unless they are in `state.dir`."},

    {"state", SETTING_SECTION, .use = SETTING_WITH_SIDES,
     .help = "Where the state of joins is kept."},
    {"state.dir", SETTING_TEXT, JOB(state.dir), .derived = "in memory",
     .help = "A folder for the state, one for each replica. It is a cache that outlives the "
             "process: a start reads only what the topics have gained, and `enrich.max_state` "
             "bounds only the memory."},

    {"http", SETTING_SECTION, .help = "The server for probes, metrics and status."},
    {"http.listen", SETTING_ADDRESS, .fallback = "0.0.0.0:8080",
     .help = "The address to listen on; an IPv6 host goes in brackets. Port 0 picks a free one."},

    {"log", SETTING_SECTION, .help = "Messages on standard error."},
    {"log.level", SETTING_WORD, JOB(log.level), .words = log_level_names, .fallback = "info",
     .help = "The least severe messages to write."},
    {"log.format", SETTING_WORD, JOB(log.format), .words = log_format_names, .fallback = "text",
     .help = "Lines for people, or JSON objects with `time`, `level` and `message`."},
};

const size_t setting_count = AW_COUNT_OF(settings);

const struct setting *setting_find(const char *path)
{
    for (size_t i = 0; i < setting_count; i++) {
        if (strcmp(settings[i].path, path) == 0)
            return &settings[i];
    }
    return NULL;
}

const char *setting_key(const struct setting *setting)
{
    const char *dot = strrchr(setting->path, '.');
    return dot != NULL ? dot + 1 : setting->path;
}

static bool is_child(const struct setting *parent, const struct setting *row)
{
    const char *key = setting_key(row);
    size_t length = key == row->path ? 0 : (size_t)(key - row->path) - 1;
    return strchr(key, '[') == NULL && strlen(parent->path) == length &&
           strncmp(parent->path, row->path, length) == 0;
}

const struct setting *setting_next_child(const struct setting *parent,
                                         const struct setting *previous)
{
    const struct setting *row = (previous != NULL ? previous : parent) + 1;
    for (; row < settings + setting_count; row++) {
        if (is_child(parent, row))
            return row;
    }
    return NULL;
}

const struct setting *setting_child(const struct setting *parent, const char *key)
{
    SETTING_EACH_CHILD (row, parent) {
        if (strcmp(setting_key(row), key) == 0)
            return row;
    }
    return NULL;
}

bool setting_holds_inputs(const struct setting *setting)
{
    return setting->form == SETTING_INPUTS || setting->form == SETTING_SIDES;
}

bool setting_is_list(const struct setting *setting)
{
    return setting_holds_inputs(setting) || setting->form == SETTING_SUBJECTS ||
           setting->form == SETTING_PATHS || setting->form == SETTING_MATCH_PATHS ||
           setting->form == SETTING_EXPRESSION_LIST;
}

bool setting_applies(const struct setting *setting, const struct job *job, size_t input)
{
    switch (setting->use) {
    case SETTING_IN_MERGE:
        return job->mode == JOB_MERGE;
    case SETTING_IN_APPEND:
        return job->mode == JOB_APPEND;
    case SETTING_IN_ENRICH:
        return job->mode == JOB_ENRICH;
    case SETTING_WITH_SIDES:
        return job_has_sides(job);
    case SETTING_ON_MERGED:
        return job->mode == JOB_MERGE && !job_is_side(job, input);
    case SETTING_ON_HEADS:
        return job_is_head(job, input);
    case SETTING_ON_SIDES:
        return job_is_side(job, input);
    case SETTING_ON_UNWRAPPED:
        return job->inputs[input].unwrap != JOB_UNWRAP_NONE;
    case SETTING_ON_UNWRAPPED_INPUTS:
        return job->inputs[input].unwrap != JOB_UNWRAP_NONE && !job_is_side(job, input);
    default:
        return true;
    }
}

bool setting_suits_sides(const struct setting *setting)
{
    return setting->use != SETTING_ON_MERGED && setting->use != SETTING_ON_HEADS &&
           setting->use != SETTING_ON_UNWRAPPED_INPUTS;
}

const char *setting_use_text(enum setting_use use)
{
    static const char *const texts[] = {
        [SETTING_IN_MERGE] = "`mode: merge`",
        [SETTING_IN_APPEND] = "`mode: append`",
        [SETTING_IN_ENRICH] = "`mode: enrich`",
        [SETTING_WITH_SIDES] = "`mode: enrich` or a job with `sides`",
        [SETTING_ON_MERGED] = "an input of `mode: merge`",
        [SETTING_ON_HEADS] = "an input of `mode: append` other than the last",
        [SETTING_ON_SIDES] = "a side",
        [SETTING_ON_UNWRAPPED] = "an input or a side with `unwrap`",
        [SETTING_ON_UNWRAPPED_INPUTS] = "an input with `unwrap` that is not a side",
    };
    return texts[use];
}
