import { isManaged, refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import type { Configuration } from '@reeve/configuration';
import {
  screenExceptions,
  type CompiledException,
  type CompiledPolicy,
  type DeleteAction,
  type EngineSettings,
  type Lookups,
  type Rule,
} from '@reeve/engine';
import { hasStatus, type ApiResource, type KubeClient, type Query } from '@reeve/kube';
import { inputOf, liveLookups, SecretValues, type LookupSources } from '@reeve/lookups';
import { messageOf } from '@reeve/runtime';
import { hasWildcard } from '@reeve/wildcard';
import { describeObstacle, listedKinds, namesFor, versionsByKind } from './listed-kinds.ts';

/** One policy, and all that decides what it deletes. Nothing comes from a cache of objects, which could be behind. */
export interface Search {
  policy: CompiledPolicy;
  rule: Rule<DeleteAction>;
  kube: KubeClient;
  http: LookupSources['http'];
  images?: LookupSources['images'];
  policies: { exceptions: readonly CompiledException[] };
  configuration: { current: EngineSettings & Pick<Configuration, 'isFiltered'> };
  /** Whether objects that Reeve generated are left alone. */
  sparesManaged: boolean;
}

export interface Doomed {
  type: 'doomed';
  /** As it was judged. */
  object: KubeObject;
  served: ApiResource;
}

/** Something that could not be listed, judged or deleted, and so stays. */
export interface Trouble {
  type: 'trouble';
  /** A kind, and its plural. */
  served: Pick<ApiResource, 'kind' | 'plural'>;
  /** Left out when the whole kind could not be listed. */
  ref?: ObjectRef;
  /** Holds no Secret's value. */
  message: string;
  /** Whether trying again soon might help. */
  transient: boolean;
}

export type Finding = Doomed | Trouble;

/** A refusal stands until someone changes something. A list that has expired (410) can be begun again. */
export const isTransient = (error: unknown): boolean => !hasStatus(error, 400, 401, 403, 404, 405, 422);

const UNDECIDED = 'a condition cannot be evaluated';

/** Whether the object is to go, or else why that cannot be told. */
async function decide(
  search: Search,
  object: KubeObject,
  served: ApiResource,
  lookups: Lookups,
): Promise<boolean | string> {
  const { policy, rule, policies, configuration, sparesManaged } = search;
  const input = inputOf(object, served);
  if (object.metadata.deletionTimestamp || (sparesManaged && isManaged(object))) return false;
  if (configuration.current.isFiltered(input) || !(await rule.matcher.matches(input, lookups))) return false;
  const screening = await screenExceptions(policy, rule, input, { lookups, exceptions: policies.exceptions });
  const outcome = 'result' in screening ? screening.result : await rule.action.evaluate(input, lookups);
  return outcome.status === 'error' ? outcome.message : !('result' in screening) && outcome.status === 'pass';
}

/** Judges objects against one reading of the clock and of whatever the policy looks up. Those that stay give nothing. */
export async function* judge(search: Search, objects: KubeObject[], served: ApiResource): AsyncGenerator<Finding> {
  const secrets = new SecretValues();
  const lookups = liveLookups(search, { secrets });
  for (const object of objects) {
    secrets.notice(object);
    const trouble = (message: string, transient: boolean): Trouble => ({
      type: 'trouble',
      served,
      ref: refOf(object),
      message: secrets.redact(message),
      transient,
    });
    const decision = await decide(search, object, served, lookups).catch((error: unknown) =>
      trouble(messageOf(error), isTransient(error)),
    );
    if (decision === true) yield { type: 'doomed', object, served };
    else if (decision !== false)
      yield typeof decision === 'string' ? trouble(`${UNDECIDED}: ${decision}`, false) : decision;
  }
}

/** The API server leaves out what it can: other namespaces, other names, and objects without the labels. */
function queriesFor(rule: Rule<DeleteAction>, served: ApiResource): Query[] {
  const { apiVersion, kind, namespaced } = served;
  const { namespaces } = rule.matcher;
  const places = namespaced && namespaces && !namespaces.some(hasWildcard) ? [...new Set(namespaces)] : [undefined];
  return places.flatMap((namespace) =>
    namesFor(rule, served).map((name) => ({ apiVersion, kind, namespace, name, selector: rule.action.selector })),
  );
}

async function* findInVersion(
  search: Search,
  served: ApiResource,
  passedOver: ReadonlySet<string | undefined>,
): AsyncGenerator<Finding> {
  const { rule, kube } = search;
  const isOpen = ({ metadata }: KubeObject): boolean => !passedOver.has(metadata.uid);
  for (const query of queriesFor(rule, served)) {
    try {
      for await (const { items } of kube.pages(query)) yield* judge(search, items.filter(isOpen), served);
    } catch (error) {
      if (hasStatus(error, 404)) kube.discovery.forget();
      yield { type: 'trouble', served, message: messageOf(error), transient: isTransient(error) };
    }
  }
}

/** Every version shows the same objects, so one that is doomed in one version is not judged in the next. */
async function* findInKind(search: Search, versions: ApiResource[]): AsyncGenerator<Finding> {
  const doomed = new Set<string | undefined>();
  for (const served of versions) {
    for await (const finding of findInVersion(search, served, doomed)) {
      if (finding.type === 'doomed' && served !== versions.at(-1)) doomed.add(finding.object.metadata.uid);
      yield finding;
    }
  }
}

/** What the policy would delete now, a page at a time, and what stands in its way. It writes nothing. */
export async function* findDeletions(search: Search): AsyncGenerator<Finding> {
  const { policy, rule, kube } = search;
  const kinds = await listedKinds(rule, policy.ref.namespace !== undefined, kube.discovery);
  const isListed = (name: string): boolean => kinds.some((kind) => kind.name === name && !kind.obstacle);
  for (const kind of new Map(kinds.map((each) => [each.name, each])).values()) {
    const served = { kind: kind.name, plural: kind.name };
    if (!isListed(kind.name)) yield { type: 'trouble', served, message: describeObstacle(kind), transient: false };
  }
  for (const versions of versionsByKind(kinds)) yield* findInKind(search, versions);
}
