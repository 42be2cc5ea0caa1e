/* Which files belong to which input. */
#include "service/cli/samples.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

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

/* The subject's name less "-value", which for most is the topic's. */
static const char *stem_of(struct aw_arena *arena, const char *subject)
{
    const char *dash = strrchr(subject, '-');
    return dash != NULL && strcmp(dash, "-value") == 0
               ? aw_arena_copy_span(arena, subject, (size_t)(dash - subject))
               : subject;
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

static bool add_subject(struct samples *samples, const char *subject, bool required,
                        struct sample_schemas *schemas, struct aw_error *err)
{
    const char *stem = stem_of(&samples->arena, subject);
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

static struct sample_file find_records(struct samples *samples, const char *topic)
{
    for (size_t i = 0; i < samples->named_records.count; i++) {
        const char *path = assigned_to(samples->named_records.items[i], topic);
        if (path != NULL)
            return (struct sample_file){.path = path};
    }
    const char *name = aw_arena_printf(&samples->arena, "%s.jsonl", topic);
    for (size_t i = 0; i < samples->file_count; i++) {
        if (strcmp(basename(samples->files[i].path), name) == 0)
            return samples->files[i];
    }
    log_write(LOG_LEVEL_WARNING, "%s has no records\n  write %s/%s, or give --records %s=FILE",
              topic, samples->folder, name, topic);
    return (struct sample_file){0};
}

static bool load_topic(struct samples *samples, uint32_t index, int64_t now_ms,
                       struct aw_error *err)
{
    const struct job *job = samples->job;
    const struct job_input *input = &job->inputs[index];
    struct sample_topic *topic = &samples->topics[index];
    for (size_t i = 0; i < input->subject_count; i++) {
        if (!add_subject(samples, input->subjects[i], true, &topic->values, err))
            return false;
    }
    if (!add_subject(samples, aw_arena_printf(&samples->arena, "%s-key", input->topic),
                     job_needs_key_subject(job, index), &topic->keys, err))
        return false;
    topic->file = find_records(samples, input->topic);
    return topic->file.path == NULL || (read_text(&samples->arena, &topic->file, err) &&
                                        samples_encode(topic, index, now_ms, &samples->arena, err));
}

/* What a flag may name, ended by NULL. */
static const char **list_names(struct samples *samples, bool of_schemas)
{
    struct aw_arena *arena = &samples->arena;
    const struct job *job = samples->job;
    size_t room = 1;
    for (size_t i = 0; i < job->input_count; i++)
        room += 1 + job->inputs[i].subject_count;
    const char **names = aw_arena_allocate(arena, room, sizeof *names);
    const char **next = names;
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        for (size_t k = 0; of_schemas && k < input->subject_count; k++)
            *next++ = stem_of(arena, input->subjects[k]);
        *next++ = aw_arena_printf(arena, "%s%s", input->topic, of_schemas ? "-key" : "");
    }
    return names;
}

static bool check_flag(struct samples *samples, bool of_schemas, struct aw_error *err)
{
    const char *flag = of_schemas ? "--avsc" : "--records";
    struct flag_values values = of_schemas ? samples->named_schemas : samples->named_records;
    const char **names = list_names(samples, of_schemas);
    for (size_t i = 0; i < values.count; i++) {
        const char *equals = strchr(values.items[i], '=');
        if (equals == NULL)
            return AW_FAIL(err, AW_ERROR_USAGE, "%s takes TOPIC=FILE", flag);
        const char *name = aw_arena_copy_span(&samples->arena, values.items[i],
                                              (size_t)(equals - values.items[i]));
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
    size_t count = samples->job->input_count;
    samples->topics = aw_arena_allocate(&samples->arena, count, sizeof *samples->topics);
    int64_t now_ms = clock_wall_ms();
    bool ok = check_flag(samples, true, err) && check_flag(samples, false, err);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = load_topic(samples, i, now_ms, err);
    return ok;
}
