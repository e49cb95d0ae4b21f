import type { OutboxEntry } from "../fallback/types.js";
import { toEntry } from "./internal/entry.js";
import { CLEAN_UP, MARK_FAILED, MARK_PROCESSED, RELEASE, SAVE, TAKE } from "./internal/redis-scripts.js";
import { type Store, expectClient, retention } from "./internal/store.js";

export type { Store };

/** A `Redis` or `Cluster` of `ioredis`. */
export type RedisClient = {
  call(command: string, args: (string | number)[]): Promise<unknown>;
};

export type RedisOptions = {
  /** The start of every key. Default `bullmq-outbox`. A Cluster needs a hash tag in it. */
  prefix?: string;
};

type Row = [id: string, queue: string, name: string, data: string, opts: string, createdAt: string, attempts: string, error: string];

/** Small enough that a script does not hold up Redis. */
const CLEAN_UP_BATCH = 1000;

/** Keeps the fallback's entries in Redis, in the layout of `bullmq-outbox`. It must not be the queues' own Redis. */
export function createRedisOutboxStore(redis: RedisClient, { prefix = "bullmq-outbox" }: RedisOptions = {}): Store {
  expectClient(redis, "call", "a client of ioredis");
  const keys = [`${prefix}:pending`, `${prefix}:resolved`, `${prefix}:entry:`];
  const run = (script: string, args: (string | number)[]): Promise<unknown> =>
    redis.call("eval", [script, keys.length, ...keys, ...args]);
  const take = async (args: (string | number)[]): Promise<OutboxEntry[]> => ((await run(TAKE, args)) as Row[]).map(fromRow);

  return {
    /** There is nothing to create. This shows that scripts can run on these keys. */
    async setUp() {
      await take([0]);
    },

    async save({ id, queueName, jobName, data, opts, createdAt, attempts, lastError = "" }) {
      const json = { data: JSON.stringify(data) ?? "null", opts: JSON.stringify(opts) ?? "" };
      const fields = Object.entries({ queueName, jobName, ...json, createdAt, attempts, lastError }).flat();
      await run(SAVE, [id, Date.parse(createdAt), ...fields]);
    },

    loadPending: (limit) => take([limit]),

    claimPending: ({ queues, limit, leaseMs }) => take([limit, leaseMs, ...queues]),

    async release(ids) {
      await run(RELEASE, ids);
    },

    async markProcessed(id) {
      await run(MARK_PROCESSED, [id]);
    },

    async markFailed({ id, error, attempts, expired }) {
      await run(MARK_FAILED, [id, attempts, error, Number(expired)]);
    },

    async cleanUp(options) {
      for (let total = 0; ; ) {
        const deleted = Number(await run(CLEAN_UP, [retention(options), CLEAN_UP_BATCH]));
        total += deleted;
        if (deleted < CLEAN_UP_BATCH) return total;
      }
    },
  };
}

function fromRow([id, queueName, jobName, data, opts, createdAt, attempts, lastError]: Row): OutboxEntry {
  const json = { data: JSON.parse(data || "null"), opts: JSON.parse(opts || "null") };
  return toEntry({ id, queueName, jobName, ...json, createdAt, attempts, lastError });
}
