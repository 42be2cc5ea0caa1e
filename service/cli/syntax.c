#include "service/cli/syntax.h"

#define LINE(member) offsetof(struct command_line, member)

const char program_summary[] = "merge, append or enrich Avro topics in Kafka, exactly once";

const struct command commands[] = {
    {"run", command_run, NULL, "Run the service",
     "Reads the job's inputs, reconciles their schemas and writes the output topic, until SIGTERM "
     "or SIGINT. Serves /healthz, /readyz, /metrics and /status."},
    {"plan", command_plan, NULL, "Show what the job would write, and write nothing",
     "Shows each output field with its type in each input and its conversion, the sides, warnings, "
     "what would "
     "change in the published schema, the registry's verdict, and the settings in effect. Only an "
     "append needs a broker, for its offsets, and a pattern, for its topics."},
    {"try", command_try, NULL, "Run the job on files, with no broker or registry",
     "Reads each input's schema from TOPIC.avsc and its records from TOPIC.jsonl, beside the job "
     "file, and prints the results as JSON Lines. Older versions are TOPIC.v1.avsc, TOPIC.v2.avsc "
     "and so on. A line is a record as plain JSON, and may also have \"$key\", \"$time\", "
     "\"$headers\" and \"$schema\" (a file's name); \"$value\": null makes it a tombstone."},
    {"tail", command_tail, NULL, "Print the committed output as JSON Lines",
     "Prints the output topic from its start to its present end, in the form that try reads. Joins "
     "no group, and commits nothing."},
    {"reset", command_reset, NULL, "Show or move a stopped job's progress",
     "Shows where each partition's offset is and where --to would put it, and with --execute moves "
     "it. An append keeps its heads' ends. Exits 1 while a replica runs."},
    {"replay", command_replay, NULL, "Run the job's dead letters through it again",
     "Runs the job's dead letters, up to their end at launch, through the job as it is now, each "
     "once. One that is still bad becomes a dead letter again. It may run beside the job."},
    {"demo", command_demo,
     (const char *const[]){"merge", "append", "enrich", "sides", "cdc", "changes", NULL},
     "Show the service at work, with nothing to set up",
     "Runs the real service on an embedded Kafka cluster and a registry in memory, and shows the "
     "job, its inputs, the output's schema and the output. The default MODE is merge; sides is a "
     "merge that is joined to other topics, cdc one of Debezium's change events, and changes a "
     "join of three tables that is kept up to date."},
    {0},
};

const struct flag flags[] = {
    {"until-end", "run", FLAG_SWITCH, LINE(until_end), NULL,
     "Exit once the group has committed the ends that the inputs had at launch."},
    {"schema", "plan try", FLAG_SWITCH, LINE(schema), NULL,
     "Print only the output schema. Needs no broker."},
    {"json", "plan", FLAG_SWITCH, LINE(json), NULL, "Print the plan as JSON."},
    {"samples", "try", FLAG_VALUE, LINE(samples), "FOLDER",
     "Look for the files here, not beside the job file."},
    {"avsc", "try", FLAG_VALUES, LINE(avsc), "TOPIC=FILE",
     "Take an input's schema from this file; TOPIC-key for its keys. Repeat it for later "
     "versions."},
    {"records", "try", FLAG_VALUES, LINE(records), "TOPIC=FILE",
     "Take an input's records from this file, or with - from standard input."},
    {"follow", "tail", FLAG_SWITCH, LINE(follow), NULL, "Keep printing as more is committed."},
    {"envelope", "tail try", FLAG_SWITCH, LINE(envelope), NULL,
     "Also print each record's key, time, partition, offset and headers."},
    {"dead-letters", "tail try", FLAG_SWITCH, LINE(dead_letters), NULL,
     "Print the dead letters instead, with their envelopes."},
    {"to", "reset", FLAG_VALUE, LINE(to), "POSITION",
     "Where to go: earliest, latest or an RFC 3339 time. Required."},
    {"input", "reset", FLAG_VALUE, LINE(input), "TOPIC", "Move only this input."},
    {"execute", "reset", FLAG_SWITCH, LINE(execute), NULL, "Move the offsets, not just show them."},
    {"force", "replay", FLAG_SWITCH, LINE(force), NULL,
     "Go on though the output is compacted, so that an old record may overwrite a newer one, or a "
     "side starts at latest."},
    {"set", NULL, FLAG_SET, 0, "PATH=VALUE",
     "Override a setting, as in --set inputs.0.topic=orders. May be repeated."},
    {"set-json", NULL, FLAG_SET_JSON, 0, "PATH=JSON",
     "Override a setting with a list or a map, written as JSON. May be repeated."},
    {"log-format", NULL, FLAG_LOG_FORMAT, 0, "FORMAT", "Write messages as text or json."},
    {"help", NULL, FLAG_HELP, 0, NULL, "Show the command's help."},
    {0},
};

const char *const exit_meanings[] = {
    [0] = "Done.",
    [1] = "A failure at run time.",
    [EXIT_USAGE] = "The command line or the job file is wrong.",
    [EXIT_SCHEMA] = "Schemas are missing, cannot be reconciled, or are refused by the registry.",
    NULL,
};

bool flag_belongs_to(const struct flag *flag, const struct command *command)
{
    return flag->commands == NULL || strstr(flag->commands, command->name) != NULL;
}

const char *command_operand(const struct command *command)
{
    return command->modes != NULL ? "[MODE]" : "JOB";
}
