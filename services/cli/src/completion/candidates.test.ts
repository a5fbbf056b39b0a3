import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addTestCommand } from '../offline/test-command.ts';
import { addRequestsCommand } from '../requests/command.ts';
import { candidatesFor } from './candidates.ts';
import { addCompletionCommands } from './command.ts';

test.for<[string, string[]]>([
  ['', ['requests', 'test', 'completion', 'help']],
  ['requests re', ['retry']],
  ['test . -o j', ['json', 'junit']],
  ['test --re', ['--require-tests']],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['requests list --all', ['--all-namespaces']],
  ['requests list -o ', ['json', 'yaml', 'wide', 'name']],
  ['requests list --kubeconfig ', []],
  ['requests list ', []],
  ['requests show --context other ', ['aa', 'ab', 'of-other']],
  ['requests show aa ', []],
  ['requests drop aa a', ['ab']],
])('completes "reeve %s"', async ([line, expected]) => {
  const program = new Command();
  addRequestsCommand(program);
  addTestCommand(program);
  addCompletionCommands(program);
  const ids = async (command: Command) => ['aa', 'ab', `of-${command.opts().context}`];
  expect(await candidatesFor(program, line.split(' '), ids)).toEqual(expected);
});
