import type { Rule, SourceCode } from "eslint";
import { enqueueOf, idOf } from "../analysis/bullmq.js";
import { slotOf } from "../analysis/slots.js";
import { is, type Node, plain, receiverOf, unwrap, visit } from "../analysis/syntax.js";
import { resolve } from "../analysis/values.js";

const OWN_KEYS = `active completed de delayed events failed id limiter marker meta metrics paused pc prioritized priority repeat
  stalled stalled-check wait waiting-children`.split(/\s+/);
const MOST_STEPS = 8;

/** A stretch of the id. `text` is set where it is fixed, and `isShared` where other code may use that text too. */
type Part = { node: Node; text?: string; isShared?: boolean };

export const validJobId: Rule.RuleModule = {
  meta: {
    type: "problem",
    hasSuggestions: true,
    docs: { description: "Disallow a `jobId` that BullMQ rejects or swallows" },
    messages: {
      colon: "BullMQ rejects a `jobId` with a colon.",
      integer: "BullMQ rejects a `jobId` that is an integer. Give it a prefix, as in `order-123`.",
      reserved: "`{{id}}` is one of BullMQ's own key names, so the job never runs, and `add` may not say so. Give it a prefix.",
      dash: "Use `-` for `:`.",
    },
  },
  create(context) {
    const source = context.sourceCode;
    const reported = new Set<Node>();
    return visit("CallExpression", (call) => {
      for (const value of (enqueueOf(source, call)?.jobs ?? []).flatMap((job) => choices(source, idOf(source, job), MOST_STEPS))) {
        if (reported.has(value)) continue;
        reported.add(value);
        const [node, parts] = [plain(value), partsOf(source, value, MOST_STEPS)];
        const id = parts.map((part) => part.text ?? "").join("");
        const isFixed = parts.every((part) => part.text !== undefined);
        const colons = id.split(":").length - 1;

        // Exactly two are allowed, for the sake of old repeatable jobs.
        if ((colons > 0 && colons !== 2) || parts[0]?.text?.startsWith("0:")) {
          context.report({ node, messageId: "colon", suggest: [{ messageId: "dash", fix: (fixer) => dashes(source, fixer, parts) }] });
        } else if (isFixed && `${parseInt(id, 10)}` === id) {
          context.report({ node, messageId: "integer" });
        } else if (isFixed && OWN_KEYS.includes(id)) {
          context.report({ node, messageId: "reserved", data: { id } });
        }
      }
    });
  },
};

/** Each id that `a ? b : c` or `a ?? b` may give. */
function choices(source: SourceCode, id: Node | undefined, steps: number): Node[] {
  if (!id || steps === 0) return [];
  const node = resolve(source, id);
  const ways = is(node, "ConditionalExpression") ? [node.consequent, node.alternate] : is(node, "LogicalExpression") ? [node.right] : undefined;
  return ways?.flatMap((way) => choices(source, way, steps - 1)) ?? [id];
}

function isShared(source: SourceCode, part: Node): boolean {
  const slot = slotOf(source, unwrap(part));
  return slot ? slot.exported || slot.reads.length > 1 : is(unwrap(part), "MemberExpression");
}

function partsOf(source: SourceCode, start: Node, steps: number): Part[] {
  const node = resolve(source, start);
  const inner = (part: Node): Part[] =>
    steps > 0 ? partsOf(source, part, steps - 1).map((one) => ({ ...one, isShared: one.isShared || isShared(source, part) })) : [{ node: part }];
  if (is(node, "CallExpression")) {
    // Any time will do: each is an integer.
    if (source.getText(plain(node)) === "Date.now()") return [{ node, text: "1" }];
    const converted = is(node.callee, "Identifier") && node.callee.name === "String" ? node.arguments[0] : undefined;
    const text = converted ?? (node.arguments.length === 0 ? receiverOf(node, "toString") : undefined);
    return text ? inner(text) : [{ node }];
  }
  if (is(node, "Literal") && ["string", "number"].includes(typeof node.value)) return [{ node, text: String(node.value) }];
  if (is(node, "BinaryExpression") && node.operator === "+") return [...inner(node.left), ...inner(node.right)];
  if (!is(node, "TemplateLiteral")) return [{ node }];
  return node.quasis.flatMap((quasi, index) => {
    const expression = node.expressions[index];
    return [{ node: quasi, text: quasi.value.cooked ?? "" }, ...(expression ? inner(expression) : [])];
  });
}

function dashes(source: SourceCode, fixer: Rule.RuleFixer, parts: Part[]): Rule.Fix[] | null {
  const withColons = parts.filter((part) => part.text?.includes(":"));
  if (withColons.some((part) => part.isShared || !source.getText(plain(part.node)).includes(":"))) return null;
  const nodes = new Set(withColons.map((part) => plain(part.node)));
  return [...nodes].map((node) => fixer.replaceText(node, source.getText(node).replaceAll(":", "-")));
}
