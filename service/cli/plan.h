/* `avroweld plan` gathers one JSON document, and prints it as it is or for people. */
#pragma once

struct draft_part;

/* Prints the output schema, indented, to standard output. */
void plan_print_schema(const struct draft_part *part);
