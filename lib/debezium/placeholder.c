#include "lib/debezium/placeholder.h"

#include <openssl/evp.h>
#include <stdlib.h>

#include "lib/avro/skip.h"

/* Java's UUID.nameUUIDFromBytes: version 3, with no namespace. */
static const char *name_uuid(struct aw_arena *arena, const char *text)
{
    uint8_t digest[EVP_MAX_MD_SIZE] = {0};
    (void)EVP_Q_digest(NULL, "MD5", "-fips", text, strlen(text), digest, NULL);
    digest[6] = (digest[6] & 0x0FU) | 0x30U;
    digest[8] = (digest[8] & 0x3FU) | 0x80U;
    const char *uuid = "";
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        uuid = aw_arena_printf(arena, "%s%s%02x", uuid, starts_group ? "-" : "", digest[i]);
    }
    return uuid;
}

static const char *as_hstore(struct aw_arena *arena, const char *text)
{
    json_t *pair = json_pack("{ss}", text, text);
    char *printed = json_dumps(pair, JSON_COMPACT);
    json_decref(pair);
    aw_arena_defer(arena, free, printed);
    return printed != NULL ? printed : text; /* it is not UTF-8, so no JSON holds it */
}

struct aw_placeholder aw_placeholder_make(struct aw_arena *arena, const char *text)
{
    return (struct aw_placeholder){aw_bytes_of_text(text), aw_bytes_of_text(as_hstore(arena, text)),
                                   aw_bytes_of_text(name_uuid(arena, text))};
}

static bool is_text_or_bytes(const struct aw_type *type)
{
    return type->kind == AW_STRING || (type->kind == AW_BYTES && !aw_type_is_decimal(type));
}

bool aw_placeholder_fits(const struct aw_type *type)
{
    bool fits = is_text_or_bytes(type) || type->element != NULL;
    for (size_t i = 0; type->kind == AW_UNION && i < type->count; i++)
        fits |= aw_placeholder_fits(type->branches[i]);
    return fits;
}

static bool read_text(const struct aw_type *type, struct aw_cursor *in, struct aw_bytes *text)
{
    return is_text_or_bytes(type) && aw_read_bytes(in, text);
}

/* Gives how many bytes of the text the next item stands for, from `index` on; 0 if it does not. */
static size_t match_item(const struct aw_placeholder *placeholder, const struct aw_type *container,
                         size_t index, struct aw_cursor *in)
{
    struct aw_bytes text;
    if (container->kind == AW_MAP &&
        !(aw_read_bytes(in, &text) && aw_bytes_equal(text, placeholder->text)))
        return 0;
    const struct aw_type *item = aw_enter_branch(container->element, in);
    int64_t number = 0;
    if (item != NULL && aw_type_is_integer(item)) /* Java's bytes have a sign */
        return aw_read_long(in, &number) && number == (int8_t)placeholder->text.data[index];
    bool is_whole =
        item != NULL && index == 0 && read_text(item, in, &text) &&
        (aw_bytes_equal(text, placeholder->text) || aw_bytes_equal(text, placeholder->uuid));
    return is_whole ? placeholder->text.size : 0;
}

static bool match_items(const struct aw_placeholder *placeholder, const struct aw_type *type,
                        struct aw_cursor in)
{
    size_t matched = 0;
    for (struct aw_block block; aw_read_block(&in, &block) && block.count > 0;) {
        for (uint64_t i = 0; i < block.count; i++) {
            size_t more =
                matched < placeholder->text.size ? match_item(placeholder, type, matched, &in) : 0;
            if (more == 0)
                return false;
            matched += more;
        }
    }
    return matched == placeholder->text.size;
}

bool aw_placeholder_is(const struct aw_placeholder *placeholder, const struct aw_type *type,
                       struct aw_bytes value)
{
    struct aw_cursor in = aw_cursor_over(value);
    if (type->element != NULL)
        return match_items(placeholder, type, in);
    struct aw_bytes text;
    return read_text(type, &in, &text) &&
           (aw_bytes_equal(text, placeholder->text) ||
            (type->kind == AW_STRING && aw_bytes_equal(text, placeholder->hstore)));
}
