# Made by `make reference` from the tables in service/; do not edit.
_avroweld()
{
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words='run plan try tail reset replay demo --help --version'
    elif [[ $current == -* ]]; then
        case ${COMP_WORDS[1]} in
        run) words='--until-end --set --set-json --log-format --help' ;;
        plan) words='--schema --json --set --set-json --log-format --help' ;;
        try) words='--schema --samples --avsc --records --envelope --dead-letters --set --set-json --log-format --help' ;;
        tail) words='--follow --envelope --dead-letters --set --set-json --log-format --help' ;;
        reset) words='--to --input --execute --set --set-json --log-format --help' ;;
        replay) words='--force --set --set-json --log-format --help' ;;
        demo) words='--set --set-json --log-format --help' ;;
        esac
    else
        case ${COMP_WORDS[1]}:$previous in
        *:--set | *:--set-json) words='name= mode= guarantee= commit_interval= keys= replica= kafka. registry.url= registry.username= registry.password= registry.token= registry.oauth.token_url= registry.oauth.client_id= registry.oauth.client_secret= registry.oauth.scope= registry.oauth.ca_file= registry.headers= registry.timeout= registry.tls.ca_file= registry.tls.certificate_file= registry.tls.key_file= registry.tls.key_password= vars= inputs= inputs.0.topic= inputs.0.pattern= inputs.0.subjects= inputs.0.key_format= inputs.0.framing= inputs.0.unwrap= inputs.0.on_delete= inputs.0.replica_identity= inputs.0.placeholder= inputs.0.start= inputs.0.until= inputs.0.aliases= inputs.0.where= inputs.0.compute= inputs.0.fields= inputs.0.drop= inputs.0.rename= inputs.0.cast= inputs.0.match= inputs.0.match.stream= inputs.0.match.side= inputs.0.as_of= inputs.0.on_miss= inputs.0.wait= inputs.0.into= inputs.0.collect= inputs.0.order_by= inputs.0.partitioned= sides= schema.on_conflict= output.topic= output.subject= output.record_name= output.source_field= output.where= output.compute= output.key= output.on_filtered= output.drop= dead_letter.topic= dead_letter.max_consecutive= merge.order= append.layout= enrich.stream= enrich.emit= enrich.history= enrich.max_state= state.dir= http.listen= log.level= log.format=' ;;
        *:--log-format) words='text json' ;;
        demo:*) words='merge append enrich sides cdc changes' ;;
        esac
    fi
    # With no words, the shell completes file names.
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    if [[ ${COMPREPLY[0]-} == *[=.] ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o default -F _avroweld avroweld
