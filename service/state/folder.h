/* `state.dir`: a cache that one process holds, and that is emptied unless it is this job's. In it
 * the service owns avroweld.lock, and what RocksDB writes in avroweld.db. */
#pragma once

#include "service/metrics/metrics.h"
#include "service/state/disk_state.h"

struct state_folder {
    const struct job *job;
    struct aw_state *state;
    int lock;
    bool has_met_damage;
    int64_t save_due_ms;
    int64_t save_interval_ms;
};

/* Makes the folder if need be. Borrows `job`. Close it even if this fails. */
AW_MUST_USE bool state_folder_open(struct state_folder *folder, const struct job *job,
                                   struct aw_error *err);
void state_folder_close(struct state_folder *folder);

/* Empties it if it is of another job or cluster, or of other settings. Comes before any read. */
AW_MUST_USE bool state_folder_claim(struct state_folder *folder, const char *cluster_id,
                                    struct aw_error *err);

/* If the state has failed for damage, empties it and says so. Only once, as a disk that damages
 * new files is for the operator to see to; `err` is then given that advice. */
AW_MUST_USE bool state_folder_recover(struct state_folder *folder, struct aw_error *err);

bool state_folder_is_save_due(const struct state_folder *folder, int64_t now_ms);
AW_MUST_USE bool state_folder_save(struct state_folder *folder, struct aw_error *err);

void state_folder_report(struct state_folder *folder, struct metrics_disk *metrics);
