#!/usr/bin/env node
import { messageOf, SettingError } from '@reeve/runtime';
import { Command, CommanderError } from 'commander';
import { addCompletionCommands } from './completion/command.ts';
import { addConsoleCommand } from './console-command.ts';
import { addConstraintCommands } from './constraints/commands.ts';
import { addDevCommand } from './dev/command.ts';
import { addLifecycleCommands } from './lifecycle/commands.ts';
import { addDoctorCommand } from './doctor/command.ts';
import { addNatsCommand } from './nats-command.ts';
import { addApplyCommand } from './offline/apply-command.ts';
import { addJpCommand } from './offline/jp-command.ts';
import { withPlainSwitches } from './offline/kyverno-flags.ts';
import { addTestCommand } from './offline/test-command.ts';
import { addPauseCommands } from './pausing/commands.ts';
import { addPlanCommand } from './plan/command.ts';
import { printable } from './printable.ts';
import { addRequestsCommand } from './requests/command.ts';
import { addMachinesCommand } from './machines-command.ts';
import { addRunCommand } from './run-command.ts';
import { addScanCommand } from './scan/command.ts';

/** The package's version, filled in by the build. */
declare const REEVE_VERSION: string;

const BAD_INPUT = 2;

const program = new Command('reeve')
  .description('A Kubernetes policy controller that runs Kyverno policies')
  .version(REEVE_VERSION)
  .enablePositionalOptions()
  .exitOverride();
addTestCommand(program);
addApplyCommand(program);
addJpCommand(program);
addConstraintCommands(program);
addDevCommand(program);
addRunCommand(program);
addLifecycleCommands(program);
addRequestsCommand(program);
addPlanCommand(program);
addScanCommand(program);
addPauseCommands(program);
addDoctorCommand(program);
addNatsCommand(program);
addCompletionCommands(program);
addConsoleCommand(program);
addMachinesCommand(program);
program
  .command('version')
  .description('Print the version')
  .action(() => console.log(`Version: ${REEVE_VERSION}`));

try {
  await program.parseAsync(withPlainSwitches(program, process.argv.slice(2)), { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  } else {
    console.error(`reeve: ${messageOf(error).split('\n').map(printable).join('\n')}`);
    process.exitCode = error instanceof SettingError ? BAD_INPUT : 1;
  }
}
