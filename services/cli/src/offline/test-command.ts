import { Option, type Command } from 'commander';
import { addKyvernoFlags, REGISTRY_HELP } from './kyverno-flags.ts';

const OUTPUT_FORMATS = ['json', 'yaml', 'markdown', 'junit'] as const;

export interface TestFlags {
  fileName: string;
  testCaseSelector: string;
  outputFormat?: (typeof OUTPUT_FORMATS)[number];
  failOnly?: true;
  detailedResults?: true;
  requireTests?: true;
  strict?: true;
  registry?: true;
}

export function addTestCommand(program: Command): void {
  const command = program
    .command('test')
    .description('Run the kyverno-test.yaml files in and below some folders')
    .argument('<folders...>', 'folders to search, or test files')
    .option('-f, --file-name <name>', 'The name of the test files', 'kyverno-test.yaml')
    .option('-t, --test-case-selector <selector>', 'The results to check', 'policy=*,rule=*,resource=*')
    .addOption(new Option('-o, --output-format <format>', 'Print one document in this format').choices(OUTPUT_FORMATS))
    .option('--fail-only', 'Print only the results that fail')
    .option('--detailed-results', 'Print the message of every result')
    .option('--require-tests', 'Fail when there is no test')
    .option('--strict', 'Fail a result that passes without having been checked, such as an Excluded one')
    .option('--registry', REGISTRY_HELP)
    .action(async (folders: string[], flags: TestFlags) => {
      const { runTests } = await import('./run-tests.ts');
      process.exitCode = await runTests(folders, flags);
    });
  addKyvernoFlags(command, {
    unsupported: { '-b, --git-branch <branch>': 'clone the repository first' },
    idle: ['--kubeconfig <file>'],
  });
}
