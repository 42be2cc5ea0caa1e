/* The rule for each kind of syntax: what aw_check and aw_check_unread come to. */
#pragma once

#include "lib/expr/checker.h"

aw_check_rule aw_rule_any, aw_rule_unread;
