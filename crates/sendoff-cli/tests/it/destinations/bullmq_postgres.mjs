// Real BullMQ 6 on PostgreSQL. Usage: URL SCHEMA migrate | add JOBS | work COUNT
import { Queue, Worker, createPostgresBackend } from "bullmq6";

const [connectionString, schema, action, argument] = process.argv.slice(2);
const connection = { connectionString, schema, migrate: action === "migrate" };
const queue = new Queue("reference", { connection }, createPostgresBackend);
await queue.waitUntilReady();

if (action === "add") {
  for (const { data, opts } of JSON.parse(argument)) await queue.add("test", data, opts);
}
if (action === "work") {
  let left = Number(argument);
  await new Promise((done) => {
    const run = async (job) => {
      if (job.data.n === 0 && job.attemptsMade === 0) throw new Error("once more");
      console.log(job.data.n);
    };
    const worker = new Worker("orders", run, { connection }, createPostgresBackend);
    worker.on("completed", () => --left === 0 && done());
  });
}
process.stdout.write("", () => process.exit(0));
