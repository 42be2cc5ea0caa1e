#include "service/catalog/versions.h"

static void name_subjects(struct aw_arena *arena, struct part_versions *part,
                          const char *const *names, size_t count)
{
    part->subjects = aw_arena_allocate(arena, count, sizeof *part->subjects);
    part->subject_count = count;
    for (size_t i = 0; i < count; i++)
        part->subjects[i].name = names[i];
}

static struct input_versions *create_input(struct versions *versions, struct catalog_topic topic)
{
    const struct job *job = versions->job;
    struct aw_arena *arena = &versions->arena;
    struct input_versions *input = aw_arena_allocate(arena, 1, sizeof *input);
    input->topic = (struct catalog_topic){topic.settings, aw_arena_copy_text(arena, topic.name)};
    struct part_versions *value = &input->parts[CATALOG_VALUE];
    if (topic.settings->subject_count > 0) {
        name_subjects(arena, value, topic.settings->subjects, topic.settings->subject_count);
    } else {
        const char *subject = aw_arena_printf(arena, "%s-value", topic.name);
        name_subjects(arena, value, &subject, 1);
    }
    if (topic.settings->key_format == JOB_KEY_AVRO) {
        const char *subject = registry_key_subject(arena, topic.name, value->subjects[0].name);
        name_subjects(arena, &input->parts[CATALOG_KEY], &subject, 1);
        input->parts[CATALOG_KEY].optional =
            !job_needs_key_subject(job, (size_t)(topic.settings - job->inputs));
    }
    return input;
}

static int compare_topics(struct catalog_topic a, struct catalog_topic b)
{
    return a.settings != b.settings ? (int)(a.settings - b.settings) : strcmp(a.name, b.name);
}

struct input_versions *versions_input(struct versions *versions, struct catalog_topic topic)
{
    size_t at = 0;
    while (at < versions->input_count && compare_topics(versions->inputs[at]->topic, topic) < 0)
        at++;
    if (at < versions->input_count && compare_topics(versions->inputs[at]->topic, topic) == 0)
        return versions->inputs[at];
    versions->inputs = aw_arena_extend(&versions->arena, versions->inputs, versions->input_count,
                                       sizeof *versions->inputs);
    for (size_t i = versions->input_count++; i > at; i--)
        versions->inputs[i] = versions->inputs[i - 1];
    versions->inputs[at] = create_input(versions, topic);
    return versions->inputs[at];
}

void versions_init(struct versions *versions, const struct job *job, struct registry *registry)
{
    *versions = (struct versions){.job = job, .registry = registry};
    for (size_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].topic != NULL)
            versions_input(versions, (struct catalog_topic){&job->inputs[i], job->inputs[i].topic});
    }
}

void versions_free(struct versions *versions)
{
    aw_arena_free(&versions->arena);
}

const char *versions_missing_subject(const struct input_versions *input)
{
    for (size_t which = 0; which < CATALOG_PART_COUNT; which++) {
        const struct part_versions *part = &input->parts[which];
        for (size_t i = 0; !part->optional && i < part->subject_count; i++) {
            if (part->subjects[i].count == 0)
                return part->subjects[i].name;
        }
    }
    return NULL;
}

bool versions_suffice(const struct versions *versions, struct aw_error *err)
{
    for (size_t i = 0; i < versions->input_count; i++) {
        const struct input_versions *input = versions->inputs[i];
        if (input->topic.settings->role == JOB_INPUT && versions_missing_subject(input) == NULL)
            return true;
    }
    return AW_FAIL(err, AW_ERROR_SCHEMA,
                   "no topic that matches %s.pattern has its subjects in the schema registry yet\n"
                   "  register a topic's schema, or check the pattern",
                   versions->job->inputs[0].setting);
}

static bool holds(const struct part_versions *part, const struct registry_schema *schema)
{
    return aw_table_get(&part->schemas, AW_BYTES_OF(schema)) != NULL;
}

