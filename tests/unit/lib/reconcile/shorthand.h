/* Schemas in a line, for tests that can be read.
 *
 *   id: long, note: string?, ship: {city: string}, tags: [string], extra: map<int>, n: int|string
 *   kind: enum(A,B), hash: fixed(4), price: decimal(10,2), at: timestamp-millis
 *   name@former: string = 'default', home: Place{city: string}, work: Place, size: Size enum(S,M)
 *
 * The top level is the record `Row`, or as named: `Node{next: Node?}`. Other types without a name
 * are named by their path. A text that starts with a bracket or a quote is JSON. */
#pragma once

#include "lib/avro/schema.h"

const struct aw_type *shorthand_parse(struct aw_arena *arena, const char *text);

/* The notation without names, defaults or aliases. A record inside itself is shown by name. */
const char *shorthand_show(struct aw_arena *arena, const struct aw_type *type);

/* Tests write JSON with single quotes. */
char *shorthand_requote(struct aw_arena *arena, const char *text);
