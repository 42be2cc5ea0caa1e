/* Condemns a row that has Debezium's placeholder where it would do harm. It comes just before that
 * harm, since there is none in a row that is filtered out first. Expressions check for themselves.
 */
#pragma once

#include "service/operators/operator.h"

enum unavailable_harm {
    UNAVAILABLE_IF_MATCHED, /* by a plain path, before the join */
    UNAVAILABLE_IF_WRITTEN, /* that or written, before the encoder or a side's state */
};

AW_MUST_USE struct stream_operator *unavailable_create(enum unavailable_harm harm);
