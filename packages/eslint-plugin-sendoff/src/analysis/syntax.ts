// The tree, with TypeScript's nodes. Only the types come from typescript-eslint, so plain JavaScript needs no parser.
import type { TSESTree } from "@typescript-eslint/types";
import type { Rule, SourceCode } from "eslint";

export type Node = TSESTree.Node;
export type NodeOf<Type extends string> = Node extends infer One
  ? One extends { type: infer Its extends string }
    ? `${Its}` extends Type
      ? One
      : never
    : never
  : never;
export type Call = NodeOf<"CallExpression">;

export function is<const Type extends `${Node["type"]}`>(node: Node | null | undefined, ...types: Type[]): node is NodeOf<Type> {
  return types.includes(node?.type as unknown as Type);
}

export const isFunction = (node: Node | undefined): node is TSESTree.FunctionLike & Node =>
  is(node, "FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression");

const WRAPPERS = ["TSAsExpression", "TSSatisfiesExpression", "TSNonNullExpression", "TSTypeAssertion", "ChainExpression"] as const;

/** Without casts. */
export function unwrap(node: Node): Node {
  return is(node, ...WRAPPERS) ? unwrap(node.expression) : node;
}

/** With the casts around it. */
export function wrapped(node: Node): Node {
  return is(node.parent, ...WRAPPERS) ? wrapped(node.parent) : node;
}

/** The name in `a.name`, `a["name"]`, `a.#name` or `{ name: … }`, if it is fixed. */
export function keyOf(node: Node): string | undefined {
  const isKeyed = is(node, "Property", "PropertyDefinition", "MemberExpression");
  if (!isKeyed) return undefined;
  const key = is(node, "MemberExpression") ? node.property : node.key;
  if (is(key, "Literal")) return String(key.value);
  if (is(key, "PrivateIdentifier")) return `#${key.name}`;
  return is(key, "Identifier") && !node.computed ? key.name : undefined;
}

/** The `b` of `a.b(…)`. */
export const methodOf = (call: Call): string | undefined => keyOf(unwrap(call.callee));

/** These return the emitter. */
export const LISTENING = ["on", "once", "addListener", "prependListener", "prependOnceListener"];
export const CHAINING = [...LISTENING, "off", "removeListener", "removeAllListeners", "setMaxListeners"];

/** The `a` of `a.b(…)`, if `b` is one of `methods`. */
export function receiverOf(node: Node | undefined, ...methods: string[]): Node | undefined {
  const callee = is(node, "CallExpression") ? unwrap(node.callee) : undefined;
  return is(callee, "MemberExpression") && methods.includes(keyOf(callee) ?? "") ? unwrap(callee.object) : undefined;
}

/** Whether it is assigned to, in any way, or deleted. */
export function isWritten(node: Node): boolean {
  const { parent } = node;
  if (is(parent, "AssignmentExpression", "AssignmentPattern", "ForOfStatement", "ForInStatement")) return parent.left === node;
  if (is(parent, "Property")) return parent.value === node && is(parent.parent, "ObjectPattern");
  return is(parent, "UpdateExpression", "ArrayPattern", "RestElement") || (is(parent, "UnaryExpression") && parent.operator === "delete");
}

/** What a declaration or a plain assignment puts there. */
export function written(target: Node): Node | undefined {
  const { parent } = target;
  if (is(parent, "VariableDeclarator")) return parent.init ?? undefined;
  return is(parent, "AssignmentExpression") && ["=", "??=", "||="].includes(parent.operator) ? parent.right : undefined;
}

export function* ancestors(node: Node): Generator<Node> {
  for (let parent = node.parent; parent; parent = parent.parent) yield parent;
}

export function* descendants(source: SourceCode, node: Node): Generator<Node> {
  // A stack, since generated code nests deeper than the call stack goes.
  for (const pending = [node]; pending.length > 0; ) {
    const next = pending.pop() as Node;
    yield next;
    for (const key of source.visitorKeys[next.type] ?? []) {
      for (const child of [next[key as keyof Node]].flat()) if (child) pending.push(child as unknown as Node);
    }
  }
}

export const contains = (outer: Node, inner: Node): boolean =>
  outer.range[0] <= inner.range[0] && inner.range[1] <= outer.range[1];

/** The same node, as ESLint's own types know it. */
export const plain = (node: Node): Rule.Node => node as unknown as Rule.Node;

/** Visits each node of a type once the whole file has its `parent` links. */
export function visit<const Type extends `${Node["type"]}`>(type: Type, check: (node: NodeOf<Type>) => void): Rule.RuleListener {
  const nodes: NodeOf<Type>[] = [];
  return { [type]: (node: unknown) => void nodes.push(node as NodeOf<Type>), "Program:exit": () => nodes.forEach(check) };
}
