/* Which files belong to which input. */
#include "service/cli/samples.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "service/base/clock.h"
#include "service/base/text.h"

bool samples_list_folder(struct samples *samples, const char *folder, struct aw_error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return AW_FAIL(err, AW_ERROR_USAGE, "cannot list %s: %s", folder, strerror(errno));
    struct sample_file *files = aw_arena_allocate(&samples->arena, (size_t)count, sizeof *files);
    for (int i = 0; i < count; i++) {
        files[i].path = aw_arena_printf(&samples->arena, "%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    samples->folder = folder;
    samples->files = files;
    samples->file_count = (size_t)count;
    return true;
}

static bool read_text(struct aw_arena *arena, struct sample_file *file, struct aw_error *err)
{
    if (file->text.data != NULL)
        return true;
    bool is_piped = strcmp(file->path, "-") == 0;
    file->path = is_piped ? "standard input" : file->path;
    FILE *stream = is_piped ? stdin : fopen(file->path, "re");
    if (stream == NULL)
        return AW_FAIL(err, AW_ERROR_USAGE, "cannot read %s: %s", file->path, strerror(errno));
    char *read = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&read, &capacity, '\0', stream);
    int failure = ferror(stream) ? errno : 0;
    if (!is_piped)
        (void)fclose(stream);
    aw_arena_defer(arena, free, read);
    if (failure != 0)
        return AW_FAIL(err, AW_ERROR_USAGE, "cannot read %s: %s", file->path, strerror(failure));
    if (size > 0 && read[size - 1] == '\0') {
        return AW_FAIL(err, AW_ERROR_USAGE,
                       "%s holds a zero byte, as UTF-16 and binary files do\n  save it as UTF-8",
                       file->path);
    }
    file->text = aw_without_byte_order_mark(aw_bytes_of_text(size > 0 ? read : ""));
    return true;
}

static bool add_schema(struct samples *samples, const char *subject, struct sample_file file,
                       struct sample_schemas *schemas, struct aw_error *err)
{
    struct aw_arena *arena = &samples->arena;
    if (!read_text(arena, &file, err))
        return false;
    struct sample_schema schema = {.file_name = basename(file.path)};
    schema.type = aw_schema_parse(arena, file.text, NULL, err);
    const char *text = aw_arena_copy_span(arena, (const char *)file.text.data, file.text.size);
    if (schema.type == NULL ||
        registry_register(samples->registry, subject, text, &schema.id, err) != REGISTRY_OK) {
        aw_error_prefix(err, "%s", file.path);
        return false;
    }
    schemas->items = aw_arena_extend(arena, schemas->items, schemas->count, sizeof schema);
    schemas->items[schemas->count++] = schema;
    return true;
}

/* What follows "NAME=" in a flag's value, or NULL. */
static const char *assigned_to(const char *assignment, const char *name)
{
    size_t length = strlen(name);
    return strncmp(assignment, name, length) == 0 && assignment[length] == '='
               ? assignment + length + 1
               : NULL;
}

/* The text less `suffix`, or NULL if it does not end so. */
static char *without_suffix(struct aw_arena *arena, const char *text, const char *suffix)
{
    size_t length = strlen(text);
    if (length < strlen(suffix) || strcmp(text + length - strlen(suffix), suffix) != 0)
        return NULL;
    return aw_arena_copy_span(arena, text, length - strlen(suffix));
}

/* The subject's name less "-value", which for most is the topic's. */
static const char *stem_of(struct aw_arena *arena, const char *subject)
{
    const char *stem = without_suffix(arena, subject, "-value");
    return stem != NULL ? stem : subject;
}

/* Whether the file is STEM.avsc or, if `numbered`, STEM.vN.avsc. */
static bool is_schema_file(const char *path, const char *stem, bool numbered)
{
    const char *name = basename(path);
    if (strncmp(name, stem, strlen(stem)) != 0)
        return false;
    const char *rest = name + strlen(stem);
    size_t digits = strncmp(rest, ".v", 2) == 0 ? strspn(rest + 2, "0123456789") : 0;
    return (digits > 0) == numbered && strcmp(numbered ? rest + 2 + digits : rest, ".avsc") == 0;
}

static bool add_folder_schemas(struct samples *samples, const char *subject, const char *stem,
                               struct sample_schemas *schemas, struct aw_error *err)
{
    for (int numbered = 1; numbered >= 0; numbered--) {
        for (size_t i = 0; i < samples->file_count; i++) {
            if (is_schema_file(samples->files[i].path, stem, numbered) &&
                !add_schema(samples, subject, samples->files[i], schemas, err))
                return false;
        }
    }
    return true;
}

static bool add_subject(struct samples *samples, const char *subject, const char *stem,
                        bool required, struct sample_schemas *schemas, struct aw_error *err)
{
    size_t before = schemas->count;
    for (size_t i = 0; i < samples->named_schemas.count; i++) {
        const char *path = assigned_to(samples->named_schemas.items[i], stem);
        if (path != NULL &&
            !add_schema(samples, subject, (struct sample_file){.path = path}, schemas, err))
            return false;
    }
    if (schemas->count == before && !add_folder_schemas(samples, subject, stem, schemas, err))
        return false;
    if (schemas->count == before && stem != subject &&
        !add_folder_schemas(samples, subject, subject, schemas, err))
        return false;
    return schemas->count > before || !required ||
           AW_FAIL(err, AW_ERROR_SCHEMA,
                   "subject %s has no schema file\n  write %s/%s.avsc, or give --avsc %s=FILE",
                   subject, samples->folder, stem, stem);
}

static const struct sample_file *find_file(const struct samples *samples, const char *name)
{
    for (size_t i = 0; i < samples->file_count; i++) {
        if (strcmp(basename(samples->files[i].path), name) == 0)
            return &samples->files[i];
    }
    return NULL;
}

static struct sample_file find_records(struct samples *samples, const char *topic)
{
    for (size_t i = 0; i < samples->named_records.count; i++) {
        const char *path = assigned_to(samples->named_records.items[i], topic);
        if (path != NULL)
            return (struct sample_file){.path = path};
    }
    const char *name = aw_arena_printf(&samples->arena, "%s.jsonl", topic);
    const struct sample_file *file = find_file(samples, name);
    if (file != NULL)
        return *file;
    log_write(LOG_LEVEL_WARNING, "%s has no records\n  write %s/%s, or give --records %s=FILE",
              topic, samples->folder, name, topic);
    return (struct sample_file){0};
}

struct sample_topic *samples_find(const struct samples *samples, const char *name)
{
    for (size_t i = 0; i < samples->topic_count; i++) {
        if (strcmp(samples->topics[i].name, name) == 0)
            return &samples->topics[i];
    }
    return NULL;
}

/* What comes before "=" in a flag's value. */
static const char *assignee(struct aw_arena *arena, const char *assignment)
{
    return aw_arena_copy_span(arena, assignment, strcspn(assignment, "="));
}

static void offer_schema(struct samples *samples, const char *stem)
{
    struct aw_arena *arena = &samples->arena;
    if (without_suffix(arena, stem, "-key") == NULL)
        pattern_topics_offer_subject(&samples->matched, samples->job,
                                     aw_arena_printf(arena, "%s-value", stem_of(arena, stem)),
                                     arena);
}

static void offer_file(struct samples *samples, const char *name)
{
    const char *topic = without_suffix(&samples->arena, name, ".jsonl");
    if (topic != NULL)
        pattern_topics_offer(&samples->matched, samples->job, topic, &samples->arena);
    char *stem = without_suffix(&samples->arena, name, ".avsc");
    if (stem == NULL)
        return;
    /* `orders.v2` is a topic of its own if it has records, and else a version of `orders`. */
    char *dot = strrchr(stem, '.');
    if (dot != NULL &&
        find_file(samples, aw_arena_printf(&samples->arena, "%s.jsonl", stem)) == NULL &&
        is_schema_file(name, aw_arena_copy_span(&samples->arena, stem, (size_t)(dot - stem)), true))
        *dot = '\0';
    offer_schema(samples, stem);
}

/* For a pattern, a topic exists if it has records or a schema. */
static bool match_patterns(struct samples *samples, struct aw_error *err)
{
    struct aw_arena *arena = &samples->arena;
    for (size_t i = 0; i < samples->file_count; i++)
        offer_file(samples, basename(samples->files[i].path));
    for (size_t i = 0; i < samples->named_schemas.count; i++)
        offer_schema(samples, assignee(arena, samples->named_schemas.items[i]));
    for (size_t i = 0; i < samples->named_records.count; i++)
        pattern_topics_offer(&samples->matched, samples->job,
                             assignee(arena, samples->named_records.items[i]), arena);
    pattern_topics_sort(&samples->matched);
    const struct job_input *input = pattern_topics_find_unmatched(&samples->matched, samples->job);
    return input == NULL ||
           AW_FAIL(err, AW_ERROR_RUNTIME,
                   "%s: the pattern `%.200s` matches no topic that has samples\n"
                   "  write TOPIC.avsc and TOPIC.jsonl in %s; it must match all of TOPIC",
                   input->setting, input->pattern, samples->folder);
}

static void add_topic(struct samples *samples, const char *name)
{
    if (samples_find(samples, name) == NULL)
        AW_PUSH(&samples->arena, samples->topics, samples->topic_count,
                (struct sample_topic){.name = name});
}

static void list_topics(struct samples *samples)
{
    const struct job *job = samples->job;
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        if (input->topic != NULL)
            add_topic(samples, input->topic);
        for (size_t k = 0; input->pattern != NULL && k < samples->matched.count; k++) {
            if (job_pattern_for(job, samples->matched.names[k]) == input)
                add_topic(samples, samples->matched.names[k]);
        }
    }
}

