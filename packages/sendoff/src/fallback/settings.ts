import { randomUUID } from "node:crypto";

import { Deadline, LONGEST_WAIT_MS } from "./deadline.js";
import { describe } from "./errors.js";
import type { OutboxHooks, OutboxOptions, OutboxStore } from "./types.js";

type EventOf<Hook extends keyof OutboxHooks> = Parameters<NonNullable<OutboxHooks[Hook]>>[0];

export function positive(name: string, value: number | undefined, fallback: number): number {
  if (value === undefined) return fallback;
  if (typeof value !== "number" || !(value >= 1)) {
    throw new RangeError(`sendoff: ${name} is ${String(value)}; give a number of 1 or more`);
  }
  return Math.min(Math.floor(value), LONGEST_WAIT_MS);
}

/** The user's options, checked, and guarded so that their failures cannot hide an error or lose a job. */
export class Settings {
  readonly store: OutboxStore;
  readonly maxAttempts: number;
  readonly addDeadline: Deadline;
  private readonly storeDeadline: Deadline;
  /** How long a claim lasts: twice what loading and then replaying one entry can take. */
  readonly leaseMs: number;

  constructor(private readonly options: OutboxOptions) {
    for (const name of ["save", "loadPending", "markProcessed", "markFailed"] as const) {
      if (typeof options?.store?.[name] !== "function") {
        throw new TypeError(`sendoff: store.${name} is not a function; pass { store } with all four functions`);
      }
    }
    this.store = options.store;
    this.maxAttempts = positive("maxAttempts", options.maxAttempts, 10);
    this.addDeadline = new Deadline(positive("addTimeoutMs", options.addTimeoutMs, 5000));
    this.storeDeadline = new Deadline(positive("storeTimeoutMs", options.storeTimeoutMs, 10_000));
    this.leaseMs = Math.min(4 * (this.addDeadline.milliseconds + this.storeDeadline.milliseconds), LONGEST_WAIT_MS);
  }

  async call<T>(use: (store: OutboxStore) => Promise<T> | T): Promise<T> {
    const late = (): Error => new Error(`the store did not answer within ${this.storeDeadline.milliseconds} ms`);
    return this.storeDeadline.within(use(this.store), late);
  }

  /** Reports a failure to `onSaveFailed`, and returns whether the call worked. */
  async write(
    { queueName, jobName }: { queueName: string; jobName: string },
    originalError: string,
    use: (store: OutboxStore) => Promise<void> | undefined,
  ): Promise<boolean> {
    try {
      await this.call(use);
      return true;
    } catch (error) {
      this.fire("onSaveFailed", { queueName, jobName, originalError, storeError: describe(error) });
      return false;
    }
  }

  fire<Hook extends keyof OutboxHooks>(hook: Hook, event: EventOf<Hook>): void {
    const listener = this.options[hook] as ((event: EventOf<Hook>) => unknown) | undefined;
    quietly(() => listener?.call(this.options, event));
  }

  wants(queueName: string, jobName: string, error: unknown): boolean {
    try {
      return !this.options.shouldCapture || Boolean(this.options.shouldCapture({ queueName, jobName, error }));
    } catch {
      return true;
    }
  }

  newId(): string {
    try {
      return this.options.generateId?.() ?? randomUUID();
    } catch {
      return randomUUID();
    }
  }
}

/** Runs a user's callback, and ignores what it throws or rejects with. */
export function quietly(callback: () => unknown): void {
  (async () => callback())().catch(() => undefined);
}
