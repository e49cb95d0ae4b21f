// Which module's export an expression or a type names.
import type { SourceCode } from "eslint";
import { variableOf } from "./slots.js";
import { is, isFunction, keyOf, type Node, receiverOf, unwrap } from "./syntax.js";
import { constant, resolve } from "./values.js";

const MOST_STEPS = 10;

/** `bullmq.Queue`, or `ioredis` for the module and its default export. */
export function importedAs(source: SourceCode, start: Node, steps = MOST_STEPS): string | undefined {
  const node = resolve(source, start);
  const within = (module: Node, name: string | undefined): string | undefined => {
    const outer = steps > 0 ? importedAs(source, module, steps - 1) : undefined;
    return outer && name ? named(outer, name) : undefined;
  };
  if (is(node, "MemberExpression")) return within(node.object, keyOf(node));
  if (is(node, "TSQualifiedName")) return within(node.left, node.right.name);
  if (is(node, "AwaitExpression")) return promised(source, node.argument);
  if (is(node, "ObjectPattern")) return received(source, node);
  if (is(node, "CallExpression")) {
    const isRequire = is(node.callee, "Identifier") && node.callee.name === "require";
    return isRequire ? text(source, node.arguments[0]) : undefined;
  }

  const variable = variableOf(source, node);
  const parent = (variable?.identifiers[0] as unknown as Node | undefined)?.parent;
  if (is(parent, "ImportSpecifier") && is(parent.parent, "ImportDeclaration")) {
    return named(parent.parent.source.value, is(parent.imported, "Literal") ? parent.imported.value : parent.imported.name);
  }
  if (is(parent, "ImportDefaultSpecifier", "ImportNamespaceSpecifier")) return parent.parent.source.value;
  if (is(parent, "TSImportEqualsDeclaration") && is(parent.moduleReference, "TSExternalModuleReference")) {
    return text(source, parent.moduleReference.expression);
  }
  if (!variable || variable.references.some((reference) => reference.isWrite() && !reference.init)) return undefined;
  if (!is(parent, "Property")) return received(source, variable.identifiers[0] as unknown as Node | undefined);
  const declarator = parent.parent.parent;
  return within((is(declarator, "VariableDeclarator") && declarator.init) || parent.parent, keyOf(parent));
}

/** The module that a name or a pattern gets in `import(…).then((here) => …)` or `const [here] = await Promise.all([import(…)])`. */
function received(source: SourceCode, target: Node | undefined): string | undefined {
  const [holder, outer] = [target?.parent, target?.parent?.parent];
  if (isFunction(holder) && holder.params[0] === target) return promised(source, receiverOf(outer, "then"));
  if (!is(holder, "ArrayPattern") || !is(outer, "VariableDeclarator") || !is(outer.init, "AwaitExpression")) return undefined;
  const all = outer.init.argument;
  const list = is(all, "CallExpression") && receiverOf(all, "all") ? all.arguments[0] : undefined;
  return is(list, "ArrayExpression") ? promised(source, list.elements[holder.elements.findIndex((one) => one === target)]) : undefined;
}

function promised(source: SourceCode, promise: Node | null | undefined): string | undefined {
  const node = promise && unwrap(promise);
  return is(node, "ImportExpression") ? text(source, node.source) : undefined;
}

const named = (module: string, name: string): string => (name === "default" ? module : `${module}.${name}`);

function text(source: SourceCode, node: Node | undefined): string | undefined {
  const value = constant(source, node);
  return typeof value === "string" ? value : undefined;
}
