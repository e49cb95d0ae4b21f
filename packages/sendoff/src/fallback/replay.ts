import { describe, isOutage } from "./errors.js";
import { toReplayed } from "./job-options.js";
import { loadOwn } from "./loading.js";
import { type BareQueue, callQueue } from "./queues.js";
import type { Settings } from "./settings.js";
import type { Stragglers } from "./stragglers.js";
import type { FlushDetail, FlushResult, OutboxEntry } from "./types.js";

/** `blocked` counts the entries that an outage held back. */
type Outcome = { details: FlushDetail[]; blocked: number };

/** One flush: loads entries, and adds each to its queue again. */
export class Replay {
  constructor(
    private readonly settings: Settings,
    private readonly queues: ReadonlyMap<string, BareQueue>,
    private readonly stragglers: Stragglers,
  ) {}

  async flush(limit: number): Promise<FlushResult> {
    const oldest = await this.settings.call((store) => store.loadPending(limit));
    const skipped = oldest.filter((entry) => !this.queues.has(entry.queueName)).map((entry) => detail(entry, "skipped"));
    const details = [...(await this.replayOwn([...this.queues.values()], limit, oldest)), ...skipped];
    const count = (status: FlushDetail["status"]): number => details.filter((one) => one.status === status).length;
    const counts = { requeued: count("requeued"), failed: count("failed"), skipped: count("skipped"), expired: count("expired") };
    this.settings.fire("onFlush", { ...counts });
    return { ...counts, details };
  }

  private async replayOwn(queues: BareQueue[], limit: number, oldest: OutboxEntry[]): Promise<FlushDetail[]> {
    const stopAt = Date.now() + this.settings.leaseMs / 2;
    const entries = await loadOwn(this.settings, queues.map((queue) => queue.name), limit, oldest);
    const entriesOf = (queue: BareQueue): OutboxEntry[] => entries.filter((entry) => entry.queueName === queue.name);
    const outcomes = await Promise.all(queues.map((queue) => this.replayInOrder(queue, entriesOf(queue), stopAt)));
    const details = outcomes.flatMap((outcome) => outcome.details);

    // Queues may live on different servers. One that is away must not use up the turn of the others.
    const blocked = outcomes.reduce((sum, outcome) => sum + outcome.blocked, 0);
    if (blocked === 0 || entries.length < limit) return details;
    const unserved = queues.filter((queue) => entriesOf(queue).length === 0);
    return [...details, ...(await this.replayOwn(unserved, blocked, oldest))];
  }

  /** Stops at an outage, or before the claim could run out, and gives back what it has not tried. */
  private async replayInOrder(queue: BareQueue, entries: OutboxEntry[], stopAt: number): Promise<Outcome> {
    const details: FlushDetail[] = [];
    let outage: string | undefined;
    for (const entry of entries) {
      try {
        await this.add(queue, entry);
        await this.stragglers.noteRequeued(entry);
        details.push(detail(entry, "requeued"));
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
    if (outage === undefined) return { details, blocked: 0 };
    return { details: [...details, ...untried.map((entry) => detail(entry, "failed", outage))], blocked: untried.length + 1 };
  }

  private async add(queue: BareQueue, entry: OutboxEntry): Promise<void> {
    if (await this.stragglers.hasArrived(entry, queue)) return;
    await callQueue(this.settings.addDeadline, queue, () => queue.add(entry.jobName, entry.data, toReplayed(entry, Date.now())));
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
