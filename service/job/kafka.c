#include "service/job/kafka.h"

#include <librdkafka/rdkafka.h>
#include <stdlib.h>
#include <strings.h>

#include "service/base/text.h"
#include "service/job/properties.h"

enum {
    MOST_IN_FLIGHT = 5, /* what a broker can put back in order */
};

struct kafka_reader {
    const struct job_reader *reader;
    struct aw_arena scratch;
    rd_kafka_conf_t *conf;
    struct aw_table nodes; /* by canonical name */
};

/* librdkafka lists its properties only as a Markdown table. */
static const char *const *list_property_names(struct aw_arena *arena)
{
    char *table = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&table, &size);
    if (stream == NULL)
        abort();
    rd_kafka_conf_properties_show(stream);
    (void)fclose(stream);
    const char **names = aw_arena_extend(arena, NULL, 0, sizeof *names);
    size_t count = 0;
    for (const char *line = table; line != NULL; line = strchr(line + 1, '\n')) {
        size_t length = strspn(line + 1, "abcdefghijklmnopqrstuvwxyz0123456789._");
        if (length == 0)
            continue;
        names[count++] = aw_arena_copy_span(arena, line + 1, length);
        names = aw_arena_extend(arena, names, count, sizeof *names);
    }
    free(table);
    return names;
}

/* As librdkafka understood it; empty if it cannot be read back. */
static char *effective(struct kafka_reader *kafka, const char *name)
{
    size_t size = 0;
    (void)rd_kafka_conf_get(kafka->conf, name, NULL, &size);
    char *value = aw_arena_allocate(&kafka->scratch, size + 1, 1);
    (void)rd_kafka_conf_get(kafka->conf, name, value, &size);
    return value;
}

/* librdkafka reads a number up to its first other character, so it would take `45s` for 45 ms. */
static bool check_number(struct kafka_reader *kafka, const struct node *node, const char *value)
{
    const char *understood = effective(kafka, property_canonical_name(node->key));
    if (*understood == '\0')
        understood = effective(kafka, node->key);
    char *end = NULL;
    double taken = strtod(understood, &end);
    if (*understood == '\0' || *end != '\0' || strcmp(understood, value) == 0)
        return true;
    double written = strtod(value, &end);
    bool is_word = end == value; /* which stands for a number */
    if (is_word || (written == taken && *end == '\0'))
        return true;
    return NODE_FAIL(node, kafka->reader->err,
                     "librdkafka would read `%.100s` as %s\n"
                     "  write a whole number, with no unit, separator or leading zero",
                     value, understood);
}

static bool set_property(struct kafka_reader *kafka, const struct node *node, const char *value)
{
    struct aw_error *err = kafka->reader->err;
    char problem[512] = "";
    rd_kafka_conf_res_t result =
        rd_kafka_conf_set(kafka->conf, node->key, value, problem, sizeof problem);
    if (result == RD_KAFKA_CONF_UNKNOWN) {
        aw_error_set(err, AW_ERROR_USAGE, "librdkafka %s has no such property",
                     rd_kafka_version_str());
        node_locate(node, err);
        text_suggest(err, node->key, list_property_names(&kafka->scratch));
        return false;
    }
    if (*value == '\0')
        return true;
    if (result == RD_KAFKA_CONF_OK)
        return check_number(kafka, node, value);
    if (property_secrecy(node->key) != SETTING_PUBLIC && strstr(problem, value) != NULL)
        return NODE_FAIL(node, err, "librdkafka refuses this value");
    return NODE_FAIL(node, err, "%s", problem);
}

static bool check_reserved(const struct reserved_property *reserved, const struct node *node,
                           const char *value, struct aw_error *err)
{
    for (const char *const *accepted = reserved->accepted; *accepted != NULL; accepted++) {
        if (strcasecmp(*accepted, value) == 0)
            return true;
    }
    if (reserved->accepted[0] == NULL)
        return NODE_FAIL(node, err, "a job cannot set this property: %s\n  remove it",
                         reserved->reason);
    return NODE_FAIL(node, err, "this property can only be `%s`: %s\n  remove it",
                     reserved->accepted[0], reserved->reason);
}

