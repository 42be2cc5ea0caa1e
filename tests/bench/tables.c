/* Two tables that change: orders, the dataset's input, and customers, its side.
 *
 *   tables load DATASET.json     writes their first rows
 *   tables change DATASET.json   writes the changes, at a steady rate
 *   tables loaded DATASET.json   waits until the output is the left join of the first rows
 *   tables changed DATASET.json  the same after the changes
 *
 * The last two print how much the output holds. Each row and change follows from its number. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/avro/binary.h"
#include "lib/avro/framing.h"
#include "tests/bench/client.h"
#include "tests/bench/tool.h"

enum {
    CHANGES_PER_ORDER = 2,
    CHANGES_PER_SECOND = 100000,
    CHANGES_AT_ONCE = 1000,
    OF_A_CUSTOMER_ONE_IN = 10,
    DELETES_ONE_IN = 50,
    MOVES_ONE_IN = 10, /* an order, to another customer */
    DEFAULT_PATIENCE_MS = 90000,
};

struct row {
    uint64_t contents; /* the number that its other fields follow from */
    uint64_t customer; /* of an order */
    bool is_deleted;
};

struct table {
    const struct dataset_topic *topic;
    const struct shape *shape;
    struct row *rows;
    rd_kafka_topic_t *handle;
};

struct model {
    struct dataset dataset;
    struct table orders;
    struct table customers;
    struct aw_buffer fields;
    struct aw_buffer value;
};

static struct table first_rows(struct dataset *dataset, const struct dataset_topic *topic)
{
    struct row *rows = aw_arena_allocate(&dataset->arena, topic->count, sizeof *rows);
    for (uint64_t id = 0; id < topic->count; id++)
        rows[id] = (struct row){.contents = id, .customer = shape_scramble(id) % dataset->keys};
    return (struct table){.topic = topic, .shape = dataset_written(dataset, topic), .rows = rows};
}

/* Gives the table, and the id of the row that has changed. */
static struct table *apply_change(struct model *model, uint64_t change, uint64_t *id)
{
    uint64_t contents = model->dataset.total + change;
    uint64_t random = shape_scramble(contents);
    struct table *table = change % OF_A_CUSTOMER_ONE_IN == 0 ? &model->customers : &model->orders;
    *id = random % table->topic->count;
    struct row *row = &table->rows[*id];
    random = shape_scramble(random);
    row->contents = contents;
    row->is_deleted = !row->is_deleted && random % DELETES_ONE_IN == 0;
    if (random / DELETES_ONE_IN % MOVES_ONE_IN == 0)
        row->customer = shape_scramble(random) % model->dataset.keys;
    return table;
}

/* Both schemas start with their ids, which take the place of the made-up ones. */
static void append_row(struct model *model, const struct table *table, uint64_t id)
{
    const struct row *row = &table->rows[id];
    model->fields.size = 0;
    shape_write(table->shape, row->contents, &model->fields);
    struct aw_cursor rest = aw_cursor_over(aw_buffer_bytes(&model->fields));
    uint64_t ids[] = {id, row->customer};
    for (size_t i = 0; i < (table == &model->orders ? 2 : 1); i++) {
        int64_t made_up = 0;
        REQUIRE(aw_read_long(&rest, &made_up), "%s does not start with ids", table->topic->name);
        aw_write_long((int64_t)ids[i], &model->value);
    }
    aw_buffer_append(&model->value, rest.at, aw_cursor_left(&rest));
}

/* Absent for a deleted row. */
static struct aw_bytes framed_row(struct model *model, const struct table *table, uint64_t id,
                                  uint32_t schema_id)
{
    if (table->rows[id].is_deleted)
        return (struct aw_bytes){0};
    model->value.size = 0;
    aw_frame_write_prefix(schema_id, &model->value);
    append_row(model, table, id);
    return aw_buffer_bytes(&model->value);
}

static void send_row(struct model *model, rd_kafka_t *producer, const struct table *table,
                     uint64_t id)
{
    char text[KEY_ROOM];
    struct aw_bytes key = {(uint8_t *)text, dataset_key(id, text)};
    send_record(producer, table->handle, key, framed_row(model, table, id, table->topic->schema_id),
                0);
}

static void send_first_rows(struct model *model, rd_kafka_t *producer)
{
    for (uint64_t id = 0; id < model->customers.topic->count; id++)
        send_row(model, producer, &model->customers, id);
    for (uint64_t id = 0; id < model->orders.topic->count; id++)
        send_row(model, producer, &model->orders, id);
}

