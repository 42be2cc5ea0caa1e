/* The `kafka` map: librdkafka checks each property, and we check what the guarantee needs. */
#pragma once

#include "service/job/reader.h"

AW_MUST_USE bool job_read_kafka(const struct job_reader *reader, const struct node *node);
