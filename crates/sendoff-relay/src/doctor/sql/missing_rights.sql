-- What sendoff.grant_relay gives, and this role lacks.
select current_user::text, string_agg(missing, ', ')
from (
    select format('%s on sendoff.%s', privilege, name)
    from (
        select * from unnest(array['messages', 'held_keys', 'relays', 'queues', 'unfinished', 'recoveries']) as name,
                      unnest(array['select', 'insert', 'update', 'delete']) as privilege
        union all
        values ('settings', 'select'), ('subscriptions', 'select'), ('inbox', 'select'), ('inbox', 'delete')
    ) as needed
    where not has_table_privilege('sendoff.' || name, privilege)
    union all
    select 'update on sendoff.inbox' where not has_any_column_privilege('sendoff.inbox', 'update')
    union all
    select format('%s on sendoff.%s', privilege, relname)
    from pg_class, unnest(array['usage', 'select']) as privilege
    where relnamespace = 'sendoff'::regnamespace
        and case relkind when 'S' then not has_sequence_privilege(oid, privilege) end
    union all
    select format('execute on sendoff.%s', proname)
    from pg_proc
    where pronamespace = 'sendoff'::regnamespace and not has_function_privilege(oid, 'execute')
        and proname in ('bell', 'quoted', 'queue_problem', 'topic_problem', 'key_problem', 'payload_problem',
                        'json_problem', 'headers_problem', 'is_js_integer', 'job_id_problem', 'option_fields',
                        'option_number_problem', 'option_fields_problem', 'options_problem')
) as lacking (missing)
