import type { KubeObject } from '@reeve/api';
import { compilePolicy, type CompiledPolicy } from '@reeve/engine';
import { isJsonObject } from '@reeve/json';
import { Mirror, type Query } from '@reeve/kube';
import type { Cluster } from '@reeve/machines';
import { describeProblems } from '@reeve/policies';
import { prerequisite, Wakeup, type Runtime } from '@reeve/runtime';
import type { Settings } from './settings.ts';

const GROUP = 'admissionregistration.k8s.io';
const ASKS_FOR_REPORTS = { matchLabels: { 'reports.kyverno.io/enabled': 'true' } };

/** Its status changes too, and that is of no interest. */
const versionOf = ({ metadata: { uid, generation, annotations } }: KubeObject): string =>
  JSON.stringify([uid, generation, annotations]);

/** Kubernetes' own admission policies that are labelled for reports, each compiled with its bindings. */
export class NativePolicies {
  readonly #log: Runtime['log'];
  readonly #families: { policies: Mirror<KubeObject>; bindings: Mirror<KubeObject> }[] = [];
  readonly #compiled = new WeakMap<KubeObject, { bindings: string; policy: CompiledPolicy | undefined }>();
  readonly #listed = new Wakeup();
  onChange: () => void = () => undefined;

  constructor(log: Runtime['log']) {
    this.#log = log;
  }

  /** Resolves once they are all loaded. A kind that the API server does not serve is passed over. */
  async load({ kube, watch }: Cluster, settings: Settings, runtime: Runtime): Promise<void> {
    const wanted = {
      ValidatingAdmissionPolicy: settings.validatingAdmissionPolicyReports,
      MutatingAdmissionPolicy: settings.mutatingAdmissionPolicyReports,
    };
    const follow = (query: Query): Mirror<KubeObject> => {
      const mirror = new Mirror<KubeObject>({
        project: (object, previous) => (previous && versionOf(previous) === versionOf(object) ? previous : object),
        onChange: () => this.onChange(),
        onListed: () => this.#listed.notify(),
      });
      watch(query, mirror, runtime.lifetime);
      return mirror;
    };
    const served = await prerequisite(
      'discovery',
      () => kube.discovery.select(({ group }) => group === GROUP),
      runtime,
    );
    for (const [kind, isWanted] of Object.entries(wanted)) {
      if (!isWanted) continue;
      const apiVersion = served.find((each) => each.kind === kind)?.apiVersion;
      if (apiVersion) {
        const policies = follow({ apiVersion, kind, selector: ASKS_FOR_REPORTS });
        this.#families.push({ policies, bindings: follow({ apiVersion, kind: `${kind}Binding` }) });
      } else this.#log.warn({ kind }, 'the API server does not serve a kind of policy that is to be reported on');
    }
    const isLoaded = (): boolean =>
      this.#families.every(({ policies, bindings }) => policies.synced && bindings.synced);
    runtime.requireForReadiness("Kubernetes' admission policies", isLoaded);
    await this.#listed.until(isLoaded, runtime.lifetime.signal);
  }

  /** A policy stays the same object until it, or one of its bindings, changes. */
  all(): CompiledPolicy[] {
    return this.#families.flatMap(({ policies, bindings }) =>
      [...policies.entries.values()].flatMap((object) => {
        const binds = ({ spec }: KubeObject): boolean => isJsonObject(spec) && spec.policyName === object.metadata.name;
        return this.#compile(object, [...bindings.entries.values()].filter(binds)) ?? [];
      }),
    );
  }

  #compile(object: KubeObject, bindings: KubeObject[]): CompiledPolicy | undefined {
    const versions = bindings.map(versionOf).join();
    const known = this.#compiled.get(object);
    if (known?.bindings === versions) return known.policy;
    const compilation = compilePolicy(object, { bindings });
    if (!compilation.ok) {
      const problem = describeProblems(compilation.problems);
      this.#log.warn({ kind: object.kind, policy: object.metadata.name, problem }, 'a policy cannot be reported on');
    }
    const policy = compilation.ok ? compilation.policy : undefined;
    this.#compiled.set(object, { bindings: versions, policy });
    return policy;
  }
}
