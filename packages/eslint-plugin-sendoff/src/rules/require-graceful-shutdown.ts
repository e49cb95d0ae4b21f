import type { Rule } from "eslint";
import { classOf } from "../analysis/bullmq.js";
import { is, plain, visit, wrapped } from "../analysis/syntax.js";
import { mayCall } from "../analysis/uses.js";

export const requireGracefulShutdown: Rule.RuleModule = {
  meta: {
    type: "suggestion",
    docs: { description: "Require that each Worker is closed" },
    messages: { missing: "Nothing closes this Worker, so each deploy stalls its running jobs. Await `worker.close()` on SIGTERM and SIGINT." },
  },
  create: (context) =>
    visit("NewExpression", (node) => {
      const declaration = wrapped(node).parent?.parent;
      const isDisposed = is(declaration, "VariableDeclaration") && declaration.kind === "await using";
      if (classOf(context.sourceCode, node) === "Worker" && !isDisposed && !mayCall(context.sourceCode, node, ["close"])) {
        context.report({ node: plain(node.callee), messageId: "missing" });
      }
    }),
};
