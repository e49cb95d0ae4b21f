-- These run with the caller's rights, so only the schema's owner or a superuser gets anywhere with them.
create function sendoff.grant_sender(role name) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    -- Looking the role up also refuses "public", which GRANT would read as everyone.
    execute format($grants$
        grant usage on schema sendoff to %1$s;
        grant execute on function
            sendoff.send(text, text, text, text, jsonb, jsonb),
            sendoff.send(text, text, json, text, jsonb, jsonb),
            sendoff.send(text, text, jsonb, text, jsonb, jsonb),
            sendoff.publish(text, text, text, jsonb, jsonb),
            sendoff.publish(text, json, text, jsonb, jsonb),
            sendoff.publish(text, jsonb, text, jsonb, jsonb),
            sendoff.claim
            to %1$s
    $grants$, quote_ident(role)::regrole);
end
$$;

-- Apart from sending, because a subscriber can have any topic's messages copied to a queue of its choice.
create function sendoff.grant_subscriber(role name) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    execute format($grants$
        grant usage on schema sendoff to %1$s;
        grant execute on function sendoff.subscribe, sendoff.unsubscribe to %1$s
    $grants$, quote_ident(role)::regrole);
end
$$;

create function sendoff.grant_relay(role name) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    execute format($grants$
        grant usage on schema sendoff to %1$s;
        grant select on sendoff.migrations, sendoff.settings to %1$s;
        grant select on sendoff.subscriptions to %1$s;
        -- Locking a row takes the right to update one of its columns.
        grant select, delete, update (claimed_at) on sendoff.inbox to %1$s;
        grant update (source_id) on sendoff.settings to %1$s;
        grant select, insert, update, delete
            on sendoff.messages, sendoff.held_keys, sendoff.relays, sendoff.queues, sendoff.unfinished,
               sendoff.recoveries to %1$s;
        grant usage, select on all sequences in schema sendoff to %1$s;
        grant execute on function
            sendoff.bell, sendoff.quoted, sendoff.queue_problem, sendoff.topic_problem, sendoff.key_problem,
            sendoff.payload_problem, sendoff.json_problem, sendoff.headers_problem, sendoff.is_js_integer,
            sendoff.job_id_problem, sendoff.option_fields, sendoff.option_number_problem,
            sendoff.option_fields_problem, sendoff.options_problem
            to %1$s
    $grants$, quote_ident(role)::regrole);
end
$$;

revoke all on all functions in schema sendoff from public;

insert into sendoff.migrations (version, oldest_relay) values (1, 1);
