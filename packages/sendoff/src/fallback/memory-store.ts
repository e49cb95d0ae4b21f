import type { ClaimRequest, OutboxEntry, OutboxStore, ReplayFailure } from "./types.js";

/** For tests. Its jobs end with the process. */
export class MemoryOutboxStore implements OutboxStore {
  private readonly waiting = new Map<string, OutboxEntry>();
  private readonly dead = new Map<string, OutboxEntry>();
  private readonly claimedUntil = new Map<string, number>();

  async save(entry: OutboxEntry): Promise<void> {
    if (!this.waiting.has(entry.id)) this.waiting.set(entry.id, structuredClone(entry));
  }

  async loadPending(limit: number): Promise<OutboxEntry[]> {
    return structuredClone(this.oldestFirst().slice(0, limit));
  }

  async claimPending({ queues, limit, leaseMs }: ClaimRequest): Promise<OutboxEntry[]> {
    const now = Date.now();
    const isFree = (entry: OutboxEntry): boolean => (this.claimedUntil.get(entry.id) ?? 0) <= now;
    const claimed = this.oldestFirst()
      .filter((entry) => queues.includes(entry.queueName) && isFree(entry))
      .slice(0, limit);
    for (const { id } of claimed) this.claimedUntil.set(id, now + leaseMs);
    return structuredClone(claimed);
  }

  async release(ids: string[]): Promise<void> {
    for (const id of ids) this.claimedUntil.delete(id);
  }

  async markProcessed(id: string): Promise<void> {
    this.waiting.delete(id);
    this.claimedUntil.delete(id);
  }

  async markFailed({ id, error, attempts, expired }: ReplayFailure): Promise<void> {
    const entry = this.waiting.get(id);
    if (!entry) return;
    Object.assign(entry, { attempts, lastError: error });
    this.claimedUntil.delete(id);
    if (expired) {
      this.waiting.delete(id);
      this.dead.set(id, entry);
    }
  }

  /** The entries that await a replay, oldest first. */
  pending(): OutboxEntry[] {
    return structuredClone(this.oldestFirst());
  }

  /** The entries that used up their attempts. */
  expired(): OutboxEntry[] {
    return structuredClone([...this.dead.values()]);
  }

  clear(): void {
    for (const entries of [this.waiting, this.dead, this.claimedUntil]) entries.clear();
  }

  private oldestFirst(): OutboxEntry[] {
    return [...this.waiting.values()].sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
  }
}
