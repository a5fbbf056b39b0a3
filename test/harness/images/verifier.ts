import { compilePolicy, pinImages, validateObject } from '@reeve/engine';
import { openImages, registrySettings, secretsIn } from '@reeve/images';
import { liveLookups } from '@reeve/lookups';
import { outboundSettings } from '@reeve/outbound';
import { readSettings } from '@reeve/runtime';
import { podOf } from './policies.ts';

const POD = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', subresource: '' };

/** The engine and the registry client as one admission replica has them, with `objects` for a cluster. */
export function verifierWith({ flags = {}, env = {}, objects = [] } = {}) {
  const kube = {
    get: async ({ kind, namespace, name }) =>
      objects.find(
        (each) => each.kind === kind && each.metadata.namespace === namespace && each.metadata.name === name,
      ),
  };
  const patient = { registryTimeout: '30s', registryCredentialHelpers: '' };
  const settings = readSettings({ ...outboundSettings, ...registrySettings }, { ...patient, ...flags }, {});
  const images = openImages({ settings, env, readSecret: secretsIn(kube, 'reeve') });

  /** Pins and then validates a Pod. Gives the result's status and message, and any hints. */
  async function judge(raw, image: string, spec?): Promise<string> {
    const compilation = compilePolicy(raw);
    if (!compilation.ok) throw new Error(JSON.stringify(compilation.problems));
    const candidate = { policy: compilation.policy, rules: compilation.policy.rules };
    const context = () => ({ lookups: liveLookups({ kube, images }), exceptions: [] });
    const namespace = raw.metadata.name;
    const input = {
      resource: POD,
      namespace,
      name: 'app',
      object: podOf(namespace, image, spec),
      request: { operation: 'CREATE' },
    };
    const { object, results } = await pinImages([candidate], input, context());
    const refusal = results.find(({ enforcement }) => enforcement);
    const {
      status,
      message,
      hints = [],
    } = refusal ?? (await validateObject(candidate, { ...input, object }, context()))[0];
    return [`${status}: ${message}`, ...hints].join('\n');
  }
  return { images, judge };
}
