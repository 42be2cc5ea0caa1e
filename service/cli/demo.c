/* `avroweld demo`: the real service, on librdkafka's embedded cluster and an example's data. */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/reconcile/explain.h"
#include "service/catalog/draft.h"
#include "service/cli/examples.h"
#include "service/cli/plan_text.h"
#include "service/cli/serve.h"
#include "service/cli/tail.h"
#include "service/kafka/client.h"

enum {
    DELIVERY_PATIENCE_MS = 30000,
};

struct demo {
    const struct command_line *line;
    struct samples samples;
    struct sample_file job_file;
    struct job *job;
    struct client host; /* owns the cluster */
    rd_kafka_mock_cluster_t *cluster;
};

static void print_heading(const char *title, const char *subject)
{
    bool bold = isatty(STDOUT_FILENO) && getenv("NO_COLOR") == NULL;
    printf("\n%s== %s%s%s\n", bold ? "\033[1m" : "", title, subject, bold ? "\033[0m" : "");
    (void)fflush(stdout);
}

static void print_text(struct aw_bytes text)
{
    (void)fwrite(text.data, 1, text.size, stdout);
    (void)fflush(stdout);
}

static bool start_cluster(struct demo *demo, struct aw_error *err)
{
    const struct job no_settings = {0};
    const struct client_recipe recipe = {.type = RD_KAFKA_PRODUCER};
    if (!client_open(&demo->host, &no_settings, &recipe, err))
        return false;
    demo->cluster = rd_kafka_mock_cluster_new(demo->host.handle, 1);
    return demo->cluster != NULL ||
           AW_FAIL(err, AW_ERROR_RUNTIME, "cannot start librdkafka's embedded cluster on loopback");
}

/* The user's overrides come after the defaults, but cannot lead away from the embedded cluster,
 * which has no transactions. */
static bool load_job(struct demo *demo, struct aw_error *err)
{
    struct aw_arena *arena = &demo->samples.arena;
    const struct job_override first[] = {{"http.listen=127.0.0.1:0", false}};
    const struct job_override last[] = {
        {aw_arena_printf(arena, "kafka={\"bootstrap.servers\":\"%s\"}",
                         rd_kafka_mock_cluster_bootstraps(demo->cluster)),
         true},
        {"registry={\"url\":\"http://memory\"}", true},
        {"guarantee=at_least_once", false},
    };
    size_t own = demo->line->override_count;
    size_t count = AW_COUNT_OF(first) + own + AW_COUNT_OF(last);
    struct job_override *all = aw_arena_allocate(arena, count, sizeof *all);
    memcpy(all, first, sizeof first);
    for (size_t i = 0; i < own; i++)
        all[AW_COUNT_OF(first) + i] = demo->line->overrides[i];
    memcpy(all + AW_COUNT_OF(first) + own, last, sizeof last);
    demo->job = job_parse(demo->job_file.text, demo->job_file.path, all, count, err);
    if (demo->job == NULL)
        return false;
    log_configure(demo->job->log.level, demo->job->log.format);
    demo->samples.job = demo->job;
    return true;
}

static void create_topic(const struct demo *demo, const char *name)
{
    if (name != NULL)
        (void)rd_kafka_mock_topic_create(demo->cluster, name, 1, 1);
}

static rd_kafka_resp_err_t produce(rd_kafka_t *producer, const struct sample_topic *topic)
{
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (size_t i = 0; i < topic->record_count && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++) {
        const struct record *record = &topic->records[i].record;
        code = rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(topic->name),
                                 RD_KAFKA_V_KEY(record->key.data, record->key.size),
                                 RD_KAFKA_V_VALUE((void *)record->value.data, record->value.size),
                                 RD_KAFKA_V_TIMESTAMP(record->timestamp_ms), RD_KAFKA_V_END);
    }
    return code;
}

static bool fill_topics(const struct demo *demo, struct aw_error *err)
{
    const struct job *job = demo->job;
    create_topic(demo, job->output.topic);
    create_topic(demo, job->dead_letter.topic);
    const struct samples *samples = &demo->samples;
    for (size_t i = 0; i < samples->topic_count; i++)
        create_topic(demo, samples->topics[i].name);
    struct client producer;
    const struct client_recipe recipe = {.type = RD_KAFKA_PRODUCER};
    if (!client_open(&producer, job, &recipe, err))
        return false;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (size_t i = 0; i < samples->topic_count && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++) {
        print_heading("Input topic ", samples->topics[i].name);
        print_text(samples->topics[i].file.text);
        code = produce(producer.handle, &samples->topics[i]);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = rd_kafka_flush(producer.handle, DELIVERY_PATIENCE_MS);
    client_close(&producer);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || client_fail(code, "write the sample records", err);
}

static bool show_schema(const struct demo *demo, struct aw_error *err)
{
    const struct pattern_topics *matched = &demo->samples.matched;
    struct draft *draft = draft_create(demo->job, matched->names, matched->count, COMPACTION_OFF,
                                       demo->samples.registry, err);
    if (draft == NULL)
        return false;
    json_t *explanation = aw_reconciled_explain(&draft->parts[CATALOG_VALUE].reconciled);
    struct aw_buffer table = {0};
    plan_write_fields(explanation, "Record", &table);
    print_heading("The output's schema, and where each field comes from", "");
    print_text(aw_buffer_bytes(&table));
    aw_buffer_free(&table);
    json_decref(explanation);
    draft_destroy(draft);
    return true;
}

static bool show_output(const struct demo *demo, struct aw_error *err)
{
    print_heading("Output topic ", demo->job->output.topic);
    struct printer printer;
    printer_init(&printer, demo->job, demo->samples.registry, TO_OUTPUT, false);
    bool ok = tail_topic(&printer, false, err);
    printer_free(&printer);
    return ok;
}

static bool perform(struct demo *demo, struct aw_error *err)
{
    if (!start_cluster(demo, err) || !load_job(demo, err) || !samples_load(&demo->samples, err))
        return false;
    print_heading("The job, ", demo->job_file.path);
    print_text(demo->job_file.text);
    if (!fill_topics(demo, err) || !show_schema(demo, err))
        return false;
    print_heading("The service, on an embedded Kafka cluster and a registry in memory", "");
    if (!serve_job(demo->job, demo->samples.registry, true, err) || !show_output(demo, err))
        return false;
    printf("\nThere is a demo of each mode: avroweld demo merge, append or enrich.\n"
           "To see a merge joined to other topics, run: avroweld demo sides\n"
           "To see Debezium's change events become rows, run: avroweld demo cdc\n"
           "To see a join of three tables kept up to date, run: avroweld demo changes\n"
           "To change this one, edit its files and run: avroweld try %s\n",
           demo->job_file.path);
    return true;
}

int command_demo(const struct job *job, const struct command_line *line)
{
    (void)job;
    struct demo demo = {.line = line, .samples.registry = registry_in_memory()};
    demo.job_file = examples_list(&demo.samples, line->operand != NULL ? line->operand : "merge");
    struct aw_error err = {0};
    bool ok = perform(&demo, &err);
    if (demo.cluster != NULL)
        rd_kafka_mock_cluster_destroy(demo.cluster);
    client_close(&demo.host);
    job_destroy(demo.job);
    registry_destroy(demo.samples.registry);
    aw_arena_free(&demo.samples.arena);
    return ok ? EXIT_SUCCESS : log_failure(&err);
}
