import type { KubeObject } from '@reeve/api';
import { compilePolicy, describeProblems, type Compilation, type CompiledPolicy } from '@reeve/engine';
import type { InstallNames } from '@reeve/install';
import type { JsonObject } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import { LRUCache } from 'lru-cache';
import { objectsAt, textAt } from './fields.ts';
import type { Origin } from './finding.ts';

const GROUP = 'admissionregistration.k8s.io';

/** Something that the API server consults, with what it is in the engine's terms, or else why it cannot be. */
export type Consulted = { origin: Origin } & ({ policy: CompiledPolicy } | { problem: string });

/** Its `policy` fails exactly the requests for which the API server calls it. */
export type Webhook = Consulted & {
  name: string;
  /** Set for one of this install's. */
  ownPath?: string;
  reinvokes: boolean;
  failsClosed: boolean;
};

/** Each in the order in which the API server takes them. */
export interface Registered {
  mutatingWebhooks: Webhook[];
  validatingWebhooks: Webhook[];
  mutatingPolicies: Consulted[];
  validatingPolicies: Consulted[];
}

/** A webhook selects requests as a ValidatingAdmissionPolicy does, so the engine can say whether it would be called. */
function compileSelection(webhook: JsonObject): Compilation {
  const { rules: resourceRules, namespaceSelector, objectSelector, matchConditions } = webhook;
  const matchConstraints = { resourceRules, namespaceSelector, objectSelector };
  return compilePolicy({
    apiVersion: `${GROUP}/v1`,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: 'selection' },
    spec: { matchConstraints, matchConditions, validations: [{ expression: 'false' }] },
  });
}

const versionOf = ({ metadata }: KubeObject): string => `${metadata.uid}@${metadata.resourceVersion}`;

/** Reads what is registered with the API server. It is read for each check, and compiled once for each version. */
export class Registrations {
  readonly #kube: KubeClient;
  readonly #names: InstallNames;
  readonly #compiled = new LRUCache<string, Compilation>({ max: 2_000, ttl: 3_600_000, ttlAutopurge: true });

  constructor(kube: KubeClient, names: InstallNames) {
    this.#kube = kube;
    this.#names = names;
  }

  async read(): Promise<Registered> {
    const served = await this.#kube.discovery.select(({ group }) => group === GROUP);
    const list = async (kind: string): Promise<KubeObject[]> => {
      const apiVersion = served.find((each) => each.kind === kind)?.apiVersion;
      return apiVersion ? this.#kube.list({ apiVersion, kind }) : [];
    };
    const webhooks = async (stage: string): Promise<Webhook[]> =>
      (await list(`${stage}WebhookConfiguration`)).flatMap((configuration) => this.#webhooksOf(configuration));
    const policies = async (stage: string): Promise<Consulted[]> => {
      const [all, bindings] = await Promise.all([
        list(`${stage}AdmissionPolicy`),
        list(`${stage}AdmissionPolicyBinding`),
      ]);
      return all.flatMap((policy) => this.#bound(policy, bindings));
    };
    const [mutatingWebhooks, validatingWebhooks, mutatingPolicies, validatingPolicies] = await Promise.all([
      webhooks('Mutating'),
      webhooks('Validating'),
      policies('Mutating'),
      policies('Validating'),
    ]);
    return { mutatingWebhooks, validatingWebhooks, mutatingPolicies, validatingPolicies };
  }

  #webhooksOf(configuration: KubeObject): Webhook[] {
    const { name = '' } = configuration.metadata;
    // It allows every request, and changes none.
    if (name === this.#names.advisory.webhookConfigurations.advisory) return [];
    const isOwn = Object.values(this.#names.webhookConfigurations).includes(name);
    return objectsAt(configuration, 'webhooks')
      .filter((webhook) => objectsAt(webhook, 'rules').length > 0)
      .map((webhook, index) => ({
        ...this.#consulted(configuration, `${versionOf(configuration)} ${index}`, () => compileSelection(webhook)),
        name: textAt(webhook, 'name'),
        ownPath: isOwn ? textAt(webhook, 'clientConfig', 'service', 'path') : undefined,
        failsClosed: webhook.failurePolicy !== 'Ignore',
        reinvokes: webhook.reinvocationPolicy === 'IfNeeded',
      }));
  }

  #bound(policy: KubeObject, all: readonly KubeObject[]): Consulted[] {
    const bindings = all.filter((binding) => textAt(binding, 'spec', 'policyName') === policy.metadata.name);
    const version = [policy, ...bindings].map(versionOf).join();
    return bindings.length > 0 ? [this.#consulted(policy, version, () => compilePolicy(policy, { bindings }))] : [];
  }

  #consulted({ kind, metadata: { name = '' } }: KubeObject, version: string, compile: () => Compilation): Consulted {
    const compilation = this.#compiled.get(version) ?? compile();
    this.#compiled.set(version, compilation);
    const origin = { group: GROUP, kind, name };
    return compilation.ok
      ? { origin, policy: compilation.policy }
      : { origin, problem: describeProblems(compilation.problems) };
  }
}
