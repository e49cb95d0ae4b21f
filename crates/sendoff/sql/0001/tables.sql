create table sendoff.settings (
    only_row          boolean primary key default true check (only_row),
    -- Names this database's receipts at a destination that several databases feed.
    source_id         uuid    not null default gen_random_uuid(),
    max_payload_bytes integer not null default 1048576 check (max_payload_bytes between 1 and 67108864),
    -- Turn off for two-phase commit, which forbids NOTIFY.
    notify            boolean not null default true,
    -- How long a claim is remembered; null is for ever. It is here because all relays must agree on it.
    inbox_retention   interval default '30 days' check (inbox_retention > interval '0')
);
insert into sendoff.settings default values;

-- CACHE 1 hands out ids in the order they are asked for. Message order and the scan floor rest on that.
create sequence sendoff.messages_id_seq as bigint cache 1;

-- No CHECK constraints: PostgreSQL rebuilds them for every statement, inside the caller's transaction.
create table sendoff.messages (
    id           bigint      not null default nextval('sendoff.messages_id_seq'),
    created_at   timestamptz not null default clock_timestamp(),
    published_at timestamptz,
    -- While set, a pending message is out of the others' way. It waits for that time, or at 'infinity' in its key's line.
    due_at       timestamptz,
    failed_at    timestamptz,
    -- The message that this one is a replay of.
    replay_of    bigint,
    -- The position of the batch that delivered it.
    fence        bigint,
    batch        bigint,
    attempts     integer     not null default 0,
    -- Failed tries, with those in an outage, which use up no attempt.
    failures     integer     not null default 0,
    -- Bytes of payload, options and headers, so that a batch is bounded without reading them.
    size         integer     not null default 0,
    -- Its job was lost with Redis's data, so it is not deduplicated a second time.
    recovered    boolean     not null default false,
    -- pending | delivered | deduplicated | dead | discarded
    state        text collate "C" not null default 'pending',
    -- Row ids repeat after a restore and between databases. `outbox-<id>-<suffix>` does not.
    suffix       text collate "C" not null default right(gen_random_uuid()::text, 12),
    queue        text collate "C" not null,
    topic        text        not null,
    key          text collate "C",
    payload      json        not null,
    options      jsonb,
    headers      jsonb,
    last_error   text,
    -- Set only when the job could not have the id that was asked for.
    job_id       text,
    -- The job that made this message a duplicate, and the delayed job that this one replaced.
    duplicate_of text,
    replaced_job text,
    -- Each row gets a second version when it is marked. With room for it, no index page splits.
    primary key (id) with (fillfactor = 45)
) with (
    -- Each message leaves a dead row behind, whatever the table's size.
    autovacuum_vacuum_scale_factor = 0.01,
    autovacuum_vacuum_threshold = 50000,
    autovacuum_vacuum_cost_limit = 2000,
    autovacuum_analyze_scale_factor = 0.05,
    autovacuum_analyze_threshold = 50000,
    -- Left to itself, vacuum skips the indexes while few pages have dead rows; those are the pending index's.
    vacuum_index_cleanup = on,
    -- Truncation takes a lock that writers would queue behind.
    vacuum_truncate = false
);
alter sequence sendoff.messages_id_seq owned by sendoff.messages.id;

create index messages_pending on sendoff.messages (queue, id) where state = 'pending' and due_at is null;
create index messages_timed on sendoff.messages (queue, due_at) where state = 'pending' and due_at < 'infinity';
create index messages_lined on sendoff.messages (queue, key, id) where state = 'pending' and due_at = 'infinity';
-- For finding a message. A hash is small, and no statement of the relay's can be planned onto it by mistake.
create index messages_key on sendoff.messages (hashtext(key), id) where key is not null;
create index messages_dead on sendoff.messages (queue, id) where state = 'dead';

-- The keys whose messages wait in a line, and when its first is next tried.
create table sendoff.held_keys (
    queue       text collate "C" not null,
    key         text collate "C" not null,
    -- 'infinity' while a dead letter holds the key, in a queue with strict_order.
    due_at      timestamptz not null,
    dead_letter bigint,
    primary key (queue, key)
) with (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);

create index held_keys_due on sendoff.held_keys (queue, due_at);

-- One heartbeat renews all of a relay's leases, however many queues it owns.
create table sendoff.relays (
    id         uuid        primary key,
    name       text        not null,
    -- Patterns of the queues that it can deliver.
    serves     text[]      not null,
    -- The queues that it feeds from an existing table, and whether it reaches its destinations. Both go first.
    feeds      text[]      not null default '{}',
    reaches    boolean     not null default true,
    -- Messages delivered each second, for the queues that are moving.
    rates      jsonb       not null default '{}',
    started_at timestamptz not null default now(),
    expires_at timestamptz not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500, vacuum_truncate = false);

-- The lease rows. A relay creates them; `send` never reads or writes them.
create table sendoff.queues (
    name             text collate "C" primary key,
    -- The lease lasts while this relay's row has not expired.
    owner            uuid,
    fence            bigint not null default 0,
    -- No relay takes a paused queue.
    paused           boolean not null default false,
    -- Raise this when you make old rows pending again, and the owner looks for them at once.
    revivals         bigint not null default 0,
    -- Why nothing is being delivered, or null.
    stall            text,
    -- Where its jobs were last sent: address, prefix and source id.
    location         text,
    -- The new location, while the queue waits for `sendoff queue move`.
    moving_to        text,
    -- When the receipt last held a fence that this database never gave out.
    foreign_fence_at timestamptz,
    -- That happened twice in a row, so another database has our source id.
    cloned           boolean not null default false
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500, vacuum_truncate = false);

-- Delivered messages whose jobs were not yet seen finished, by the batch that carried them.
create table sendoff.unfinished (
    queue text collate "C" not null,
    fence bigint   not null,
    batch bigint   not null,
    ids   bigint[] not null,
    primary key (queue, fence, batch)
) with (
    toast_tuple_target = 8160,
    autovacuum_vacuum_scale_factor = 0.01,
    autovacuum_vacuum_threshold = 2000,
    vacuum_truncate = false
);

-- One row each time that a queue's Redis was found to have lost unfinished jobs.
create table sendoff.recoveries (
    id         bigint      generated always as identity primary key,
    queue      text collate "C" not null,
    found_at   timestamptz not null default now(),
    resent     bigint      not null,
    -- Lost too, but a later message had taken over the job id or replaced the job.
    superseded bigint      not null
);
