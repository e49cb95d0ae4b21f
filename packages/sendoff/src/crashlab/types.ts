export type ScenarioId =
  | "single-valid"
  | "duplicate-sequential"
  | "duplicate-concurrent"
  | "out-of-order"
  | "invalid-signature"
  | "missing-signature"
  | "stale-timestamp"
  | "malformed-json"
  | "sequence-concurrent"
  | "raw-body"
  | "retry-after-disconnect";

/** `request.signal` aborts when the sender hangs up. */
export type Handler = (request: Request) => Response | Promise<Response>;

/** JSON text, which is sent as it is, or a value to turn into JSON. */
export type WebhookEvent = string | object;

export type Adapter = {
  /** Empties the business state, and the handler's record of event ids. */
  reset?(): unknown;
  /** Gives the business state, or a promise of it, as anything that JSON can hold. */
  observe?(): unknown;
};

/** A scenario that lacks its `reset`, `observe`, `expect` or `sequence` is reported as not tested. */
export type CrashLabOptions = {
  target: string | URL | Handler;
  secret: string;
  provider: "stripe" | "github" | "standard";
  event: WebhookEvent;
  adapter?: Adapter;
  /** `once` is the state after the event's one effect. Fields that it leaves out may hold anything. */
  expect?: { once: unknown };
  /** Events for one object, in the order that they happened, and the state after all of them. */
  sequence?: { events: WebhookEvent[]; expected: unknown };
  /** Sent with each delivery. */
  headers?: Record<string, string>;
  /** For each delivery, reset and observation. Default 10,000. */
  timeoutMs?: number;
  /** The wait before each observation, for a handler that works after it has answered. By default it is measured. */
  settleMs?: number;
  /** How often a race is tried. Default 5. */
  rounds?: number;
  only?: ScenarioId[];
  /** Lets `target` be a URL that is not on loopback. */
  allowRemote?: boolean;
};

export type ScenarioResult = {
  id: ScenarioId;
  status: "pass" | "fail" | "not-tested";
  detail: string;
  expected?: unknown;
  actual?: unknown;
  /** The events, in the order that failed. */
  order?: string[];
  cause?: string;
  fix?: string;
};

export type CrashLabReport = {
  scenarios: ScenarioResult[];
  summary: { passed: number; failed: number; not_tested: number };
};
