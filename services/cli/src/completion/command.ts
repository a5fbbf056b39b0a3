import { Argument, type Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import type { RequestFlags } from '../requests/command.ts';
import { candidatesFor } from './candidates.ts';
import { SCRIPTS } from './scripts.ts';

/** A cluster that does not answer must not hold the user's prompt. */
const PATIENCE_MS = 5_000;
const MAX_CANDIDATES = 1_000;

/** An id needs no namespace, so all are offered unless `-n` is given. */
async function requestIds(command: Command): Promise<string[]> {
  const { RequestInspector } = await import('@reeve/requests');
  const { namespace } = command.opts<RequestFlags>();
  setTimeout(() => process.exit(1), PATIENCE_MS).unref();
  const requests = await withInstallation(command, async (installation) =>
    new RequestInspector(await installation.connect('reader')).list(),
  );
  return requests.filter((each) => !namespace || each.namespace === namespace).map(({ id }) => id);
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
      const candidates = await candidatesFor(program, words, requestIds);
      if (candidates.length > 0) console.log(candidates.slice(0, MAX_CANDIDATES).join('\n'));
      else process.exitCode = 1;
    });
}
