import { canonicalJson, type JsonObject } from '@reeve/json';
import { Slots } from '@reeve/runtime';
import * as z from 'zod';
import type { KubeClient } from './client.ts';
import { onePerKind, type ApiResource } from './discovery.ts';

const texts = z.array(z.string()).default([]);
const rulesSchema = z.object({
  resourceRules: z.array(z.object({ verbs: texts, apiGroups: texts, resources: texts })).nullish(),
  incomplete: z.boolean(),
});
const answerSchema = z.object({ allowed: z.boolean() });

type OwnRules = z.infer<typeof rulesSchema>;

const REVIEWS_AT_A_TIME = 8;
/** Discovery follows a CRD a moment later. */
const DISCOVERY_LAG_MS = 2_000;
/** Aggregated APIs, and authorizers other than RBAC, change without a sign. */
const SURVEY_PERIOD_MS = 60_000;

/** An authorizer that cannot list its rules may allow anything. */
function mightAllow({ resourceRules, incomplete }: OwnRules, verb: string, { group, plural }: ApiResource): boolean {
  const has = (list: string[], wanted: string): boolean => list.includes(wanted) || list.includes('*');
  const grants = resourceRules?.some(
    ({ verbs, apiGroups, resources }) => has(verbs, verb) && has(apiGroups, group) && has(resources, plural),
  );
  return incomplete || grants === true;
}

/**
 * The kinds on which this process has some verbs in every namespace. While nothing changes, asking costs one
 * request: the process's own rules say when to look again, and which kinds are worth a review.
 */
export class PermittedKinds {
  readonly #kube: KubeClient;
  readonly #namespace: string;
  readonly #verbs: readonly string[];
  #survey: { rules: string; kinds: ApiResource[]; at: number } | undefined;
  #unsettledUntil = -Infinity;

  /** Rules can only be asked for in some namespace. Any will do. */
  constructor(kube: KubeClient, namespace: string, verbs: readonly string[]) {
    this.#verbs = verbs;
    this.#kube = kube;
    this.#namespace = namespace;
  }

  /** To be called when a CRD has changed. */
  noticeDefinition(): void {
    this.#unsettledUntil = performance.now() + DISCOVERY_LAG_MS;
  }

  async current(): Promise<ApiResource[]> {
    const at = performance.now();
    const own = rulesSchema.parse(await this.#review('SelfSubjectRulesReview', { namespace: this.#namespace }));
    const rules = (own.resourceRules ?? []).map(canonicalJson).sort().join();
    const last = this.#survey;
    if (last?.rules === rules && last.at > this.#unsettledUntil && at < last.at + SURVEY_PERIOD_MS) return last.kinds;
    this.#survey = { rules, kinds: await this.#permitted(own), at };
    return this.#survey.kinds;
  }

  async #permitted(own: OwnRules): Promise<ApiResource[]> {
    const { discovery } = this.#kube;
    discovery.forget();
    const served = onePerKind(await discovery.select(({ verbs }) => this.#verbs.every((verb) => verbs.includes(verb))));
    const candidates = served.filter((kind) => this.#verbs.every((verb) => mightAllow(own, verb, kind)));
    const slots = new Slots(REVIEWS_AT_A_TIME);
    const allowed = await Promise.all(candidates.map((kind) => slots.run(() => this.#allows(kind))));
    return candidates.filter((_, index) => allowed[index]);
  }

  async #allows({ group, plural: resource }: ApiResource): Promise<boolean> {
    for (const verb of this.#verbs) {
      const answer = await this.#review('SelfSubjectAccessReview', { resourceAttributes: { verb, group, resource } });
      if (!answerSchema.parse(answer).allowed) return false;
    }
    return true;
  }

  async #review(kind: string, spec: JsonObject): Promise<unknown> {
    return (await this.#kube.create({ apiVersion: 'authorization.k8s.io/v1', kind, metadata: {}, spec })).status;
  }
}
