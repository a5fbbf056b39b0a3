import { labelSelectorSchema, refOf, type KindSchema, type KubeObject } from '@reeve/api';
import type { PatchOperation } from '@reeve/engine';
import { hasStatus, KindNotServedError, type ApiResource, type KubeClient, type Schemas } from '@reeve/kube';
import { withoutManagedFields } from '@reeve/lookups';
import { admit, type Admission } from './admit.ts';
import { CallerLookups, type Asker } from './caller-lookups.ts';
import { canBeName, numberAt, objectAt, objectsAt, textAt } from './fields.ts';
import { isDenial, ruleKey, type Finding } from './finding.ts';
import { Passage, type Attempt, type WebhookSources } from './passage.ts';
import type { Registered } from './registrations.ts';
import { withoutSecrets } from './secret-patch.ts';
import { decodeObject } from './server/decode.ts';
import { QuotaLedger, type Demand, type Headroom } from './server/quotas.ts';
import { Surroundings } from './surroundings.ts';
import { isPod, podsOf, type Pods } from './workload.ts';

const POD = { apiVersion: 'v1', kind: 'Pod' };
const PODS = { group: '', plural: 'pods' };
const CLAIMS = { group: '', plural: 'persistentvolumeclaims' };

export interface TrialSources {
  kube: KubeClient;
  schemas: Schemas;
  webhooks: WebhookSources;
  registered: Registered;
}

/** What admission would do with one object. */
export interface Judgement {
  operation: 'CREATE' | 'UPDATE';
  findings: Finding[];
  /** What policies change in the object, and in its Pods. */
  patch: PatchOperation[];
  podPatch: PatchOperation[];
  headroom: Headroom[];
  /** As validating webhooks would see it. */
  object: KubeObject;
  /** Lets it count for the objects that are judged later, as if it had been applied. */
  accept(): void;
}

const causeOf = (finding: Finding): string =>
  `${finding.outcome} ${finding.origin ? ruleKey(finding) : finding.summary}`;

/** Judges the objects of one manifest in turn, as one asker would apply them. */
export class Trial {
  readonly #sources: TrialSources;
  readonly #asker: Asker;
  readonly #surroundings: Surroundings;
  readonly #ledger = new QuotaLedger();
  readonly #schemas = new Map<ApiResource, Promise<KindSchema | undefined>>();

  constructor(sources: TrialSources, asker: Asker) {
    this.#sources = sources;
    this.#asker = asker;
    this.#surroundings = new Surroundings(sources.kube);
  }

