// The hand-written relays that Sendoff is measured against. Usage: baseline.mjs textbook|tuned QUEUE
import { Queue } from "bullmq6";
import { Redis } from "ioredis";
import pg from "pg";

/** @typedef {{ id: string, topic: string, payload: unknown }} Row */

const [style, name] = process.argv.slice(2);
const tuned = style === "tuned";
const limit = tuned ? 1000 : 100;
const queue = new Queue(name, { connection: new Redis(process.env.REDIS_URL ?? "") });

/** @returns {Promise<pg.Client>} */
async function connect() {
  const client = new pg.Client(process.env.DATABASE_URL);
  await client.connect();
  return client;
}

/** @param {Row[]} rows */
async function enqueue(rows) {
  const jobs = rows.map((row) => ({ name: row.topic, data: row.payload, opts: { jobId: `outbox-${row.id}` } }));
  if (tuned) {
    await queue.addBulk(jobs);
  } else {
    for (const job of jobs) await queue.add(job.name, job.data, job.opts);
  }
}

/**
 * @param {pg.Client} client
 * @returns {Promise<number>} how many rows it relayed
 */
async function relayBatch(client) {
  await client.query("begin");
  const { rows } = await client.query(
    "select id, topic, payload from outbox where published_at is null order by id limit $1 for update skip locked",
    [limit],
  );
  if (rows.length > 0) {
    await enqueue(rows);
    await client.query("update outbox set published_at = now() where id = any($1)", [rows.map((row) => row.id)]);
  }
  await client.query("commit");
  return rows.length;
}

/**
 * @param {pg.Client} client
 * @param {pg.Client} listener
 */
async function relay(client, listener) {
  let rings = 0;
  let wake = () => {};
  listener.on("notification", () => {
    rings += 1;
    wake();
  });
  for (;;) {
    const heard = rings;
    if ((await relayBatch(client)) < limit && rings === heard) {
      await new Promise((resolve) => (wake = () => resolve(undefined)));
    }
  }
}

const listener = await connect();
await listener.query("listen outbox");
await queue.waitUntilReady();
const clients = await Promise.all(Array.from({ length: tuned ? 2 : 1 }, connect));
console.error("relay started");
await Promise.all(clients.map((client) => relay(client, listener)));
