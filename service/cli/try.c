/* `avroweld try`: the runtime and the catalog, with files for Kafka and the registry in memory. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "service/catalog/draft.h"
#include "service/cli/plan.h"
#include "service/cli/printer.h"
#include "service/cli/stage.h"
#include "service/runtime/runtime.h"

static bool print_schema(const struct samples *samples, struct aw_error *err)
{
    struct draft *draft = draft_create(samples->job, samples->matched.names, samples->matched.count,
                                       COMPACTION_OFF, samples->registry, err);
    bool ok = draft != NULL && draft_check_layout(draft, samples->job, err);
    if (ok)
        plan_print_schema(&draft->parts[CATALOG_VALUE]);
    draft_destroy(draft);
    return ok;
}

static bool run_job(struct stage *stage, struct aw_error *err)
{
    const struct samples *samples = stage->samples;
    void *stopped_by = NULL;
    struct runtime_setup setup = {
        .job = samples->job,
        .source = &stage->source,
        .sink = &stage->sink,
        .catalog = catalog_start(samples->job, samples->registry),
        .until_end = true,
        .stopped_by = &stopped_by,
    };
    bool finished = runtime_run(&setup, err);
    catalog_stop(setup.catalog);
    /* The runtime speaks of offsets, and the user's file has lines. */
    const struct sample_record *sample = stopped_by;
    if (!finished && sample != NULL)
        aw_error_prefix(err, "%s:%zu", samples->topics[sample->record.from.topic].file.path,
                        sample->line);
    return finished;
}

/* What came before a failure is printed too, as the service would have committed it. */
static bool print_results(struct samples *samples, enum destination destination, bool envelope,
                          struct aw_error *err)
{
    struct stage stage;
    stage_init(&stage, samples);
    struct aw_error failure = {0};
    bool finished = run_job(&stage, &failure);

    struct printer printer;
    printer_init(&printer, samples->job, samples->registry, destination, envelope);
    const struct stage_output *output = &stage.outputs[destination];
    bool printed = true;
    for (size_t i = 0; printed && i < output->count; i++)
        printed =
            printer_print(&printer, &output->records[i].record, output->records[i].headers, err);
    printer_free(&printer);
    (void)fflush(stdout);

    size_t dead_letters = stage.outputs[TO_DEAD_LETTERS].count;
    if (destination == TO_OUTPUT && dead_letters > 0)
        log_write(LOG_LEVEL_WARNING,
                  "%zu of the records became dead letters\n"
                  "  --dead-letters prints them",
                  dead_letters);
    if (!finished)
        *err = failure;
    return finished && printed;
}

int command_try(const struct job *job, const struct command_line *line)
{
    /* What the service tells of its progress is of no use here. */
    if (job->log.level == LOG_LEVEL_INFO)
        log_configure(LOG_LEVEL_WARNING, job->log.format);
    struct samples samples = {
        .job = job,
        .registry = registry_in_memory(),
        .named_schemas = line->avsc,
        .named_records = line->records,
    };
    const char *folder = line->samples != NULL
                             ? line->samples
                             : dirname(aw_arena_copy_text(&samples.arena, line->operand));
    enum destination destination = line->dead_letters ? TO_DEAD_LETTERS : TO_OUTPUT;
    struct aw_error err = {0};
    bool ok = printer_topic(job, destination, &err) != NULL &&
              samples_list_folder(&samples, folder, &err) && samples_load(&samples, &err) &&
              (line->schema ? print_schema(&samples, &err)
                            : print_results(&samples, destination, line->envelope, &err));
    aw_arena_free(&samples.arena);
    registry_destroy(samples.registry);
    return ok ? EXIT_SUCCESS : log_failure(&err);
}
