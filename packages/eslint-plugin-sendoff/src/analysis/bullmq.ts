// BullMQ's objects, and the jobs that are added to them.
import type { SourceCode } from "eslint";
import { declaredClass } from "./declarations.js";
import { elements } from "./elements.js";
import { importedAs } from "./imports.js";
import { type Call, is, methodOf, type Node, type NodeOf, unwrap } from "./syntax.js";
import { argument, isNothing, type Lookup, property, resolve } from "./values.js";

/** Ends a flow that contains itself. */
const DEEPEST_FLOW = 10;

export type Job = {
  /** Where to report it. */
  node: Node;
  options: Lookup;
};

export type Enqueue = { call: Call; jobs: Job[]; defaults: Lookup };

/** `Queue` for `new Queue(…)`, if that is BullMQ's. */
export function classOf(source: SourceCode, node: NodeOf<"NewExpression">): string | undefined {
  return /^bullmq\.(\w+)$/.exec(importedAs(source, node.callee) ?? "")?.[1];
}

/** Set if the call is `add` or `addBulk` of a queue or a flow producer. Jobs that cannot be seen are left out. */
export function enqueueOf(source: SourceCode, call: Call): Enqueue | undefined {
  const [callee, method] = [unwrap(call.callee), methodOf(call)];
  if (!is(callee, "MemberExpression") || (method !== "add" && method !== "addBulk")) return undefined;
  const made = resolve(source, callee.object);
  const kind = is(made, "NewExpression") ? classOf(source, made) : declaredClass(source, callee.object);
  const listed = (): Node[] => (method === "add" ? call.arguments.slice(0, 1) : elements(source, argument(call, 0)));

  if (kind === "FlowProducer") {
    const jobs = listed().flatMap((flow) => flowJobs(source, flow, DEEPEST_FLOW));
    return { call, jobs, defaults: argument(call, 1) === "absent" ? "absent" : "unknown" };
  }
  if (kind !== "Queue") return undefined;
  const defaults = is(made, "NewExpression") ? property(source, argument(made, 1), "defaultJobOptions") : "unknown";
  const inBulk = (node: Node): Job => ({ node, options: property(source, node, "opts") });
  return { call, jobs: method === "add" ? [{ node: call, options: argument(call, 2) }] : listed().map(inBulk), defaults };
}

/** The id that a job is given. BullMQ 5 only mixes that of a repeatable job into one of its own. */
export function idOf(source: SourceCode, job: Job): Node | undefined {
  const id = property(source, job.options, "jobId");
  const isRepeatable = typeof property(source, job.options, "repeat") !== "string";
  return typeof id === "string" || isRepeatable || isNothing(resolve(source, id)) ? undefined : id;
}

/** A job's own option, or else its queue's default. */
export function optionOf(source: SourceCode, { defaults }: Enqueue, job: Job, name: string): Lookup {
  const own = property(source, job.options, name);
  return own === "absent" ? property(source, defaults, name) : own;
}

function flowJobs(source: SourceCode, flow: Node, depth: number): Job[] {
  const children = depth > 0 ? elements(source, property(source, flow, "children")) : [];
  return [{ node: flow, options: property(source, flow, "opts") }, ...children.flatMap((child) => flowJobs(source, child, depth - 1))];
}
