// Uses every name that bullmq-outbox 0.1 publishes, and nothing that Sendoff adds. It compiles to CommonJS.
import assert from "node:assert/strict";

import { Queue as Queue5 } from "bullmq5";
import { Queue as Queue6 } from "bullmq6";
import { Redis } from "ioredis";
import { MemoryOutboxStore, Outbox, createOutbox } from "sendoff";
import type { FlushEvent, FlushResult, JobExpiredEvent, JobRequeuedEvent, JobSavedEvent, SaveFailedEvent } from "sendoff";
import type { MinimalQueue, OutboxEntry, OutboxHooks, OutboxOptions, OutboxStore, QueueConstructor } from "sendoff";

async function main(port: number): Promise<void> {
  const memory = new MemoryOutboxStore();
  const store: OutboxStore = {
    save: (entry: OutboxEntry) => memory.save(entry),
    loadPending: (limit) => memory.loadPending(limit),
    markProcessed: (id) => memory.markProcessed(id),
    markFailed: ({ id, error, attempts, expired }) => memory.markFailed({ id, error, attempts, expired }),
  };
  const heard: string[] = [];
  const hooks: OutboxHooks = {
    onJobSaved: (event: JobSavedEvent) => heard.push(`saved ${event.jobName}`),
    onJobRequeued: (event: JobRequeuedEvent) => heard.push(`requeued ${event.jobName}`),
    onJobExpired: (event: JobExpiredEvent) => heard.push(`expired ${event.jobName}`),
    onSaveFailed: (event: SaveFailedEvent) => heard.push(`unsaved ${event.jobName}`),
    onFlush: (event: FlushEvent) => heard.push(`flushed ${event.requeued} ${event.failed} ${event.skipped} ${event.expired}`),
  };
  let ids = 0;
  const options: OutboxOptions = { store, maxAttempts: 1, generateId: () => `${++ids}`, shouldCapture: ({ jobName }) => jobName !== "live", ...hooks };
  const outbox: Outbox = createOutbox(options);
  assert.ok(outbox instanceof Outbox && new Outbox({ store: memory }));

  const connection = { host: "127.0.0.1", port };
  const five: Queue5<{ n: number }> = outbox.wrapQueue(new Queue5<{ n: number }>("five", { connection }));
  const Guarded: QueueConstructor<MinimalQueue & Pick<Queue6, "close" | "getWaitingCount">> = outbox.queueClass(Queue6);
  const six = new Guarded("six", { connection });
  const plain = new Queue6("plain", { connection });
  outbox.registerQueue(plain satisfies MinimalQueue);

  const redis = new Redis(connection);
  await redis.config("SET", "maxmemory", "1");
  await assert.rejects(five.add("a", { n: 1 }), /OOM/);
  await assert.rejects(five.add("live", { n: 2 }), /OOM/);
  await assert.rejects(six.addBulk([{ name: "b", data: {} }]), /OOM/);
  await redis.config("SET", "maxmemory", "0");
  await outbox.capture("plain", "bad", {}, { jobId: "7" }, new Error("away"));
  await outbox.capture("plain", "big", 1n, undefined, new Error("away"));
  await outbox.captureAll("theirs", [{ name: "c", data: {} }], "away");

  const result: FlushResult = await outbox.flush(50);
  const statuses = result.details.map(({ id, queueName, status }) => `${id} ${queueName} ${status}`);
  const left = [memory.pending().length, memory.expired().length];
  memory.clear();
  console.log(JSON.stringify({ heard, statuses, left, waiting: [await five.getWaitingCount(), await six.getWaitingCount()] }));
  await Promise.all([five.close(), six.close(), plain.close(), redis.quit()]);
}

void main(Number(process.argv[2]));