static struct registry_version *find_namesake(const struct subject_versions *subject,
                                              const struct registry_schema *schema)
{
    for (size_t i = 0; i < subject->count; i++) {
        if (subject->versions[i].version == 0 && subject->versions[i].schema == schema)
            return &subject->versions[i];
    }
    return NULL;
}

static void add(struct versions *versions, struct part_versions *part,
                struct subject_versions *subject, const struct registry_version *version)
{
    struct aw_arena *arena = &versions->arena;
    struct registry_version *namesake =
        holds(part, version->schema) ? find_namesake(subject, version->schema) : NULL;
    if (namesake != NULL) {
        *namesake = *version;
        versions->namesake_count--;
    } else {
        subject->versions =
            aw_arena_extend(arena, subject->versions, subject->count, sizeof *subject->versions);
        subject->versions[subject->count++] = *version;
    }
    versions->size++;
    versions->namesake_count += version->version == 0;
    aw_table_put(&part->schemas, arena, AW_BYTES_OF(version->schema), subject);
    const char *name = version->schema->type->name;
    if (name != NULL && aw_table_get(&part->names, aw_bytes_of_text(name)) == NULL)
        aw_table_put(&part->names, arena, aw_bytes_of_text(name), subject);
}

static bool take_listing(struct versions *versions, struct part_versions *part,
                         struct subject_versions *subject, const struct registry_subject *listing,
                         struct aw_error *err)
{
    /* An older version may be unusable, as when a topic has moved from Protobuf to Avro. */
    const struct registry_version *latest = &listing->versions[listing->count - 1];
    if (latest->schema->type == NULL) {
        return AW_FAIL(err, AW_ERROR_SCHEMA, "version %d of subject %s cannot be used: %s",
                       latest->version, subject->name, latest->schema->problem);
    }
    for (size_t i = 0; i < listing->count; i++) {
        const struct registry_version *version = &listing->versions[i];
        struct aw_bytes number = AW_BYTES_OF(version->version);
        if (version->schema->type == NULL || aw_table_get(&subject->by_number, number) != NULL)
            continue;
        aw_table_put(&subject->by_number, &versions->arena, number, subject);
        add(versions, part, subject, version);
    }
    return true;
}

static bool refuse_missing(const struct input_versions *input, enum catalog_part which,
                           const char *subject, struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_SCHEMA, "the schema registry has no subject %s", subject);
    if (which == CATALOG_VALUE) {
        aw_error_advise(err, "register the schema of %s, or set %s.subjects", input->topic.name,
                        input->topic.settings->setting);
    } else {
        aw_error_advise(
            err,
            "register the schema of the keys of %s, or set `keys: bytes` or another %s.key_format",
            input->topic.name, input->topic.settings->setting);
    }
    return false;
}

/* The subjects fetched in one pass, so that inputs which share one ask for it once. */
struct listings {
    struct aw_arena arena;
    struct aw_table by_subject;
};

/* It is empty if the registry has no such subject, and NULL on failure. */
static const struct registry_subject *list_subject(struct registry *registry,
                                                   struct listings *listings, const char *name,
                                                   struct aw_error *err)
{
    struct registry_subject *listing = aw_named_get(&listings->by_subject, name);
    if (listing != NULL)
        return listing;
    listing = aw_arena_allocate(&listings->arena, 1, sizeof *listing);
    enum registry_status status =
        registry_read_subject(registry, name, &listings->arena, listing, err);
    if (status != REGISTRY_OK && status != REGISTRY_ABSENT)
        return NULL;
    aw_named_put(&listings->by_subject, &listings->arena, name, listing);
    return listing;
}

