import { type Job, UnrecoverableError, Worker } from "bullmq";
import { Redis } from "ioredis";
import { inboxProcessor } from "sendoff";
import { database } from "./database.js";
import type { Receipt } from "./jobs.js";
import { logErrorOf, onShutdown, setting } from "./lifetime.js";

// A worker waits for Redis for as long as it takes.
const redis = new Redis(setting("REDIS_URL"), { maxRetriesPerRequest: null });

// A job runs again if its worker dies. The inbox commits the job's id with the work, so the work counts once.
const writeReceipt = inboxProcessor({ database, consumer: "receipts" }, async (tx, job: Job<Receipt | null>) => {
  const order = job.data?.order;
  // No retry would cure these.
  if (!Number.isSafeInteger(order)) throw new UnrecoverableError("the job names no order");
  const { rowCount } = await tx.query("insert into receipts select id from orders where id = $1::bigint", [order]);
  if (rowCount === 0) throw new UnrecoverableError(`there is no order ${order}`);
});

// Each running job holds one of the pool's ten connections.
const worker = new Worker("receipts", writeReceipt, { connection: redis, concurrency: 5 });
worker.on("error", logErrorOf("worker"));
worker.on("completed", (job) => console.log(`job ${job.id} completed`));
worker.on("failed", (job, error) => logErrorOf(`job ${job?.id} failed`)(error));
worker.on("stalled", (id) => console.error(`job ${id} stalled`));

onShutdown(async () => {
  await worker.close();
  redis.disconnect();
  await database.end();
});
