import type { CrashLabReport, ScenarioResult } from "./types.js";

const LABELS = { pass: "pass", fail: "FAIL", "not-tested": "not tested" };

const printable = (text: string): string =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);

const shortened = (text: string): string => (text.length > 2000 ? `${text.slice(0, 2000)}…` : text);

function lines({ id, status, detail, expected, actual, cause, fix }: ScenarioResult): string[] {
  const notes = { expected: JSON.stringify(expected), actual: JSON.stringify(actual), cause, fix };
  return [
    `${LABELS[status].padEnd(10)}  ${id.padEnd(22)}  ${detail}`,
    ...Object.entries(notes).flatMap(([name, text]) => (text ? [`${" ".repeat(12)}${`${name}:`.padEnd(9)} ${shortened(text)}`] : [])),
  ];
}

/** The report as `sendoff crashlab run` prints it. */
export function toText({ scenarios, summary }: CrashLabReport): string {
  const total = `${summary.passed} passed, ${summary.failed} failed, ${summary.not_tested} not tested`;
  return [...scenarios.flatMap(lines).map(printable), "", total].join("\n");
}
