/** A `Pool` or `Client` of `pg`. */
export type PostgresClient = {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
};

export type TableOptions = {
  /** `name` or `schema.name`. Default `bullmq_outbox`. */
  table?: string;
};

/** Quoted names. An index is created by its own name, and found by its `indexPath`. */
export function tableNames({ table = "bullmq_outbox" }: TableOptions): { table: string; index: string; indexPath: string } {
  // PostgreSQL cuts names at 63 bytes, and the index's name is the longer one.
  const [, schema, name] = /^(?:(\w{1,63})\.)?(\w{1,55})$/.exec(table) ?? [];
  if (name === undefined) {
    throw new RangeError(`sendoff: table ${JSON.stringify(table)} is not allowed; use up to 55 letters, digits and "_"`);
  }
  const path = schema === undefined ? "" : `"${schema}".`;
  return { table: `${path}"${name}"`, index: `"${name}_pending"`, indexPath: `${path}"${name}_pending"` };
}

export function sqlState(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
