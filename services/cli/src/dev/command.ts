import { installSettings } from '@reeve/install';
import { duration, integer, readSettings, text, type SettingsOf } from '@reeve/runtime';
import type { Command } from 'commander';
import { addSettingOptions } from '../setting-options.ts';

const devSettings = {
  stateDir: { ...text('dir', 'Where the stack keeps its data, logs and stack.json'), default: '.reeve' },
  workers: integer(2, [0, 32], 'Worker processes'),
  replicas: integer(1, [1, 8], 'Processes of admission, and of each service that elects a leader'),
  reconcilePeriod: { ...duration('1h', 'Time between ticks'), alias: 'BACKGROUND_SCAN_INTERVAL' },
  installName: installSettings.installName,
};

export type DevOptions = SettingsOf<typeof devSettings> &
  SettingsOf<typeof installSettings> & { empty: boolean; advisory: boolean };

export function addDevCommand(program: Command): void {
  const command = program
    .command('dev')
    .description('Run a real control plane, NATS and every service on this machine');
  addSettingOptions(command, devSettings)
    .option('--empty', 'Skip the examples')
    .option('--advisory', 'Also run the advisory webhook')
    .action(async ({ empty = false, advisory = false, ...flags }: { empty?: boolean; advisory?: boolean }) => {
      const settings = readSettings({ ...installSettings, ...devSettings }, flags, process.env);
      await (await import('./run-dev.ts')).runDev({ ...settings, empty, advisory });
    });
}
