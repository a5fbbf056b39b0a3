import { Argument, type Command } from 'commander';
import { POLICY_ARGUMENT } from '../pausing/commands.ts';
import { candidatesFor } from './candidates.ts';
import { SCRIPTS } from './scripts.ts';

const MAX_CANDIDATES = 1_000;
/** A cluster that does not answer must not hold the user's prompt. */
const PATIENCE_MS = 5_000;

async function askCluster(command: Command, argument: string): Promise<string[]> {
  const ask =
    argument === POLICY_ARGUMENT
      ? (await import('./policy-names.ts')).policyNames
      : (await import('./request-ids.ts')).requestIds;
  setTimeout(() => process.exit(1), PATIENCE_MS).unref();
  return ask(command);
}

export function addCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('Print a completion script, as in: source <(reeve completion bash)')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => console.log(SCRIPTS[shell]));

  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      const candidates = await candidatesFor(program, words, askCluster);
      if (candidates.length > 0) console.log(candidates.slice(0, MAX_CANDIDATES).join('\n'));
      else process.exitCode = 1;
    });
}
