import { Option, type Command } from 'commander';
import { addClusterOptions, separateNameSettings, withInstallation } from '../cluster-options.ts';
import { addSettingFlags } from '../setting-options.ts';

export function addDoctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .description('Check an installation, and say what to do about each fault. Exits 1 if there is one');
  addSettingFlags(addClusterOptions(command), separateNameSettings)
    .addOption(new Option('-o, --output <format>', 'Output format').choices(['json', 'yaml']))
    .action(async ({ output }: { output?: 'json' | 'yaml' }) => {
      const { runDoctor } = await import('./run-doctor.ts');
      await withInstallation(command, (installation) => runDoctor(installation, output));
    });
}
