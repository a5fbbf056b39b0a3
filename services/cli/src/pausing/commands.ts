import type { Command } from 'commander';
import { addClusterOptions, withInstallation } from '../cluster-options.ts';

export interface PauseFlags {
  all?: boolean;
  reason?: string;
}

export const POLICY_ARGUMENT = 'policies';

export function addPauseCommands(program: Command): void {
  const declare = (name: string, description: string, all: string): Command =>
    addClusterOptions(program.command(name).description(description))
      .argument(
        `[${POLICY_ARGUMENT}...]`,
        'each as NAME or NAMESPACE/NAME, after a prefix such as gpol: for other kinds',
      )
      .option('--all', all);

  const pause = declare('pause', "Hold policies' writes. Their work waits, and admission goes on", 'Hold every write');
  pause.option('--reason <text>', 'Shown with the pause').action(async (policies: string[], flags: PauseFlags) => {
    const { pauseWrites } = await import('./change-pauses.ts');
    await withInstallation(pause, (installation) => pauseWrites(installation, policies, flags));
  });

  const resume = declare('resume', 'Let the work that a pause held go on', "End every pause, single policies' too");
  resume.action(async (policies: string[], flags: PauseFlags) => {
    const { resumeWrites } = await import('./change-pauses.ts');
    await withInstallation(resume, (installation) => resumeWrites(installation, policies, flags));
  });
}
