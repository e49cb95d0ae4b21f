import { type PostgresClient, type TableOptions, tableNames } from "./sql.js";

/** Makes the table as `bullmq-outbox` has it, then adds columns that may be null, which rewrites no row. */
export async function setUpTable(client: PostgresClient, options: TableOptions): Promise<void> {
  const { table, index, indexPath } = tableNames(options);
  // ALTER TABLE needs the owner and blocks everyone, even when it has nothing to do.
  const ready = await client.query(
    "select from pg_attribute where attrelid = to_regclass($1) and attname = 'claimed_until' and to_regclass($2) is not null",
    [table, indexPath],
  );
  if (ready.rows.length > 0) return;

  // One text is one transaction. Without the lock, two CREATE TABLE IF NOT EXISTS at once can fail.
  await client.query(`
    select pg_advisory_xact_lock(hashtext('sendoff fallback set-up'));
    create table if not exists ${table} (
      id text primary key,
      queue_name text not null,
      job_name text not null,
      data jsonb not null,
      opts jsonb,
      created_at timestamptz not null,
      attempts integer not null default 0,
      last_error text,
      status text not null default 'pending'
    );
    alter table ${table}
      add column if not exists job text,
      add column if not exists seq bigint,
      add column if not exists claimed_until timestamptz,
      add column if not exists resolved_at timestamptz;
    create index if not exists ${index} on ${table} (created_at, seq) where status = 'pending'`);
}
