import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addTestCommand } from '../offline/test-command.ts';
import { addPauseCommands } from '../pausing/commands.ts';
import { addRequestsCommand } from '../requests/command.ts';
import { candidatesFor } from './candidates.ts';
import { addCompletionCommands } from './command.ts';

test.for<[string, string[]]>([
  ['', ['requests', 'test', 'pause', 'resume', 'completion', 'help']],
  ['requests re', ['retry']],
  ['test . -o j', ['json', 'junit']],
  ['test --re', ['--require-tests', '--registry']],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['requests list --all', ['--all-namespaces']],
  ['requests list -o ', ['json', 'yaml', 'wide', 'name']],
  ['requests list --kubeconfig ', []],
  ['requests list ', []],
  ['requests show --context other ', ['aa', 'ab', 'of-other']],
  ['requests show aa ', []],
  ['requests drop aa a', ['ab']],
  ['pause quota ', ['gpol:copy']],
])('completes "reeve %s"', async ([line, expected]) => {
  const program = new Command();
  addRequestsCommand(program);
  addTestCommand(program);
  addPauseCommands(program);
  addCompletionCommands(program);
  const ids = async (command: Command, argument: string) =>
    argument === 'policies' ? ['quota', 'gpol:copy'] : ['aa', 'ab', `of-${command.opts().context}`];
  expect(await candidatesFor(program, line.split(' '), ids)).toEqual(expected);
});
