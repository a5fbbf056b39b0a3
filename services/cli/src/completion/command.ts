import { Argument, type Command } from 'commander';
import { candidatesFor } from './candidates.ts';
import { SCRIPTS } from './scripts.ts';

const MAX_CANDIDATES = 1_000;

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
      const { requestIds } = await import('./request-ids.ts');
      const candidates = await candidatesFor(program, words, requestIds);
      if (candidates.length > 0) console.log(candidates.slice(0, MAX_CANDIDATES).join('\n'));
      else process.exitCode = 1;
    });
}
