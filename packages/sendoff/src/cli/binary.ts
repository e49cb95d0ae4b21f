/** The path of the `sendoff` program: `SENDOFF_BINARY`, or else the one in this platform's package. */
export function binaryPath(): string {
  const given = process.env.SENDOFF_BINARY;
  if (given) return given;
  const name = `sendoff-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/sendoff`);
  } catch {
    throw new Error(
      `the package ${name}, which holds the sendoff program, is not installed. ` +
        "Install it beside sendoff, without --omit=optional; or build the program with cargo and set SENDOFF_BINARY to its path.",
    );
  }
}
