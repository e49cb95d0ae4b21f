import type { Rule } from "eslint";
import { enqueueOf, idOf, optionOf } from "../analysis/bullmq.js";
import { descendants, is, type Node, plain, visit } from "../analysis/syntax.js";
import { constant, property, resolve } from "../analysis/values.js";

/** An id made with one of these is not meant to repeat. */
const UNIQUE = /uuid|nanoid|ulid|cuid|random|^v[47]$|^(Date|performance)\.now$|^new Date\(\)\.getTime$/i;

export const noJobIdDedupe: Rule.RuleModule = {
  meta: {
    type: "problem",
    docs: { description: "Warn of a `jobId` that stops being a guard against duplicates when its job completes" },
    messages: {
      removed:
        "This `jobId` blocks duplicates only until the job completes, as `removeOnComplete` then frees it. Keep finished jobs for a while, as with `{ age: 86400 }`.",
    },
  },
  create(context) {
    const source = context.sourceCode;
    const isUnique = (id: Node): boolean =>
      [...descendants(source, resolve(source, id))].some((part) => {
        const node = resolve(source, part);
        return is(node, "CallExpression") && UNIQUE.test(source.getText(plain(node.callee)));
      });
    return visit("CallExpression", (call) => {
      const enqueue = enqueueOf(source, call);
      for (const job of enqueue?.jobs ?? []) {
        const id = idOf(source, job);
        if (!enqueue || !id || isUnique(id)) continue;
        const removal = optionOf(source, enqueue, job, "removeOnComplete");
        const value = constant(source, removal);
        if (value === true || value === 0 || constant(source, property(source, removal, "count")) === 0) {
          context.report({ node: plain(id), messageId: "removed" });
        }
      }
    });
  },
};
