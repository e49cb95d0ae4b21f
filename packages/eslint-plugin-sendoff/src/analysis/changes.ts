// Whether an object or an array still is what its literal says.
import type { SourceCode } from "eslint";
import { type Slot, slotOf } from "./slots.js";
import { is, isWritten, methodOf, type Node, wrapped } from "./syntax.js";

/** Methods that leave their arguments as they are. */
const READ_ONLY = ["add", "addBulk", "duplicate", "freeze", "stringify", "log", "info", "debug"];

/** By `slot.a.b = …`, `delete`, a function that is given it, or a method of an array; also under another name. */
export function mayChange(source: SourceCode, slot: Slot, value: Node, aliases = 3): boolean {
  return slot.reads.some((read) => {
    let node = wrapped(read);
    const { parent } = node;
    if (is(parent, "CallExpression")) {
      return methodOf(parent) === "assign" ? parent.arguments[0] === node : !READ_ONLY.includes(methodOf(parent) ?? "");
    }
    const alias = is(parent, "VariableDeclarator") && slotOf(source, parent.id);
    if (alias) return aliases === 0 || mayChange(source, alias, value, aliases - 1);
    while (is(node.parent, "MemberExpression") && node.parent.object === node) node = wrapped(node.parent);
    return is(node.parent, "CallExpression") && node.parent.callee === node ? is(value, "ArrayExpression") : isWritten(node);
  });
}
