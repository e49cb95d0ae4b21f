/** What an OpenTelemetry SDK registers. */
interface Registry {
  context?: { active(): unknown };
  propagation?: { inject(context: unknown, carrier: Headers, setter: typeof SETTER): void };
}

type Headers = Record<string, unknown>;

// Copies of @opentelemetry/api 1.x find each other here. So there is nothing to import, or for a bundler to miss.
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

const SETTER = {
  set(carrier: Headers, name: string, value: unknown): void {
    carrier[name] = value;
  },
};

/** The limits of `sendoff.send`. */
const MOST_HEADERS = 64;
const MOST_BYTES = 16_384;

/** Adds the active trace to headers given as JSON text. It leaves out whatever would make the send fail. */
export function withTrace(text: string | undefined): string | undefined {
  const trace = activeTrace();
  if (trace?.traceparent === undefined) return text;
  const given: unknown = JSON.parse(text ?? "{}");
  if (typeof given !== "object" || given === null || Array.isArray(given)) return text;

  const entries: [string, unknown][] = Object.entries(given).filter(([, value]) => value !== null);
  const has = (name: string): boolean => entries.some(([own]) => own.toLowerCase() === name);
  const add = (name: string): boolean => {
    const value = trace[name];
    if (has(name) || typeof value !== "string" || !/^[ -~]+$/.test(value)) return false;
    if (!fits([...entries, [name, value]])) return false;
    entries.push([name, value]);
    return true;
  };
  if (!add("traceparent")) return text;
  add("tracestate");
  add("baggage");
  return JSON.stringify(Object.fromEntries(entries));
}

function activeTrace(): Headers | undefined {
  const { context, propagation } = (globalThis as { [REGISTRY]?: Registry })[REGISTRY] ?? {};
  if (!context || !propagation) return undefined;
  const trace: Headers = {};
  try {
    propagation.inject(context.active(), trace, SETTER);
    return trace;
  } catch {
    // A broken propagator must not cost the application its transaction.
    return undefined;
  }
}

function fits(entries: [string, unknown][]): boolean {
  // PostgreSQL writes a space after each colon and comma.
  const bytes = Buffer.byteLength(JSON.stringify(Object.fromEntries(entries))) + 2 * entries.length;
  return entries.length <= MOST_HEADERS && bytes <= MOST_BYTES;
}
