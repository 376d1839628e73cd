// Runs Pulumi for the commands that change machines. They write no config, so any checkout agrees with the result.
import { isDeepStrictEqual } from "node:util";
import { ConcurrentUpdateError, LocalWorkspace, Stack, type StepEventMetadata } from "@pulumi/pulumi/automation";
import { FlotillaError, messageOf } from "../model/errors";
import { type Requests, requestsVariable } from "../providers/dynamic/requests";
import { isIdentity, typeOf } from "../providers/dynamic/types";

export class StackLocked extends FlotillaError {}

export interface Run {
  stack: string | undefined;
  requests?: Requests;
  /** URNs to replace. */
  replace?: string[];
  refresh?: boolean;
}

async function open(stack: string | undefined): Promise<Stack> {
  const workspace = await LocalWorkspace.create({ workDir: process.cwd() });
  const selected = (await workspace.stack())?.name;
  const name = stack ?? selected;
  if (!name) throw new FlotillaError("No stack is selected: name one with --stack");
  const found = await Stack.select(name, workspace);
  // Opening a stack also selects it, which would redirect the user's next `pulumi` command.
  if (selected && selected !== name) await workspace.selectStack(selected);
  return found;
}

/** A command works on one stack. */
let opened: Stack | undefined;

async function onStack<Result>({ stack, requests = {} }: Run, use: (stack: Stack) => Promise<Result>): Promise<Result> {
  opened ??= await open(stack);
  opened.workspace.envVars = { [requestsVariable]: JSON.stringify(requests) };
  return use(opened).catch((error: unknown) => {
    if (error instanceof ConcurrentUpdateError)
      throw new StackLocked("The stack is locked by another update. If that was killed, run `pulumi cancel`");
    // The message holds all that Pulumi printed, which ends with what went wrong.
    const diagnostics = messageOf(error).replace(/^[^]*\nDiagnostics:\n/, "");
    throw new FlotillaError(`Pulumi failed:\n${diagnostics.replace(/^ *\[ *[\d.]+ s\].*\n/gm, "").trim()}`);
  });
}

export async function up(run: Run): Promise<void> {
  const { replace, refresh } = run;
  await onStack(run, (stack) =>
    stack.up({ replace, refresh, showSecrets: false, onOutput: (text) => process.stdout.write(text) }),
  );
}

/** What an `up` would change now. */
export async function pendingChanges(run: Run): Promise<StepEventMetadata[]> {
  const steps: StepEventMetadata[] = [];
  await onStack(run, (stack) =>
    stack.preview({ onEvent: ({ resourcePreEvent }) => resourcePreEvent && steps.push(resourcePreEvent.metadata) }),
  );
  return steps.filter(({ op }) => op !== "same" && op !== "read");
}

/** The name that a slot's resources share. One of several alike adds a slash and a word. */
export const slotOfUrn = (urn: string): string => urn.replace(/.*::|\/\w+$/g, "");

const upkeep = (
  [
    "Masters",
    "Minions",
    "Intake",
    "Readiness",
    "Kubeconfig",
    "Controllers",
    "OpenStackWatch",
    "OpenStackSweep",
  ] as const
).map(typeOf);

/** The changes that are neither renewals, nor the rest of an earlier repair of these slots. */
export function foreignChanges(steps: StepEventMetadata[], slots: string[] = []): string[] {
  const isOwn = ({ op, type, urn, old, new: next }: StepEventMetadata) => {
    if (op === "update" && upkeep.includes(type)) return true;
    if (type === typeOf("Roster"))
      return slots.length > 0 && isDeepStrictEqual(old?.inputs.settings, next?.inputs.settings);
    return op === "delete-replaced" || (slots.includes(slotOfUrn(urn)) && !isIdentity(type));
  };
  return [
    ...new Set(
      steps.filter((step) => !isOwn(step)).map(({ type, urn }) => `${type.replace(/.*:/, "")} ${slotOfUrn(urn)}`),
    ),
  ];
}