/* What all the entries that read a topic ask of it. */
struct wanted {
    const char **subjects;
    size_t subject_count;
    bool needs_key;
    enum job_key_format key_format;
};

static struct wanted find_wanted(struct samples *samples, const char *topic)
{
    const struct job *job = samples->job;
    struct aw_arena *arena = &samples->arena;
    const struct job_input *pattern = job_pattern_for(job, topic);
    const char *usual = aw_arena_printf(arena, "%s-value", topic);
    struct wanted wanted = {0};
    struct aw_table seen = {0};
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        if (input != pattern && (input->topic == NULL || strcmp(input->topic, topic) != 0))
            continue;
        wanted.needs_key |= job_needs_key_subject(job, i);
        if (wanted.key_format == JOB_KEY_BYTES)
            wanted.key_format = input->key_format;
        for (size_t k = 0; k < MAX(input->subject_count, 1); k++) {
            const char *subject = input->subject_count > 0 ? input->subjects[k] : usual;
            if (aw_set_add(&seen, arena, aw_bytes_of_text(subject)))
                AW_PUSH(arena, wanted.subjects, wanted.subject_count, subject);
        }
    }
    return wanted;
}

static bool load_topic(struct samples *samples, uint32_t index, int64_t now_ms,
                       struct aw_error *err)
{
    struct sample_topic *topic = &samples->topics[index];
    struct wanted wanted = find_wanted(samples, topic->name);
    for (size_t i = 0; i < wanted.subject_count; i++) {
        const char *subject = wanted.subjects[i];
        if (!add_subject(samples, subject, stem_of(&samples->arena, subject), true, &topic->values,
                         err))
            return false;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): some entry reads each topic */
    const char *first = wanted.subjects[0];
    if (!add_subject(samples, registry_key_subject(&samples->arena, topic->name, first),
                     aw_arena_printf(&samples->arena, "%s-key", topic->name), wanted.needs_key,
                     &topic->keys, err))
        return false;
    topic->key_format = wanted.key_format;
    topic->file = find_records(samples, topic->name);
    return topic->file.path == NULL || (read_text(&samples->arena, &topic->file, err) &&
                                        samples_encode(topic, index, now_ms, &samples->arena, err));
}

