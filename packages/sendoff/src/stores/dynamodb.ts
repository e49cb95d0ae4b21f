import type { OutboxEntry } from "../fallback/types.js";
import { type DynamoClient, type Item, Table, type Values, toItem } from "./internal/dynamodb-table.js";
import { nextSeq, toEntry } from "./internal/entry.js";
import { type Store, WEEK_MS, expectClient, retention } from "./internal/store.js";

export type { DynamoClient, Store };

const PAGE = 100;
const IS_PENDING = "#status = :pending";
const IS_FREE = `${IS_PENDING} AND (attribute_not_exists(claimedUntil) OR claimedUntil <= :now)`;

/** Keeps the fallback's entries in a DynamoDB table, which may be one that `bullmq-outbox` filled. */
export function createDynamoOutboxStore(client: DynamoClient, tableName = "bullmq_outbox"): Store {
  expectClient(client, "putItem", "new DynamoDB(...) of @aws-sdk/client-dynamodb, not a DynamoDBClient");
  const table = new Table(client, tableName);

  // Our keys follow from the id. Those of `bullmq-outbox` do not, so they are noted when their items are read.
  const otherKeys = new Map<string, Item>();
  const update = (id: string, changes: Values, condition = IS_PENDING, operands: Values = {}): Promise<Item | undefined> =>
    table.update(otherKeys.get(id) ?? toItem(ownKey(id)), changes, condition, { ":pending": "PENDING", ...operands });

  function read(item: Item): OutboxEntry {
    const entry = fromItem(item);
    if (item.PK?.S !== ownKey(entry.id).PK) otherKeys.set(entry.id, keyOf(item));
    return entry;
  }

  return {
    setUp: () => table.setUp(),

    async save({ id, queueName, jobName, data, opts, createdAt, attempts, lastError }) {
      // The index sorts by this text alone, so more digits of the second carry the order within a millisecond.
      const time = new Date(createdAt).toISOString().replace("Z", `${String(nextSeq()).padStart(12, "0")}Z`);
      const json = { data: JSON.stringify(data) ?? "null", opts: JSON.stringify(opts) };
      await table.insert({ ...ownKey(id), id, status: "PENDING", queueName, jobName, ...json, createdAt: time, attempts, lastError });
    },

    async loadPending(limit) {
      const entries: OutboxEntry[] = [];
      for await (const page of table.withStatus("PENDING", Math.max(1, limit))) {
        for (const item of page) entries.push(read(item));
        if (entries.length >= limit) break;
      }
      return entries.slice(0, limit);
    },

    async claimPending({ queues, limit, leaseMs }) {
      const claimed: OutboxEntry[] = [];
      const claim = ({ id }: OutboxEntry): Promise<Item | undefined> =>
        update(id, { claimedUntil: Date.now() + leaseMs }, IS_FREE, { ":now": Date.now() });
      const looksFree = (item: Item): boolean =>
        queues.includes(item.queueName?.S ?? "") && Number(item.claimedUntil?.N ?? 0) <= Date.now();

      for await (const page of table.withStatus("PENDING", PAGE)) {
        const free = page.filter(looksFree).map(read);
        while (free.length > 0 && claimed.length < limit) {
          const won = await Promise.all(free.splice(0, limit - claimed.length).map(claim));
          claimed.push(...won.filter((item) => item !== undefined).map(fromItem));
        }
        if (claimed.length >= limit) break;
      }
      return claimed;
    },

    async release(ids) {
      await Promise.all(ids.map((id) => update(id, { claimedUntil: 0 })));
    },

    async markProcessed(id) {
      await update(id, resolvedAs("PROCESSED"), `${IS_PENDING} OR #status = :expired`, { ":expired": "EXPIRED" });
      otherKeys.delete(id);
    },

    async markFailed({ id, error, attempts, expired }) {
      await update(id, { attempts, lastError: error, claimedUntil: 0, ...(expired ? resolvedAs("EXPIRED") : {}) });
      if (expired) otherKeys.delete(id);
    },

    async cleanUp(options) {
      const before = Date.now() - retention(options);
      const isOld = (item: Item): boolean => Number(item.resolvedAt?.N ?? Date.parse(item.createdAt?.S ?? "")) <= before;
      let deleted = 0;
      for (const status of ["PROCESSED", "EXPIRED"]) {
        for await (const page of table.withStatus(status, PAGE)) {
          deleted += (await Promise.all(page.filter(isOld).map((item) => table.delete(keyOf(item))))).length;
        }
      }
      return deleted;
    },
  };
}

function ownKey(id: string): { PK: string; SK: string } {
  return { PK: `ENTRY#${id}`, SK: "ENTRY" };
}

function keyOf({ PK, SK }: Item): Item {
  return { PK, SK };
}

/** `ttl` has an effect only if the table's time to live is switched on. */
function resolvedAs(status: string): Values {
  return { status, resolvedAt: Date.now(), ttl: Math.floor((Date.now() + WEEK_MS) / 1000) };
}

function fromItem(item: Item): OutboxEntry {
  const text = (name: string): string => item[name]?.S ?? "";
  return toEntry({
    id: text("id"),
    queueName: text("queueName"),
    jobName: text("jobName"),
    data: JSON.parse(text("data") || "null"),
    opts: JSON.parse(text("opts") || "null"),
    createdAt: text("createdAt").replace(/(\.\d{3})\d+/, "$1"),
    attempts: item.attempts?.N,
    lastError: text("lastError"),
  });
}
