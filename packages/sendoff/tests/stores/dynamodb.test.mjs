import assert from "node:assert/strict";
import { test } from "node:test";

import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocument } from "@aws-sdk/lib-dynamodb";
import { createDynamoOutboxStore } from "sendoff/stores/dynamodb";

import { startDynamo } from "../support/servers.mjs";
import { OLD, conformance, opensOldEntries } from "./conformance.mjs";
import { connect } from "./clients.mjs";
import { entry } from "./entries.mjs";

const server = await startDynamo();
const { client, store: open } = await conformance("dynamodb", server);

test("a table of bullmq-outbox is opened with its items", async (t) => {
  await open("old_entries").setUp();
  const writer = await connect.dynamodb(server.url);
  t.after(writer.close);
  const documents = DynamoDBDocument.from(writer.client, { marshallOptions: { removeUndefinedValues: true } });
  for (const old of [...OLD, entry("done", { status: "PROCESSED" })]) {
    const key = { PK: `QUEUE#${old.queueName}`, SK: `${old.createdAt}#${old.id}` };
    const Item = { ...key, status: "PENDING", ...old, data: JSON.stringify(old.data), opts: JSON.stringify(old.opts) };
    await documents.put({ TableName: "old_entries", Item });
  }
  await opensOldEntries(open("old_entries"));
  assert.equal(await open("old_entries").cleanUp(), 1);
});

test("an entry over DynamoDB's size limit is refused", async () => {
  await open("large").setUp();
  await assert.rejects(open("large").save(entry("a", { data: "x".repeat(410_000) })), /size/i);
});

test("a table without the index, or a bare DynamoDBClient, is refused at start-up", async () => {
  await client.createTable({
    TableName: "orders",
    BillingMode: "PAY_PER_REQUEST",
    AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
    KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
  });
  await assert.rejects(open("orders").setUp(), /has no index "status-createdAt-index"/);
  const bare = new DynamoDBClient({ endpoint: server.url, region: "us-east-1", credentials: client.config.credentials });
  assert.throws(() => createDynamoOutboxStore(bare), /pass new DynamoDB/);
});
