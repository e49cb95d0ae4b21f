// The databases of store-fetch.mjs. Each seeds history in bulk, and explains the query that the store really sent.
import { MongoClient } from "mongodb";
import pg from "pg";
import { createMongoOutboxStore } from "sendoff/stores/mongodb";
import { createPostgresOutboxStore } from "sendoff/stores/postgres";

import { startMongo, startServer } from "../tests/support/servers.mjs";

const JOB = JSON.stringify({ jobName: "receipt", data: { order: 42 } });

export async function postgres() {
  const server = await startServer("postgres");
  const client = new pg.Client(server.url);
  await client.connect();
  let last;
  const store = createPostgresOutboxStore({ query: (...query) => client.query(...(last = query)) });
  return {
    name: `PostgreSQL ${(await client.query("show server_version")).rows[0].server_version}`,
    store,
    async addProcessed(from, to) {
      await client.query(
        `insert into bullmq_outbox (id, queue_name, job_name, data, job, created_at, seq, status, resolved_at)
         select 'done-' || n, 'emails', 'receipt', '{"order": 42}', $3, '2020-01-01'::date + n * interval '1s', n, 'processed', now()
         from generate_series($1::int, $2::int - 1) n`,
        [from, to, JOB],
      );
      // What autovacuum would do, and not in the middle of a measurement.
      await client.query("vacuum analyze bullmq_outbox");
    },
    async plan(fetch) {
      await fetch();
      const { rows } = await client.query(`explain (analyze, buffers, costs off, timing off) ${last[0]}`, last[1]);
      return rows.map((row) => row["QUERY PLAN"]).join("\n");
    },
    async withoutIndex(measure) {
      await client.query("begin; drop index bullmq_outbox_pending");
      await measure();
      await client.query("rollback");
    },
    close: () => client.end().finally(server.stop),
  };
}

export async function mongodb() {
  const server = await startMongo();
  const client = await MongoClient.connect(server.url);
  const db = client.db("bench");
  const entries = db.collection("bullmq_outbox");
  const store = createMongoOutboxStore(db);
  return {
    name: `MongoDB ${(await db.admin().serverInfo()).version}`,
    store,
    async addProcessed(from, to) {
      const alike = { queueName: "emails", jobName: "receipt", job: JOB, attempts: 0, status: "processed", resolvedAt: new Date() };
      for (let start = from; start < to; start += 10_000) {
        const numbers = Array.from({ length: Math.min(10_000, to - start) }, (_, n) => start + n);
        await entries.insertMany(numbers.map((seq) => ({ _id: `done-${seq}`, ...alike, seq, createdAt: new Date(seq * 1000) })));
      }
    },
    async plan(fetch) {
      await db.setProfilingLevel("all");
      await fetch();
      await db.setProfilingLevel("off");
      const { planSummary, keysExamined, docsExamined, nreturned } = await db
        .collection("system.profile")
        .findOne({ op: "query", ns: entries.namespace }, { sort: { $natural: -1 } });
      return `${planSummary}: ${keysExamined} keys and ${docsExamined} documents examined, ${nreturned} returned`;
    },
    async withoutIndex(measure) {
      await entries.dropIndex("pending_in_order");
      await measure();
      await store.setUp();
    },
    close: () => client.close().finally(server.stop),
  };
}
