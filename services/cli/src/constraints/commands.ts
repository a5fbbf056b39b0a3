import { CONSTRAINT_SEVERITIES } from '@reeve/api';
import { Option, type Command } from 'commander';
import { addClusterOptions, withInstallation } from '../cluster-options.ts';

export interface AskFlags {
  output: 'table' | 'json' | 'yaml';
  namespace?: string;
  workload?: string;
  selector?: string;
  type?: string;
  severity?: string;
  filename?: string[];
  failOnUnknown?: boolean;
}

export type Question = 'query' | 'explain' | 'check' | 'remediate' | 'status';

const NAMESPACE = ['-n, --namespace <name>', "The context's if left out"] as const;
const WORKLOAD = ['--workload <name>', 'A workload, as NAME or KIND/NAME'] as const;
const FILES = [
  '-f, --filename <path>',
  'A manifest, a folder of them, or - for standard input. Repeatable',
  (value: string, earlier: string[] = []): string[] => [...earlier, value],
] as const;

function asking(command: Command, question: Question): Command {
  const output = new Option('-o, --output <format>', 'Output format')
    .choices(['table', 'json', 'yaml'])
    .default('table');
  return addClusterOptions(command.addOption(output)).action(async () => {
    const { ask } = await import('./ask.ts');
    process.exitCode = await withInstallation(command, (installation) =>
      ask(question, installation, command.opts<AskFlags>(), command.args),
    );
  });
}

export function addConstraintCommands(program: Command): void {
  const query = program
    .command('query')
    .description("List what constrains a namespace's workloads")
    .option(...NAMESPACE)
    .option(...WORKLOAD)
    .option('-l, --selector <labels>', 'Only what applies to a Pod with these labels, as a=b,c=d')
    .option('--type <type>', 'Such as Admission, ResourceLimit, NetworkIngress or NetworkEgress')
    .addOption(new Option('--severity <severity>', 'Exactly this one').choices(CONSTRAINT_SEVERITIES));
  asking(query, 'query');

  const explain = program
    .command('explain')
    .description('Say which constraint caused an error, or is holding up a workload')
    .argument('[error...]', 'The error as it was printed, or - for standard input')
    .option(...NAMESPACE)
    .option(...WORKLOAD);
  asking(explain, 'explain');

  const check = program
    .command('check')
    .description('Evaluate manifests as admission would, without applying them')
    .requiredOption(...FILES)
    .option('-n, --namespace <name>', "Of objects that name none; the context's if left out")
    .option('--fail-on-unknown', 'Exit 1 too when something that could refuse an object cannot be evaluated')
    .addHelpText(
      'after',
      '\nExits 1 if an object would be refused or the service could not be asked, and 2 on bad input.',
    );
  asking(check, 'check');

  const remediate = program
    .command('remediate')
    .description('Give the steps for getting past a constraint, or a proved patch for a manifest')
    .argument('[constraint]', "The constraint's name or uid")
    .option(...NAMESPACE)
    .option(...WORKLOAD)
    .option(...FILES);
  asking(remediate, 'remediate');

  asking(
    program.command('status').description('Count the constraints of each namespace that you may ask about'),
    'status',
  );

  const mcp = program.command('mcp').description("Serve MCP on standard input and output, as the kubeconfig's user");
  addClusterOptions(mcp).action(async () => {
    const [{ serveStdio }, { clientOf }] = await Promise.all([import('@reeve/mcp'), import('./client.ts')]);
    await withInstallation(mcp, (installation) => serveStdio(clientOf(installation)));
  });
}
