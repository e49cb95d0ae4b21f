import type { Rule } from "eslint";
import { enqueueOf, optionOf } from "../analysis/bullmq.js";
import { plain, visit } from "../analysis/syntax.js";

export const requireAttempts: Rule.RuleModule = {
  meta: {
    type: "suggestion",
    docs: { description: "Require `attempts` on each job or on its queue" },
    messages: { missing: "This job is never retried. Set `attempts` here or in `defaultJobOptions`; `attempts: 1` says that you mean it." },
  },
  create: (context) =>
    visit("CallExpression", (call) => {
      const enqueue = enqueueOf(context.sourceCode, call);
      const once = enqueue?.jobs.find((job) => optionOf(context.sourceCode, enqueue, job, "attempts") === "absent");
      if (once) context.report({ node: plain(once.node), messageId: "missing" });
    }),
};
