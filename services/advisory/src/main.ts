// The entry point of the advisory webhook's own bundle, which holds no engine and no other service.
import { installNames } from '@reeve/install';
import { messageOf, readSettings, runServices, SettingError } from '@reeve/runtime';
import { service } from './index.ts';

try {
  if (process.argv.length > 2)
    throw new SettingError('this bundle takes its settings from REEVE_ variables, and no arguments');
  const settings = readSettings(service.settings, {}, process.env);
  process.exitCode = await runServices([service], { ...settings, metricPrefix: installNames(settings).metricPrefix });
} catch (error) {
  console.error(`reeve: ${messageOf(error)}`);
  process.exitCode = error instanceof SettingError ? 2 : 1;
}