  /** The object must name its namespace, if its kind has one. Nothing is remembered of it: see `accept`. */
  async judge(given: KubeObject): Promise<Judgement> {
    const untried = { operation: 'CREATE' as const, patch: [], podPatch: [], headroom: [], object: given, accept() {} };
    const served = await this.#sources.kube.discovery.resolve(given).catch((error: unknown) => {
      if (error instanceof KindNotServedError) return error;
      throw error;
    });
    if (served instanceof Error)
      return { ...untried, findings: [{ outcome: 'deny', summary: served.message, path: '/kind' }] };
    if (given.metadata.name && !canBeName(given.metadata.name))
      return {
        ...untried,
        findings: [{ outcome: 'deny', summary: 'No object can have this name.', path: '/metadata/name' }],
      };
    const schema = await this.#schemaOf(served);
    const decoded = schema ? decodeObject(given, schema) : { object: given, findings: [] };
    if (decoded.findings.some(isDenial)) return { ...untried, findings: decoded.findings };

    const stored = await this.#stored(given, served);
    // A Pod's spec cannot be changed, so one of the same name would be replaced.
    const updated = isPod(given) ? undefined : stored;
    const own = await this.#admit(decoded.object, { served, user: this.#asker.user, stored: updated });
    const pods = podsOf(own.object);
    const ofPods = pods && (await this.#admitPods(pods, own.findings));
    const demands: Demand[] = [
      { object: own.object, served, count: 1 },
      ...(stored ? [{ object: stored, served, count: -1 }] : []),
      ...(pods && ofPods ? await this.#demandsOf(own.object, { ...pods, pod: ofPods.object }, stored) : []),
    ];
    const { namespace } = given.metadata;
    const quotas = namespace
      ? await this.#surroundings.list({ apiVersion: 'v1', kind: 'ResourceQuota', namespace })
      : [];
    const weighed = this.#ledger.weigh(quotas, demands);
    const findings = [...decoded.findings, ...own.findings, ...(ofPods?.findings ?? [])];
    findings.push(...weighed.findings.map((each) => (pods && each.path ? { ...each, ofPods: true as const } : each)));
    if (pods && pods.count === undefined && weighed.headroom.length > 0)
      findings.push({
        outcome: 'unknown',
        summary: 'A DaemonSet makes a Pod on each node, and quotas were weighed for one.',
      });
    const accept = (): void => {
      weighed.book();
      this.#surroundings.declare(own.object);
    };
    const { object, patch } = own;
    const operation = updated ? 'UPDATE' : 'CREATE';
    return { operation, findings, object, patch, podPatch: ofPods?.patch ?? [], headroom: weighed.headroom, accept };
  }

  #schemaOf(served: ApiResource): Promise<KindSchema | undefined> {
    const schema = this.#schemas.get(served) ?? this.#sources.schemas.of(served);
    this.#schemas.set(served, schema);
    return schema;
  }

  /** An object that the asker or this service may not read is taken to be new. */
  async #stored(object: KubeObject, { group, plural: resource }: ApiResource): Promise<KubeObject | undefined> {
    const ref = refOf(object);
    const { name, namespace = resource === 'namespaces' ? name : undefined } = ref;
    if (!name || !(await this.#asker.may({ verb: 'get', group, resource, namespace }))) return undefined;
    try {
      const stored = await this.#sources.kube.get(ref);
      return stored && withoutManagedFields(stored);
    } catch (error) {
      if (hasStatus(error, 403, 405)) return undefined;
      throw error;
    }
  }

  async #admit(object: KubeObject, attempt: Attempt): Promise<Admission> {
    const { kube, webhooks, registered } = this.#sources;
    const name = object.metadata.namespace;
    const found = name ? await this.#surroundings.get('Namespace', name) : undefined;
    const bare = {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { 'kubernetes.io/metadata.name': name ?? '' } },
    };
    const namespace = name ? (found ?? bare) : undefined;
    const callers = new CallerLookups(this.#asker, kube.discovery, namespace);
    const passage = new Passage(webhooks, attempt, callers);
    const course = { passage, registered, surroundings: this.#surroundings, namespace, stored: attempt.stored };
    const admission = await admit(object, course);
    if (name && !found) {
      const summary = 'The namespace does not exist yet. It was taken to have no labels, quotas or limits.';
      admission.findings.push({ outcome: 'unknown', summary, path: '/metadata/namespace' });
    }
    for (const each of [attempt.stored, admission.object]) callers.secrets.notice(each);
    return { ...admission, patch: withoutSecrets(admission.patch, callers.secrets) };
  }

  /** What a rule has said of the workload is not said again of its Pods. */
  async #admitPods({ pod, creator, count }: Pods, said: readonly Finding[]): Promise<Admission> {
    const served = await this.#sources.kube.discovery.resolve(POD);
    const admission = await this.#admit(pod, { served, user: creator });
    const causes = new Set(said.map(causeOf));
    const findings = admission.findings
      .filter((finding) => !causes.has(causeOf(finding)))
      .map((finding): Finding => ({
        ...finding,
        ofPods: true,
        ...(count === 0 && isDenial(finding) && { outcome: 'warn' }),
      }));
    return { ...admission, findings };
  }

  /** The Pods that a stored workload has now give their share back. */
  async #demandsOf(workload: KubeObject, { pod, count = 1 }: Pods, stored: KubeObject | undefined): Promise<Demand[]> {
    const { namespace } = workload.metadata;
    const given = objectAt(stored, 'spec', 'selector');
    const selector = labelSelectorSchema.safeParse(workload.apiVersion === 'v1' ? { matchLabels: given } : given).data;
    const present = Object.keys(given).length > 0 ? await this.#surroundings.list({ ...POD, namespace, selector }) : [];
    const newClaims = Math.max(0, count - (numberAt(stored, 'spec', 'replicas') ?? 0));
    return [
      { object: pod, served: PODS, count },
      ...present
        .filter((each) => !['Succeeded', 'Failed'].includes(textAt(each, 'status', 'phase')))
        .map((object) => ({ object, served: PODS, count: -1 })),
      ...objectsAt(workload, 'spec', 'volumeClaimTemplates').map(({ spec }) => ({
        object: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: {}, spec },
        served: CLAIMS,
        count: newClaims,
      })),
    ];
  }
}
