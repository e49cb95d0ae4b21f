// Where a call stands among a function's database transactions. Libraries are known by their methods' names.
import type { SourceCode } from "eslint";
import { ancestors, type Call, contains, descendants, is, isFunction, methodOf, type Node, unwrap } from "./syntax.js";
import { constant, resolve } from "./values.js";

const WITH_CALLBACK = ["transaction", "$transaction", "withTransaction", "begin", "tx", "transactional"];
const AT_ONCE = ["map", "flatMap", "forEach"];

/** `inside` one that is still open, or `after` one has committed. */
export function standing(source: SourceCode, call: Call): "inside" | "after" | undefined {
  const body = runsIn(call);
  if (isFunction(body) && is(body.parent, "CallExpression") && runsTransaction(body.parent)) return "inside";

  const own = [...descendants(source, body)].filter((node): node is Call => is(node, "CallExpression") && runsIn(node) === body);
  const steps = own.map((node) => ({ node, step: stepOf(source, node) })).filter(({ step }) => step);
  const before = steps.filter(({ node }) => node.range[1] <= call.range[0] && leadsTo(node, call));
  const last = before.toSorted((one, other) => one.node.range[1] - other.node.range[1]).at(-1)?.step;
  if (last === "begin" && steps.some(({ node, step }) => step === "commit" && node.range[0] > call.range[1])) return "inside";
  return last === "commit" || last === "whole" ? "after" : undefined;
}

/** The function, or the file. A callback of `map` is part of its caller; any other may run at any time. */
function runsIn(node: Node): Node {
  const isAtOnce = ({ parent }: Node): boolean => is(parent, "CallExpression") && AT_ONCE.includes(methodOf(parent) ?? "");
  return [...ancestors(node)].find((outer) => is(outer, "Program") || (isFunction(outer) && !isAtOnce(outer))) ?? node;
}

/** `db.transaction(…)`, `sql.begin(…)`, or Kysely's `db.transaction().setIsolationLevel(…).execute(…)`. */
function runsTransaction(call: Call): boolean {
  if (methodOf(call) !== "execute") return WITH_CALLBACK.includes(methodOf(call) ?? "");
  for (let node: Node = call; is(node, "CallExpression"); ) {
    if (methodOf(node) === "transaction") return true;
    const callee: Node = unwrap(node.callee);
    node = is(callee, "MemberExpression") ? unwrap(callee.object) : callee;
  }
  return false;
}

function stepOf(source: SourceCode, call: Call): "begin" | "commit" | "rollback" | "whole" | undefined {
  const method = methodOf(call) ?? "";
  const hasWork = call.arguments.some((one) => isFunction(resolve(source, one))) || method === "$transaction";
  if (runsTransaction(call) && hasWork) return "whole";
  if (["transaction", "startTransaction", "beginTransaction"].includes(method)) return "begin";
  if (["commitTransaction", "rollbackTransaction", "abortTransaction"].includes(method)) return method.startsWith("commit") ? "commit" : "rollback";
  // Others have a `commit` too, such as Kafka's consumer and git.
  if (method === "commit" || method === "rollback") return isTransaction(source, call) ? method : undefined;

  const sql = ["query", "execute", "raw", "exec", "unsafe"].includes(method) ? constant(source, call.arguments[0]) : undefined;
  if (typeof sql !== "string") return undefined;
  if (/^\s*(begin|start\s+transaction)\b/i.test(sql)) return "begin";
  if (/^\s*commit\b/i.test(sql)) return "commit";
  return /^\s*rollback\b(?!\s+to\b)/i.test(sql) ? "rollback" : undefined;
}

/** Whether the function that calls `commit` also begins a transaction. */
function isTransaction(source: SourceCode, commit: Call): boolean {
  const begins = (node: Node): boolean => is(node, "CallExpression") && /^(start|begin)?transaction$/i.test(methodOf(node) ?? "");
  return [...descendants(source, runsIn(commit))].some(begins);
}

/** False if the two are on different branches, or the first is in a block that leaves the function. */
function leadsTo(first: Node, second: Node): boolean {
  let branch = first;
  for (const outer of ancestors(first)) {
    if (contains(outer, second)) {
      if (is(outer, "TryStatement")) return !outer.handler || !contains(outer.handler, second);
      if (is(outer, "IfStatement", "ConditionalExpression")) return branch === outer.test;
      return !is(outer, "SwitchStatement");
    }
    const leaves = (node?: Node): boolean => is(node, "ReturnStatement", "ThrowStatement", "ContinueStatement");
    if (leaves(outer) || is(outer, "CatchClause") || (is(outer, "BlockStatement") && leaves(outer.body.at(-1)))) return false;
    branch = outer;
  }
  return false;
}
