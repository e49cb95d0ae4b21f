// A slot is a variable or a class field: a place whose reads and writes in this file can all be listed.
import type { Scope, SourceCode } from "eslint";
import { ancestors, descendants, is, keyOf, type Node, plain, unwrap } from "./syntax.js";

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
  const body = is(node, "PropertyDefinition") ? node.parent : is(node, "MemberExpression") && classOf(unwrap(node.object));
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

function written(target: Node): Node | undefined {
  const { parent } = target;
  if (is(parent, "VariableDeclarator")) return parent.init ?? undefined;
  return is(parent, "AssignmentExpression") && ["=", "??=", "||="].includes(parent.operator) ? parent.right : undefined;
}

/** The body of the class that a `this` belongs to, or that is named from within. */
function classOf(node: Node): Node | undefined {
  if (is(node, "Identifier")) {
    const named = [...ancestors(node)].find((outer) => is(outer, "ClassDeclaration") && outer.id?.name === node.name);
    return is(named, "ClassDeclaration") ? named.body : undefined;
  }
  if (!is(node, "ThisExpression")) return undefined;
  for (const outer of ancestors(node)) {
    if (is(outer, "ClassBody")) return outer;
    if (is(outer, "FunctionDeclaration", "FunctionExpression") && !is(outer.parent, "MethodDefinition")) return undefined;
  }
  return undefined;
}

/** A public static field is in reach wherever its class is. */
function isGlobal(field: Node): boolean {
  return is(field, "PropertyDefinition") && field.static && field.accessibility !== "private" && !is(field.key, "PrivateIdentifier");
}

function fieldSlots(source: SourceCode, body: Node): Map<string, Slot> {
  const slots = new Map<string, Slot>();
  const slot = (name = ""): Slot => {
    if (!slots.has(name)) slots.set(name, { values: [], reads: [], declarations: [], exported: false });
    return slots.get(name) as Slot;
  };
  const unseenReads: Node[] = [];
  for (const node of descendants(source, body)) {
    if (is(node, "PropertyDefinition") && node.parent === body) {
      slot(keyOf(node)).declarations.push(node);
      if (node.value) slot(keyOf(node)).values.push(node.value);
    } else if (is(node, "TSParameterProperty") && is(node.parameter, "Identifier")) {
      slot(node.parameter.name).declarations.push(node, node.parameter);
      slot(node.parameter.name).values.push(undefined);
    } else if (is(node, "MemberExpression") && classOf(unwrap(node.object)) === body) {
      const isWrite = is(node.parent, "AssignmentExpression") && node.parent.left === node;
      if (isWrite) slot(keyOf(node)).values.push(written(node));
      else (keyOf(node) === undefined ? unseenReads : slot(keyOf(node)).reads).push(node);
    } else if (classOf(node) === body && is(node.parent, "VariableDeclarator")) {
      unseenReads.push(node);
    }
  }
  // `const { worker } = this` and `this[name]` may read any field, and so may a class that this one extends.
  const extendsAnother = is(body.parent, "ClassDeclaration", "ClassExpression") && body.parent.superClass !== null;
  for (const one of slots.values()) one.exported = one.declarations.some(isGlobal) || unseenReads.length > 0 || (extendsAnother && one.declarations.length === 0);
  return slots;
}