/* What a flag may name, ended by NULL. */
static const char **list_names(struct samples *samples, bool of_schemas)
{
    struct aw_arena *arena = &samples->arena;
    const char **names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < samples->topic_count; i++) {
        const char *topic = samples->topics[i].name;
        struct wanted wanted = find_wanted(samples, topic);
        for (size_t k = 0; of_schemas && k < wanted.subject_count; k++)
            AW_PUSH(arena, names, count, stem_of(arena, wanted.subjects[k]));
        AW_PUSH(arena, names, count,
                aw_arena_printf(arena, "%s%s", topic, of_schemas ? "-key" : ""));
    }
    return aw_arena_extend(arena, names, count, sizeof *names);
}

static bool check_flag(struct samples *samples, bool of_schemas, struct aw_error *err)
{
    const char *flag = of_schemas ? "--avsc" : "--records";
    struct flag_values values = of_schemas ? samples->named_schemas : samples->named_records;
    const char **names = list_names(samples, of_schemas);
    for (size_t i = 0; i < values.count; i++) {
        if (strchr(values.items[i], '=') == NULL)
            return AW_FAIL(err, AW_ERROR_USAGE, "%s takes TOPIC=FILE", flag);
        const char *name = assignee(&samples->arena, values.items[i]);
        if (text_find_word(names, name) < 0) {
            aw_error_set(err, AW_ERROR_USAGE, "%s: the job reads no `%s`", flag, name);
            text_suggest(err, name, names);
            return false;
        }
        for (size_t k = 0; !of_schemas && k < i; k++) {
            if (assigned_to(values.items[k], name) != NULL)
                return AW_FAIL(err, AW_ERROR_USAGE, "%s names %s twice", flag, name);
        }
    }
    return true;
}

bool samples_load(struct samples *samples, struct aw_error *err)
{
    if (!match_patterns(samples, err))
        return false;
    list_topics(samples);
    int64_t now_ms = clock_wall_ms();
    bool ok = check_flag(samples, true, err) && check_flag(samples, false, err);
    for (uint32_t i = 0; ok && i < samples->topic_count; i++)
        ok = load_topic(samples, i, now_ms, err);
    return ok;
}
