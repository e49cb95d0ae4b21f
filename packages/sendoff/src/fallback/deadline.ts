import { performance } from "node:perf_hooks";

/** The largest wait that `setTimeout` honours. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

type Wait = { dueAt: number; expire(): void };

/** A time limit for many calls. They share a timer, because one for each costs a healthy `add` some 5%. */
export class Deadline {
  /** All are equally long, so the first in is the first due. */
  private readonly waits = new Set<Wait>();
  private timer: NodeJS.Timeout | undefined;

  constructor(readonly milliseconds: number) {}

  /** Settles as `work` does, or rejects with `late()`. The work itself goes on. */
  within<T>(work: PromiseLike<T> | T, late: () => Error): Promise<T> {
    return new Promise((resolve, reject) => {
      const wait = { dueAt: performance.now() + this.milliseconds, expire: () => reject(late()) };
      this.waits.add(wait);
      this.timer = this.timer?.ref() ?? setTimeout(() => this.expire(), this.milliseconds);
      Promise.resolve(work).then(
        (value) => {
          this.end(wait);
          resolve(value);
        },
        (error: unknown) => {
          this.end(wait);
          reject(error);
        },
      );
    });
  }

  private end(wait: Wait): void {
    this.waits.delete(wait);
    if (this.waits.size === 0) this.timer?.unref();
  }

  private expire(): void {
    this.timer = undefined;
    const now = performance.now();
    for (const wait of this.waits) {
      if (wait.dueAt > now) {
        this.timer = setTimeout(() => this.expire(), Math.ceil(wait.dueAt - now));
        return;
      }
      this.waits.delete(wait);
      wait.expire();
    }
  }
}
