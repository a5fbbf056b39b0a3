import { MINIMUM_VERSIONS, type ProgramName } from './catalog.ts';
import { runTool, type ToolOptions } from './run-tool.ts';

const VERSION_ARGS: Partial<Record<ProgramName, string[]>> = {
  kubectl: ['version', '--client'],
  helm: ['version'],
  chainsaw: ['version'],
  cosign: ['version'],
};

/** Proves that a program runs on this machine and is new enough, and gives its version. */
export async function checkProgram(name: ProgramName, file: string, options: ToolOptions): Promise<string> {
  const output = await runTool(file, VERSION_ARGS[name] ?? ['--version'], options);
  const version = /\d+\.\d+\.\d+/.exec(output)?.[0] ?? '0.0.0';
  const minimum = MINIMUM_VERSIONS[name];
  if (minimum && !isAtLeast(version, minimum)) {
    throw new Error(`${file} is ${name} ${version}, and Reeve needs ${minimum} or newer`);
  }
  return version;
}

export function isAtLeast(version: string, minimum: string): boolean {
  return version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
