// BullMQ's objects, and the jobs that are added to them.
import type { SourceCode } from "eslint";
import { importedAs } from "./imports.js";
import { slotOf } from "./slots.js";
import { type Call, is, isFunction, methodOf, type Node, type NodeOf, unwrap } from "./syntax.js";
import { argument, type Lookup, property, resolve } from "./values.js";

/** Ends a flow that contains itself. */
const DEEPEST_FLOW = 10;
const INJECTORS: Record<string, string> = { "@nestjs/bullmq.InjectQueue": "Queue", "@nestjs/bullmq.InjectFlowProducer": "FlowProducer" };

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
  const made = instance(source, callee.object);
  const kind = is(made, "NewExpression") ? classOf(source, made) : declaredClass(source, made);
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

/** A job's own option, or else its queue's default. */
export function optionOf(source: SourceCode, { defaults }: Enqueue, job: Job, name: string): Lookup {
  const own = property(source, job.options, name);
  return own === "absent" ? property(source, defaults, name) : own;
}

/** `new Queue(…).on(…)` is the queue too. */
function instance(source: SourceCode, node: Node): Node {
  const made = resolve(source, node);
  const isChained = is(made, "CallExpression") && ["on", "once"].includes(methodOf(made) ?? "");
  const callee = isChained ? unwrap(made.callee) : undefined;
  if (is(callee, "MemberExpression") && is(unwrap(callee.object), "NewExpression", "CallExpression")) return instance(source, callee.object);
  return is(made, "NewExpression") ? made : unwrap(node);
}

/** By a type annotation or by Nest's decorator, here or on what it was assigned from. */
function declaredClass(source: SourceCode, node: Node): string | undefined {
  const slot = slotOf(source, node);
  const copied = slot?.values.length === 1 && slot.values[0] ? slotOf(source, unwrap(slot.values[0])) : undefined;
  for (const declaration of [...(slot?.declarations ?? []), ...(copied?.declarations ?? [])]) {
    for (const { expression } of ("decorators" in declaration && declaration.decorators) || []) {
      const injected = is(expression, "CallExpression") && INJECTORS[importedAs(source, expression.callee) ?? ""];
      if (injected) return injected;
    }
    const type = is(declaration, "Identifier", "PropertyDefinition") ? declaration.typeAnnotation?.typeAnnotation : undefined;
    for (const one of is(type, "TSUnionType") ? type.types : [type]) {
      const name = is(one, "TSTypeReference") ? importedAs(source, one.typeName) : undefined;
      if (name?.startsWith("bullmq.")) return name.slice("bullmq.".length);
    }
  }
  return undefined;
}

/** Of an array literal, or the one shape that `items.map(…)` gives. */
function elements(source: SourceCode, list: Lookup): Node[] {
  const node = typeof list === "string" ? undefined : resolve(source, list);
  if (is(node, "ArrayExpression")) return node.elements.filter((element) => element !== null && !is(element, "SpreadElement")) as Node[];
  const mapper = is(node, "CallExpression") && methodOf(node) === "map" ? node.arguments[0] : undefined;
  if (!isFunction(mapper) || !mapper.body) return [];
  const last = is(mapper.body, "BlockStatement") ? mapper.body.body.at(-1) : undefined;
  if (!last) return [mapper.body];
  return is(last, "ReturnStatement") && last.argument ? [last.argument] : [];
}

function flowJobs(source: SourceCode, flow: Node, depth: number): Job[] {
  const children = depth > 0 ? elements(source, property(source, flow, "children")) : [];
  return [{ node: flow, options: property(source, flow, "opts") }, ...children.flatMap((child) => flowJobs(source, child, depth - 1))];
}
