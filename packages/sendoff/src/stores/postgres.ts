import type { OutboxEntry } from "../fallback/types.js";
import { nextSeq, packJob, toEntry, unpackJob } from "./internal/entry.js";
import { setUpTable } from "./internal/postgres-schema.js";
import { type PostgresClient, type TableOptions, sqlState, tableNames } from "./internal/sql.js";
import { type Store, expectClient, retention } from "./internal/store.js";

export type { PostgresClient, Store, TableOptions };

type Row = { id: string; queueName: string; job: string; ms: string; attempts: number; lastError: string | null };

/** All text, so that the pool's own type parsers change nothing. A row of `bullmq-outbox` has no `job`. */
const COLUMNS = `id, queue_name as "queueName", attempts, last_error as "lastError",
  floor(extract(epoch from created_at) * 1000)::text as ms,
  coalesce(job, json_build_object('jobName', job_name, 'data', data, 'opts', opts)::text) as job`;

const NO_SUCH_TABLE_OR_COLUMN = ["42P01", "42703"];

/** Keeps the fallback's entries in a table, which may be one that `bullmq-outbox` filled. */
export function createPostgresOutboxStore(pool: PostgresClient, options: TableOptions = {}): Store {
  expectClient(pool, "query", "a Pool of pg");
  const { table } = tableNames(options);

  async function query<R>(text: string, values: unknown[]): Promise<R[]> {
    try {
      return (await pool.query(text, values)).rows as R[];
    } catch (cause) {
      if (!NO_SUCH_TABLE_OR_COLUMN.includes(sqlState(cause))) throw cause;
      throw new Error(`sendoff: table ${table} is missing or lacks a column; call store.setUp() at start-up`, { cause });
    }
  }

  return {
    setUp: () => setUpTable(pool, options),

    async save(entry) {
      const { id, queueName, jobName, data, opts, createdAt, attempts, lastError } = entry;
      const readable = [forText(jobName), forJsonb(data) ?? "null", forJsonb(opts)];
      await query(
        `insert into ${table} (id, queue_name, created_at, seq, attempts, last_error, job, job_name, data, opts)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) on conflict (id) do nothing`,
        [id, queueName, createdAt, nextSeq(), attempts, forText(lastError), packJob(entry), ...readable],
      );
    },

    async loadPending(limit) {
      const oldest = `select ${COLUMNS} from ${table} where status = 'pending' order by created_at, seq limit $1`;
      return (await query<Row>(oldest, [limit])).map(fromRow);
    },

    async claimPending({ queues, limit, leaseMs }) {
      const rows = await query<Row>(
        `with claimed as (
           update ${table} set claimed_until = now() + $3 * interval '1 millisecond'
           where id = any(array(
             select id from ${table}
             where status = 'pending' and queue_name = any($1) and (claimed_until is null or claimed_until <= now())
             order by created_at, seq limit $2 for update skip locked))
           returning *)
         select ${COLUMNS} from claimed order by created_at, seq`,
        [queues, limit, leaseMs],
      );
      return rows.map(fromRow);
    },

    async release(ids) {
      await query(`update ${table} set claimed_until = null where id = any($1)`, [ids]);
    },

    async markProcessed(id) {
      await query(`update ${table} set status = 'processed', resolved_at = now() where id = $1`, [id]);
    },

    async markFailed({ id, error, attempts, expired }) {
      await query(
        `update ${table} set attempts = $2, last_error = $3, claimed_until = null,
           status = case when $4 then 'expired' else status end, resolved_at = case when $4 then now() end
         where id = $1 and status = 'pending'`,
        [id, attempts, forText(error), expired],
      );
    },

    async cleanUp(cleanUpOptions) {
      const [deleted] = await query<{ count: string }>(
        `with deleted as (
           delete from ${table} where status in ('processed', 'expired')
             and coalesce(resolved_at, created_at) <= now() - $1 * interval '1 millisecond'
           returning 1)
         select count(*) from deleted`,
        [retention(cleanUpOptions)],
      );
      return Number(deleted?.count);
    },
  };
}

function fromRow(row: Row): OutboxEntry {
  return toEntry({ ...row, ...unpackJob(row.job), createdAt: Number(row.ms) });
}

function forText(text: string | undefined): string | undefined {
  return text?.replaceAll("\0", "\ufffd");
}

/** `jsonb` refuses NUL and lone surrogates. This copy is for people and older readers; `job` has the exact one. */
function forJsonb(value: unknown): string | undefined {
  const escapes = /\\(?:\\|u0000|ud[89a-f]..)/g;
  return JSON.stringify(value)?.replace(escapes, (escape) => (escape === "\\\\" ? escape : "\ufffd"));
}
