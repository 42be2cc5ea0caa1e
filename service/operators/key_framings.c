#include "service/operators/key_framings.h"

#include "lib/avro/framing.h"
#include "lib/join/packed.h"

static bool frames_key(const char *name)
{
    static const char apicurio[] = "apicurio.key.";
    return strcmp(name, AW_KEY_SCHEMA_HEADER) == 0 ||
           strncmp(name, apicurio, sizeof apicurio - 1) == 0;
}

void key_framings_free(struct key_framings *framings)
{
    aw_arena_free(&framings->arena);
    aw_buffer_free(&framings->scratch);
    *framings = (struct key_framings){0};
}

static uint32_t *add_framing(struct key_framings *framings, struct aw_bytes packed)
{
    struct aw_arena *arena = &framings->arena;
    struct aw_bytes copy = {
        memcpy(aw_arena_allocate(arena, packed.size, 1), packed.data, packed.size), packed.size};
    AW_PUSH(arena, framings->packed, framings->count, copy);
    uint32_t *number = aw_arena_allocate(arena, 1, sizeof *number);
    *number = (uint32_t)framings->count;
    aw_table_put(&framings->numbers, arena, packed, number);
    return number;
}

uint32_t key_framings_number(struct key_framings *framings, struct headers headers)
{
    struct aw_buffer *packed = &framings->scratch;
    packed->size = 0;
    for (size_t i = 0; i < headers.count; i++) {
        const struct header *header = &headers.items[i];
        if (!frames_key(header->name))
            continue;
        aw_buffer_append(packed, header->name, strlen(header->name) + 1);
        aw_pack_bytes(packed, header->value);
    }
    if (packed->size == 0)
        return 0;
    const uint32_t *number = aw_table_get(&framings->numbers, aw_buffer_bytes(packed));
    return *(number != NULL ? number : add_framing(framings, aw_buffer_bytes(packed)));
}

struct headers key_framings_apply(struct key_framings *framings, uint32_t number,
                                  struct headers headers, struct aw_buffer *room)
{
    if (key_framings_number(framings, headers) == number)
        return headers;
    room->size = 0;
    for (size_t i = 0; i < headers.count; i++) {
        if (!frames_key(headers.items[i].name))
            aw_buffer_append(room, &headers.items[i], sizeof headers.items[i]);
    }
    struct aw_bytes packed = number > 0 ? framings->packed[number - 1] : aw_bytes_of_text("");
    for (const uint8_t *at = packed.data; aw_unpack_rest(at, packed).size > 0;) {
        struct header header = {.name = (const char *)at};
        at += strlen(header.name) + 1;
        header.value = aw_unpack_bytes(&at);
        aw_buffer_append(room, &header, sizeof header);
    }
    return (struct headers){(void *)room->data, room->size / sizeof(struct header)};
}
