import assert from "node:assert/strict";
import { test } from "node:test";

import { createMongoOutboxStore } from "sendoff/stores/mongodb";

import { startMongo } from "../support/servers.mjs";
import { OLD, conformance, opensOldEntries } from "./conformance.mjs";
import { entry } from "./entries.mjs";

const { client: db } = await conformance("mongodb", await startMongo());

test("a collection of bullmq-outbox is opened with its documents and indexes", async () => {
  const collection = db.collection("bullmq_outbox");
  await collection.createIndex({ status: 1, createdAt: 1 }, { name: "pending_by_age", partialFilterExpression: { status: "pending" } });
  for (const { id, createdAt, ...rest } of [...OLD, entry("done", { status: "processed", resolvedAt: new Date(0) })]) {
    await collection.insertOne({ _id: id, status: "pending", opts: null, lastError: null, createdAt: new Date(createdAt), ...rest });
  }
  const store = createMongoOutboxStore(db);
  await opensOldEntries(store);
  assert.equal(await store.cleanUp(), 1);
});

test("a MongoClient in place of a Db is refused at once", () => {
  assert.throws(() => createMongoOutboxStore(db.client), /such as client\.db\(\)/);
});
