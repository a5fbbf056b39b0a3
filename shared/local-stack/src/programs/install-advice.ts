import type { ProgramName } from './catalog.ts';
import { CONDA_PACKAGES, GO_PACKAGES } from './package-managers.ts';

/** The one message for when every way has failed: what is missing, what was tried, and what to install. */
export function installAdvice(missing: ProgramName[], failures: string[]): string {
  const fromConda = missing.filter((name) => CONDA_PACKAGES[name]);
  const fromGo = missing.filter((name) => GO_PACKAGES[name]);
  return [
    `Could not find or install ${missing.join(', ')}.`,
    ...failures.map((failure) => `  ${failure.replaceAll('\n', '\n    ')}`),
    'Put them on PATH or in the folder that KUBEBUILDER_ASSETS names, or install one of these and try again:',
    ...(fromConda.length > 0 ? [`  micromamba or conda, for ${fromConda.join(', ')}`] : []),
    ...(fromGo.length > 0 ? [`  Go, for ${fromGo.join(', ')}`] : []),
    'A Mac needs micromamba or conda, since Kubernetes publishes no server programs for macOS.',
  ].join('\n');
}
