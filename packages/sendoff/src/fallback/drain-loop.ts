import { setTimeout as sleep } from "node:timers/promises";

import { describe } from "./errors.js";
import { positive, quietly } from "./settings.js";
import type { DrainOptions, FlushResult } from "./types.js";

export const DEFAULT_LIMIT = 50;

/** Flushes until stopped. */
export class DrainLoop {
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;

  constructor(flush: (limit: number) => Promise<FlushResult>, options: DrainOptions) {
    const intervalMs = positive("intervalMs", options.intervalMs, 5000);
    this.running = this.run(flush, positive("limit", options.limit, DEFAULT_LIMIT), intervalMs, options.onError);
  }

  /** Resolves when the flush in progress has ended. */
  stop(): Promise<void> {
    this.stopping.abort();
    return this.running;
  }

  private async run(
    flush: (limit: number) => Promise<FlushResult>,
    limit: number,
    intervalMs: number,
    onError: DrainOptions["onError"],
  ): Promise<void> {
    const { signal } = this.stopping;
    let failing = false;
    let before: string | undefined;
    while (!signal.aborted) {
      let more = false;
      try {
        const { requeued, details } = await flush(limit);
        // A store that cannot mark entries hands out the same ones again. That is no backlog to hurry through.
        more = requeued >= limit && details[0]?.id !== before;
        [failing, before] = [false, details[0]?.id];
      } catch (error) {
        if (onError) quietly(() => onError(error));
        else if (!failing) process.emitWarning(`sendoff cannot read the fallback's store: ${describe(error)}`);
        failing = true;
      }
      await sleep(more ? 0 : intervalMs, undefined, { signal }).catch(() => undefined);
    }
  }
}
