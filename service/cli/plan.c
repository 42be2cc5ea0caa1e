#include "service/cli/plan.h"

#include <stdlib.h>

#include "service/base/text.h"
#include "service/catalog/verdict.h"
#include "service/catalog/written_keys.h"
#include "service/cli/commands.h"
#include "service/cli/pattern_topics.h"
#include "service/cli/plan_text.h"
#include "service/job/retention.h"
#include "service/kafka/topic_settings.h"
#include "service/runtime/boundaries.h"

struct planner {
    const struct job *job;
    struct registry *registry;
    struct aw_arena arena;
    struct pattern_topics matched;
    struct draft *draft;
    json_t *plan;
    int status; /* of the first failure */
};

/* A failure leaves the rest of the plan worth showing. */
static void add_failure(struct planner *planner, const struct aw_error *err)
{
    int status = log_failure(err);
    if (planner->status == EXIT_SUCCESS)
        planner->status = status;
    char *message = log_sanitize(err->message);
    json_array_append_new(json_object_get(planner->plan, "errors"), json_string(message));
    free(message);
}

static void add_warning(const struct planner *planner, const char *kind, const char *message)
{
    char *safe = log_sanitize(message);
    json_array_append_new(json_object_get(planner->plan, "warnings"),
                          json_pack("{s:s, s:n, s:s}", "kind", kind, "path", "message", safe));
    free(safe);
}

static const char *ask_verdict(struct planner *planner, const struct draft_part *part)
{
    static const char *const names[] = {
        [DRAFT_NEW] = "new",
        [DRAFT_UNCHANGED] = "unchanged",
        [DRAFT_ACCEPTED] = "accepted",
        [DRAFT_REFUSED] = "refused",
        [DRAFT_UNANSWERED] = "unanswered",
    };
    struct aw_error err = {0};
    enum draft_verdict verdict = draft_ask_verdict(part, planner->registry, &err);
    if (verdict == DRAFT_REFUSED || verdict == DRAFT_UNANSWERED)
        add_failure(planner, &err);
    return names[verdict];
}

static void add_part(struct planner *planner, const char *name, const struct draft *draft,
                     enum catalog_part which)
{
    const struct draft_part *part = &draft->parts[which];
    if (part->reconciled.output == NULL)
        return;
    json_t *described = json_pack(
        "{s:s, s:s, s:o}", "subject", part->subject, "verdict", ask_verdict(planner, part),
        "published_version",
        part->published_version > 0 ? json_integer(part->published_version) : json_null());
    json_t *explanation = draft_explain(draft, which);
    json_array_extend(json_object_get(planner->plan, "warnings"),
                      json_object_get(explanation, "warnings"));
    json_object_del(explanation, "warnings");
    json_object_update_new(described, explanation);
    json_object_set_new(described, "schema", aw_schema_to_json(part->reconciled.output));
    json_object_set_new(planner->plan, name, described);
}

/* The layout is demanded of a first start alone. With no `boundaries` from the broker to tell, an
 * output subject that is still empty marks one. */
static bool check_layout(const struct planner *planner, const json_t *boundaries,
                         struct aw_error *err)
{
    bool has_started = boundaries != NULL
                           ? json_is_true(json_object_get(boundaries, "stored"))
                           : planner->draft->parts[CATALOG_VALUE].published_version > 0;
    return has_started || draft_check_layout(planner->draft, planner->job, err);
}

static void add_boundaries(struct planner *planner)
{
    struct aw_error unanswered = {0};
    json_t *boundaries = boundaries_describe(planner->job, &unanswered);
    struct aw_error err = {0};
    if (!check_layout(planner, boundaries, &err))
        add_failure(planner, &err);
    if (boundaries != NULL)
        json_object_set_new(planner->plan, "boundaries", boundaries);
    else
        add_failure(planner, &unanswered);
}

static void add_retention_warnings(struct planner *planner)
{
    const struct draft *draft = planner->draft;
    size_t most = draft->input_count + 1;
    const struct job_input **inputs = aw_arena_allocate(&planner->arena, most, sizeof *inputs);
    const char **topics = aw_arena_allocate(&planner->arena, most, sizeof *topics);
    size_t count = 0;
    for (size_t i = 0; i < draft->input_count; i++) {
        if (retention_matters(planner->job, draft->inputs[i].settings)) {
            inputs[count] = draft->inputs[i].settings;
            topics[count++] = draft->inputs[i].name;
        }
    }
    if (job_reads_output(planner->job))
        topics[count++] = planner->job->output.topic;
    struct topic_settings *settings = aw_arena_allocate(&planner->arena, most, sizeof *settings);
    topic_settings_ask(planner->job, topics, count, settings);
    for (size_t i = 0; i < count; i++) {
        if (!settings[i].expires)
            continue;
        char *warning = retention_warning(inputs[i], topics[i]);
        add_warning(planner, "retention", warning);
        free(warning);
    }
}

