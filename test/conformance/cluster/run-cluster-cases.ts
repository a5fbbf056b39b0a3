import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { SuiteRun } from '../cases.ts';
import { ChainsawStack } from './chainsaw-stack.ts';
import { prepareWorkbench } from './workbench.ts';

export interface ClusterOptions {
  stacks: number;
  /** Where each failed case's logs are kept. */
  logs: string;
  patience?: string;
  /** Spares a small machine: stacks are lean, and are kept after a failure. */
  quick: boolean;
}

const SHOWN_LINES = 25;

/** Chainsaw's account of the first step that failed. */
function firstFailure(output: string): string[] {
  const lines = stripVTControlCharacters(output).split('\n');
  const first = lines.findIndex((line) => /\| ERROR\b/.test(line));
  return first < 0 ? lines.slice(-SHOWN_LINES) : lines.slice(first, first + SHOWN_LINES);
}

/** Runs Chainsaw cases on several stacks side by side. A case that fails can leave things behind, so its stack is replaced. */
export async function runClusterCases({ corpus, cases, report }: SuiteRun, options: ClusterOptions): Promise<void> {
  const workbench = await prepareWorkbench(corpus);
  const waiting = [...cases];

  async function work(): Promise<void> {
    let stack: ChainsawStack | undefined;
    try {
      for (let each = waiting.shift(); each; each = waiting.shift()) {
        stack ??= await ChainsawStack.start(workbench, options.quick);
        const ran = await stack.test(each.path, options.patience);
        const logs = path.join(options.logs, each.path);
        const failures = ran.code === 0 ? [] : [`Logs: ${logs}`, ...firstFailure(ran.stdout + ran.stderr)];
        if (ran.code !== 0) await stack.saveLogs(logs, ran);
        report({ case: each, failures });
        if (ran.code === 0 || options.quick) {
          await stack.removeLeftovers();
        } else {
          await stack.stop();
          stack = undefined;
        }
      }
    } finally {
      await stack?.stop();
    }
  }

  const lanes = await Promise.allSettled(Array.from({ length: options.stacks }, work));
  await workbench.remove();
  for (const lane of lanes) if (lane.status === 'rejected') throw lane.reason;
}
