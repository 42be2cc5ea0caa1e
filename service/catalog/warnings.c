#include "service/catalog/warnings.h"

void warnings_add(struct warnings *warnings, struct aw_arena *arena, const char *kind,
                  const char *message)
{
    if (!aw_set_add(&warnings->messages, arena, aw_bytes_of_text(message)))
        return;
    warnings->items =
        aw_arena_extend(arena, warnings->items, warnings->count, sizeof *warnings->items);
    warnings->items[warnings->count++] = (struct warning){kind, message};
}

static void add_rules(struct warnings *warnings, const struct part_versions *part,
                      struct aw_arena *arena)
{
    for (size_t i = 0; i < part->subject_count; i++) {
        const struct subject_versions *subject = &part->subjects[i];
        for (size_t k = 0; k < subject->count; k++) {
            const char *rules = subject->versions[k].schema->rules;
            if (rules == NULL)
                continue;
            warnings_add(
                warnings, arena, "rule_set",
                aw_arena_printf(arena,
                                "subject %s has a rule set (%s), which is neither run nor carried "
                                "over: an encrypted field is copied as ciphertext\n"
                                "  `drop` such fields, or give the output's subject the same rules",
                                subject->name, rules));
        }
    }
}

void warnings_add_subjects(struct warnings *warnings, const struct versions *versions,
                           struct aw_arena *arena)
{
    for (size_t i = 0; i < versions->input_count; i++) {
        const struct input_versions *input = versions->inputs[i];
        add_rules(warnings, &input->parts[CATALOG_VALUE], arena);
        add_rules(warnings, &input->parts[CATALOG_KEY], arena);
        if (versions_is_awaited(input)) {
            warnings_add(
                warnings, arena, "subjects",
                aw_arena_printf(arena,
                                "topic %s matches %s.pattern, but the schema registry has no "
                                "subject %s yet; its records wait until it does",
                                input->topic.name, input->topic.settings->setting,
                                versions_missing_subject(input)));
        }
    }
}

static bool keys_meet(const struct job *job, const struct input_versions *input)
{
    const struct job_input *settings = input->topic.settings;
    if (settings->role != JOB_INPUT)
        return settings->match.kind == JOB_MATCH_KEY && settings->key_format == JOB_KEY_BYTES;
    return job_matches_by_key(job) ? settings->key_format == JOB_KEY_BYTES : !job_builds_keys(job);
}

void warnings_add_keys(struct warnings *warnings, const struct versions *versions,
                       struct aw_arena *arena)
{
    if (versions->job->keys == JOB_KEYS_AVRO || versions->input_count < 2)
        return;
    const char *first = NULL;
    uint32_t first_id = 0;
    bool joins = false;
    for (size_t i = 0; i < versions->input_count; i++) {
        const struct input_versions *input = versions->inputs[i];
        if (!keys_meet(versions->job, input))
            continue;
        const char *subject = registry_key_subject(arena, input->topic.name,
                                                   input->parts[CATALOG_VALUE].subjects[0].name);
        struct registry_version latest;
        struct aw_error ignored;
        enum registry_status status =
            registry_read_latest(versions->registry, subject, arena, &latest, &ignored);
        if (status == REGISTRY_UNAVAILABLE)
            return;
        if (status != REGISTRY_OK)
            continue;
        joins |= input->topic.settings->role != JOB_INPUT;
        if (first == NULL) {
            first = subject;
            first_id = latest.id;
        } else if (latest.id != first_id) {
            warnings_add(
                warnings, arena, "subjects",
                aw_arena_printf(arena,
                                "the key subjects %s and %s hold different schemas, so equal keys "
                                "differ as bytes and %s\n  set `keys: avro` to go by their values",
                                first, subject,
                                joins ? "never match" : "may go to different partitions"));
            return;
        }
    }
}
