/** What a cloud says of a machine that does not answer yet. */
export interface BootReport {
  /** Why the cloud says that it will not come up. */
  fault?: string;
  /** The end of what it has printed on its console. */
  console: string;
}

const deadEnds: [RegExp, string][] = [
  [/Kernel panic/, "its kernel has panicked"],
  [/No bootable device|Boot failed: not a bootable disk/, "its image does not boot"],
  [/\(initramfs\)|You are in emergency mode/, "it has stopped in an emergency shell"],
  [
    /Used fallback datasource|Datasource DataSourceNone/,
    "cloud-init found no user-data: use a cloud image, and a config drive",
  ],
];

/** Why waiting longer for a machine is no use. Some images panic once and then boot, so its console must have stood still. */
export function bootFailure({ fault, console }: BootReport, consoleBefore: string): string | undefined {
  const lastBoot = console.split(/Linux version \d/).at(-1) ?? "";
  return fault ?? (console === consoleBefore ? deadEnds.find(([sign]) => sign.test(lastBoot))?.[1] : undefined);
}

export const hasBooted = ({ console }: BootReport): boolean => /Cloud-init v\. \S+ finished at/.test(console);
