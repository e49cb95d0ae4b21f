import type { Database, TransactionOf } from "./database.js";
import { type InboxJob, messageIdOf } from "./job-identity.js";
import { type Inbox, runOnce } from "./run-once.js";

export interface ProcessorOptions<Db extends Database, Job> extends Inbox<Db> {
  /** What makes two jobs the same work. The default tells copies of one job from all other jobs. */
  messageId?: (job: Job) => string | Promise<string>;
}

/** A BullMQ processor that claims each job and runs `work` in one transaction. A duplicate completes with no result. */
export function inboxProcessor<Db extends Database, Job extends InboxJob, Result>(
  { database, consumer, messageId = messageIdOf }: ProcessorOptions<Db, Job>,
  work: (tx: TransactionOf<Db>, job: Job, token?: string, signal?: AbortSignal) => Result | PromiseLike<Result>,
): (job: Job, token?: string, signal?: AbortSignal) => Promise<Result | undefined> {
  return async (job, token, signal) => {
    const claim = { database, consumer, messageId: await messageId(job) };
    return (await runOnce(claim, (tx) => work(tx, job, token, signal))).result;
  };
}
