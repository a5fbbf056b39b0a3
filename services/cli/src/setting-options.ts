import { flagOf, type SettingSpecs } from '@reeve/runtime';
import type { Command } from 'commander';

/** Gives a command a flag for each setting. Defaults are only shown here: `readSettings` applies them, after the variables. */
export function addSettingFlags(command: Command, specs: SettingSpecs): Command {
  for (const [key, { description, placeholder, default: fallback, alias }] of Object.entries(specs)) {
    const notes = [...(fallback ? [`default: ${fallback}`] : []), ...(alias ? [`also ${alias}`] : [])];
    command.option(
      `${flagOf(key)} <${placeholder}>`,
      notes.length > 0 ? `${description} (${notes.join('; ')})` : description,
    );
  }
  return command;
}

/** The flags, and a note about their variables. */
export function addSettingOptions(command: Command, specs: SettingSpecs): Command {
  return addSettingFlags(command, specs).addHelpText(
    'after',
    '\nA flag --a-b that takes a value can also be given as the variable REEVE_A_B.',
  );
}
