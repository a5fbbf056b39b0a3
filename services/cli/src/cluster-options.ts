import type { Installation } from '@reeve/access';
import { installSettings } from '@reeve/install';
import { readSettings, text } from '@reeve/runtime';
import type { Command } from 'commander';
import { addSettingOptions } from './setting-options.ts';

export const clusterSettings = {
  kubeconfig: text('file', 'Kubeconfig to use; KUBECONFIG or ~/.kube/config if left out'),
  context: text('name', "The kubeconfig's context to use"),
  installName: { ...installSettings.installName, description: 'The name under which Reeve was installed' },
  // `--namespace` is kubectl's, and selects what a command shows.
  installNamespace: installSettings.namespace,
};

/** Names that an installation may have set one by one. Only a command that needs them has their flags. */
export const separateNameSettings = {
  serviceName: installSettings.serviceName,
  backgroundServiceAccount: installSettings.backgroundServiceAccount,
  webhookPrefix: installSettings.webhookPrefix,
};

/** The flags of every command that talks to an installation. */
export function addClusterOptions(command: Command): Command {
  return addSettingOptions(command, clusterSettings);
}

/** Runs `task` on the installation that the command's flags name, and then closes whatever it opened. */
export async function withInstallation<T>(
  command: Command,
  task: (installation: Installation) => Promise<T>,
): Promise<T> {
  const { kubeconfig, context, installNamespace, ...names } = readSettings(
    { ...clusterSettings, ...separateNameSettings, configMapName: installSettings.configMapName },
    command.optsWithGlobals(),
    process.env,
  );
  // Loaded on demand, since every service starts from this program too.
  const { openInstallation } = await import('./open-installation.ts');
  const installation = openInstallation({ kubeconfig, context, names: { ...names, namespace: installNamespace } });
  try {
    return await task(installation);
  } finally {
    await installation.close();
  }
}
