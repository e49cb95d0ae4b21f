export const EPOCH = Date.parse("2024-03-01T12:00:00Z");

export const at = (ms) => new Date(EPOCH + ms).toISOString();

export const entry = (id, more = {}) => ({
  id,
  queueName: "emails",
  jobName: "receipt",
  data: { id },
  createdAt: at(0),
  attempts: 0,
  ...more,
});

export const ids = (entries) => entries.map(({ id }) => id);

/** Ids that do not sort in the order that they were made. */
export const many = (count, prefix = "e") => Array.from({ length: count }, (_, n) => `${prefix}${(n * 7919) % 10_007}`);

export const ODD_PAYLOADS = [
  null,
  false,
  0,
  "",
  "null",
  [],
  [1, [2, null], { a: [] }],
  "\u0000",
  "\\u0000 \\\u0000",
  { "a\u0000b": "\ud800", "\udfff": "\udc00\ud800" },
  { $set: { $gt: "$$NOW" }, "a.b": 1, "": 2, _id: 3 },
  JSON.parse('{"__proto__": {"admin": true}}'),
  { zebra: 1, a: 2, large: 1e300, small: 5e-324, safe: Number.MAX_SAFE_INTEGER },
  "'; drop table x; -- \" \r\n 🚚 \u2028",
  "x".repeat(200_000),
];
