import { Option, type Command } from 'commander';

export const NO_REGISTRY = 'give the data of images in a values or context file';

/** Kyverno's flags for colour and for its log. Reeve's output has neither. */
const WITHOUT_EFFECT = ['--remove-color', '-v, --v <level>', '--logtostderr', '--alsologtostderr', '--log_dir <dir>'];

/**
 * Takes the flags that a script written for Kyverno may pass. Each of `unsupported` is refused by name, with its
 * advice on what to do instead.
 */
export function addKyvernoFlags(command: Command, unsupported: Record<string, string>, idle: string[] = []): void {
  for (const flags of [...WITHOUT_EFFECT, ...idle]) command.addOption(new Option(flags).hideHelp());
  for (const [flags, advice] of Object.entries(unsupported)) {
    const option = new Option(flags).hideHelp();
    command.addOption(option);
    command.on(`option:${option.name()}`, () => command.error(`reeve: ${option.long} is not supported: ${advice}`));
  }
}

const SWITCH_WITH_VALUE = /^(--[\w-]+)=(true|false)$/;

/** Kyverno's switches can be written `--table=true` and `--table=false`, which commander would refuse. */
export function withPlainSwitches(program: Command, words: string[]): string[] {
  let command = program;
  for (const word of words) command = command.commands.find((each) => each.name() === word) ?? command;
  return words.flatMap((word) => {
    const [, flag, value] = SWITCH_WITH_VALUE.exec(word) ?? [];
    if (!flag || !command.options.some((option) => option.long === flag && option.isBoolean())) return [word];
    return value === 'true' ? [flag] : [];
  });
}
