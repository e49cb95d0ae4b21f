import { LONGEST_WAIT_MS } from "./deadline.js";
import { type BareQueue, callQueue } from "./queues.js";
import type { Settings } from "./settings.js";
import type { OutboxEntry } from "./types.js";

type Straggler = { state: "held" | "arrived" | "failed"; reported: boolean };

/** First tries that timed out. The Redis client still holds them and sends them when it can, so a replay may be needless. */
export class Stragglers {
  private readonly byEntry = new Map<string, Straggler>();

  constructor(private readonly settings: Settings) {}

  async follow(entry: OutboxEntry, adding: Promise<unknown>, saving: Promise<boolean>): Promise<void> {
    const straggler: Straggler = { state: "held", reported: false };
    this.byEntry.set(entry.id, straggler);
    try {
      await adding;
      straggler.state = "arrived";
    } catch {
      straggler.state = "failed";
    }
    if (straggler.state === "arrived" && (await saving)) await this.noteRequeued(entry);
    // A flush may have loaded the entry just before it was marked. This outlasts that flush.
    const keepMs = Math.min(2 * this.settings.leaseMs, LONGEST_WAIT_MS);
    setTimeout(() => this.byEntry.delete(entry.id), keepMs).unref();
  }

  /** Rejects if Redis is still away. */
  async hasArrived(entry: OutboxEntry, queue: BareQueue): Promise<boolean> {
    const straggler = this.byEntry.get(entry.id);
    if (straggler?.state === "held") {
      // Replies come in order, so after a round trip we know what became of the first try.
      await callQueue(this.settings.addDeadline, queue, () => queue.ping());
      await new Promise(setImmediate);
    }
    return straggler?.state === "arrived";
  }

  /** The job is in Redis, even if the store fails to note it. A straggler and a flush may both say so; the hook hears one. */
  async noteRequeued(entry: OutboxEntry): Promise<void> {
    const { id, queueName, jobName, attempts, createdAt } = entry;
    await this.settings.write(entry, entry.lastError ?? "", (store) => store.markProcessed(id));
    const straggler = this.byEntry.get(id);
    if (straggler?.reported) return;
    if (straggler) straggler.reported = true;
    const ageMs = Date.now() - new Date(createdAt).getTime();
    this.settings.fire("onJobRequeued", { id, queueName, jobName, attempts, ageMs });
  }
}
