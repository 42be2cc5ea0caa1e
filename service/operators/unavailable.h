/* Condemns a row that would write Debezium's placeholder. It comes last, since the placeholder does
 * no harm in a row that is filtered out. */
#pragma once

#include "service/operators/operator.h"

AW_MUST_USE struct stream_operator *unavailable_create(void);