static void add_draft(struct planner *planner)
{
    const struct draft *draft = planner->draft;
    if (planner->job->mode == JOB_APPEND)
        add_boundaries(planner);
    add_part(planner, "value", draft, CATALOG_VALUE);
    add_part(planner, "key", draft, CATALOG_KEY);
    for (size_t i = 0; i < draft->warnings.count; i++)
        add_warning(planner, draft->warnings.items[i].kind, draft->warnings.items[i].message);
    add_retention_warnings(planner);
}

static json_t *describe_patterns(const struct planner *planner)
{
    const struct job *job = planner->job;
    json_t *patterns = json_array();
    for (const struct job_input *input = job->inputs; input < job->inputs + job->input_count;
         input++) {
        if (input->pattern == NULL)
            continue;
        json_t *topics = json_array();
        for (size_t i = 0; i < planner->matched.count; i++) {
            if (job_pattern_for(job, planner->matched.names[i]) == input)
                json_array_append_new(topics, json_string(planner->matched.names[i]));
        }
        json_array_append_new(patterns, json_pack("{s:s, s:s, s:o}", "setting", input->setting,
                                                  "pattern", input->pattern, "topics", topics));
    }
    return patterns;
}

static void print_json(const json_t *json)
{
    (void)json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY);
    (void)putchar('\n');
}

static int print_plan(struct planner *planner, const struct aw_error *undrafted, bool as_json)
{
    planner->plan = json_pack("{s:b, s:[], s:[], s:n, s:n, s:n, s:o, s:o}", "ok", false, "errors",
                              "warnings", "value", "key", "boundaries", "patterns",
                              describe_patterns(planner), "settings", job_describe(planner->job));
    if (planner->draft != NULL)
        add_draft(planner);
    else
        add_failure(planner, undrafted);
    json_object_set_new(planner->plan, "ok", json_boolean(planner->status == EXIT_SUCCESS));
    if (as_json) {
        print_json(planner->plan);
    } else if (planner->draft != NULL) {
        struct aw_buffer text = {0};
        plan_write_text(planner->plan, &text);
        (void)fputs(aw_buffer_text(&text), stdout);
        aw_buffer_free(&text);
    }
    json_decref(planner->plan);
    return planner->status;
}

void plan_print_schema(const struct draft_part *part)
{
    json_t *schema = aw_schema_to_json(part->reconciled.output);
    print_json(schema);
    json_decref(schema);
}

static int print_schema(const struct planner *planner, struct aw_error *err)
{
    if (planner->draft == NULL || !check_layout(planner, NULL, err))
        return log_failure(err);
    plan_print_schema(&planner->draft->parts[CATALOG_VALUE]);
    return EXIT_SUCCESS;
}

static enum compaction ask_compaction(const struct job *job)
{
    if (!written_keys_depend_on_compaction(job))
        return COMPACTION_UNKNOWN;
    enum compaction compaction = topic_settings_ask_compaction(job);
    if (compaction == COMPACTION_UNKNOWN)
        log_write(LOG_LEVEL_INFO,
                  "the broker has not said whether %s is compacted, so the checks of a compacted "
                  "output's keys are left to `run`",
                  job->output.topic);
    return compaction;
}

static struct draft *make_draft(struct planner *planner, bool by_subjects, struct aw_error *err)
{
    const struct job *job = planner->job;
    struct pattern_topics *matched = &planner->matched;
    if (by_subjects)
        job = pattern_topics_of_registry(matched, job, planner->registry, &planner->arena, err);
    else if (!pattern_topics_of_broker(matched, job, &planner->arena, err))
        return NULL;
    if (job == NULL)
        return NULL;
    return draft_create(job, matched->names, matched->count,
                        by_subjects ? COMPACTION_UNKNOWN : ask_compaction(job), planner->registry,
                        err);
}

int command_plan(const struct job *job, const struct command_line *line)
{
    struct aw_error err = {0};
    struct planner planner = {.job = job, .registry = registry_connect(&job->registry)};
    planner.draft = make_draft(&planner, line->schema, &err);
    int status =
        line->schema ? print_schema(&planner, &err) : print_plan(&planner, &err, line->json);
    draft_destroy(planner.draft);
    aw_arena_free(&planner.arena);
    registry_destroy(planner.registry);
    return status;
}
