import type { Rule } from "eslint";
import { enqueueOf } from "../analysis/bullmq.js";
import { plain, visit } from "../analysis/syntax.js";
import { standing } from "../analysis/transactions.js";

export const noEnqueueInTransaction: Rule.RuleModule = {
  meta: {
    type: "problem",
    docs: { description: "Disallow adding a job inside a database transaction" },
    messages: { inside: "This job can run before the transaction commits, and stays if it rolls back. Use `send(tx, …)` from sendoff, which commits with it." },
  },
  create: (context) =>
    visit("CallExpression", (call) => {
      if (enqueueOf(context.sourceCode, call) && standing(context.sourceCode, call) === "inside") {
        context.report({ node: plain(call.callee), messageId: "inside" });
      }
    }),
};
