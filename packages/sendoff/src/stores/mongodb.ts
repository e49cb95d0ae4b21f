import { randomUUID } from "node:crypto";

import type { OutboxEntry } from "../fallback/types.js";
import { type Found, nextSeq, packJob, toEntry, unpackJob } from "./internal/entry.js";
import { type Store, expectClient, retention } from "./internal/store.js";

export type { Store };

/** A `Db` of the `mongodb` driver. */
export type MongoDatabase = { collection(name: string): unknown };

export type MongoOptions = {
  /** Default `bullmq_outbox`. */
  collection?: string;
};

/** A document of `bullmq-outbox` has `data` and `opts` in place of `job`. */
type Stored = Omit<Found, "id"> & { _id: string; job?: string };

type Collection = {
  createIndex(keys: object, options: object): Promise<unknown>;
  insertOne(document: object): Promise<unknown>;
  find(filter: object, options: object): { toArray(): Promise<Stored[]> };
  updateMany(filter: object, update: object): Promise<unknown>;
  deleteMany(filter: object): Promise<{ deletedCount: number }>;
};

const DUPLICATE_KEY = 11000;
const PENDING = { status: "pending" };
const UNCLAIM = { $unset: { claimedUntil: "", claim: "" } };
/** By the server's clock. A missing field sorts below every date. */
const FREE = { ...PENDING, $expr: { $lte: ["$claimedUntil", "$$NOW"] } };

/** Keeps the fallback's entries in a collection, which may be one that `bullmq-outbox` filled. */
export function createMongoOutboxStore(db: MongoDatabase, options: MongoOptions = {}): Store {
  expectClient(db, "collection", "a Db of mongodb, such as client.db()");
  const entries = db.collection(options.collection ?? "bullmq_outbox") as Collection;

  // A secondary may not have seen a claim yet.
  const oldest = (filter: object, limit: number, projection = {}): Promise<Stored[]> =>
    entries.find(filter, { sort: { createdAt: 1, seq: 1 }, limit, projection, readPreference: "primary" }).toArray();

  return {
    async setUp() {
      await entries.createIndex({ status: 1, createdAt: 1, seq: 1 }, { name: "pending_in_order", partialFilterExpression: PENDING });
    },

    async save(entry) {
      const { id, queueName, jobName, createdAt, attempts, lastError } = entry;
      const about = { queueName, jobName, createdAt: new Date(createdAt), seq: nextSeq(), attempts, lastError };
      try {
        await entries.insertOne({ _id: id, ...PENDING, ...about, job: packJob(entry) });
      } catch (error) {
        if ((error as { code?: unknown }).code !== DUPLICATE_KEY) throw error;
      }
    },

    async loadPending(limit) {
      // To MongoDB, a limit of 0 is no limit.
      return limit < 1 ? [] : (await oldest(PENDING, limit)).map(fromStored);
    },

    async claimPending({ queues, limit, leaseMs }) {
      const claim = randomUUID();
      while (limit > 0) {
        const free = await oldest({ ...FREE, queueName: { $in: queues } }, limit, { _id: 1 });
        if (free.length === 0) break;
        // Each document's update is atomic, so of two claims only one leaves its mark.
        const _id = { $in: free.map((stored) => stored._id) };
        await entries.updateMany({ _id, ...FREE }, [{ $set: { claim, claimedUntil: { $add: ["$$NOW", leaseMs] } } }]);
        const won = await oldest({ _id, claim }, limit);
        if (won.length > 0) return won.map(fromStored);
      }
      return [];
    },

    async release(ids) {
      await entries.updateMany({ _id: { $in: ids } }, UNCLAIM);
    },

    async markProcessed(id) {
      await entries.updateMany({ _id: { $eq: id } }, { $set: { status: "processed", resolvedAt: new Date() }, ...UNCLAIM });
    },

    async markFailed({ id, error, attempts, expired }) {
      const end = expired ? { status: "expired", resolvedAt: new Date() } : {};
      await entries.updateMany({ _id: { $eq: id }, ...PENDING }, { $set: { attempts, lastError: error, ...end }, ...UNCLAIM });
    },

    async cleanUp(cleanUpOptions) {
      const resolvedAt = { $lte: new Date(Date.now() - retention(cleanUpOptions)) };
      return (await entries.deleteMany({ status: { $in: ["processed", "expired"] }, resolvedAt })).deletedCount;
    },
  };
}

function fromStored(stored: Stored): OutboxEntry {
  return toEntry({ ...stored, id: stored._id, ...(stored.job === undefined ? {} : unpackJob(stored.job)) });
}
