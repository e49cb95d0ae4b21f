// What a list holds, as far as this file shows.
import type { SourceCode } from "eslint";
import { slotOf } from "./slots.js";
import { is, isFunction, keyOf, methodOf, type Node, receiverOf, unwrap } from "./syntax.js";
import { type Lookup, resolve } from "./values.js";

/** Of an array literal, of an array that is filled by `push`, or the one shape that `items.map(…)` gives. */
export function elements(source: SourceCode, list: Lookup, depth = 3): Node[] {
  if (typeof list === "string" || depth === 0) return [];
  const node = resolve(source, list);
  const listed = is(node, "ArrayExpression") ? node.elements : pushed(source, node);
  if (listed) return listed.flatMap((one) => (is(one, "SpreadElement") ? elements(source, one.argument, depth - 1) : (one ?? [])));

  const mapper = is(node, "CallExpression") && methodOf(node) === "map" ? node.arguments[0] : undefined;
  if (!isFunction(mapper) || !mapper.body) return [];
  const last = is(mapper.body, "BlockStatement") ? mapper.body.body.at(-1) : undefined;
  if (!last) return [mapper.body];
  return is(last, "ReturnStatement") && last.argument ? [last.argument] : [];
}

/** Only if nothing else is done with the array that could change a job. */
function pushed(source: SourceCode, node: Node): (Node | null)[] | undefined {
  const slot = slotOf(source, node);
  const first = slot?.values.length === 1 && slot.values[0] ? unwrap(slot.values[0]) : undefined;
  if (!slot || !is(first, "ArrayExpression")) return undefined;
  const all: (Node | null)[] = [...first.elements];
  for (const read of slot.reads) {
    const call = read.parent?.parent;
    if (is(call, "CallExpression") && receiverOf(call, "push") === read) all.push(...call.arguments);
    else if (read !== node && !(is(read.parent, "MemberExpression") && keyOf(read.parent) === "length")) return undefined;
  }
  return all;
}
