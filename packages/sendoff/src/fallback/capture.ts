import { within } from "./deadline.js";
import { AddTimeoutError, describe, isBadJob } from "./errors.js";
import { toStored, withJobId } from "./job-options.js";
import type { BareQueue, Guard } from "./queues.js";
import type { Settings } from "./settings.js";
import type { BulkJob, OutboxEntry } from "./types.js";

/** A job as it was when `add` was called. By the time that fails, the caller may have changed its data. */
type Snapshot = { name: string; opts: unknown; at: number } & ({ json: string } | { problem: unknown });

/** An `add` that timed out. The Redis client still holds it, and sends it when it can. */
export type Straggler = { arrived: boolean };

function snapshot({ name, data, opts }: BulkJob): Snapshot {
  const at = Date.now();
  try {
    // BullMQ, too, takes no data for an empty object.
    return { name, opts, at, json: JSON.stringify(data) ?? "{}" };
  } catch (problem) {
    return { name, opts, at, problem };
  }
}

/** Adds jobs within a deadline, and stores them if that fails. */
export class Capture implements Guard {
  /** By entry id. */
  readonly stragglers = new Map<string, Straggler>();

  constructor(private readonly settings: Settings) {}

  async add(queue: BareQueue, { name, data, opts }: BulkJob): Promise<unknown> {
    const options = withJobId(opts);
    return this.guard(queue, [snapshot({ name, data, opts: options })], () => queue.add(name, data, options));
  }

  async addBulk(queue: BareQueue, jobs: BulkJob[]): Promise<unknown> {
    const fixed = jobs.map((job) => ({ ...job, opts: withJobId(job.opts) }));
    return this.guard(queue, fixed.map(snapshot), () => queue.addBulk(fixed));
  }

  /** For failures that the caller met. Never rejects. */
  async byHand(queueName: string, jobs: BulkJob[], error: unknown): Promise<void> {
    await this.save(queueName, jobs.map(snapshot), undefined, error);
  }

  private async guard(queue: BareQueue, jobs: Snapshot[], add: () => Promise<unknown>): Promise<unknown> {
    const { addTimeoutMs } = this.settings;
    let adding: Promise<unknown> | undefined;
    try {
      adding = add();
      return await within(addTimeoutMs, adding, () => new AddTimeoutError(queue.name, addTimeoutMs));
    } catch (error) {
      const straggling = error instanceof AddTimeoutError ? adding : undefined;
      await this.save(queue.name, jobs, queue.defaults(), error, straggling);
      throw error;
    }
  }

  private async save(
    queueName: string,
    jobs: Snapshot[],
    defaults: unknown,
    error: unknown,
    straggling?: Promise<unknown>,
  ): Promise<void> {
    const lastError = describe(error);
    // One job that is not JSON makes BullMQ refuse the whole call, whatever state Redis is in.
    const refused = isBadJob(error) || (error instanceof TypeError && jobs.some((job) => "problem" in job));

    const saveOne = async (job: Snapshot): Promise<void> => {
      const named = { queueName, jobName: job.name };
      if (!this.settings.wants(queueName, job.name, error)) return;
      if ("problem" in job) {
        const storeError = `the job's data is not JSON: ${describe(job.problem)}`;
        return this.settings.fire("onSaveFailed", { ...named, originalError: lastError, storeError });
      }
      if (refused) return;

      const entry: OutboxEntry = {
        id: this.settings.newId(),
        ...named,
        data: JSON.parse(job.json),
        opts: toStored(job.opts, defaults),
        createdAt: new Date(job.at).toISOString(),
        attempts: 0,
        lastError,
      };
      const saving = this.settings.write(entry, lastError, (store) => store.save(entry));
      if (straggling) void this.follow(entry, straggling, saving);
      if (await saving) this.settings.fire("onJobSaved", { ...named, id: entry.id, error: lastError });
    };
    await Promise.all(jobs.map(saveOne));
  }

  /** If the first try arrives after all, the entry needs no replay. */
  private async follow(entry: OutboxEntry, adding: Promise<unknown>, saving: Promise<boolean>): Promise<void> {
    const straggler: Straggler = { arrived: false };
    this.stragglers.set(entry.id, straggler);
    straggler.arrived = await adding.then(
      () => true,
      () => false,
    );
    if (straggler.arrived && (await saving)) {
      await this.settings.write(entry, entry.lastError ?? "", (store) => store.markProcessed(entry.id));
    }
    // A flush may have loaded the entry just before it was marked.
    setTimeout(() => this.stragglers.delete(entry.id), Math.min(2 * this.settings.storeTimeoutMs + 60_000, 2 ** 31 - 1)).unref();
  }
}
