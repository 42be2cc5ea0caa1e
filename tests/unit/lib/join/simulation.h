/* Replicas that keep a view of orders, their customers and those customers' regions, against a
 * model of Kafka: random changes, commits, aborts, kills, rebalances and compaction. Whenever all
 * is quiet the output must equal a naive join. */
#pragma once

#include "lib/join/state.h"

/* `create` gives an empty state, which the simulation destroys. */
void simulate_view(unsigned seed, struct aw_state *(*create)(void));
