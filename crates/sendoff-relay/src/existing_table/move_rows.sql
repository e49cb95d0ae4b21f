-- $1 queue, $2 owner, $3 most rows, $4 most bytes, $5 the job id template's text around each placeholder.
-- Braces stand for the user's names.

-- Locking the lease gives this transaction its id before any message gets one, as the scan floor needs.
with lease as materialized (
    select from sendoff.queues where name = $1 and owner = $2::uuid for no key update
),
-- NO KEY: a row that a foreign key has just locked is not skipped, and so keeps its place.
candidates as materialized (
    select source.{id} as id, source.{topic} as topic, source.{payload} as payload, {key} as key
    from {table} source
    where source.{published_at} is null and exists (select from lease)
    order by source.{id}
    limit $3
    for no key update skip locked
),
-- The running sum is lazy: payloads after the row that reaches the limit are never read.
cutoff as materialized (
    select id
    from (
        select id, sum(
            coalesce(octet_length(payload::text), 0)::bigint
            + coalesce(octet_length(topic::text), 0) + coalesce(octet_length(key), 0)
        ) over (order by id rows unbounded preceding) as bytes
        from candidates
    ) running
    where bytes >= $4
    limit 1
),
-- Messages are made from what was really marked, whatever triggers and policies the table has.
marked as (
    update {table} source set {published_at} = now()
    where source.{id} = any (array(select id from candidates where id <= all (select id from cutoff)))
        and source.{published_at} is null
    returning
        source.{id} as id, source.{topic}::text as topic, source.{payload}::text as payload, {key} as key,
        source.{created_at}::timestamptz as created_at, array_to_string($5, source.{id}::text) as job_id
),
checked as materialized (
    select marked.*,
        sendoff.json_problem(payload) as not_json,
        case when job_id is not null then sendoff.job_id_problem(job_id) end as bad_job_id,
        coalesce(
            sendoff.topic_problem(topic),
            sendoff.key_problem(key),
            sendoff.payload_problem(payload, (select max_payload_bytes from sendoff.settings))
        ) as bad_argument
    from marked
),
-- A dead letter keeps all that the row held, since retention may delete the row.
prepared as materialized (
    select id, key, coalesce(topic, '') as topic,
        case when isfinite(created_at) then created_at else now() end as created_at,
        coalesce(case when not_json is null then payload else to_json(payload)::text end, 'null') as payload,
        case when job_id is not null and bad_job_id is null then jsonb_build_object('jobId', job_id) end as options,
        (coalesce(bad_argument, not_json, bad_job_id)).message as problem
    from checked
),
inserted as (
    insert into sendoff.messages (queue, topic, key, payload, options, created_at, size, state, last_error)
    select $1, topic, key, payload::json, options, created_at,
        octet_length(payload) + coalesce(octet_length(options::text), 0),
        case when problem is null then 'pending' else 'dead' end,
        'row ' || id || ': ' || problem
    from prepared
    order by id
    returning last_error
)
select count(*) as moved, count(last_error) as dead, min(last_error) as reason,
    exists (select from cutoff) or (select count(*) from candidates) = $3 as filled
from inserted