static void send_changes(struct model *model, rd_kafka_t *producer, uint64_t count)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    for (uint64_t change = 0; change < count; change++) {
        while (change % CHANGES_AT_ONCE == 0 &&
               seconds_on(CLOCK_MONOTONIC) < start + (double)change / CHANGES_PER_SECOND)
            usleep(2000);
        uint64_t id = 0;
        const struct table *table = apply_change(model, change, &id);
        send_row(model, producer, table, id);
    }
}

static void send_all(struct model *model, uint64_t changes)
{
    rd_kafka_t *producer = open_loader(&model->dataset);
    model->orders.handle = open_topic(producer, model->orders.topic->name);
    model->customers.handle = open_topic(producer, model->customers.topic->name);
    if (changes == 0)
        send_first_rows(model, producer);
    send_changes(model, producer, changes);
    finish_loading(producer);
    printf("{\"records\": %" PRIu64 "}\n", changes);
}

static bool is_joined_row(struct model *model, uint64_t id, struct aw_bytes value)
{
    if (framed_row(model, &model->orders, id, model->dataset.output.schema_id).data == NULL)
        return value.data == NULL;
    uint64_t customer = model->orders.rows[id].customer;
    bool has_customer = !model->customers.rows[customer].is_deleted;
    aw_write_long(has_customer, &model->value);
    if (has_customer)
        append_row(model, &model->customers, customer);
    return aw_bytes_equal(value, aw_buffer_bytes(&model->value));
}

static uint64_t size_of(const rd_kafka_message_t *message)
{
    uint64_t size = message->key_len + message->len;
    rd_kafka_headers_t *headers = NULL;
    const char *name = NULL;
    const void *value = NULL;
    size_t length = 0;
    (void)rd_kafka_message_headers(message, &headers);
    for (size_t i = 0;
         headers != NULL && !rd_kafka_header_get_all(headers, i, &name, &value, &length); i++)
        size += strlen(name) + length;
    return size;
}

/* Reads the output until it is at its end, and each key's last record is right. */
static void await_join(struct model *model)
{
    struct dataset *dataset = &model->dataset;
    const json_t *patience = json_object_get(dataset->json, "patience_ms");
    int patience_ms = patience != NULL ? (int)json_integer_value(patience) : DEFAULT_PATIENCE_MS;
    bool *is_wrong = aw_arena_allocate(&dataset->arena, dataset->total, sizeof *is_wrong);
    bool *at_end = aw_arena_allocate(&dataset->arena, (size_t)dataset->partitions, sizeof *at_end);
    int64_t wrong = 0;
    for (uint64_t id = 0; id < dataset->total; id++)
        wrong += is_wrong[id] = !model->orders.rows[id].is_deleted;
    rd_kafka_queue_t *queue = fetch_output(dataset);
    uint64_t records = 0;
    uint64_t bytes = 0;
    for (int32_t ends = 0; ends < dataset->partitions || wrong > 0;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, patience_ms);
        REQUIRE(message != NULL, "%" PRId64 " of %" PRIu64 " rows are wrong or missing", wrong,
                dataset->total);
        bool end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (!end) {
            REQUIRE(!message->err, "cannot read: %s", rd_kafka_message_errstr(message));
            uint64_t id = dataset_number(dataset, message);
            wrong -= is_wrong[id];
            wrong += is_wrong[id] =
                !is_joined_row(model, id, (struct aw_bytes){message->payload, message->len});
            records++;
            bytes += size_of(message);
        }
        ends += end - at_end[message->partition];
        at_end[message->partition] = end;
        rd_kafka_message_destroy(message);
    }
    printf("{\"output_records\": %" PRIu64 ", \"output_bytes\": %" PRIu64 "}\n", records, bytes);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3, "usage: %s load|change|loaded|changed DATASET.json", argv[0]);
    static struct model model;
    dataset_read(&model.dataset, argc - 1, argv + 1);
    model.orders = first_rows(&model.dataset, model.dataset.inputs);
    model.customers = first_rows(&model.dataset, &model.dataset.side);
    const char *verb = argv[1];
    uint64_t changes = strstr(verb, "change") != NULL ? CHANGES_PER_ORDER * model.dataset.total : 0;
    if (strcmp(verb, "load") == 0 || strcmp(verb, "change") == 0) {
        send_all(&model, changes);
        return EXIT_SUCCESS;
    }
    for (uint64_t change = 0, id = 0; change < changes; change++)
        apply_change(&model, change, &id);
    await_join(&model);
    return EXIT_SUCCESS;
}
