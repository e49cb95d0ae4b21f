// What an expression stands for, as far as this file shows.
import type { SourceCode } from "eslint";
import { type Slot, slotOf } from "./slots.js";
import { is, keyOf, methodOf, type Node, unwrap, wrapped } from "./syntax.js";

/** Ends cycles such as `const a = b, b = a`. */
const MOST_STEPS = 30;

export type Lookup = Node | "absent" | "unknown";

/** Follows names and fields that only ever hold one thing, to the expression that makes it. */
export function resolve(source: SourceCode, start: Node, steps = MOST_STEPS): Node {
  const node = unwrap(start);
  if (steps === 0) return node;
  if (is(node, "CallExpression") && methodOf(node) === "freeze" && node.arguments[0]) {
    return resolve(source, node.arguments[0], steps - 1);
  }
  const slot = slotOf(source, node);
  if (slot) {
    const made = slot.values.filter((value) => !value || !isNothing(value));
    const value = made.length === 1 && made[0] ? resolve(source, made[0], steps - 1) : node;
    return is(value, "ObjectExpression", "ArrayExpression") && isChanged(slot, value) ? node : value;
  }
  const name = is(node, "MemberExpression") ? keyOf(node) : undefined;
  const found = is(node, "MemberExpression") && name ? property(source, node.object, name, steps - 1) : "unknown";
  return typeof found === "string" ? node : resolve(source, found, steps - 1);
}

/** The expression that an object has under `name`. With no object, as for a missing argument, it is absent. */
export function property(source: SourceCode, object: Lookup | undefined, name: string, steps = MOST_STEPS): Lookup {
  if (object === undefined || typeof object === "string") return object ?? "absent";
  const node = resolve(source, object, steps);
  if (isNothing(node)) return "absent";
  if (!is(node, "ObjectExpression") || steps === 0) return "unknown";
  for (const entry of node.properties.toReversed()) {
    if (is(entry, "SpreadElement")) {
      const found = property(source, entry.argument, name, steps - 1);
      if (found !== "absent") return found;
    } else if (keyOf(entry) === undefined) {
      return "unknown";
    } else if (keyOf(entry) === name) {
      return entry.value;
    }
  }
  return "absent";
}

/** The value of a literal, or `undefined` if it is none. */
export function constant(source: SourceCode, found: Lookup | undefined): unknown {
  if (found === undefined || typeof found === "string") return undefined;
  const node = resolve(source, found);
  if (is(node, "TemplateLiteral") && node.expressions.length === 0) return node.quasis[0]?.value.cooked;
  return is(node, "Literal") ? node.value : undefined;
}

/** A spread before it hides which argument is which. */
export function argument(call: { arguments: Node[] }, index: number): Lookup {
  return call.arguments.slice(0, index + 1).some((one) => is(one, "SpreadElement")) ? "unknown" : (call.arguments[index] ?? "absent");
}

function isNothing(node: Node): boolean {
  return (is(node, "Literal") && node.raw === "null") || (is(node, "Identifier") && node.name === "undefined");
}

/** Whether `slot.a.b = …`, `delete`, `Object.assign` or a method such as `push` may have changed its value. */
function isChanged(slot: Slot, value: Node): boolean {
  return slot.reads.some((read) => {
    let node = wrapped(read);
    if (is(node.parent, "CallExpression")) return methodOf(node.parent) === "assign" && node.parent.arguments[0] === node;
    while (is(node.parent, "MemberExpression") && node.parent.object === node) node = wrapped(node.parent);
    const { parent } = node;
    if (is(parent, "CallExpression") && parent.callee === node) return is(value, "ArrayExpression");
    return (is(parent, "AssignmentExpression") && parent.left === node) || (is(parent, "UnaryExpression") && parent.operator === "delete");
  });
}