/* Empty for null; NULL after an error. Outside PEM text, a line break is a stray one. */
static const char *read_value(struct kafka_reader *kafka, const struct node *node)
{
    if (!node_is_given(node))
        return "";
    if (node->kind == NODE_TEXT)
        return strstr(node->key, ".pem") != NULL ? node->text : job_read_text(kafka->reader, node);
    if (node->kind == NODE_MAP && !job_expect_kind(kafka->reader, node, NODE_TEXT)) {
        aw_error_advise(kafka->reader->err,
                        "write a property's whole name as one key, as in `bootstrap.servers: ...`");
        return NULL;
    }
    struct aw_buffer joined = {0};
    size_t count = 0;
    for (; count < node->count; count++) {
        const char *item = job_read_text(kafka->reader, node->children[count]);
        if (item == NULL)
            break;
        aw_buffer_printf(&joined, "%s%s", count > 0 ? "," : "", item);
    }
    const char *value = aw_arena_copy_text(&kafka->scratch, aw_buffer_text(&joined));
    aw_buffer_free(&joined);
    return count == node->count ? value : NULL;
}

static bool read_property(struct kafka_reader *kafka, struct node *node)
{
    struct job *job = kafka->reader->job;
    struct aw_error *err = kafka->reader->err;
    const char *value = read_value(kafka, node);
    if (value == NULL)
        return false;
    if (property_secrecy(node->key) == SETTING_SECRET)
        log_hide_secret(value);
    const struct reserved_property *reserved = property_find_reserved(node->key);
    if (reserved != NULL)
        return *value == '\0' || check_reserved(reserved, node, value, err);

    struct aw_bytes name = aw_bytes_of_text(property_canonical_name(node->key));
    const struct node *other = aw_table_get(&kafka->nodes, name);
    if (other != NULL && *value != '\0')
        return NODE_FAIL(node, err, "this is another name for `%s`\n  keep one of the two",
                         other->key);
    if (!property_is_of_grant(node->key) && !set_property(kafka, node, value))
        return false;
    if (*value == '\0')
        return true;
    aw_table_put(&kafka->nodes, &kafka->scratch, name, node);
    const struct job_pair pair = {aw_arena_copy_text(&job->arena, node->key),
                                  aw_arena_copy_text(&job->arena, value)};
    AW_PUSH(&job->arena, job->kafka.items, job->kafka.count, pair);
    return true;
}

static const struct node *given(const struct kafka_reader *kafka, const char *name)
{
    return aw_table_get(&kafka->nodes, aw_bytes_of_text(name));
}

static long long number(struct kafka_reader *kafka, const char *name)
{
    return strtoll(effective(kafka, name), NULL, 10);
}

static bool check_assignors(struct kafka_reader *kafka)
{
    static const char *const eager[] = {"range", "roundrobin", NULL};
    static const char name[] = "partition.assignment.strategy";
    const struct node *node = given(kafka, name);
    char *rest = effective(kafka, name);
    for (char *word; node != NULL && (word = strtok_r(rest, ", ", &rest)) != NULL;) {
        if (text_find_word(eager, word) < 0)
            return NODE_FAIL(node, kafka->reader->err,
                             "`%.100s` is not an eager assignor, and each rebalance must revoke "
                             "all partitions\n  use `roundrobin` or `range`",
                             word);
    }
    return true;
}

static bool check_limits(struct kafka_reader *kafka)
{
    const struct job *job = kafka->reader->job;
    struct aw_error *err = kafka->reader->err;
    const struct node *node = given(kafka, "retries");
    if (node != NULL && number(kafka, "retries") == 0)
        return NODE_FAIL(node, err, "an idempotent producer must be able to retry\n  remove it");
    node = given(kafka, "max.in.flight");
    if (node != NULL && number(kafka, "max.in.flight") > MOST_IN_FLIGHT)
        return NODE_FAIL(node, err, "an idempotent producer keeps order for at most 5 requests");
    node = given(kafka, "transaction.timeout.ms");
    if (node != NULL && job->guarantee == JOB_EXACTLY_ONCE &&
        number(kafka, "transaction.timeout.ms") <= job->commit_interval_ms)
        return NODE_FAIL(node, err,
                         "every transaction would time out\n  make it longer than "
                         "commit_interval, which is %jd ms",
                         (intmax_t)job->commit_interval_ms);
    return true;
}

bool job_read_kafka(const struct job_reader *reader, const struct node *node)
{
    struct kafka_reader kafka = {.reader = reader, .conf = rd_kafka_conf_new()};
    bool ok = true;
    for (size_t i = 0; ok && i < node->count; i++)
        ok = read_property(&kafka, node->children[i]);
    if (ok && given(&kafka, "bootstrap.servers") == NULL)
        ok = NODE_FAIL(node, reader->err,
                       "`bootstrap.servers` is missing or empty\n  name a broker, as in "
                       "`bootstrap.servers: localhost:9092`");
    ok = ok && check_assignors(&kafka) && check_limits(&kafka);
    rd_kafka_conf_destroy(kafka.conf);
    aw_arena_free(&kafka.scratch);
    return ok;
}
