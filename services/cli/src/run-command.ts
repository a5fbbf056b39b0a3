import { installNames, installSettings } from '@reeve/install';
import { readSettings, runServices, runtimeSettings, type Service, type SettingSpecs } from '@reeve/runtime';
import { Argument, Command } from 'commander';
import { addSettingOptions } from './setting-options.ts';

/** Loaded on demand, so that a process holds the code of its own service alone. */
export const SERVICES: Record<string, () => Promise<{ service: Service }>> = {
  admission: () => import('@reeve/admission'),
  worker: () => import('@reeve/worker'),
  reconciler: () => import('@reeve/reconciler'),
  reports: () => import('@reeve/reports-service'),
  cleanup: () => import('@reeve/cleanup'),
  constraints: () => import('@reeve/constraints-service'),
  console: () => import('@reeve/console'),
  advisory: () => import('@reeve/advisory'),
};

async function run(name: string, args: string[]): Promise<void> {
  const loading = Object.entries(SERVICES).filter(([each]) => name === each || (name === 'all' && each !== 'advisory'));
  const services = await Promise.all(loading.map(async ([, load]) => (await load()).service));
  const specs: SettingSpecs = Object.fromEntries(services.flatMap(({ settings }) => Object.entries(settings)));
  const command = addSettingOptions(new Command(`reeve run ${name}`).exitOverride(), specs).parse(args, {
    from: 'user',
  });
  const settings = readSettings({ ...specs, ...runtimeSettings, ...installSettings }, command.opts(), process.env);
  process.exitCode = await runServices(services, { ...settings, metricPrefix: installNames(settings).metricPrefix });
}

export function addRunCommand(program: Command): void {
  program
    .command('run')
    .description('Run one service, or all but the advisory webhook in one process')
    .addArgument(new Argument('<service>').choices([...Object.keys(SERVICES), 'all']))
    .argument('[settings...]', 'see: reeve run <service> --help')
    .passThroughOptions()
    .action(run);
}
