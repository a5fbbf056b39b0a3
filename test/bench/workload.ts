/** The command line, for every workload. */
export interface BenchOptions {
  runs: number;
  namespaces: number;
  pods: number;
  /** Of the backlog's larger fan-out. */
  triggers: number;
  /** Of each worker whose requests are delayed. */
  concurrency: number;
  /** The folder of Kyverno's test cases. */
  corpus: string;
  /** The stack.json of a running Kyverno, on which each workload runs too. */
  peer?: string;
  /** Kyverno's command, which then runs the offline tests too. */
  peerCommand?: string;
  /** Whether admission is also measured among 2,000 unrelated policies. */
  crowd: boolean;
}

/** The median, and the range. */
export function spread(figures: number[], digits: number): string {
  const sorted = figures.toSorted((a, b) => a - b);
  const at = (index: number) => sorted.at(index)!.toFixed(digits);
  return `${at(Math.floor(sorted.length / 2))} (${at(0)} to ${at(-1)})`;
}

export function percentile(figures: number[], share: number): number {
  return figures.toSorted((a, b) => a - b)[Math.ceil(figures.length * share) - 1]!;
}
