import { installNames, installSettings } from '@reeve/install';
import { oneOf, readSettings } from '@reeve/runtime';
import { Argument, type Command } from 'commander';
import { addClusterOptions, clusterSettings, withInstallation } from '../cluster-options.ts';
import { addSettingOptions } from '../setting-options.ts';

/** These commands run in the chart's Jobs, with the variables that the services get. */
const jobSettings = { kubeconfig: clusterSettings.kubeconfig, context: clusterSettings.context, ...installSettings };

const setupSettings = {
  ...jobSettings,
  crds: oneOf(['install', 'skip'], 'install', 'Whether to create missing CRDs and update those that Reeve created'),
  nats: oneOf(['bundled', 'external'], 'bundled', "Whose NATS it is; only the chart's own gets credentials"),
};

/** The commands that install, change and remove an installation. Each is safe to interrupt and to run again. */
export function addLifecycleCommands(program: Command): void {
  const setup = program.command('setup').description('Create the CRDs and NATS credentials that are missing');
  addSettingOptions(setup, setupSettings).action(async () => {
    const settings = readSettings(setupSettings, setup.opts(), process.env);
    const { withCluster } = await import('./with-cluster.ts');
    await withCluster(settings, async (kube) => {
      if (settings.crds === 'install') await (await import('./definitions.ts')).installDefinitions(kube);
      if (settings.nats === 'bundled') {
        await (await import('./nats-credentials.ts')).ensureNatsCredentials(kube, installNames(settings));
      }
    });
  });

  const unregister = program.command('unregister').description('Remove the webhooks until the next install or upgrade');
  addSettingOptions(unregister, jobSettings).action(async () => {
    const settings = readSettings(jobSettings, unregister.opts(), process.env);
    const { removeWebhooks } = await import('./remove-webhooks.ts');
    const { withCluster } = await import('./with-cluster.ts');
    await withCluster(settings, (kube) => removeWebhooks(kube, installNames(settings)));
  });

  const webhooks = program
    .command('webhooks')
    .description('Switch every webhook off in an emergency, or back on')
    .addArgument(new Argument('<position>').choices(['off', 'on']));
  addSettingOptions(webhooks, jobSettings).action(async (position: 'off' | 'on') => {
    const settings = readSettings(jobSettings, webhooks.opts(), process.env);
    const { switchWebhooks } = await import('./switch-webhooks.ts');
    const { withCluster } = await import('./with-cluster.ts');
    await withCluster(settings, (kube) => switchWebhooks(kube, installNames(settings), position));
  });

  const reshard = program
    .command('reshard')
    .description('Change the shard count of the request stream, while the workers and the reconciler are stopped')
    .argument('<shards>', 'the new count');
  addClusterOptions(reshard).action(async (shards: string) => {
    const { changeShards, parseShards } = await import('./change-shards.ts');
    const count = parseShards(shards);
    await withInstallation(reshard, (installation) => changeShards(installation, count));
  });
}
