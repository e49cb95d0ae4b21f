import type { OutboxEntry } from "../fallback/types.js";
import { packJob, toEntry, unpackJob } from "./internal/entry.js";
import { type TableOptions, tableNames } from "./internal/sql.js";
import { type Store, expectClient, retention } from "./internal/store.js";

export type { Store, TableOptions };

type Value = string | number | null;

/** A `Database` of `better-sqlite3`, or a `DatabaseSync` of `node:sqlite`. */
export type SqliteDatabase = {
  prepare(sql: string): {
    run(...values: Value[]): { changes: number | bigint };
    all(...values: Value[]): unknown[];
  };
};

type Row = { seq: number; id: string; queueName: string; job: string; ms: number; attempts: number; lastError: string | null };

const COLUMNS = "seq, id, queue_name as queueName, job, created_at as ms, attempts, last_error as lastError";

/** Keeps the fallback's entries in a SQLite table. Each call is one statement, so processes can share the file. */
export function createSqliteOutboxStore(database: SqliteDatabase, options: TableOptions = {}): Store {
  expectClient(database, "prepare", "a database of better-sqlite3 or node:sqlite");
  const { table, indexPath } = tableNames(options);
  const run = (sql: string, ...values: Value[]): number => Number(database.prepare(sql).run(...values).changes);

  // RETURNING has no order of its own.
  const read = (sql: string, ...values: Value[]): OutboxEntry[] =>
    (database.prepare(sql).all(...values) as Row[])
      .sort((a, b) => Number(a.ms - b.ms) || Number(a.seq - b.seq))
      .map((row) => toEntry({ ...row, ...unpackJob(row.job), createdAt: Number(row.ms) }));

  return {
    async setUp() {
      run(`create table if not exists ${table} (
        seq integer primary key,
        id text not null unique,
        queue_name text not null,
        job text not null,
        created_at integer not null,
        attempts integer not null,
        last_error text,
        status text not null default 'pending',
        claimed_until integer not null default 0,
        resolved_at integer)`);
      // SQLite wants the schema on the index's name, not on the table's.
      run(`create index if not exists ${indexPath} on ${table.split(".").pop()} (created_at) where status = 'pending'`);
    },

    async save(entry) {
      const { id, queueName, createdAt, attempts, lastError = null } = entry;
      const insert = `insert into ${table} (id, queue_name, job, created_at, attempts, last_error)
        values (?, ?, ?, ?, ?, ?) on conflict (id) do nothing`;
      run(insert, id, queueName, packJob(entry), Date.parse(createdAt), attempts, lastError);
    },

    async loadPending(limit) {
      return read(`select ${COLUMNS} from ${table} where status = 'pending' order by created_at, seq limit ?`, limit);
    },

    async claimPending({ queues, limit, leaseMs }) {
      const claim = `update ${table} set claimed_until = ? where seq in (
          select seq from ${table}
          where status = 'pending' and claimed_until <= ? and queue_name in (select value from json_each(?))
          order by created_at, seq limit ?)
        returning ${COLUMNS}`;
      return read(claim, Date.now() + leaseMs, Date.now(), JSON.stringify(queues), limit);
    },

    async release(ids) {
      run(`update ${table} set claimed_until = 0 where id in (select value from json_each(?))`, JSON.stringify(ids));
    },

    async markProcessed(id) {
      run(`update ${table} set status = 'processed', resolved_at = ? where id = ?`, Date.now(), id);
    },

    async markFailed({ id, error, attempts, expired }) {
      const update = `update ${table} set attempts = ?, last_error = ?, claimed_until = 0, status = ?, resolved_at = ?
        where id = ? and status = 'pending'`;
      run(update, attempts, error, expired ? "expired" : "pending", expired ? Date.now() : null, id);
    },

    async cleanUp(cleanUpOptions) {
      return run(`delete from ${table} where status <> 'pending' and resolved_at <= ?`, Date.now() - retention(cleanUpOptions));
    },
  };
}
