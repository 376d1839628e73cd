// Loaded into Pulumi's processes, so that every machine's clock is two minutes behind theirs.
const { now } = Date;
Date.now = () => now() + 120_000;
