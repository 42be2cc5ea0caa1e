#include "lib/reconcile/properties.h"

#include "lib/reconcile/provenance.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

#define TAGS "confluent:tags"
#define WIDTH "connect.type"
#define PARAMETERS "connect.parameters"
#define DEFAULT "connect.default"

/* Parameters that bound the values, and so hold only if they hold for every source. */
static const char *const bounds[] = {
    "length",
    "__debezium.source.column.type",
    "__debezium.source.column.length",
    "__debezium.source.column.scale",
};

/* Java's readers make each value one of this class, and fail on one that is not. */
static const char *const java_classes[] = {"java-class", "java-key-class", "java-element-class"};

/* What some schemas say of a type on its field. */
static const char *const labels[] = {
    "logicalType", "precision", "scale", "connect.name", "connect.version", WIDTH, PARAMETERS,
};

struct settler {
    struct aw_arena *arena;
    struct aw_arena scratch;
    struct aw_table settled; /* records */
    bool is_key;
};

/* Distinct texts, in order of first appearance. */
struct pool {
    struct aw_table seen;
    struct aw_bytes *items;
    size_t count;
};

/* Where the values of one form come from. */
struct sources {
    const struct aw_type **types;
    size_t count;
    struct pool tags;
    const json_t *harmless_default;
    bool has_other_record; /* than Debezium's decimal */
};

static void pool_add(struct settler *settler, struct pool *pool, struct aw_bytes text)
{
    if (aw_set_add(&pool->seen, &settler->scratch, text))
        AW_PUSH(&settler->scratch, pool->items, pool->count, text);
}

static void pool_tags(struct settler *settler, struct pool *tags, const json_t *properties)
{
    const json_t *list = json_object_get(properties, TAGS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *tag = json_string_value(json_array_get(list, i));
        if (tag != NULL)
            pool_add(settler, tags, aw_bytes_of_text(tag));
    }
}

static void pool_field_tags(struct settler *settler, struct pool *tags, const struct shape *shape)
{
    for (size_t i = 0; i < shape->member_count; i++) {
        if (shape->members[i].field != NULL)
            pool_tags(settler, tags, shape->members[i].field->properties);
    }
}

/* What is personal stays so after a cast, and inside a record's text. */
static void pool_tags_inside(struct settler *settler, struct pool *tags, const struct shape *shape,
                             struct aw_table *met)
{
    shape = shape->uncast != NULL ? shape->uncast : shape;
    for (size_t i = 0; i < shape->variant_count; i++) {
        const struct variant *variant = shape->variants[i];
        if (variant->strand_count > 0 && !aw_set_add(met, &settler->scratch, AW_BYTES_OF(variant)))
            continue;
        for (size_t j = 0; j < variant->version_count; j++)
            pool_tags(settler, tags, variant->versions[j]->properties);
        if (variant->element != NULL)
            pool_tags_inside(settler, tags, variant->element, met);
        for (size_t j = 0; j < variant->strand_count; j++) {
            pool_field_tags(settler, tags, variant->strands[j].shape);
            pool_tags_inside(settler, tags, variant->strands[j].shape, met);
        }
    }
}

static void set_tags(json_t *properties, const struct pool *tags)
{
    if (tags->count == 0)
        return;
    json_t *list = json_array();
    for (size_t i = 0; i < tags->count; i++)
        json_array_append_new(list, json_string((const char *)tags->items[i].data));
    json_object_set_new(properties, TAGS, list);
}

static void add_source(struct settler *settler, struct sources *sources, const struct aw_type *type)
{
    if (sources->count == 0 || sources->types[sources->count - 1] != type)
        AW_PUSH(&settler->scratch, sources->types, sources->count, type);
    pool_tags(settler, &sources->tags, type->properties);
}

/* The records that the output already holds count too. */
static void add_published(struct settler *settler, const struct slot *slot, struct sources *sources)
{
    if (slot->published == NULL)
        return;
    struct aw_table by_name = {0};
    for (size_t i = 0; i < aw_branch_count(slot->published); i++) {
        const struct aw_type *branch = aw_branch_at(slot->published, i);
        if (branch->properties != NULL || branch->kind == AW_INT)
            aw_named_put(&by_name, &settler->scratch, aw_type_branch_name(branch), branch);
    }
    for (size_t i = 0; i < slot->form_count; i++) {
        const struct aw_type *type = &slot->forms[i]->type;
        const struct aw_type *branch = aw_named_get(&by_name, aw_type_branch_name(type));
        /* It fills no null, and a new version of a key would move each row to a new partition. */
        if (branch != NULL && settler->is_key && !slot->nullable)
            sources[i].harmless_default = json_object_get(branch->properties, DEFAULT);
        if (branch != NULL)
            add_source(settler, &sources[i], branch);
        else if (slot->forms[i]->name_is_published)
            pool_tags(settler, &sources[i].tags, type->properties);
    }
}

