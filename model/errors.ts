/** A failure that the user can act on. It is shown as its message alone, with no stack trace. */
export class FlotillaError extends Error {
  constructor(message: string, options?: ErrorOptions) {
    super(message, options);
    this.stack = "";
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function listError(heading: string, problems: readonly string[]): FlotillaError {
  return new FlotillaError([`${heading}:`, ...problems.map((line) => `  - ${line}`)].join("\n"));
}

/** Throws one error that lists every problem, if there is any. */
export function refuse(heading: string, problems: readonly string[]): void {
  if (problems.length > 0) throw listError(heading, problems);
}
