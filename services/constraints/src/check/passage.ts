import { randomUUID } from 'node:crypto';
import type { AdmissionRequest, KubeObject, UserInfo } from '@reeve/api';
import { admittedInput } from '@reeve/background';
import { mutateObject, validateObject, type Lookups, type RuleInput, type RuleResult } from '@reeve/engine';
import type { ApiResource } from '@reeve/kube';
import { liveLookups, SecretValues } from '@reeve/lookups';
import { messageOf } from '@reeve/runtime';
import { ResourceReview, routeOf, type Outcome, type ReviewSources } from '@reeve/webhooks';
import jsonPatch, { type Operation } from 'fast-json-patch';
import type { CallerLookups } from './caller-lookups.ts';
import type { Finding } from './finding.ts';
import type { Consulted, Webhook } from './registrations.ts';
import { findingsOf } from './rule-findings.ts';

/** A webhook's usual timeout. */
const WITHIN_MS = 10_000;

export type WebhookSources = Omit<ReviewSources, 'feed' | 'meters' | 'rehearsal' | 'publishWork'>;

export interface Attempt {
  served: ApiResource;
  user: UserInfo;
  /** What an update replaces. */
  stored?: KubeObject;
}

/** What one policy or webhook said, and the object as it left it. */
export interface Heard {
  object: KubeObject;
  findings: Finding[];
}

function unknownOf({ origin }: Consulted, message: string, rule?: string): Finding {
  return { outcome: 'unknown', origin, rule, summary: 'A policy or webhook could not be evaluated.', message };
}

/** Takes one request past what is registered with the API server. Reeve's own webhooks run here as they do in admission. */
export class Passage {
  readonly #sources: WebhookSources;
  readonly #attempt: Attempt;
  readonly #callers: CallerLookups;
  readonly #secrets = new SecretValues();
  readonly #lookups: Lookups;

  constructor(sources: WebhookSources, attempt: Attempt, callers: CallerLookups) {
    this.#sources = sources;
    this.#attempt = attempt;
    this.#callers = callers;
    this.#lookups = callers.confine(liveLookups(sources.lookups, { withinMs: 3 * WITHIN_MS, secrets: this.#secrets }));
  }

  /** One of Kubernetes' own admission policies. */
  async policy(consulted: Consulted, object: KubeObject): Promise<Heard> {
    if ('problem' in consulted) return { object, findings: [unknownOf(consulted, consulted.problem)] };
    const { policy } = consulted;
    const context = { lookups: this.#lookups, exceptions: [] };
    try {
      const candidate = { policy, rules: policy.rules };
      const mutation = await mutateObject([candidate], this.#inputOf(object), context);
      const changes = mutation.results.filter(({ status }) => status !== 'pass' || mutation.object !== object);
      const results = [...changes, ...(await validateObject(candidate, this.#inputOf(object), context))];
      const blocks = ({ status, enforcement }: RuleResult): boolean =>
        (status === 'fail' || (status === 'error' && policy.failurePolicy === 'Fail')) && (enforcement?.deny ?? true);
      const findings = results.flatMap((result) =>
        findingsOf(this.#secrets.redactVerdict(result), blocks(result), this.#callers),
      );
      return { object: mutation.object as KubeObject, findings };
    } catch (error) {
      return { object, findings: [unknownOf(consulted, messageOf(error))] };
    }
  }

  async webhook(webhook: Webhook, object: KubeObject): Promise<Heard> {
    const { origin, name: rule, ownPath } = webhook;
    try {
      if (!(await this.#isCalled(webhook, object))) return { object, findings: [] };
      if (ownPath !== undefined) return await this.#review(ownPath, object);
    } catch (error) {
      return { object, findings: [unknownOf(webhook, messageOf(error), rule)] };
    }
    const power = origin.kind.startsWith('Mutating') ? 'change or refuse' : 'refuse';
    const summary = `A webhook that is not Reeve's would be called, and may ${power} it.`;
    return { object, findings: [{ outcome: 'unknown', origin, rule, summary }] };
  }

  /** Where its conditions cannot be evaluated, it is taken to be. */
  async #isCalled(webhook: Webhook, object: KubeObject): Promise<boolean> {
    if ('problem' in webhook) return true;
    const { policy } = webhook;
    const context = { lookups: this.#lookups, exceptions: [] };
    const [result] = await validateObject({ policy, rules: policy.rules }, this.#inputOf(object), context);
    return result !== undefined && result.status !== 'skip';
  }

  async #review(path: string, object: KubeObject): Promise<Heard> {
    const route = routeOf(path);
    if (!route) {
      const summary =
        'Admission has checks of its own for this object, which were not run: try `kubectl apply --dry-run=server`.';
      return { object, findings: [{ outcome: 'unknown', summary }] };
    }
    const results: RuleResult[] = [];
    const outcomes: Outcome[] = [];
    const review = new ResourceReview(route, {
      ...this.#sources,
      meters: { of: () => () => undefined },
      feed: { publish: (outcome) => outcomes.push(outcome) },
      rehearsal: { confine: (live) => this.#callers.confine(live), witness: (seen) => results.push(...seen) },
    });
    const answer = await review.review(this.#requestOf(object), WITHIN_MS);
    const blockers = outcomes.flatMap((outcome) => (outcome.blocked ? outcome.results : []));
    // A CEL policy's mutation passes whether or not it changes anything.
    const isIdle = ({ status, exceptions }: RuleResult): boolean => status === 'pass' && !exceptions && !answer.patch;
    const findings = [...new Set([...results, ...blockers])]
      .filter((result) => !isIdle(result))
      .flatMap((result) => findingsOf(result, blockers.includes(result), this.#callers));
    if (!answer.allowed && blockers.length === 0)
      findings.push({ outcome: 'deny', summary: answer.status?.message ?? '' });
    // A refusal has no patch, but the other rules' changes still matter to what is evaluated next.
    if (!answer.patch) return { object: (outcomes.at(-1)?.mutated as KubeObject | undefined) ?? object, findings };
    const patch = JSON.parse(Buffer.from(answer.patch, 'base64').toString()) as Operation[];
    return { object: jsonPatch.applyPatch(object, patch, false, false).newDocument, findings };
  }

  #inputOf(object: KubeObject): RuleInput {
    const { group, version, kind, plural } = this.#attempt.served;
    return admittedInput(this.#requestOf(object), { group, version, kind, plural, subresource: '' });
  }

  #requestOf(object: KubeObject): AdmissionRequest {
    const { served, user, stored } = this.#attempt;
    const { group, version } = served;
    const kind = { group, version, kind: served.kind };
    const resource = { group, version, resource: served.plural };
    const { name, namespace } = object.metadata;
    return {
      uid: randomUUID(),
      kind,
      requestKind: kind,
      resource,
      requestResource: resource,
      name,
      namespace: served.kind === 'Namespace' ? name : namespace,
      operation: stored ? 'UPDATE' : 'CREATE',
      userInfo: user,
      // Members that are `undefined` go, as they do on the wire.
      object: JSON.parse(JSON.stringify(object)) as KubeObject,
      oldObject: stored ?? null,
      dryRun: true,
      options: { apiVersion: 'meta.k8s.io/v1', kind: stored ? 'UpdateOptions' : 'CreateOptions' },
    };
  }
}