static void add_shape(struct settler *settler, const struct slot *slot, const struct shape *shape,
                      struct sources *all)
{
    for (size_t i = 0; i < shape->variant_count; i++) {
        const struct variant *variant = shape->variants[i];
        const struct form **entry = aw_table_get(&slot->form_of, AW_BYTES_OF(variant));
        size_t index = entry != NULL ? (size_t)(entry - slot->forms) : 0;
        struct sources *sources = &all[index];
        for (size_t j = 0; j < variant->version_count; j++)
            add_source(settler, sources, variant->versions[j]);
        sources->has_other_record |= !aw_variant_is_scalar(variant);
        bool is_text =
            aw_type_is_leaf(&slot->forms[index]->type) && !aw_type_is_leaf(variant->type);
        if (shape->uncast != NULL || is_text)
            pool_tags_inside(settler, &sources->tags, shape, &(struct aw_table){0});
    }
}

static void settle_width(json_t *properties, const struct aw_type *type, struct sources sources)
{
    const char *widest = json_string_value(json_object_get(properties, WIDTH));
    if (!aw_same_name(widest, "int8") && !aw_same_name(widest, "int16"))
        return;
    for (size_t i = 0; widest != NULL && i < sources.count; i++) {
        const char *width = json_string_value(json_object_get(sources.types[i]->properties, WIDTH));
        if (!aw_same_name(width, "int8"))
            widest = aw_same_name(width, "int16") ? width : NULL;
    }
    if (widest != NULL && type->kind == AW_INT)
        json_object_set_new(properties, WIDTH, json_string(widest));
    else
        json_object_del(properties, WIDTH);
}

static const json_t *parameter(const json_t *properties, const char *name)
{
    return json_object_get(json_object_get(properties, PARAMETERS), name);
}

/* A comma inside one of the values has a backslash before it. */
static void pool_allowed(struct settler *settler, struct pool *pool, const char *list)
{
    for (const char *start = list, *at = list; *list != '\0'; at++) {
        if (*at != '\0' && (*at != ',' || (at > list && at[-1] == '\\')))
            continue;
        pool_add(settler, pool, (struct aw_bytes){(const uint8_t *)start, (size_t)(at - start)});
        if (*at == '\0')
            return;
        start = at + 1;
    }
}

/* NULL if some source allows anything. */
static json_t *all_allowed(struct settler *settler, struct sources sources)
{
    struct pool pool = {0};
    for (size_t i = 0; i < sources.count; i++) {
        const char *list = json_string_value(parameter(sources.types[i]->properties, "allowed"));
        if (list == NULL)
            return NULL;
        pool_allowed(settler, &pool, list);
    }
    struct aw_buffer text = {0};
    for (size_t i = 0; i < pool.count; i++) {
        aw_buffer_append_text(&text, i > 0 ? "," : "");
        aw_buffer_append(&text, pool.items[i].data, pool.items[i].size);
    }
    json_t *allowed = json_string(aw_buffer_text(&text));
    aw_buffer_free(&text);
    return allowed;
}

/* NULL takes it away. The old object is shared with an input's schema. */
static void replace_parameter(json_t *properties, const char *name, json_t *value)
{
    json_t *parameters = json_copy(json_object_get(properties, PARAMETERS));
    if (value != NULL)
        json_object_set_new(parameters, name, value);
    else
        json_object_del(parameters, name);
    json_object_set_new(properties, PARAMETERS, parameters);
    if (json_object_size(parameters) == 0)
        json_object_del(properties, PARAMETERS);
}

static void settle_parameters(struct settler *settler, json_t *properties, struct sources sources)
{
    if (parameter(properties, "allowed") != NULL && sources.count > 1)
        replace_parameter(properties, "allowed", all_allowed(settler, sources));
    for (size_t i = 0; i < AW_COUNT_OF(bounds); i++) {
        const json_t *bound = parameter(properties, bounds[i]);
        bool holds = true;
        for (size_t j = 0; bound != NULL && j < sources.count; j++)
            holds &= json_equal(bound, parameter(sources.types[j]->properties, bounds[i])) != 0;
        if (!holds)
            replace_parameter(properties, bounds[i], NULL);
    }
}

