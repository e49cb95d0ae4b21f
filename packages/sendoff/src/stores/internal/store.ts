import type { OutboxStore } from "../../fallback/types.js";

export type CleanUpOptions = {
  /** How long processed and expired entries are kept. Default 7 days. */
  olderThanMs?: number;
};

/** What each store of this package offers. */
export type Store = Required<OutboxStore> & {
  /** Creates what is missing. Every process may call it at every start. */
  setUp(): Promise<void>;
  /** Deletes old processed and expired entries, never pending ones, and says how many. */
  cleanUp(options?: CleanUpOptions): Promise<number>;
};

export const WEEK_MS = 7 * 24 * 3_600_000;

export function retention({ olderThanMs = WEEK_MS }: CleanUpOptions = {}): number {
  if (!Number.isFinite(olderThanMs) || olderThanMs < 0) {
    throw new RangeError(`sendoff: olderThanMs is ${String(olderThanMs)}; give a number of 0 or more`);
  }
  return Math.floor(Math.min(olderThanMs, Date.now()));
}

/** A wrong client must fail at start-up, not in the outage. */
export function expectClient(client: unknown, method: string, wanted: string): void {
  if (typeof (client as Record<string, unknown> | null | undefined)?.[method] !== "function") {
    throw new TypeError(`sendoff: the store's client has no ${method}(); pass ${wanted}`);
  }
}
