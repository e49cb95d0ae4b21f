import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Linter } from "eslint";
import sendoff from "eslint-plugin-sendoff";
import typescript from "typescript-eslint";

const IMPORTS = 'import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq"; import Redis from "ioredis";\n';

function lint(rule, code, parser) {
  const languageOptions = parser ? { parser } : {};
  const config = { plugins: { sendoff }, languageOptions, rules: { [`sendoff/${rule}`]: "error" } };
  const reports = new Linter().verify(code, config);
  assert.ok(!reports.some((report) => report.fatal), `${reports[0]?.message} in ${code}`);
  return reports;
}

/**
 * Each case is code, which gets the usual imports unless it has its own, and is linted with both parsers unless it starts
 * with `ts:`. A reported one may come with what its suggestion must put into the code, or `null` if it must have none.
 */
export function testRule(rule, { reported, silent }) {
  const run = (text, check) => {
    const body = text.replace(/^ts: /, "");
    const code = /\bimport\b|\brequire\(/.test(body) ? body : IMPORTS + body;
    for (const parser of body === text ? [undefined, typescript.parser] : [typescript.parser]) {
      check(lint(rule, code, parser), code, parser);
    }
  };
  describe(rule, () => {
    for (const [text, suggested] of reported.map((one) => [one].flat())) {
      it(`reports ${text}`, () =>
        run(text, (reports, code, parser) => {
          assert.equal(reports.length, 1);
          if (suggested === null) assert.equal(reports[0].suggestions, undefined);
          if (!suggested) return;
          const { range, text } = reports[0].suggestions[0].fix;
          const fixed = code.slice(0, range[0]) + text + code.slice(range[1]);
          assert.ok(fixed.includes(suggested), fixed);
          assert.deepEqual(lint(rule, fixed, parser), []);
        }));
    }
    for (const text of silent) it(`is silent on ${text}`, () => run(text, (reports) => assert.deepEqual(reports, [])));
  });
}
