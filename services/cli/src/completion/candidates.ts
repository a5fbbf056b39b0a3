import type { Command } from 'commander';
import { POLICY_ARGUMENT } from '../pausing/commands.ts';
import { REQUEST_ARGUMENT } from '../requests/command.ts';

/** What may stand in place of the last of `words`. `askCluster` gets the command with the earlier flags read. */
export async function candidatesFor(
  program: Command,
  words: string[],
  askCluster: (command: Command, argument: string) => Promise<string[]>,
): Promise<string[]> {
  const earlier = words.slice(0, -1);
  const current = words.at(-1) ?? '';
  let command = program;
  for (let next; (next = command.commands.find((each) => each.name() === earlier[0])); earlier.shift()) command = next;
  if (earlier.includes('--')) return [];
  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const previous = earlier.at(-1);
  const awaitingValue = previous && options.find((each) => each.required && [each.long, each.short].includes(previous));

  async function possible(): Promise<readonly string[]> {
    if (awaitingValue) return awaitingValue.argChoices ?? [];
    if (current.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
    if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());
    const { operands } = command.parseOptions(earlier);
    const argument = command.registeredArguments.find((each, index) => each.variadic || index === operands.length);
    const name = argument?.name();
    if (name !== REQUEST_ARGUMENT && name !== POLICY_ARGUMENT) return argument?.argChoices ?? [];
    return (await askCluster(command, name)).filter((each) => !operands.includes(each));
  }
  return (await possible()).filter((candidate) => candidate.startsWith(current));
}
