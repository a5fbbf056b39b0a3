import { installSettings } from '@reeve/install';
import { text, toggle } from '@reeve/runtime';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { addClusterOptions, withInstallation } from '../cluster-options.ts';
import { addSettingFlags } from '../setting-options.ts';

const FINDINGS = ['changes', 'deletions', 'violations'] as const;

export interface PlanFlags {
  filename?: string[];
  delete?: string[];
  namespace?: string;
  output: 'text' | 'json' | 'yaml';
  serverDryRun?: boolean;
  failOn?: (typeof FINDINGS)[number][];
}

/** The cluster does not say how the services were started, so these must agree with them. */
export const exceptionFlags = {
  enablePolicyException: toggle(true, 'Whether the installation honours PolicyExceptions'),
  exceptionNamespace: text('name', 'The one namespace in which it does'),
};

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function findings(list: string): string[] {
  const words = list.split(',');
  if (words.every((word) => FINDINGS.some((each) => each === word))) return words;
  throw new InvalidArgumentError(`Allowed are ${FINDINGS.join(', ')}.`);
}

export function addPlanCommand(program: Command): void {
  const command = program
    .command('plan')
    .description('Show what applying or deleting policies would do to the cluster. It writes nothing')
    .option(
      '-f, --filename <path>',
      'A file or folder of policies to apply, or - for standard input. Repeatable',
      collect,
    )
    .option(
      '--delete <policy>',
      'A stored policy to delete, named as for reeve pause, or by a file. Repeatable',
      collect,
    )
    .option('-n, --namespace <name>', "Of namespaced policies that name none; the context's if left out")
    .addOption(new Option('-o, --output <format>', 'Output format').choices(['text', 'json', 'yaml']).default('text'))
    .option('--server-dry-run', 'Try each creation and change on the API server, for its defaults and its refusals')
    .option('--fail-on <findings>', `Exit 3 if the plan has any of ${FINDINGS.join(',')}`, findings);
  addSettingFlags(addClusterOptions(command), { configMapName: installSettings.configMapName, ...exceptionFlags })
    .addHelpText(
      'after',
      '\nExits 0 with a whole plan, 1 if work would fail or cannot be foreseen, and 2 on bad input.',
    )
    .action(async (flags: PlanFlags) => {
      const { runPlan } = await import('./run-plan.ts');
      process.exitCode = await withInstallation(command, (installation) =>
        runPlan(installation, flags, command.opts()),
      );
    });
}
