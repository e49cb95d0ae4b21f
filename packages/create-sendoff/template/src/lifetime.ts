export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; .env.example lists the settings`);
  return value;
}

/** An error can carry a command's arguments or a row, so only its message is logged. */
export const logErrorOf =
  (what: string) =>
  (error: unknown): void =>
    console.error(`${what}: ${error instanceof Error ? error.message || error.name : String(error)}`);

/** Runs `close` once. npm passes on a Ctrl-C that the terminal has already sent, so a second signal is ignored. */
export function onShutdown(close: () => Promise<unknown>): void {
  let closing = false;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (closing) return;
      closing = true;
      // Closing waits for Redis, which may be away. Keep this under your platform's grace period.
      setTimeout(() => process.exit(1), 25_000).unref();
      close().catch(logErrorOf("shutdown"));
    });
  }
}
