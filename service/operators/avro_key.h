/* `keys: avro`: writes each key again in the output's key schema. */
#pragma once

#include "service/operators/operator.h"

AW_MUST_USE struct stream_operator *avro_key_create(void);
