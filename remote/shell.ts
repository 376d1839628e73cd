/** A shell function's name, and its arguments. */
export type Call = readonly [name: string, ...args: (string | number)[]];

export const quote = (value: string | number): string =>
  /^[\w/.-]+$/.test(String(value)) ? String(value) : `'${String(value).replaceAll("'", String.raw`'\''`)}'`;

/**
 * A bash program that makes these calls to a library of functions. It is meant for standard input, so no argument
 * shows in a process list or in sudo's log. Bash reads the braces whole, so a program cut short runs nothing.
 */
export function program(library: string, calls: readonly Call[]): string {
  const lines = calls.map((call) => call.map(quote).join(" "));
  return `set -euo pipefail\nexport LC_ALL=C\n${library}\n{\n${lines.join("\n")}\n} </dev/null\n`;
}
