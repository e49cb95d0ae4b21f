// What this file does with an object.
import type { SourceCode } from "eslint";
import { slotOf } from "./slots.js";
import { type Call, CHAINING, is, keyOf, type Node, wrapped } from "./syntax.js";

/**
 * Whether one of `methods` may be called on the object, in a call that `fits`. That is so, too, once the object is
 * exported, returned or handed to other code, since what happens there cannot be known.
 */
export function mayCall(source: SourceCode, object: Node, methods: string[], fits: (call: Call) => boolean = () => true): boolean {
  const seen = new Set<Node>();

  function inSlot(target: Node): boolean {
    const slot = slotOf(source, target);
    return !slot || slot.exported || slot.reads.some(follow);
  }

  function follow(start: Node): boolean {
    const node = wrapped(start);
    const { parent } = node;
    if (seen.has(node)) return false;
    seen.add(node);

    if (is(parent, "MemberExpression")) {
      const [name, outer] = [keyOf(parent), wrapped(parent)];
      const call = is(outer.parent, "CallExpression") && outer.parent.callee === outer ? outer.parent : undefined;
      if (name === undefined || (methods.includes(name) && (!call || fits(call)))) return true;
      return call !== undefined && CHAINING.includes(name) && follow(call);
    }
    if (is(parent, "VariableDeclarator")) return inSlot(parent.id);
    if (is(parent, "PropertyDefinition")) return inSlot(parent);
    if (is(parent, "AssignmentExpression")) return inSlot(parent.left) || follow(parent);
    if (is(parent, "LogicalExpression")) return follow(parent);
    if (is(parent, "ConditionalExpression")) return parent.test !== node && follow(parent);
    return !is(parent, "ExpressionStatement", "IfStatement", "WhileStatement", "UnaryExpression", "BinaryExpression");
  }

  return follow(object);
}
