import type { EventEmitter } from 'node:events';
import { Option, type Command } from 'commander';

export const REGISTRY_HELP =
  "Read images' metadata from their registries, and sign in to those with your Docker credentials";

/** Kyverno's flags for colour and for its log. Reeve's output has neither. */
const WITHOUT_EFFECT = [
  '--remove-color',
  '-v, --v <level>',
  '--logtostderr',
  '--alsologtostderr',
  '--add_dir_header',
  '--alsologtostderrthreshold <severity>',
  '--legacy_stderr_threshold_behavior',
  '--log_backtrace_at <place>',
  '--log_dir <dir>',
  '--log_file <file>',
  '--log_file_max_size <size>',
  '--one_output',
  '--skip_headers',
  '--skip_log_headers',
  '--stderrthreshold <severity>',
  '--vmodule <levels>',
];

export interface KyvernoFlags {
  /** Each is refused by name, with its advice on what to do instead. */
  unsupported: Record<string, string>;
  /** Taken, and of no effect. */
  idle?: string[];
  /** Each stands for the flag that it names. */
  aliases?: Record<string, string>;
}

/** Takes the flags that a script written for Kyverno may pass, and keeps them out of the help. */
export function addKyvernoFlags(command: Command, { unsupported, idle = [], aliases = {} }: KyvernoFlags): void {
  const add = (flags: string, act?: (option: Option, value?: string) => void): void => {
    const option = new Option(flags).hideHelp();
    command.addOption(option).on(`option:${option.name()}`, (value?: string) => act?.(option, value));
  };
  for (const flags of [...WITHOUT_EFFECT, ...idle]) add(flags);
  for (const [flags, name] of Object.entries(aliases)) {
    add(flags, (_, value) => (command as Command & EventEmitter).emit(`option:${name}`, value));
  }
  for (const [flags, advice] of Object.entries(unsupported)) {
    add(flags, ({ long }) => command.error(`reeve: ${long} is not supported: ${advice}`));
  }
}

const FLAG_WITH_VALUE = /^(--[\w-]+|-\w)=(.*)$/s;

/** Kyverno takes `--table=true`, `-t=false` and `-r=file`, which commander would refuse or misread. */
export function withPlainSwitches(program: Command, words: string[]): string[] {
  let command = program;
  for (const word of words) command = command.commands.find((each) => each.name() === word) ?? command;
  return words.flatMap((word) => {
    const [, flag, value = ''] = FLAG_WITH_VALUE.exec(word) ?? [];
    const option = flag && command.options.find(({ long, short }) => flag === long || flag === short);
    if (!option) return [word];
    if (!option.isBoolean()) return flag === option.short ? [flag, value] : [word];
    if (value === 'false') return [];
    return [value === 'true' ? flag : word];
  });
}

/** Reads a flag that can be repeated, and that takes several values with commas between them. */
export function collectList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').filter(Boolean)];
}
