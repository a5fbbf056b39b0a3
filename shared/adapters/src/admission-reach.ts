import { kindKey, type KubeObject, type ObjectRef } from '@reeve/api';
import type { Place, Reach, ResourceTarget, Subject } from '@reeve/constraints';
import { selectsKind, type Lookups, type Matcher, type Operation, type RuleInput } from '@reeve/engine';
import type { ApiResource } from '@reeve/kube';
import { distinct } from './adapter.ts';

type Resource = RuleInput['resource'];
type Target = Resource & { namespaced: boolean };
type Matches = Matcher['matches'];

/** Whether admission would be shown this input at all. */
export type Gate = (input: RuleInput, place: Place) => boolean;

const POD = { apiVersion: 'v1', kind: 'Pod' };
const isNamespace = ({ group, kind }: Resource): boolean => group === '' && kind === 'Namespace';

const catalogues = new WeakMap<readonly ApiResource[], { targets: Target[]; byKind: Map<string, Target> }>();

/** Each kind that can be written, and each of its subresources. */
function catalogueOf(served: readonly ApiResource[]): { targets: Target[]; byKind: Map<string, Target> } {
  let catalogue = catalogues.get(served);
  if (catalogue) return catalogue;
  catalogue = { targets: [], byKind: new Map() };
  for (const { group, version, kind, plural, namespaced, subresources, apiVersion } of served) {
    const target = { group, version, kind, plural, namespaced, subresource: '' };
    catalogue.targets.push(target, ...subresources.map((subresource) => ({ ...target, subresource })));
    const key = kindKey({ apiVersion, kind });
    if (!catalogue.byKind.has(key)) catalogue.byKind.set(key, target);
  }
  catalogues.set(served, catalogue);
  return catalogue;
}

/** Matchers and failure actions look up nothing but the Namespace, so the rest of the port is left out. */
export function lookupsIn({ name, labels }: Place): Lookups {
  const get = ({ apiVersion, kind }: ObjectRef): KubeObject => ({ apiVersion, kind, metadata: { name, labels } });
  return { get } satisfies Partial<Lookups> as unknown as Lookups;
}

/** `namespace` is empty for a Namespace. */
export function inputOf(
  resource: Resource,
  namespace: string,
  operation: Operation,
  subject?: Pick<Subject, 'name' | 'labels' | 'annotations'>,
): RuleInput {
  const { name = '', labels, annotations } = subject ?? {};
  return { resource, namespace, name, object: { metadata: { name, labels, annotations } }, request: { operation } };
}

export function groupTargets(
  targets: readonly { group: string; plural: string; subresource?: string }[],
): ResourceTarget[] {
  return distinct(targets.map(({ group }) => group)).map((group) => ({
    apiGroups: [group],
    resources: distinct(
      targets
        .filter((each) => each.group === group)
        .map(({ plural, subresource }) => (subresource ? `${plural}/${subresource}` : plural)),
    ),
  }));
}

/** A request is taken when all the matchers of any one alternative take it. */
export type Alternatives = readonly (readonly Matcher[])[];

/**
 * Where admission rules are in force, found by asking the engine's own matchers about the kinds that the cluster serves.
 * A rule covers a namespace if it could match something in it, or the Namespace itself.
 */
export function admissionReach(
  alternatives: Alternatives,
  { served, home, gate }: { served: readonly ApiResource[]; home?: string; gate?: Gate },
): { reach: Reach; resourceTargets: ResourceTarget[] } {
  const { targets: every, byKind } = catalogueOf(served);
  const ways = alternatives.map((matchers) => {
    const knowing = (known: 'namespace' | 'metadata'): Matches[] =>
      matchers.map((matcher) => matcher.knowing?.(known) ?? ((input, lookups) => matcher.matches(input, lookups)));
    return {
      targets: every.filter((target) => matchers.every(({ kinds }) => kinds.some((kind) => selectsKind(kind, target)))),
      operations: matchers[0]?.operations ?? [],
      byPlace: knowing('namespace'),
      byMetadata: knowing('metadata'),
    };
  });
  type Way = (typeof ways)[number];
  const takes = (
    tests: Matches[],
    { operations }: Way,
    place: Place,
    input: (operation: Operation) => RuleInput,
  ): boolean => {
    const lookups = lookupsIn(place);
    return operations
      .map(input)
      .some((each) => tests.every((test) => test(each, lookups) === true) && (gate?.(each, place) ?? true));
  };

  function coversWith(way: Way, target: Target, place: Place): boolean {
    if (isNamespace(target))
      return takes(way.byMetadata, way, place, (operation) => inputOf(target, '', operation, place));
    return target.namespaced && takes(way.byPlace, way, place, (operation) => inputOf(target, place.name, operation));
  }

  function selectsWith(way: Way, subject: Subject, place: Place): boolean {
    const isPod = subject.kind === POD.kind;
    const own = isPod ? undefined : byKind.get(kindKey(subject));
    // The name of a controller's Pod begins with its own.
    const pod = isPod ? subject : { name: `${subject.name}-`, labels: subject.podLabels };
    return way.targets.some((target) => {
      const isOfPod = target.group === '' && target.kind === POD.kind;
      if (!isOfPod && (target.kind !== own?.kind || target.group !== own.group)) return false;
      return takes(way.byMetadata, way, place, (operation) =>
        inputOf(target, place.name, operation, isOfPod ? pod : subject),
      );
    });
  }

  return {
    resourceTargets: groupTargets(ways.flatMap(({ targets }) => targets)),
    reach: {
      home,
      covers: (place) => ways.some((way) => way.targets.some((target) => coversWith(way, target, place))),
      selects: (subject, place) => ways.some((way) => selectsWith(way, subject, place)),
    },
  };
}

/** Such as `pods and deployments`. */
export function describeTargets(targets: readonly ResourceTarget[]): string {
  const names = distinct(targets.flatMap(({ resources }) => resources).map((name) => name.split('/')[0]));
  if (names.length === 0) return 'no kind that the cluster serves';
  return names.length > 4 ? `${names.slice(0, 3).join(', ')} and ${names.length - 3} more kinds` : names.join(', ');
}
