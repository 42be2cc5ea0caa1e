#include "lib/avro/text.h"

#include <math.h>
#include <unistr.h>

#include "lib/avro/leaf.h"

struct printer {
    struct aw_cursor in;
    struct aw_buffer *out;
    size_t limit; /* of out->size */
    struct aw_error *err;
};

static bool print_value(struct printer *printer, const struct aw_type *type);

static bool has_room(const struct printer *printer)
{
    return AW_LIKELY(printer->out->size <= printer->limit) ||
           aw_refuse_size("result", printer->err);
}

static void print_escape(uint8_t byte, struct aw_buffer *out)
{
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
        ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
    };
    static const char hex[] = "0123456789abcdef";
    const char brief[] = {'\\', letters[byte]};
    const char full[] = {'\\', 'u', '0', '0', hex[byte / 16], hex[byte % 16]};
    if (letters[byte] != '\0')
        aw_buffer_append(out, brief, sizeof brief);
    else
        aw_buffer_append(out, full, sizeof full);
}

/* Not by jansson, which would allocate for each string. */
static bool print_string(struct printer *printer, struct aw_bytes text)
{
    struct aw_buffer *out = printer->out;
    size_t plain = 0;
    unsigned all_bits = 0;
    aw_buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        all_bits |= byte;
        if (AW_LIKELY(byte >= ' ' && byte != '"' && byte != '\\'))
            continue;
        aw_buffer_append(out, text.data + plain, i - plain);
        print_escape(byte, out);
        plain = i + 1;
        if (!has_room(printer))
            return false;
    }
    aw_buffer_append(out, text.data + plain, text.size - plain);
    aw_buffer_append_byte(out, '"');
    return all_bits < 0x80 || u8_check(text.data, text.size) == NULL ||
           AW_FAIL(printer->err, AW_ERROR_MALFORMED,
                   "a string is not UTF-8, so it has no JSON text");
}

static bool is_bare(const struct aw_type *type, union aw_leaf leaf)
{
    if (aw_type_is_real(type))
        return isfinite(leaf.real);
    return type->kind <= AW_LONG &&
           (type->logical == AW_LOGICAL_NONE || type->logical == AW_LOGICAL_OTHER);
}

/* Not inlined, to keep its large frame out of the recursion. */
static AW_NEVER_INLINE bool print_leaf(struct printer *printer, const struct aw_type *type)
{
    union aw_leaf leaf = {0};
    if (!aw_leaf_read(type, &printer->in, &leaf, printer->err))
        return false;
    if (type->kind == AW_STRING)
        return print_string(printer, leaf.bytes);
    if (type->kind == AW_ENUM)
        return print_string(printer, aw_bytes_of_text(type->symbols[leaf.integer]));
    if (is_bare(type, leaf))
        return aw_leaf_format(type, leaf, printer->out, printer->err);
    aw_buffer_append_byte(printer->out, '"');
    bool printed = aw_leaf_format(type, leaf, printer->out, printer->err);
    aw_buffer_append_byte(printer->out, '"');
    return printed;
}

static bool print_record(struct printer *printer, const struct aw_type *type)
{
    aw_buffer_append_byte(printer->out, '{');
    for (size_t i = 0; i < type->count; i++) {
        if (i > 0)
            aw_buffer_append_byte(printer->out, ',');
        if (!print_string(printer, aw_bytes_of_text(type->fields[i].name)))
            return false;
        aw_buffer_append_byte(printer->out, ':');
        if (!print_value(printer, type->fields[i].type))
            return false;
    }
    aw_buffer_append_byte(printer->out, '}');
    return true;
}

static bool print_item(struct printer *printer, const struct aw_type *container)
{
    if (container->kind == AW_MAP) {
        if (!print_leaf(printer, aw_type_primitive(AW_STRING)))
            return false;
        aw_buffer_append_byte(printer->out, ':');
    }
    return print_value(printer, container->element);
}

static bool print_items(struct printer *printer, const struct aw_type *type)
{
    aw_buffer_append_byte(printer->out, type->kind == AW_MAP ? '{' : '[');
    size_t start = printer->out->size;
    struct aw_block block;
    do {
        if (!aw_read_block(&printer->in, &block))
            return aw_leaf_explain(type, printer->in, printer->err);
        for (uint64_t i = 0; i < block.count; i++) {
            if (printer->out->size > start)
                aw_buffer_append_byte(printer->out, ',');
            if (!print_item(printer, type))
                return false;
        }
    } while (block.count > 0);
    aw_buffer_append_byte(printer->out, type->kind == AW_MAP ? '}' : ']');
    return true;
}

/* Reads a union's index, and replaces the union by its branch. */
static bool unwrap(struct printer *printer, const struct aw_type **type)
{
    size_t index = 0;
    if ((*type)->kind != AW_UNION)
        return true;
    if (!aw_read_below(&printer->in, (*type)->count, &index))
        return aw_leaf_explain(*type, printer->in, printer->err);
    *type = (*type)->branches[index];
    return true;
}

static bool print_value(struct printer *printer, const struct aw_type *type)
{
    if (!has_room(printer) || !unwrap(printer, &type))
        return false;
    if (aw_type_is_scalar(type))
        return print_leaf(printer, type);
    return type->kind == AW_RECORD ? print_record(printer, type) : print_items(printer, type);
}

bool aw_text_format(const struct aw_type *type, struct aw_bytes value, struct aw_buffer *out,
                    struct aw_error *err)
{
    struct printer printer = {aw_cursor_over(value), out, out->size + AW_RECORD_MAX_BYTES, err};
    if (!unwrap(&printer, &type))
        return false;
    if (!aw_type_is_scalar(type))
        return print_value(&printer, type);
    union aw_leaf leaf = {0};
    return aw_leaf_read(type, &printer.in, &leaf, err) && aw_leaf_format(type, leaf, out, err);
}
