import type { Rule } from "eslint";
import { enqueueOf } from "../analysis/bullmq.js";
import { plain, visit } from "../analysis/syntax.js";
import { standing } from "../analysis/transactions.js";

export const noDualWrite: Rule.RuleModule = {
  meta: {
    type: "suggestion",
    docs: { description: "Disallow adding a job after a database transaction in the same function" },
    messages: { after: "A crash or a Redis outage after the commit loses this job. Call `send(tx, …)` from sendoff inside the transaction." },
  },
  create: (context) =>
    visit("CallExpression", (call) => {
      if (enqueueOf(context.sourceCode, call) && standing(context.sourceCode, call) === "after") {
        context.report({ node: plain(call.callee), messageId: "after" });
      }
    }),
};
