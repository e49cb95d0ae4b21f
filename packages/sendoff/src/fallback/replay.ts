import type { Straggler } from "./capture.js";
import { within } from "./deadline.js";
import { AddTimeoutError, describe, isOutage } from "./errors.js";
import { toReplayed } from "./job-options.js";
import type { BareQueue } from "./queues.js";
import type { Settings } from "./settings.js";
import type { FlushDetail, FlushResult, OutboxEntry } from "./types.js";

/** How far to look past other services' entries in a store that cannot filter by queue. */
const FURTHEST_LOOK = 100_000;

/** One flush: loads entries, and adds each to its queue again. */
export class Replay {
  private readonly leaseMs: number;

  constructor(
    private readonly settings: Settings,
    private readonly queues: ReadonlyMap<string, BareQueue>,
    private readonly stragglers: ReadonlyMap<string, Straggler>,
  ) {
    // Twice what loading and then replaying one entry can take.
    this.leaseMs = 4 * (settings.addTimeoutMs + settings.storeTimeoutMs);
  }

  async flush(limit: number): Promise<FlushResult> {
    const stopAt = Date.now() + this.leaseMs / 2;
    const { own, foreign } = await this.load(limit);
    const replays = [...this.queues.values()].map((queue) => {
      const entries = own.filter((entry) => entry.queueName === queue.name);
      return this.replayInOrder(queue, entries, stopAt);
    });
    const details = [...(await Promise.all(replays)).flat(), ...foreign.map((entry) => detail(entry, "skipped"))];
    const count = (status: FlushDetail["status"]): number => details.filter((one) => one.status === status).length;
    const counts = { requeued: count("requeued"), failed: count("failed"), skipped: count("skipped"), expired: count("expired") };
    this.settings.fire("onFlush", { ...counts });
    return { ...counts, details };
  }

  private async load(limit: number): Promise<{ own: OutboxEntry[]; foreign: OutboxEntry[] }> {
    const { settings } = this;
    const isOwn = (entry: OutboxEntry): boolean => this.queues.has(entry.queueName);
    let look = limit;
    let loaded = await settings.call((store) => store.loadPending(look));
    const foreign = loaded.filter((entry) => !isOwn(entry));
    if (loaded.length === 0 || this.queues.size === 0) return { own: [], foreign };

    const request = { queues: [...this.queues.keys()], limit, leaseMs: this.leaseMs };
    const claimed = await settings.call((store) => store.claimPending?.(request));
    if (claimed) return { own: claimed, foreign };

    while (loaded.length >= look && look < FURTHEST_LOOK && loaded.filter(isOwn).length < limit) {
      look = Math.min(look * 4, FURTHEST_LOOK);
      loaded = await settings.call((store) => store.loadPending(look));
    }
    return { own: loaded.filter(isOwn).slice(0, limit), foreign };
  }

  /** Stops at an outage, or before the claim could run out, and gives back what it has not tried. */
  private async replayInOrder(queue: BareQueue, entries: OutboxEntry[], stopAt: number): Promise<FlushDetail[]> {
    const details: FlushDetail[] = [];
    let outage: string | undefined;
    for (const entry of entries) {
      try {
        await this.add(queue, entry);
        details.push(await this.requeued(entry));
      } catch (error) {
        outage = isOutage(error) ? describe(error) : undefined;
        details.push(await this.failed(entry, describe(error), outage === undefined));
      }
      if (outage !== undefined || Date.now() > stopAt) break;
    }

    const untried = entries.slice(details.length);
    if (untried[0]) {
      await this.settings.write(untried[0], outage ?? "", (store) => store.release?.(untried.map((entry) => entry.id)));
    }
    return outage === undefined ? details : [...details, ...untried.map((entry) => detail(entry, "failed", outage))];
  }

  private async add(queue: BareQueue, entry: OutboxEntry): Promise<void> {
    const { addTimeoutMs } = this.settings;
    const late = (): Error => new AddTimeoutError(queue.name, addTimeoutMs);
    const straggler = this.stragglers.get(entry.id);
    if (straggler && !straggler.arrived) {
      // Replies come in order, so after a round trip we know whether the first try arrived.
      await within(addTimeoutMs, queue.ping(), late);
      await new Promise(setImmediate);
    }
    if (!straggler?.arrived) {
      await within(addTimeoutMs, queue.add(entry.jobName, entry.data, toReplayed(entry, Date.now())), late);
    }
  }

  /** The job is in Redis, even if the store then fails to note it. */
  private async requeued(entry: OutboxEntry): Promise<FlushDetail> {
    const { id, queueName, jobName, attempts, createdAt } = entry;
    await this.settings.write(entry, entry.lastError ?? "", (store) => store.markProcessed(id));
    this.settings.fire("onJobRequeued", { id, queueName, jobName, attempts, ageMs: Date.now() - new Date(createdAt).getTime() });
    return detail(entry, "requeued");
  }

  private async failed(entry: OutboxEntry, error: string, counts: boolean): Promise<FlushDetail> {
    const { id, queueName, jobName } = entry;
    const attempts = entry.attempts + Number(counts);
    const expired = counts && attempts >= this.settings.maxAttempts;
    const noted = await this.settings.write(entry, error, (store) => store.markFailed({ id, error, attempts, expired }));
    if (!expired || !noted) return detail(entry, "failed", error);
    this.settings.fire("onJobExpired", { id, queueName, jobName, attempts, lastError: error });
    return detail(entry, "expired", error);
  }
}

function detail({ id, queueName, jobName }: OutboxEntry, status: FlushDetail["status"], error?: string): FlushDetail {
  return { id, queueName, jobName, status, ...(error === undefined ? {} : { error }) };
}
