import { parseConfiguration } from '@reeve/configuration';
import { isJsonObject } from '@reeve/json';
import { warning, type Check } from '../check.ts';

export const configuration: Check = {
  name: 'configuration',
  async *run({ kube, names: { namespace, configMap: name } }) {
    const stored = await kube.get({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name });
    if (!stored) return `there is no ConfigMap ${namespace}/${name}, so the defaults hold`;
    for (const { path, message } of parseConfiguration(isJsonObject(stored.data) ? stored.data : {}).problems) {
      yield warning(
        `${path} cannot be read (${message}): running services keep its last value, and restarted ones leave it out`,
        `kubectl -n ${namespace} edit configmap ${name}`,
      );
    }
    return `the ConfigMap ${namespace}/${name}`;
  },
};
