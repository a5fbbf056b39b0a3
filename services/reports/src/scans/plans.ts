import { createHash } from 'node:crypto';
import { selectsKind, type CompiledException, type Rule } from '@reeve/engine';
import type { ApiResource } from '@reeve/kube';
import type { PolicyMeters, RuleMeter } from '@reeve/policies';
import { compileWildcard } from '@reeve/wildcard';
import type { Catalogue, ScannedPolicy } from '../catalogue.ts';

/** Rules that are evaluated together: one rule, or all of a policy that stops at the first that applies. */
export interface Step extends ScannedPolicy {
  /** The version of the resource that they name. */
  served: ApiResource;
  meterOf(rule: Rule): RuleMeter | undefined;
}

/** What a scan runs on the resources of one kind in one namespace. */
export interface Plan {
  steps: Step[];
  exceptions: CompiledException[];
  /** Changes when one of the policies or exceptions does. */
  basis: string;
}

/** Lists come in the order of their namespaces, so few plans are in use at a time. */
const MAX_KEPT_PLANS = 256;

const serials = new WeakMap<object, number>();
let lastSerial = 0;

function serialOf(version: object): number {
  const serial = serials.get(version) ?? ++lastSerial;
  serials.set(version, serial);
  return serial;
}

export function namesKind({ matcher }: Rule, served: ApiResource): boolean {
  const { group, version, kind, plural } = served;
  return matcher.kinds.some((selector) => selectsKind(selector, { group, version, kind, plural, subresource: '' }));
}

/** One kind's plans under one catalogue. */
export class Plans {
  readonly #candidates: (ScannedPolicy & { served: ApiResource })[];
  readonly #catalogue: Catalogue;
  readonly #meters: Pick<PolicyMeters, 'of'>;
  /** Whatever else the results depend on. */
  readonly #context: number | undefined;
  readonly #plans = new Map<string, Plan>();

  /** A rule runs on the first of `versions` that it names. */
  constructor(
    catalogue: Catalogue,
    versions: readonly ApiResource[],
    meters: Pick<PolicyMeters, 'of'>,
    context?: object,
  ) {
    this.#catalogue = catalogue;
    this.#meters = meters;
    this.#context = context && serialOf(context);
    this.#candidates = catalogue.scanned.flatMap((scanned) =>
      versions.flatMap((served) => {
        const rules = scanned.rules.filter((rule) => versions.find((each) => namesKind(rule, each)) === served);
        const groups = scanned.policy.applyRules === 'One' ? [rules] : rules.map((rule) => [rule]);
        return rules.length === 0 ? [] : groups.map((group) => ({ ...scanned, rules: group, served }));
      }),
    );
  }

  /** `namespace` is empty for a cluster-scoped kind. */
  in(namespace: string): Plan {
    if (this.#plans.size >= MAX_KEPT_PLANS && !this.#plans.has(namespace)) this.#plans.clear();
    const plan = this.#plans.get(namespace) ?? this.#draw(namespace);
    this.#plans.set(namespace, plan);
    return plan;
  }

  #draw(namespace: string): Plan {
    const mayMatch = ({ matcher }: Rule): boolean =>
      namespace === '' || (matcher.namespaces?.some((pattern) => compileWildcard(pattern)(namespace)) ?? true);
    const steps = this.#candidates
      .filter(({ policy, rules }) => (policy.ref.namespace ?? namespace) === namespace && rules.some(mayMatch))
      .map((candidate) => this.#stepOf(candidate, namespace));
    const exceptions = this.#catalogue.exceptions.filter((exception) =>
      steps.some(({ policy, rules }) => rules.some((rule) => exception.covers(policy.ref, rule))),
    );
    const versions = [...steps.map(({ policy }) => policy), ...exceptions].map(serialOf).sort();
    const basis = createHash('sha1').update(`${this.#context} ${versions.join()}`).digest('base64');
    return { steps, exceptions, basis };
  }

  #stepOf(candidate: ScannedPolicy & { served: ApiResource }, namespace: string): Step {
    const { stored, served } = candidate;
    const bound = new Map<Rule, RuleMeter>();
    const meterOf = (rule: Rule): RuleMeter | undefined => {
      if (stored && !bound.has(rule))
        bound.set(
          rule,
          this.#meters.of(stored, rule, { resource: { ...served, subresource: '' }, namespace, name: '' }),
        );
      return bound.get(rule);
    };
    return { ...candidate, meterOf };
  }
}
