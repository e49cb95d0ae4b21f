import { AddTimeoutError } from "./errors.js";
import type { BareQueue } from "./queues.js";

/** The largest wait that `setTimeout` honours. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

/** Settles as `work` does, or rejects with `late()`. The work itself goes on. */
export function within<T>(milliseconds: number, work: PromiseLike<T> | T, late: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(late()), milliseconds);
    Promise.resolve(work).then(
      (value) => {
        clearTimeout(timer);
        resolve(value);
      },
      (error: unknown) => {
        clearTimeout(timer);
        reject(error);
      },
    );
  });
}

/**
 * Calls Redis within a deadline, and not at all if the queue has not made its first connection by then.
 * BullMQ would hold such a job, and read its data and start its delay only when Redis appears.
 */
export function callQueue(milliseconds: number, queue: BareQueue, call: (waited: boolean) => unknown): Promise<unknown> {
  let late = false;
  const work = queue.connecting()?.then(() => (late ? undefined : call(true))) ?? call(false);
  return within(milliseconds, work, () => {
    late = true;
    return new AddTimeoutError(queue.name, milliseconds);
  });
}
