import { createSender } from "sendoff";

export type Receipt = { order: number };

/** Queues, their topics, and each topic's payload. */
export const { send } = createSender<{ receipts: { write: Receipt } }>();

export const jobOptions = {
  attempts: 8,
  backoff: { type: "exponential", delay: 1000, jitter: 0.5 },
  // Without bounds, finished jobs fill Redis.
  removeOnComplete: { age: 24 * 3600, count: 1000 },
  removeOnFail: { age: 7 * 24 * 3600, count: 5000 },
} as const;
