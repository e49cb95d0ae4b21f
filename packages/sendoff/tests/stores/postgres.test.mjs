import assert from "node:assert/strict";
import { test } from "node:test";

import pg from "pg";
import { createPostgresOutboxStore } from "sendoff/stores/postgres";

import { startServer } from "../support/servers.mjs";
import { OLD, conformance, opensOldEntries } from "./conformance.mjs";
import { entry } from "./entries.mjs";

const server = await startServer("postgres");
const { client: pool } = await conformance("postgres", server);

test("a bullmq_outbox table is opened with its rows, and stays readable as it was", async () => {
  await pool.query(`
    create table bullmq_outbox (
      id text primary key, queue_name text not null, job_name text not null, data jsonb not null, opts jsonb,
      created_at timestamptz not null, attempts int not null default 0, last_error text,
      status text not null default 'pending' check (status in ('pending', 'processed', 'expired')));
    create index bullmq_outbox_pending on bullmq_outbox (created_at) where status = 'pending'`);
  for (const old of [...OLD, entry("done", { status: "processed" })]) {
    const { id, queueName, jobName, data, opts, createdAt, attempts, lastError, status = "pending" } = old;
    const values = [id, queueName, jobName, JSON.stringify(data), opts, createdAt, attempts, lastError, status];
    await pool.query("insert into bullmq_outbox values ($1, $2, $3, $4, $5, $6, $7, $8, $9)", values);
  }
  const store = createPostgresOutboxStore(pool);
  await assert.rejects(store.loadPending(1), /call store\.setUp\(\)/);
  await opensOldEntries(store);
  assert.equal(await store.cleanUp(), 1);
  assert.deepEqual((await pool.query("select data from bullmq_outbox where id = 'new'")).rows, [{ data: "\ufffd" }]);
});

test("a role that does not own the table can start up and use it, whatever its type parsers", async () => {
  await pool.query("create schema shop; create role app; grant usage on schema shop to app");
  await createPostgresOutboxStore(pool, { table: "shop.jobs" }).setUp();
  await pool.query("grant select, insert, update, delete on shop.jobs to app");
  const client = new pg.Client({ connectionString: server.url, types: { getTypeParser: () => (text) => text } });
  await client.connect();
  try {
    await client.query("set role app; set timezone = 'Asia/Kathmandu'");
    const store = createPostgresOutboxStore(client, { table: "shop.jobs" });
    await store.setUp();
    await store.save(OLD[0]);
    assert.deepEqual(await store.loadPending(1), [OLD[0]]);
  } finally {
    await client.end();
  }
});

test("a wrong client or table name is refused at once", () => {
  assert.throws(() => createPostgresOutboxStore(server.url), /pass a Pool of pg/);
  assert.throws(() => createPostgresOutboxStore(pool, { table: 'a"; drop table b' }), /is not allowed/);
});