static bool read_part(struct versions *versions, struct listings *listings,
                      struct input_versions *input, enum catalog_part which, struct aw_error *err)
{
    struct part_versions *part = &input->parts[which];
    bool required = !part->optional && input->topic.settings->pattern == NULL;
    for (size_t i = 0; i < part->subject_count; i++) {
        struct subject_versions *subject = &part->subjects[i];
        const struct registry_subject *listing =
            list_subject(versions->registry, listings, subject->name, err);
        if (listing == NULL)
            return false;
        struct registry_subject own = *listing;
        if (own.count > 0 && input->topic.settings->framing == AW_FRAMING_APICURIO &&
            registry_use_global_ids(versions->registry, subject->name, &listings->arena, &own,
                                    err) != REGISTRY_OK)
            return false;
        if (own.count > 0 && !take_listing(versions, part, subject, &own, err))
            return false;
        if (subject->count == 0 && required)
            return refuse_missing(input, which, subject->name, err);
    }
    return true;
}

bool versions_read(struct versions *versions, struct input_versions *input, enum catalog_part which,
                   struct aw_error *err)
{
    struct listings listings = {0};
    bool ok = read_part(versions, &listings, input, which, err);
    aw_arena_free(&listings.arena);
    return ok;
}

static bool read_inputs(struct versions *versions, bool (*wanted)(const struct input_versions *),
                        struct aw_error *err)
{
    struct listings listings = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < versions->input_count; i++) {
        struct input_versions *input = versions->inputs[i];
        ok = !wanted(input) || (read_part(versions, &listings, input, CATALOG_VALUE, err) &&
                                read_part(versions, &listings, input, CATALOG_KEY, err));
    }
    aw_arena_free(&listings.arena);
    return ok;
}

static bool is_open(const struct input_versions *input)
{
    return !input->closed;
}

static bool is_usable(const struct input_versions *input)
{
    return !input->closed && versions_missing_subject(input) == NULL;
}

bool versions_is_awaited(const struct input_versions *input)
{
    return !input->closed && versions_missing_subject(input) != NULL;
}

bool versions_read_all(struct versions *versions, struct aw_error *err)
{
    return read_inputs(versions, is_open, err);
}

bool versions_read_usable(struct versions *versions, struct aw_error *err)
{
    return read_inputs(versions, is_usable, err);
}

bool versions_read_awaited(struct versions *versions, struct aw_error *err)
{
    return read_inputs(versions, versions_is_awaited, err);
}

/* Finds what a listing leaves out: a soft-deleted version. */
static bool admit_by_content(struct versions *versions, struct part_versions *part,
                             const struct registry_schema *schema, struct aw_error *err)
{
    for (size_t i = 0; i < part->subject_count; i++) {
        struct registry_version version = {.schema = schema};
        enum registry_status status = registry_locate(versions->registry, part->subjects[i].name,
                                                      schema, &version.version, err);
        if (status == REGISTRY_OK)
            add(versions, part, &part->subjects[i], &version);
        if (status != REGISTRY_ABSENT)
            return status == REGISTRY_OK;
    }
    aw_error_set(err, AW_ERROR_FOREIGN_SCHEMA,
                 "it is %.200s, which is not in subject %s%s, nor has the name of a schema that is",
                 schema->type->name != NULL ? schema->type->name : "an unnamed type",
                 part->subjects[0].name, part->subject_count > 1 ? " or the input's others" : "");
    return false;
}

bool versions_admit(struct versions *versions, struct input_versions *input,
                    enum catalog_part which, const struct registry_schema *schema,
                    struct aw_error *err)
{
    struct part_versions *part = &input->parts[which];
    if (!holds(part, schema) && !versions_read(versions, input, which, err))
        return false;
    if (holds(part, schema))
        return true;
    if (schema->type == NULL)
        return AW_FAIL(err, AW_ERROR_FOREIGN_SCHEMA, "%s", schema->problem);
    const char *name = schema->type->name;
    struct subject_versions *subject =
        name != NULL ? aw_table_get(&part->names, aw_bytes_of_text(name)) : NULL;
    if (subject == NULL)
        return admit_by_content(versions, part, schema, err);
    add(versions, part, subject, &(struct registry_version){.schema = schema});
    return true;
}
