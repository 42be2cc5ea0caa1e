/* `output.key`: gives each row its new key, and one with a `before` its `former_key` too. */
#pragma once

#include "service/operators/operator.h"

AW_MUST_USE struct stream_operator *output_key_create(const struct job *job);