static void settle_java_classes(json_t *properties, struct sources sources)
{
    for (size_t i = 0; i < AW_COUNT_OF(java_classes); i++) {
        for (size_t j = 0; j < sources.count; j++) {
            if (!json_equal(json_object_get(properties, java_classes[i]),
                            json_object_get(sources.types[j]->properties, java_classes[i])))
                json_object_del(properties, java_classes[i]);
        }
    }
}

static void settle_type(struct settler *settler, struct aw_type *type, struct sources sources)
{
    if (type->properties == NULL && sources.tags.count == 0)
        return;
    json_t *properties = aw_properties_copy(settler->arena, type->properties);
    if (!json_equal(json_object_get(properties, DEFAULT), sources.harmless_default))
        json_object_del(properties, DEFAULT);
    settle_width(properties, type, sources);
    settle_parameters(settler, properties, sources);
    settle_java_classes(properties, sources);
    set_tags(properties, &sources.tags);
    if (type->kind == AW_RECORD && type->label != NULL && sources.has_other_record) {
        json_object_del(properties, "connect.name");
        json_object_del(properties, "connect.version");
    }
    type->properties = properties;
}

static bool is_converted(const struct slot *slot)
{
    for (size_t i = 0; i < slot->shape_count; i++) {
        if (slot->shapes[i]->uncast != NULL)
            return true;
    }
    return aw_slot_text_source(slot) != NULL;
}

static void settle_field(struct settler *settler, const struct column *column,
                         struct aw_field *field)
{
    struct pool tags = {0};
    if (column->published != NULL)
        pool_tags(settler, &tags, column->published->properties);
    for (size_t i = 0; i < column->strand_count; i++)
        pool_field_tags(settler, &tags, column->strands[i]->shape);
    if (field->properties == NULL && tags.count == 0)
        return;
    json_t *properties = aw_properties_copy(settler->arena, field->properties);
    json_object_del(properties, DEFAULT);
    set_tags(properties, &tags);
    bool loses_labels = is_converted(column->slot);
    for (size_t i = 0; loses_labels && i < AW_COUNT_OF(labels); i++)
        json_object_del(properties, labels[i]);
    field->properties = properties;
}

static void settle_slot(struct settler *settler, const struct slot *slot)
{
    struct sources *all = aw_arena_allocate(&settler->scratch, slot->form_count, sizeof *all);
    add_published(settler, slot, all);
    for (size_t i = 0; slot->form_count > 0 && i < slot->shape_count; i++)
        add_shape(settler, slot, slot->shapes[i], all);
    for (size_t i = 0; i < slot->form_count; i++) {
        struct form *form = (struct form *)slot->forms[i]; /* the draft is not yet finished */
        bool is_record = form->type.kind == AW_RECORD;
        if (is_record && !aw_set_add(&settler->settled, &settler->scratch, AW_BYTES_OF(form)))
            continue;
        settle_type(settler, &form->type, all[i]);
        if (form->element != NULL)
            settle_slot(settler, form->element);
        for (size_t j = 0; is_record && j < form->type.count; j++) {
            settle_field(settler, &form->columns[j], (struct aw_field *)&form->type.fields[j]);
            settle_slot(settler, form->columns[j].slot);
        }
    }
}

void aw_settle_properties(struct aw_arena *arena, const struct slot *top, bool is_key)
{
    struct settler settler = {.arena = arena, .is_key = is_key};
    settle_slot(&settler, top);
    aw_arena_free(&settler.scratch);
}

static bool same_property(const json_t *a, const json_t *b, const char *key)
{
    const json_t *left = json_object_get(a, key);
    const json_t *right = json_object_get(b, key);
    return left == right || json_equal(left, right);
}

bool aw_types_claim_alike(const struct aw_type *a, const struct aw_type *b)
{
    if (!same_property(a->properties, b->properties, TAGS))
        return false;
    if (a->kind == AW_ENUM)
        return same_property(a->properties, b->properties, AW_PROVENANCE_PROPERTY);
    return a->name != NULL || (same_property(a->properties, b->properties, WIDTH) &&
                               same_property(a->properties, b->properties, PARAMETERS));
}

bool aw_fields_claim_alike(const struct aw_field *a, const struct aw_field *b)
{
    return same_property(a->properties, b->properties, TAGS);
}
