import type { Rule } from "eslint";
import { classOf } from "../analysis/bullmq.js";
import { plain, visit } from "../analysis/syntax.js";
import { mayCall } from "../analysis/uses.js";

export const requireGracefulShutdown: Rule.RuleModule = {
  meta: {
    type: "suggestion",
    docs: { description: "Require that each Worker is closed" },
    messages: { missing: "Nothing closes this Worker, so each deploy stalls its running jobs. Await `worker.close()` on SIGTERM and SIGINT." },
  },
  create: (context) =>
    visit("NewExpression", (node) => {
      if (classOf(context.sourceCode, node) === "Worker" && !mayCall(context.sourceCode, node, ["close"])) {
        context.report({ node: plain(node.callee), messageId: "missing" });
      }
    }),
};
