import { Option, type Command } from 'commander';
import { addClusterOptions } from '../cluster-options.ts';

export interface ScanFlags {
  policy?: string;
  namespace?: string;
  output?: 'json' | 'yaml';
}

export function addScanCommand(program: Command): void {
  const command = addClusterOptions(program.command('scan'));
  command
    .description('Scan existing resources now, bring their PolicyReports up to date, and print a summary')
    .option('--policy <name>', 'Only what this policy may match, as reports name it: NAME or NAMESPACE/NAME')
    .option('-n, --namespace <name>', 'Only the resources in this namespace; the whole cluster if left out')
    .addOption(new Option('-o, --output <format>', 'Output format').choices(['json', 'yaml']))
    .action(async () => (await import('./run-scan.ts')).runScan(command));
}
