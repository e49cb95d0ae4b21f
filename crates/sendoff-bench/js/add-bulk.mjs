// Sets up BullMQ on PostgreSQL, adds jobs with no outbox, and prints the seconds that the adding took.
// Usage: add-bulk.mjs URL COUNT PAYLOAD
import { Queue, createPostgresBackend } from "bullmq6";

const BATCH = 1000;
const [connectionString, count, payload] = process.argv.slice(2);
const queue = new Queue("orders", { connection: { connectionString, migrate: true } }, createPostgresBackend);
await queue.waitUntilReady();

const data = JSON.parse(payload);
const started = performance.now();
for (let first = 0; first < Number(count); first += BATCH) {
  const jobs = Array.from({ length: Math.min(BATCH, Number(count) - first) }, (_, n) => ({
    name: "order.created",
    data,
    opts: { jobId: `outbox-${first + n}-0123456789ab` },
  }));
  await queue.addBulk(jobs);
}
console.log((performance.now() - started) / 1000);
await queue.close();
