// A slot is a variable or a class field: a place whose reads and writes in this file can all be listed.
import type { Scope, SourceCode } from "eslint";
import { classBodyOf, fieldSlots } from "./fields.js";
import { is, keyOf, type Node, plain, unwrap, written } from "./syntax.js";

export type Slot = {
  /** What is put in it. `undefined` stands for a value that cannot be seen, such as an argument. */
  values: (Node | undefined)[];
  reads: Node[];
  /** Where it is declared: a name, a parameter or a field. */
  declarations: Node[];
  exported: boolean;
};

const fields = new WeakMap<Node, Map<string, Slot>>();

export function variableOf(source: SourceCode, node: Node): Scope.Variable | undefined {
  if (!is(node, "Identifier")) return undefined;
  for (let scope: Scope.Scope | null = source.getScope(plain(node)); scope; scope = scope.upper) {
    const variable = scope.set.get(node.name);
    if (variable) return variable.defs.length > 0 ? variable : undefined;
  }
  return undefined;
}

/** For a name, `this.name`, or a field's definition. */
export function slotOf(source: SourceCode, node: Node): Slot | undefined {
  const variable = variableOf(source, node);
  if (variable) return variableSlot(variable);
  const body = is(node, "PropertyDefinition") ? node.parent : is(node, "MemberExpression") && classBodyOf(unwrap(node.object));
  const name = keyOf(node);
  if (!body || name === undefined) return undefined;
  if (!fields.has(body)) fields.set(body, fieldSlots(source, body));
  return fields.get(body)?.get(name);
}

function variableSlot(variable: Scope.Variable): Slot {
  const declarations = variable.identifiers as unknown as Node[];
  const values: Slot["values"] = variable.defs.some((definition) => definition.type !== "Variable") ? [undefined] : [];
  const reads: Node[] = [];
  for (const reference of variable.references) {
    const name = reference.identifier as unknown as Node;
    if (reference.isWrite()) values.push(written(name));
    else if (!is(name.parent, "TSTypeQuery")) reads.push(name);
  }
  const exported = declarations.some((name) => is(name.parent?.parent?.parent, "ExportNamedDeclaration"));
  return { values, reads, declarations, exported };
}
