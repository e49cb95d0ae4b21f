import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";

import { Worker } from "bullmq";

import { eventually, startRedis } from "../support/servers.mjs";
import { entry, many } from "./entries.mjs";

export async function flushFromTwoProcesses(t, { kind, url, name, store }) {
  const redis = await startRedis();
  const ran = [];
  const worker = new Worker(name, async (job) => ran.push(job.data.id), { connection: { host: "127.0.0.1", port: redis.port } });
  const flushers = [1, 2].map(() => fork(new URL("flusher.mjs", import.meta.url), [kind, url, name, redis.port]));
  t.after(async () => {
    for (const flusher of flushers) flusher.kill();
    await worker.close();
    await redis.stop();
  });
  const failed = Promise.race(flushers.map((flusher) => new Promise((_, reject) => flusher.on("exit", (code) => code && reject(new Error("a flusher failed"))))));
  const answers = () => Promise.race([failed, Promise.all(flushers.map(async (flusher) => (await once(flusher, "message"))[0]))]);

  const jobs = many(40);
  await Promise.all([answers(), ...jobs.map((id) => store.save(entry(id, { queueName: name, opts: { removeOnComplete: true } })))]);
  for (const flusher of flushers) flusher.send("go");
  const [first, second] = await answers();

  // BullMQ's deduplication would hide a second replay from the worker, so the replays are counted too.
  assert.equal(first + second, jobs.length);
  await eventually("every job", () => ran.length >= jobs.length);
  assert.deepEqual(ran.toSorted(), jobs.toSorted());
  assert.deepEqual(await store.loadPending(1), []);
}
