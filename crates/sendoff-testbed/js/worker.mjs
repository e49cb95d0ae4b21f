// A worker that prints each job it runs as a line of JSON.
import { bullmq, connection } from "./connect.mjs";

const [queue, prefix, concurrency] = process.argv.slice(2);

/** @param {import("bullmq6").Job} job */
async function report({ id, name, data, opts, attemptsMade, timestamp, processedOn }) {
  const line = JSON.stringify({ id, name, data, opts, attemptsMade, timestamp, processedOn });
  // A job that Redis shows as finished has then been reported.
  await new Promise((written) => process.stdout.write(`${line}\n`, written));
}

const worker = new bullmq.Worker(queue, report, {
  connection,
  prefix,
  concurrency: Number(concurrency),
});
worker.on("error", (error) => console.error(error.message));
process.once("SIGTERM", async () => {
  await worker.close();
  process.exit(0);
});

await worker.waitUntilReady();
console.error("worker ready");
