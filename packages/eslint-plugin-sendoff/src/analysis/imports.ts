// Which module's export an expression or a type names.
import type { SourceCode } from "eslint";
import { variableOf } from "./slots.js";
import { is, keyOf, type Node } from "./syntax.js";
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
  if (is(node, "AwaitExpression") && is(node.argument, "ImportExpression")) return text(source, node.argument.source);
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
  const declarator = parent?.parent?.parent;
  const isReassigned = variable?.references.some((reference) => reference.isWrite() && !reference.init);
  const isDestructured = is(parent, "Property") && is(declarator, "VariableDeclarator") && !isReassigned;
  return isDestructured && declarator.init ? within(declarator.init, keyOf(parent)) : undefined;
}

const named = (module: string, name: string): string => (name === "default" ? module : `${module}.${name}`);

function text(source: SourceCode, node: Node | undefined): string | undefined {
  const value = constant(source, node);
  return typeof value === "string" ? value : undefined;
}
