import type { OutboxEntry } from "../../fallback/types.js";

type Job = Pick<OutboxEntry, "jobName" | "data" | "opts">;

/** As JSON text, which has no NUL and no lone surrogate, and which no database reorders or reads operators in. */
export function packJob({ jobName, data, opts }: Job): string {
  return JSON.stringify({ jobName, data, opts });
}

export function unpackJob(text: string): Job {
  return JSON.parse(text) as Job;
}

export type Found = Job & {
  id: string;
  queueName: string;
  createdAt: string | number | Date;
  attempts: unknown;
  lastError?: string | null;
};

/** Each database has its own way to say "none", and its own types for times and numbers. */
export function toEntry({ id, queueName, jobName, data, opts, createdAt, attempts, lastError }: Found): OutboxEntry {
  return {
    id,
    queueName,
    jobName,
    data,
    ...(opts == null ? {} : { opts }),
    createdAt: new Date(createdAt).toISOString(),
    attempts: Number(attempts ?? 0),
    ...(lastError ? { lastError } : {}),
  };
}

let saves = 0;

/** Orders entries of one millisecond. Those of an `addBulk` are saved at once, and arrive in any order. */
export function nextSeq(): number {
  return ++saves;
}
