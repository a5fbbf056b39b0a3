import type { Command } from 'commander';
import { collectList } from './kyverno-flags.ts';

export interface QueryFlags {
  input?: string;
  query?: string[];
  compact?: true;
  unquoted?: true;
}

type Actions = typeof import('./run-jp.ts');

async function run(act: (actions: Actions) => Promise<number>): Promise<void> {
  process.exitCode = await act(await import('./run-jp.ts'));
}

export function addJpCommand(program: Command): void {
  const jp = program.command('jp').description("Try JMESPath expressions, with Kyverno's functions");
  jp.command('query')
    .description('Evaluate expressions on a JSON or YAML document')
    .argument('[expressions...]')
    .option('-i, --input <file>', 'The document; standard input if left out')
    .option('-q, --query <files>', 'Files that each hold an expression', collectList)
    .option('-c, --compact', 'Print each result on one line')
    .option('-u, --unquoted', 'Print a result that is text without quotes')
    .action((expressions: string[], flags: QueryFlags) => run(({ query }) => query(expressions, flags)));
  jp.command('parse')
    .description('Print the syntax trees of expressions')
    .argument('[expressions...]', 'standard input if there are none')
    .option('-f, --file <files>', 'Files that each hold an expression', collectList)
    .action((expressions: string[], { file }: { file?: string[] }) => run(({ parse }) => parse(expressions, file)));
  jp.command('function')
    .description('Print the signatures of functions')
    .argument('[names...]', 'all of them if left out')
    .action((names: string[]) => run(({ describeFunctions }) => describeFunctions(names)));
}
