import type { AdmissionRequest } from '@reeve/api';
import { admittedInput } from '@reeve/background';
import type { Configuration } from '@reeve/configuration';
import { after, type Eventually, type Lookups, type RuleInput } from '@reeve/engine';
import type { Discovery, KubeClient } from '@reeve/kube';
import { liveLookups, SecretValues, type LookupSources } from '@reeve/lookups';
import { isClassic } from '@reeve/policies';
import { isMutating } from '../families.ts';
import type { Route } from '../routes.ts';
import { allow, deny, type Answer, type Endpoint } from './answer.ts';
import type { Hearing } from './hearing.ts';
import { mutate } from './mutation.ts';
import { PROTECTION_MESSAGE, touchesManaged } from './protection.ts';
import type { RoleBindings, Roles } from './role-bindings.ts';
import { NOTHING, Selector, type Selection, type SelectionSources, type Step } from './selection.ts';
import { validate } from './validation.ts';

/** For a review whose caller wants every result, and not only the answer. */
export interface Rehearsal {
  /** Stands between the rules and the cluster. */
  confine(lookups: Lookups): Lookups;
  witness: NonNullable<Hearing['witness']>;
}

export interface ReviewSources extends SelectionSources {
  kube: Pick<KubeClient, 'discovery'>;
  feed: Hearing['feed'];
  backgroundUser: string;
  /** Publishes what an admitted operation causes under generate and mutateExisting rules. A dry run never calls it. */
  publishWork?: (steps: readonly Step[], input: RuleInput) => Promise<Answer>;
  rehearsal?: Rehearsal;
  configuration: { readonly current: Configuration };
  lookups: LookupSources;
  roleBindings: RoleBindings;
  /** With `--protect-managed-resources`: Reeve's namespace, whose ServiceAccounts alone may write what Reeve manages. */
  protector: string | undefined;
}

/** A request, with the rules that may apply to it. */
interface Case {
  request: AdmissionRequest;
  input: RuleInput;
  withinMs: number;
  /** Mutations or validations, as the webhook is. */
  immediate: Selection;
  background: Selection;
}

/** A review of a subresource names the kind that is sent to it, such as Eviction. Rules name its parent. */
function resourceOf(request: AdmissionRequest, discovery: Discovery): Eventually<RuleInput['resource']> {
  const { kind, subResource: subresource = '' } = request;
  const { group, version, resource: plural } = request.resource;
  if (subresource === '') return { group: kind.group, version: kind.version, kind: kind.kind, plural, subresource };
  return discovery
    .select((each) => each.plural === plural && each.group === group)
    .then(([parent]) => ({ group, version, kind: parent?.kind ?? kind.kind, plural, subresource }));
}

/** Classic mutate rules see the workers' writes, as in Kyverno. */
function hearsWorkers({ policy, rules }: Step): boolean {
  return isClassic(policy.ref) || !rules.some((rule) => rule.skipBackgroundRequests);
}

/** Answers on one route: with a patch, or else with a verdict and then by publishing background work. */
export class ResourceReview implements Endpoint {
  readonly label: string;
  readonly mutating: boolean;
  readonly #sources: ReviewSources;
  readonly #selector: Selector;

  constructor(route: Route, sources: ReviewSources) {
    this.label = route.label;
    this.mutating = isMutating(route.family);
    this.#sources = sources;
    this.#selector = new Selector(route, sources);
  }

  review(request: AdmissionRequest, withinMs: number): Eventually<Answer> {
    const { protector, kube } = this.#sources;
    if (protector !== undefined && touchesManaged(request, protector)) return deny(PROTECTION_MESSAGE);
    if (this.mutating && request.operation === 'DELETE') return allow();
    return after(resourceOf(request, kube.discovery), (resource) =>
      this.#open(request, admittedInput(request, resource), withinMs),
    );
  }

  #open(request: AdmissionRequest, input: RuleInput, withinMs: number): Eventually<Answer> {
    const { configuration, policies, roleBindings } = this.#sources;
    const immediate = this.#selector.select(this.mutating ? 'mutate' : 'validate', input);
    const background = request.dryRun ? NOTHING : this.#selector.select('background', input);
    if (immediate.steps.length + background.steps.length === 0 || configuration.current.isFiltered(input))
      return allow();
    const opened = { request, input, withinMs, immediate, background };
    const needsRoles =
      immediate.readsRoles ||
      background.readsRoles ||
      configuration.current.readsRoles ||
      policies.exceptions.some(({ readsRoles }) => readsRoles);
    if (!needsRoles) return this.#hear(opened);
    return after(roleBindings.rolesOf(request.userInfo, request.namespace ?? '', withinMs), (roles) => {
      Object.assign(input.request ?? {}, roles);
      return this.#hear(opened, roles);
    });
  }

  #hear({ request, input, withinMs, immediate: { steps }, background }: Case, roles?: Roles): Eventually<Answer> {
    const sources = this.#sources;
    const { username, groups } = request.userInfo;
    if (sources.configuration.current.isExcluded({ username, groups, ...roles })) return allow();
    const secrets = new SecretValues();
    const { rehearsal, publishWork } = sources;
    const lookups = liveLookups(sources.lookups, { withinMs, secrets });
    const hearing: Hearing = {
      input,
      dryRun: request.dryRun === true,
      lookups: rehearsal?.confine(lookups) ?? lookups,
      witness: rehearsal?.witness,
      exceptions: sources.policies.exceptions,
      secrets,
      feed: sources.feed,
    };
    if (this.mutating) return mutate(username === sources.backgroundUser ? steps.filter(hearsWorkers) : steps, hearing);
    const verdict = validate(steps, hearing);
    if (background.steps.length === 0 || !publishWork) return verdict;
    return after(verdict, async (first) => {
      if (!first.allowed) return first;
      const second = await publishWork(background.steps, input);
      return second.allowed ? allow([...(first.warnings ?? []), ...(second.warnings ?? [])]) : second;
    });
  }
}
