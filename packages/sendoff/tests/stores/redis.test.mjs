import assert from "node:assert/strict";
import { test } from "node:test";

import { createRedisOutboxStore } from "sendoff/stores/redis";

import { startRedis } from "../support/servers.mjs";
import { OLD, claim, conformance, opensOldEntries } from "./conformance.mjs";
import { EPOCH, entry, ids, many } from "./entries.mjs";

const { client: redis, store: open } = await conformance("redis", await startRedis());

test("the keys of bullmq-outbox are opened, and an id without its entry is passed over", async () => {
  for (const { id, data, opts, lastError = "", ...rest } of OLD) {
    await redis.hset(`bullmq-outbox:entry:${id}`, { ...rest, lastError, data: JSON.stringify(data), opts: JSON.stringify(opts) ?? "" });
    await redis.zadd("bullmq-outbox:pending", Date.parse(rest.createdAt), id);
  }
  await redis.zadd("bullmq-outbox:pending", EPOCH, "evicted");
  await opensOldEntries(createRedisOutboxStore(redis));
});

test("a client's keyPrefix reaches every key", async (t) => {
  const prefixed = redis.duplicate({ keyPrefix: "app:", db: 1 });
  const plain = redis.duplicate({ db: 1 });
  t.after(() => [prefixed, plain].map((client) => client.disconnect()));
  await createRedisOutboxStore(prefixed).save(entry("a"));
  assert.deepEqual((await plain.keys("*")).sort(), ["app:bullmq-outbox:entry:a", "app:bullmq-outbox:pending"]);
});

test("a full store refuses new entries, and can still be drained", async (t) => {
  const store = open("full");
  await Promise.all(["a", "b"].map((id) => store.save(entry(id))));
  t.after(() => redis.config("SET", "maxmemory", "0"));
  await redis.config("SET", "maxmemory", "1");
  await assert.rejects(store.save(entry("c")), /OOM/);
  assert.deepEqual(ids(await claim(store)), ["a", "b"]);
  await store.markProcessed("a");
  assert.deepEqual(ids(await store.loadPending(10)), ["b"]);
});

test("clean-up goes on past one batch, and leaves no key", async () => {
  const store = open("large");
  await Promise.all(many(1100).flatMap((id) => [store.save(entry(id)), store.markProcessed(id)]));
  assert.equal(await store.cleanUp({ olderThanMs: 0 }), 1100);
  assert.deepEqual(await redis.keys("large:*"), []);
});
