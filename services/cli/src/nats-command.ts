import type { Command } from 'commander';
import { addClusterOptions, withInstallation } from './cluster-options.ts';

export function addNatsCommand(program: Command): void {
  const command = program
    .command('nats')
    .description("Run the NATS CLI as the installation's read-only user")
    .usage('[options] -- <args...>')
    .argument('<args...>', 'for the NATS CLI, such as: stream subjects REEVE_UR')
    .passThroughOptions();
  addClusterOptions(command).action(async (args: string[]) => {
    const { runNats } = await import('./run-nats.ts');
    await withInstallation(command, (each) => runNats(args, each));
  });
}
