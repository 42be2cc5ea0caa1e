#include "service/runtime/outlet.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/runtime/dead_letter.h"
#include "service/runtime/encoder.h"

struct own_outlet {
    struct outlet base;
    struct stream_operator *encoder;
    struct dead_letters dead_letters;
    bool follows_dead_letter;
};

static enum operator_result encode(struct outlet *self, const struct row *row,
                                   struct outgoing *record, struct aw_error *err)
{
    return encoder_encode(((struct own_outlet *)self)->encoder, row, record, err);
}

static enum operator_result write_record(struct outlet *self, struct partition *partition,
                                         const struct outgoing *record, struct aw_error *err)
{
    struct own_outlet *outlet = (struct own_outlet *)self;
    struct transaction *transaction = outlet->dead_letters.transaction;
    enum operator_result result = outlet->follows_dead_letter
                                      ? transaction_write_too(transaction, record, err)
                                      : transaction_write(transaction, record, err);
    outlet->follows_dead_letter = false;
    partition->owes_offset |= result == OPERATOR_DONE;
    return result;
}

static enum operator_result set_aside(struct outlet *self, const struct row *row,
                                      struct aw_error *err)
{
    struct own_outlet *outlet = (struct own_outlet *)self;
    enum operator_result result = dead_letter_write(&outlet->dead_letters, row, err);
    outlet->follows_dead_letter = result == OPERATOR_DONE;
    row->partition->owes_offset |= result == OPERATOR_DONE;
    return result;
}

static void destroy(struct outlet *self)
{
    aw_buffer_free(&((struct own_outlet *)self)->dead_letters.header_list);
    free(self);
}

struct outlet *outlet_create(const struct job *job, struct stream_operator *encoder,
                             struct transaction *transaction)
{
    struct own_outlet *outlet = aw_allocate(1, sizeof *outlet);
    *outlet = (struct own_outlet){
        .base = {encode, write_record, set_aside, destroy},
        .encoder = encoder,
        .dead_letters = {.job = job, .transaction = transaction},
    };
    return &outlet->base;
}
