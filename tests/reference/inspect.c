/* Prints as JSON the tables of settings, properties, commands and labels, for tables.py; or, given
 * a job file, its settings in effect. */
#include <stdlib.h>

#include "lib/avro/label.h"
#include "service/cli/syntax.h"
#include "service/job/properties.h"

static json_t *list_words(const char *const *words)
{
    json_t *list = json_array();
    for (; words != NULL && *words != NULL; words++)
        json_array_append_new(list, json_string(*words));
    return list;
}

static const char *name_form(const struct setting *setting)
{
    static const char *const quantities[] = {
        [QUANTITY_COUNT] = "count", [QUANTITY_DURATION] = "duration", [QUANTITY_SIZE] = "size"};
    static const char *const forms[] = {
        [SETTING_SECTION] = "section",
        [SETTING_INPUTS] = "inputs",
        [SETTING_SIDES] = "sides",
        [SETTING_PATTERN] = "pattern",
        [SETTING_TEXT] = "text",
        [SETTING_TOPIC] = "topic",
        [SETTING_FIELD_NAME] = "field_name",
        [SETTING_FULL_NAME] = "full_name",
        [SETTING_BOOLEAN] = "boolean",
        [SETTING_WORD] = "word",
        [SETTING_SUBJECTS] = "subjects",
        [SETTING_PATHS] = "paths",
        [SETTING_MATCH_PATHS] = "match_paths",
        [SETTING_RENAMES] = "renames",
        [SETTING_CASTS] = "casts",
        [SETTING_EXPRESSION] = "expression",
        [SETTING_EXPRESSIONS] = "expressions",
        [SETTING_EXPRESSION_LIST] = "expression_list",
        [SETTING_KEY] = "key",
        [SETTING_VARS] = "vars",
        [SETTING_POSITION] = "position",
        [SETTING_MATCH] = "match",
        [SETTING_STREAM] = "topic",
        [SETTING_ADDRESS] = "address",
        [SETTING_HEADERS] = "headers",
        [SETTING_KAFKA] = "kafka",
    };
    return setting->form == SETTING_QUANTITY ? quantities[setting->quantity] : forms[setting->form];
}

static json_t *list_settings(void)
{
    json_t *list = json_array();
    for (const struct setting *row = settings; row < settings + setting_count; row++) {
        struct aw_buffer maximum = {0};
        if (row->form == SETTING_QUANTITY && row->maximum != INT64_MAX)
            quantity_write(row->quantity, row->maximum, &maximum);
        json_array_append_new(
            list,
            json_pack("{s:s, s:s, s:o, s:I, s:s, s:b, s:s?, s:s?, s:s?, s:b, s:s}", "path",
                      row->path, "form", name_form(row), "words", list_words(row->words), "minimum",
                      (json_int_t)row->minimum, "maximum", aw_buffer_text(&maximum), "required",
                      row->is_required, "fallback", row->fallback, "derived", row->derived, "use",
                      setting_use_text(row->use), "suits_sides", setting_suits_sides(row), "help",
                      row->help));
        aw_buffer_free(&maximum);
    }
    return list;
}

static json_t *list_reserved(void)
{
    json_t *list = json_array();
    for (size_t i = 0; i < reserved_property_count; i++) {
        const struct reserved_property *row = &reserved_properties[i];
        json_array_append_new(list, json_pack("{s:s, s:s?, s:s}", "name", row->name, "accepted",
                                              row->accepted[0], "reason", row->reason));
    }
    return list;
}

static json_t *list_labels(void)
{
    json_t *labels = json_object();
    for (const struct aw_label *row = aw_labels; row < aw_labels + aw_label_count; row++)
        json_object_set_new(labels, row->name, json_string(row->meaning));
    return labels;
}

static json_t *list_flags(const struct command *command)
{
    json_t *list = json_array();
    for (const struct flag *row = flags; row->name != NULL; row++) {
        const char *const *words = row->kind == FLAG_LOG_FORMAT ? log_format_names : NULL;
        if (flag_belongs_to(row, command))
            json_array_append_new(list,
                                  json_pack("{s:s, s:s?, s:o, s:b, s:s}", "name", row->name,
                                            "argument", row->argument, "words", list_words(words),
                                            "common", row->commands == NULL, "help", row->help));
    }
    return list;
}

static json_t *list_commands(void)
{
    json_t *list = json_array();
    for (const struct command *row = commands; row->name != NULL; row++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:s, s:s, s:o}", "name", row->name,
                                              "operand", command_operand(row), "modes",
                                              list_words(row->modes), "summary", row->summary,
                                              "details", row->details, "flags", list_flags(row)));
    return list;
}

static int print(json_t *json)
{
    int status = json_dumpf(json, stdout, 0) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    json_decref(json);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return print(json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "summary", program_summary,
                               "exits", list_words(exit_meanings), "settings", list_settings(),
                               "reserved", list_reserved(), "commands", list_commands(), "labels",
                               list_labels()));
    struct aw_error err = {0};
    struct job *job = job_load(argv[1], NULL, 0, &err);
    if (job == NULL)
        return log_failure(&err);
    int status = print(job_describe(job));
    job_destroy(job);
    return status;
}
