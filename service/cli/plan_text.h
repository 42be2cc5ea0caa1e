/* The JSON document of `avroweld plan` for people. docs/commands.md describes its members. */
#pragma once

#include <jansson.h>

#include "lib/base/buffer.h"

/* Appends the document as tables and sentences. */
void plan_write_text(const json_t *plan, struct aw_buffer *out);

/* Appends only the record's name and the table of fields, from aw_reconciled_explain's result. */
void plan_write_fields(const json_t *part, const char *title, struct aw_buffer *out);
